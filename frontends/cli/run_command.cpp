#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <utility>

#include "commands.hpp"
#include "input_file.hpp"
#include "output_file.hpp"
#include "polyglaze/polyglaze.hpp"
#include "progress_bar.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

class Stopwatch {
public:
    /// The seconds since the last lap, or since the start.
    double lap() {
        const Clock::time_point start = std::exchange(lap_start_, Clock::now());
        return std::chrono::duration<double>(lap_start_ - start).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point lap_start_ = Clock::now();
};

struct RunReport {
    RenderReport render;
    double load_seconds = 0;
    double render_seconds = 0;
    double save_seconds = 0;
};

/// One `run`. Making it checks all that can be checked without decoding an image.
class Job {
public:
    explicit Job(const RunRequest& request)
        : request_(request),
          steps_(parse_steps(request.steps)),
          output_(request.output, {request.depth, request.channels, request.raw}),
          result_(apply_steps(open(request.input), steps_,
                              [this](const std::string& path) { return open(path); })),
          pixels_(output_.buffer_for(result_)),
          devices_(request.device ? Device::select(*request.device) : std::vector<Device>{}) {}

    RunReport run() {
        RunReport report;
        ProgressBar bar;
        Stopwatch stopwatch;

        bar.show("Loading", 0);
        for (auto& [path, input] : inputs_) {
            input.decode();
        }
        report.load_seconds = stopwatch.lap();

        bar.show("Rendering", 0);
        render(bar, report.render);
        report.render_seconds = stopwatch.lap();

        bar.show("Saving", 1);
        output_.save(pixels_, inputs_.at(request_.input).metadata());
        report.save_seconds = stopwatch.lap();
        return report;
    }

private:
    /// A file that is named twice is read once.
    Image open(const std::string& path) {
        return inputs_.try_emplace(path, path, request_.raw).first->second.image();
    }

    void render(ProgressBar& bar, RenderReport& report) const {
        const RenderOptions options{
            .devices = devices_,
            .max_tile_edge = request_.max_tile_edge,
            .memory_limit = request_.memory_limit,
            .progress = [&bar](double share) { bar.show("Rendering", share); },
            .report = request_.explain ? &report : nullptr,
            .intermediates = request_.intermediates,
        };
        if (request_.trace_file) {
            start_trace();
        }
        result_.render(pixels_.view(), options);
        // Before the save, because a run that fails here must leave OUT as it was.
        if (request_.trace_file) {
            finish_trace(*request_.trace_file);
        }
    }

    const RunRequest& request_;
    std::vector<Step> steps_;
    OutputFile output_;
    std::map<std::string, InputFile> inputs_;
    Image result_;
    PixelBuffer pixels_;
    std::vector<Device> devices_;
};

void explain(const RunReport& report) {
    const std::string& explanation = report.render.explanation;
    fmt::print(stderr, "{}{}", explanation, explanation.ends_with('\n') ? "" : "\n");
    fmt::print(stderr, "programs compiled: {}\n", report.render.programs_compiled);
    fmt::print(stderr, "load: {:.3f} s\n", report.load_seconds);
    fmt::print(stderr, "render: {:.3f} s, of which kernels {:.3f} s\n", report.render_seconds,
               report.render.kernel_seconds);
    fmt::print(stderr, "save: {:.3f} s\n", report.save_seconds);
}

}  // namespace

void run_filters(const RunRequest& request) {
    const RunReport report = Job(request).run();
    if (request.explain) {
        explain(report);
    }
}

}  // namespace polyglaze::cli
