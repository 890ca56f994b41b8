#pragma once

#include <chrono>
#include <optional>

#include "bindings.hpp"
#include "gil.hpp"
#include "stream_order.hpp"

// Runs renders without the GIL, and routes their callbacks back to Python.

namespace polyglaze::python {

/// The options of a render, as the package gives them.
struct RenderRequest {
    RenderOptions options;
    nb::object progress;            ///< None, or a callable.
    unsigned long main_thread = 0;  ///< The id of the only thread on which Python handles signals.
};

/// Runs one render at a time without the GIL. Ctrl-C stops the render, and each failover becomes a
/// warning.
class RenderRunner {
public:
    /// The request must outlive the runner.
    explicit RenderRunner(const RenderRequest& request) : request_(request) {}
    RenderRunner(const RenderRunner&) = delete;
    RenderRunner& operator=(const RenderRunner&) = delete;

    /// The options to render with, inside `run`. Their callbacks refer to this runner.
    RenderOptions options();

    template <class Render>
    void run(const StreamOrder& order, const Render& render) {
        {
            WithoutGil released;
            released_ = &released;
            signals_checked_.reset();
            order.run(render);
        }
        if (request_.options.report != nullptr) {
            *request_.options.report = report_;
        }
    }

private:
    void poll();

    const RenderRequest& request_;
    RenderReport report_;             // Python's own report is written only with the GIL held.
    WithoutGil* released_ = nullptr;  // Valid inside `run`.
    std::optional<std::chrono::steady_clock::time_point> signals_checked_;
};

/// Calls `render` with the request's options, through a `RenderRunner`.
template <class Render>
void run_render(const RenderRequest& request, const StreamOrder& order, const Render& render) {
    RenderRunner runner(request);
    const RenderOptions options = runner.options();
    runner.run(order, [&] { render(options); });
}

/// Runs Python's pending signal handlers, and raises what they raise. Call it with the GIL held.
void check_signals();

void bind_rendering(nb::module_& module);

}  // namespace polyglaze::python
