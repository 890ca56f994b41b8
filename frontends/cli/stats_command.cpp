#include <fmt/format.h>

#include <array>

#include "channels.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "files/storage.hpp"
#include "json.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/statistics.hpp"
#include "rendering.hpp"

namespace polyglaze::cli {
namespace {

constexpr int default_bins = 256;

struct Measurement {
    std::int64_t width = 0;
    std::int64_t height = 0;
    PixelFormat format;
    std::vector<ChannelStatistics> channels;
};

/// A channel's name. The channels of plain data, and a band that is not alpha, are named by their
/// number.
std::string channel_name(const PixelFormat& format, std::size_t channel) {
    static constexpr std::array inks{"cyan", "magenta", "yellow", "black"};
    static constexpr std::array lab{"L", "a", "b"};
    static constexpr std::array rgb{"red", "green", "blue"};
    const bool is_last = static_cast<int>(channel) + 1 == format.channels;
    if (is_data(format) || (is_last && has_extra_band(format))) {
        return std::to_string(channel + 1);
    }
    if (is_last && has_alpha(format)) {
        return "alpha";
    }
    if (format.channels <= 2) {
        return "grey";
    }
    switch (format.encoding->space.model()) {
        case ColorModel::cmyk: return inks.at(channel);
        case ColorModel::lab: return lab.at(channel);
        default: return rgb.at(channel);
    }
}

Measurement measure(const StatsRequest& request) {
    const RenderSettings& settings = request.render;
    const std::vector<Step> steps = parse_steps(request.steps);
    const InputFile input(request.input);
    const FurtherInputs further_inputs(steps, read_options(settings), input);
    FilteredPages pages(input, request.page, steps, further_inputs, read_options(settings));
    if (const int count = pages.contents().pages; count > 1) {
        throw usage_error("'{}' has {} pages or frames; choose one with --page N, from 0",
                          request.input, count);
    }
    const Storage storage =
        choose_storage(pages.open_page(0), format_that_holds_all(), request.storage, settings.raw);
    RenderReport report;
    RenderOptions options = render_options(settings);
    options.report = settings.explain ? &report : nullptr;
    const Trace trace(settings, images_of({request.input}, steps));

    const Image& image = storage.image;
    std::vector channels =
        image.statistics(storage.rendered, request.bins.value_or(default_bins), options);
    pages.finish_page();
    trace.save();
    if (settings.explain) {
        print_report(report);
    }
    return {image.width(), image.height(), storage.rendered, std::move(channels)};
}

Json as_json(const Measurement& measurement) {
    Json channels = Json::array();
    for (const ChannelStatistics& channel : measurement.channels) {
        channels.push_back({
            {"name", channel_name(measurement.format, channels.size())},
            {"minimum", channel.minimum},
            {"maximum", channel.maximum},
            {"mean", channel.mean},
            {"histogram", channel.histogram},
        });
    }
    return {
        {"width", measurement.width},
        {"height", measurement.height},
        {"depth", bits_of(measurement.format.type)},
        {"channels", channels},
    };
}

void print_summary(const Measurement& measurement) {
    fmt::print("{}x{}, {} bits\n", measurement.width, measurement.height,
               bits_of(measurement.format.type));
    fmt::print("{:<8} {:>12} {:>12} {:>12}\n", "channel", "minimum", "maximum", "mean");
    for (std::size_t index = 0; index < measurement.channels.size(); ++index) {
        const ChannelStatistics& channel = measurement.channels[index];
        fmt::print("{:<8} {:>12.6g} {:>12.6g} {:>12.6g}\n", channel_name(measurement.format, index),
                   channel.minimum, channel.maximum, channel.mean);
    }
}

void print_histogram(const Measurement& measurement) {
    fmt::print("\n{:<8}", "bin");
    for (std::size_t index = 0; index < measurement.channels.size(); ++index) {
        fmt::print(" {:>12}", channel_name(measurement.format, index));
    }
    for (std::size_t bin = 0; bin < measurement.channels.front().histogram.size(); ++bin) {
        fmt::print("\n{:<8}", bin);
        for (const ChannelStatistics& channel : measurement.channels) {
            fmt::print(" {:>12}", channel.histogram[bin]);
        }
    }
    fmt::print("\n");
}

}  // namespace

void print_statistics(const StatsRequest& request) {
    const Measurement measurement = measure(request);
    if (request.json) {
        print_json(as_json(measurement));
        return;
    }
    print_summary(measurement);
    if (request.histogram || request.bins) {
        print_histogram(measurement);
    }
}

}  // namespace polyglaze::cli
