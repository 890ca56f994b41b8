#include "drivers/opencl/adoption.hpp"

#include "base/fail.hpp"
#include "drivers/opencl/describe.hpp"
#include "drivers/opencl/device.hpp"

namespace polyglaze::opencl {
namespace {

/// Runs the first query on a handle of the application's, and turns a failure into
/// `invalid_argument`.
template <class Query>
auto query_external(void* handle, std::string_view type, const Query& first_query) {
    if (handle == nullptr) {
        base::fail(ErrorCode::invalid_argument, "the {} is null", type);
    }
    try {
        return first_query(api(handle));
    } catch (const Error& error) {
        base::fail(ErrorCode::invalid_argument, "that is not a {}: {}", type, error.what());
    }
}

std::vector<cl_device_id> devices_in(cl_context context) {
    return query_external(context, "cl_context", [&](const cl_icd_dispatch& cl) {
        return query_array<cl_device_id>(cl.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    });
}

hal::Adapter adapter_in(cl_context context, cl_device_id device, const Queue& queue) {
    hal::Description info = describe(device);
    info.shares_queue = queue.get() != nullptr;
    return {std::move(info), [device, retained = Context::retained(context), queue] {
                return open_device(device, retained, queue);
            }};
}

}  // namespace

std::vector<hal::Adapter> adopt_context(void* context) {
    std::vector<hal::Adapter> adapters;
    for (cl_device_id device : devices_in(static_cast<cl_context>(context))) {
        adapters.push_back(adapter_in(static_cast<cl_context>(context), device, {}));
    }
    return adapters;
}

hal::Adapter adopt_queue(void* context, void* queue) {
    devices_in(static_cast<cl_context>(context));  // Only to check the handle.
    auto* const external = static_cast<cl_command_queue>(queue);
    auto* const queue_context =
        query_external(queue, "cl_command_queue", [&](const cl_icd_dispatch& cl) {
            return query<cl_context>(cl.clGetCommandQueueInfo, external, CL_QUEUE_CONTEXT);
        });
    if (queue_context != context) {
        base::fail(ErrorCode::invalid_argument, "the queue belongs to another context");
    }
    return adapter_in(
        queue_context,
        query<cl_device_id>(api(external).clGetCommandQueueInfo, external, CL_QUEUE_DEVICE),
        Queue::retained(external));
}

}  // namespace polyglaze::opencl
