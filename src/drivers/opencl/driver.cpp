#include "drivers/opencl/driver.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "drivers/opencl/describe.hpp"
#include "drivers/opencl/device.hpp"
#include "drivers/opencl/discovery.hpp"
#include "os/hardware.hpp"

namespace polyglaze::opencl {
namespace {

constexpr std::array<std::string_view, 4> libraries_without_hardware{
    "libpocl.", "libMesaOpenCL.", "libRusticlOpenCL.", "libOpenCL."};

std::vector<Vendor> vendors_for(const drivers::Search& search) {
    VendorSearch places = VendorSearch::from_environment();
    places.may_use_loader = search.may_use_loader;
    return drivers::vendors_wanted_by(search, vendors_of(places));
}

std::vector<drivers::Candidate> list_vendors(const drivers::Search& search) {
    return drivers::candidates_of(vendors_for(search), environment_for_only);
}

/// PoCL, Mesa and the system's loader are on many machines that have no GPU. Any other vendor's
/// library was installed for some hardware.
bool any_vendor_may_offer_gpu() {
    const auto is_for_hardware = [](const Vendor& vendor) {
        const std::string file = std::filesystem::path(vendor.library).filename();
        const auto is_named = [&](std::string_view prefix) { return file.starts_with(prefix); };
        return vendor.error.empty() && std::ranges::none_of(libraries_without_hardware, is_named);
    };
    return os::has_gpu_device_files() || std::ranges::any_of(vendors_for({}), is_for_hardware);
}

hal::Discovery discover_trusted(const drivers::Search& search, const drivers::Sources& trusted) {
    std::vector<Vendor> vendors = vendors_for(search);
    // A vendor with an error loads nothing, and stays so that the error is reported.
    std::erase_if(vendors, [&](const Vendor& vendor) {
        return vendor.error.empty() && !trusted.contains(vendor.name);
    });
    return discover(vendors);
}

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

/// Returns an adapter for each device of the context. They work on queues of our own.
std::vector<hal::Adapter> adopt_context(void* context) {
    std::vector<hal::Adapter> adapters;
    for (cl_device_id device : devices_in(static_cast<cl_context>(context))) {
        adapters.push_back(adapter_in(static_cast<cl_context>(context), device, {}));
    }
    return adapters;
}

/// Returns an adapter for the queue's device, which puts all its work on that queue.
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

std::optional<std::vector<hal::Adapter>> adopt_external(const std::any& any_context) {
    const auto* external = std::any_cast<ExternalContext>(&any_context);
    if (external == nullptr) {
        return std::nullopt;
    }
    return external->queue ? std::vector{adopt_queue(external->context, *external->queue)}
                           : adopt_context(external->context);
}

}  // namespace

drivers::Driver driver() {
    return {.name = api_name,
            .apis = {api_name},
            .discover = discover_trusted,
            .candidates = list_vendors,
            .adopt = adopt_external,
            .may_offer_gpu = any_vendor_may_offer_gpu};
}

std::optional<OpenClHandles> share_handles(hal::Device& device) {
    auto* const ours = dynamic_cast<Device*>(&device);
    return ours == nullptr ? std::nullopt : std::optional(ours->share_handles());
}

}  // namespace polyglaze::opencl
