#include "drivers/opencl/adoption.hpp"

#include "base/fail.hpp"
#include "drivers/opencl/describe.hpp"
#include "drivers/opencl/device.hpp"

namespace polyglaze::opencl {
namespace {

/// Runs a first query on one of the application's handles.
template <class Query>
auto checked(void* handle, std::string_view type, const Query& first_query) {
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
    return checked(context, "cl_context", [&](const cl_icd_dispatch& cl) {
        return query_array<cl_device_id>(cl.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    });
}

hal::Adapter adapter_in(cl_context context, cl_device_id device, const Queue& queue) {
    hal::Description info = describe(device);
    info.shares_queue = queue.get() != nullptr;
    return {std::move(info), [device, held = Context::retained(context), queue] {
                return open_device(device, held, queue);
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
    devices_in(static_cast<cl_context>(context));
    auto* const lent = static_cast<cl_command_queue>(queue);
    auto* const its_context = checked(queue, "cl_command_queue", [&](const cl_icd_dispatch& cl) {
        return query<cl_context>(cl.clGetCommandQueueInfo, lent, CL_QUEUE_CONTEXT);
    });
    if (its_context != context) {
        base::fail(ErrorCode::invalid_argument, "the queue belongs to another context");
    }
    return adapter_in(its_context,
                      query<cl_device_id>(api(lent).clGetCommandQueueInfo, lent, CL_QUEUE_DEVICE),
                      Queue::retained(lent));
}

std::optional<OpenClHandles> share_handles(hal::Device& device) {
    auto* const ours = dynamic_cast<Device*>(&device);
    return ours == nullptr ? std::nullopt : std::optional(ours->share_handles());
}

}  // namespace polyglaze::opencl
