#pragma once

#include <functional>

#include "bindings.hpp"

namespace polyglaze::python {

/// What the package asks of one render.
struct RenderRequest {
    RenderOptions options;
    nb::object progress;       ///< None, or a callable.
    bool is_on_main_thread{};  ///< Only there does Python handle signals.
};

/// Runs a render without the GIL. Ctrl-C stops it, and each failover becomes a warning.
void run_render(const RenderRequest& request,
                const std::function<void(const RenderOptions&)>& render);

void bind_rendering(nb::module_& module);

}  // namespace polyglaze::python
