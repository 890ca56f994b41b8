#include "rendering.hpp"

#include <chrono>

#include "gil.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Taking the GIL from a busy thread costs up to 5 ms, so signals are not checked for each tile.
constexpr std::chrono::milliseconds between_signal_checks(100);

void warn_of_failover(const Error& error) {
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, 2, "another device takes over after a failure %s",
                         error.what()) != 0) {
        throw nb::python_error();
    }
}

void make_request(RenderRequest* place, std::vector<Device> devices, std::string_view policy,
                  std::int64_t max_tile_edge, std::uint64_t memory_limit, RenderReport* report,
                  nb::object progress, unsigned long main_thread, bool check_reach) {
    RenderOptions options{.devices = std::move(devices),
                          .max_tile_edge = max_tile_edge,
                          .memory_limit = memory_limit,
                          .report = report,
                          .policy = meaning_of<Policy>(policy, "policy"),
                          .check_reach = check_reach};
    new (place) RenderRequest{std::move(options), std::move(progress), main_thread};
}

}  // namespace

void check_signals() {
    if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
    }
}

RenderOptions RenderRunner::options() {
    RenderOptions options = request_.options;
    options.report = options.report != nullptr ? &report_ : nullptr;
    if (!request_.progress.is_none()) {
        options.progress = [this](double fraction) {
            released_->call_back([&] { request_.progress(fraction); });
        };
    }
    options.on_failover = [this](const Device& /*device*/, const Error& error) {
        released_->call_back([&] { warn_of_failover(error); });
    };
    options.poll = [this] { poll(); };
    return options;
}

void RenderRunner::poll() {
    if (is_abandoned_thread()) {
        throw Error(ErrorCode::cancelled, "Python is exiting");
    }
    if (PyThread_get_thread_ident() != request_.main_thread) {
        return;
    }
    if (!signals_checked_) {
        signals_checked_ = Clock::now();
    } else if (Clock::now() - *signals_checked_ > between_signal_checks) {
        released_->call_back(check_signals);
        signals_checked_ = Clock::now();
    }
}

void bind_rendering(nb::module_& module) {
    nb::class_<RenderReport>(module, "RenderReport", "What a render did. Pass one as `report`.")
        .def(nb::init<>())
        .def_prop_ro(
            "devices", [](const RenderReport& report) { return report.devices; },
            "The devices that did the work.")
        .def_ro("passes", &RenderReport::passes)
        .def_ro("tiles", &RenderReport::tiles)
        .def_ro("programs_compiled", &RenderReport::programs_compiled)
        .def_ro("plans_made", &RenderReport::plans_made)
        .def_ro("kernel_seconds", &RenderReport::kernel_seconds)
        .def_ro("explanation", &RenderReport::explanation, "For people, not parsers.");

    nb::class_<RenderRequest>(module, "RenderRequest")
        .def("__init__", make_request, "devices"_a, "policy"_a, "max_tile_edge"_a, "memory_limit"_a,
             "report"_a.none(), "progress"_a.none(), "main_thread"_a, "check_reach"_a,
             nb::keep_alive<1, 6>());
}

}  // namespace polyglaze::python
