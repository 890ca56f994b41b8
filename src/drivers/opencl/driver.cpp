#include "drivers/opencl/driver.hpp"

#include "drivers/opencl/adoption.hpp"
#include "drivers/opencl/device.hpp"
#include "drivers/opencl/discovery.hpp"

namespace polyglaze::opencl {
namespace {

std::vector<Vendor> vendors_for(const drivers::Search& search) {
    VendorSearch places = VendorSearch::from_environment();
    places.may_use_loader = search.may_use_loader;
    std::vector<Vendor> vendors = vendors_of(places);
    if (!search.only_source.empty()) {
        std::erase_if(vendors,
                      [&](const Vendor& vendor) { return vendor.name != search.only_source; });
    }
    return vendors;
}

/// We load each vendor's library ourselves, so each is probed, and may be left out, by itself.
std::vector<drivers::Candidate> list_vendors(const drivers::Search& search) {
    std::vector<drivers::Candidate> candidates;
    for (const Vendor& vendor : vendors_for(search)) {
        if (vendor.error.empty()) {
            candidates.push_back({.name = vendor.name,
                                  .source = vendor.name,
                                  .library = vendor.library,
                                  .environment = environment_for_only(vendor.name)});
        }
    }
    return candidates;
}

hal::Discovery discover_trusted(const drivers::Search& search, const drivers::Sources& trusted) {
    std::vector<Vendor> vendors = vendors_for(search);
    // A vendor with an error loads nothing, and stays so that the error is reported.
    std::erase_if(vendors, [&](const Vendor& vendor) {
        return vendor.error.empty() && !trusted.contains(vendor.name);
    });
    return discover(vendors);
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
            .adopt = adopt_external};
}

std::optional<OpenClHandles> share_handles(hal::Device& device) {
    auto* const ours = dynamic_cast<Device*>(&device);
    return ours == nullptr ? std::nullopt : std::optional(ours->share_handles());
}

}  // namespace polyglaze::opencl
