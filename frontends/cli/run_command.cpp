#include <fmt/format.h>

#include <cstdio>

#include "commands.hpp"
#include "files/output_file.hpp"
#include "progress_bar.hpp"
#include "rendering.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

void write_with_progress(OutputFile& output, FilteredPages& pages, RenderOptions options) {
    ProgressBar bar;
    bar.show("Rendering", 0);
    options.progress = [&bar](double fraction) {
        bar.show(fraction < 1 ? "Rendering" : "Saving", fraction);
    };
    output.write(pages, options);
}

void print_times(double total, double load, double kernels, double save) {
    fmt::print(stderr, "load: {:.3f} s\n", load);
    fmt::print(stderr, "render: {:.3f} s, of which kernels {:.3f} s\n", total - load - save,
               kernels);
    fmt::print(stderr, "save: {:.3f} s\n", save);
}

}  // namespace

void run_filters(const RunRequest& request) {
    // First make every check that does not need to decode an image.
    const RenderSettings& settings = request.render;
    const std::vector<Step> steps = parse_steps(request.steps);
    OutputFile output(request.output, request.storage, settings.raw);
    const InputFile input(request.input);
    FurtherInputs further_inputs(steps, read_options(settings), input);
    FilteredPages pages(input, request.page, steps, further_inputs, read_options(settings));
    if (pages.contents().pages > 1) {
        further_inputs.keep_what_fits();
    }
    RenderReport report;
    RenderOptions options = render_options(settings);
    options.report = settings.explain ? &report : nullptr;
    const Trace trace(settings, images_of({request.input, request.output}, steps));

    Stopwatch total;
    total.time([&] { write_with_progress(output, pages, options); });
    // Save the trace before the commit, because a run that fails here must leave OUT unchanged.
    trace.save();
    output.commit();

    if (settings.explain) {
        print_report(report);
        print_times(total.seconds(), pages.seconds_decoding(), report.kernel_seconds,
                    output.seconds_encoding());
    }
}

}  // namespace polyglaze::cli
