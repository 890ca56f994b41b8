#include "drivers/gl/driver.hpp"

#include "drivers/gl/discovery.hpp"
#include "os/hardware.hpp"

namespace polyglaze::gl {
namespace {

/// EGL loads all its vendors by itself, so they are probed, and may be left out, only together.
std::vector<drivers::Candidate> list_egl(const drivers::Search& /*search*/) {
    return {{.name = "EGL", .library = egl_library, .files = vendor_lists()}};
}

hal::Discovery discover_if_trusted(const drivers::Search& /*search*/,
                                   const drivers::Sources& trusted) {
    return trusted.empty() ? hal::Discovery{} : discover();
}

std::optional<std::vector<hal::Adapter>> adopt_current(const std::any& any_context) {
    const auto* external = std::any_cast<ExternalContext>(&any_context);
    if (external == nullptr) {
        return std::nullopt;
    }
    return std::vector{adopt_current_context(external->loader, external->dispatch)};
}

}  // namespace

drivers::Driver driver() {
    return {.name = driver_name,
            .apis = {compute_api, fragment_api},
            .discover = discover_if_trusted,
            .candidates = list_egl,
            .adopt = adopt_current,
            .may_offer_gpu = os::has_gpu_device_files};
}

}  // namespace polyglaze::gl
