#include <fmt/core.h>

#include <cstdio>
#include <map>

#include "commands.hpp"
#include "input_file.hpp"
#include "output_file.hpp"
#include "polyglaze/polyglaze.hpp"
#include "progress_bar.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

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
          devices_(request.device ? Device::select(*request.device) : std::vector<Device>{}) {
        if (request.trace_file) {
            refuse_as_trace(request.output);
            for (const auto& [path, input] : inputs_) {
                refuse_as_trace(path);
            }
        }
    }

    RunReport run() {
        RunReport report;
        if (request_.trace_file) {
            start_trace();
        }
        Stopwatch total;
        total.time([&] { render(report.render); });
        for (auto& [path, input] : inputs_) {
            input.finish();
            report.load_seconds += input.seconds_decoding();
        }
        report.save_seconds = output_.seconds_encoding();
        report.render_seconds = total.seconds() - report.load_seconds - report.save_seconds;
        // Before the commit, because a run that fails here must leave OUT as it was.
        if (request_.trace_file) {
            finish_trace(*request_.trace_file);
        }
        output_.commit();
        return report;
    }

private:
    void refuse_as_trace(const std::string& image) const {
        const auto resolved = [](const std::string& path) {
            std::error_code unreachable;
            const auto real =
                std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable);
            return unreachable ? path : real.string();
        };
        if (resolved(image) == resolved(*request_.trace_file)) {
            throw Error(ErrorCode::invalid_argument,
                        fmt::format("the trace would replace the image {}", image));
        }
    }

    /// A file that is named twice is read once.
    Image open(const std::string& path) {
        return inputs_.try_emplace(path, path, request_.raw).first->second.image();
    }

    void render(RenderReport& report) {
        ProgressBar bar;
        bar.show("Rendering", 0);
        const RenderOptions options{
            .devices = devices_,
            .max_tile_edge = request_.max_tile_edge,
            .memory_limit = request_.memory_limit,
            .progress =
                [&bar](double share) { bar.show(share < 1 ? "Rendering" : "Saving", share); },
            .report = request_.explain ? &report : nullptr,
            .intermediates = request_.intermediates,
            .policy = request_.policy,
        };
        output_.write(result_, inputs_.at(request_.input).metadata(), options);
    }

    const RunRequest& request_;
    std::vector<Step> steps_;
    OutputFile output_;
    std::map<std::string, InputFile> inputs_;
    Image result_;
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
