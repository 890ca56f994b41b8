#include "rendering.hpp"

#include <chrono>

#include "gil.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using Clock = std::chrono::steady_clock;

/// To take the GIL from a busy thread costs up to 5 ms, so it is not done for each tile.
constexpr std::chrono::milliseconds between_signal_checks(100);

void check_signals() {
    if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
    }
}

void warn_of_failover(const Error& error) {
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, 2, "another device takes over after a failure %s",
                         error.what()) != 0) {
        throw nb::python_error();
    }
}

void make_request(RenderRequest* place, std::vector<Device> devices, std::string_view policy,
                  std::int64_t max_tile_edge, std::uint64_t memory_limit, RenderReport* report,
                  nb::object progress, bool is_on_main_thread) {
    RenderOptions options{.devices = std::move(devices),
                          .max_tile_edge = max_tile_edge,
                          .memory_limit = memory_limit,
                          .report = report,
                          .policy = meaning_of<Policy>(policy, "policy")};
    new (place) RenderRequest{std::move(options), std::move(progress), is_on_main_thread};
}

}  // namespace

void run_render(const RenderRequest& request,
                const std::function<void(const RenderOptions&)>& render) {
    RenderOptions options = request.options;
    RenderReport report;  // Python's own is written only with the GIL held.
    options.report = options.report != nullptr ? &report : nullptr;
    {
        WithoutGil released;
        options.progress = [&, checked = Clock::now()](double share) mutable {
            if (is_left_behind()) {
                throw Error(ErrorCode::cancelled, "Python is exiting");
            }
            if (!request.progress.is_none()) {
                released.call_back([&] { request.progress(share); });
            }
            if (request.is_on_main_thread && Clock::now() - checked > between_signal_checks) {
                released.call_back(check_signals);
                checked = Clock::now();
            }
        };
        options.on_failover = [&](const Device& /*device*/, const Error& error) {
            released.call_back([&] { warn_of_failover(error); });
        };
        render(options);
    }
    if (options.report != nullptr) {
        *request.options.report = std::move(report);
    }
}

void bind_rendering(nb::module_& module) {
    nb::class_<RenderReport>(module, "RenderReport", "What a render did. Pass one as `report`.")
        .def(nb::init<>())
        .def_prop_ro(
            "devices", [](const RenderReport& report) { return report.devices; },
            "Those that did the work.")
        .def_ro("passes", &RenderReport::passes)
        .def_ro("tiles", &RenderReport::tiles)
        .def_ro("programs_compiled", &RenderReport::programs_compiled)
        .def_ro("plans_made", &RenderReport::plans_made)
        .def_ro("kernel_seconds", &RenderReport::kernel_seconds)
        .def_ro("explanation", &RenderReport::explanation, "For people, not parsers.");

    nb::class_<RenderRequest>(module, "RenderRequest")
        .def("__init__", make_request, "devices"_a, "policy"_a, "max_tile_edge"_a, "memory_limit"_a,
             "report"_a.none(), "progress"_a.none(), "is_on_main_thread"_a, nb::keep_alive<1, 6>());
}

}  // namespace polyglaze::python
