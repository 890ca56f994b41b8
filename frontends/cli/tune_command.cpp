#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "commands.hpp"
#include "errors.hpp"
#include "files/storage.hpp"
#include "os/environment.hpp"
#include "polyglaze/diagnostics.hpp"
#include "polyglaze/tune.hpp"
#include "progress_bar.hpp"
#include "rendering.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

/// A winner is of no use to later commands unless the cache can hold it.
void require_cache() {
    const CacheInfo cache = cache_info();
    if (cache.directory.empty() || cache.limit == 0) {
        throw Error(ErrorCode::io,
                    "the cache is off, so nothing would keep the result of tuning; set "
                    "POLYGLAZE_CACHE_DIR to a folder, and POLYGLAZE_CACHE_LIMIT_MIB above 0");
    }
}

void print_tuning(const TuneReport& report, const Image& image, const PixelFormat& format) {
    fmt::print("device: {} ({})\n", report.device.info().id, report.device.info().name);
    fmt::print("result: {}x{}, {} channel{} of {} bits\n", image.width(), image.height(),
               format.channels, format.channels == 1 ? "" : "s", bits_of(format.type));
    fmt::print("schedules tried: {}", report.schedules_tried);
    if (report.schedules_rejected != 0) {
        fmt::print(", of which {} gave other bytes", report.schedules_rejected);
    }
    fmt::print("\ndefault: {:.3f} ms\n", 1000 * report.default_seconds);
    if (report.changes.empty()) {
        fmt::print("best: the default; {}\n", report.schedules_tried == 0
                                                  ? "there was no other to try in that time"
                                                  : "no other was faster by more than the noise");
        return;
    }
    fmt::print("best: {:.3f} ms, {:.2f} times as fast\n", 1000 * report.best_seconds,
               report.default_seconds / report.best_seconds);
    for (std::string_view rest = report.changes; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n') + 1);
        fmt::print("  {}", line);
        rest.remove_prefix(line.size());
    }
    if (!report.is_saved) {
        throw cannot_write(cache_info().directory, "the cache did not take the best schedule");
    }
}

void tune_and_print(const Image& image, const PixelFormat& format, double seconds,
                    RenderOptions options) {
    ProgressBar bar;
    options.progress = [&bar](double fraction) { bar.show("Tuning", fraction); };
    const TuneReport report = tune(image, format, seconds, options);
    bar.clear();
    print_tuning(report, image, format);
}

void tune_on_file(const TuneRequest& request, const InputFile& input,
                  const std::vector<Step>& steps, double seconds, const RenderOptions& options) {
    const ReadOptions reading = read_options(request.render);
    const FurtherInputs further_inputs(steps, reading, input);
    FilteredPages pages(input, request.page.value_or(0), steps, further_inputs, reading);
    const Storage storage = choose_storage(pages.open_page(0), format_that_holds_all(),
                                           request.storage, request.render.raw);
    tune_and_print(storage.image, storage.rendered, seconds, options);
}

void tune_on_noise(const TuneRequest& request, const std::vector<Step>& steps, double seconds,
                   const RenderOptions& options) {
    if (request.format.chroma != Chroma::none) {
        throw usage_error("tune takes a --format with one plane, such as rgba or rgb24");
    }
    FurtherInputs further_inputs(steps, read_options(request.render));
    further_inputs.keep_all();
    const PixelFormat format =
        FrameLayout(request.size, request.format, request.render.raw).first_plane(nullptr).format;
    const Image result =
        apply_steps(Image::placeholder(request.size.width, request.size.height, format), steps,
                    [&](const std::string& path) { return *further_inputs.find_kept(path); });
    tune_and_print(result, result.format(), seconds, options);
}

void tune_each_device(const TuneRequest& request) {
    const std::vector<Step> steps = parse_steps(request.steps);
    std::optional<InputFile> input;
    if (request.input) {
        input.emplace(*request.input);
    }
    require_cache();
    RenderOptions options = render_options(request.render);
    const std::vector<Device> devices = devices_for(options);
    const double seconds = request.seconds / static_cast<double>(devices.size());
    for (const Device& device : devices) {
        options.devices = {device};
        if (input) {
            tune_on_file(request, *input, steps, seconds, options);
        } else {
            tune_on_noise(request, steps, seconds, options);
        }
    }
}

}  // namespace

void tune_steps(const TuneRequest& request) {
    tune_each_device(request);
    // An ordinary exit would wait for the builds that the search has given up, past the time that
    // the user allowed. It is needed only to write a trace, or to report that printing has failed.
    const bool has_printed = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    if (has_printed && !os::environment("POLYGLAZE_TRACE")) {
        std::quick_exit(EXIT_SUCCESS);
    }
}

}  // namespace polyglaze::cli
