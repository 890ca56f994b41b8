#include <fmt/format.h>

#include <array>

#include "commands.hpp"
#include "json.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/statistics.hpp"
#include "rendering.hpp"
#include "streamed_inputs.hpp"

namespace polyglaze::cli {
namespace {

constexpr int default_bins = 256;

struct Measurement {
    std::int64_t width = 0;
    std::int64_t height = 0;
    PixelFormat format;
    std::vector<ChannelStatistics> channels;
};

/// The channels of plain data have only numbers.
std::string channel_name(const PixelFormat& format, std::size_t channel) {
    if (is_data(format)) {
        return std::to_string(channel + 1);
    }
    static constexpr std::array grey{"grey", "alpha"};
    static constexpr std::array colour{"red", "green", "blue", "alpha"};
    return format.channels <= 2 ? grey.at(channel) : colour.at(channel);
}

Measurement measure(const StatsRequest& request) {
    const RenderSettings& settings = request.render;
    const std::vector<Step> steps = parse_steps(request.steps);
    StreamedInputs inputs(settings.raw);
    const Image image = inputs.apply(request.input, steps);
    const PixelFormat own = image.format();
    const PixelFormat format = stored_format(request.storage.depth.value_or(own.type),
                                             request.storage.channels.value_or(own.channels),
                                             settings.raw || is_data(own));
    RenderReport report;
    RenderOptions options = render_options(settings);
    options.report = settings.explain ? &report : nullptr;
    const Trace trace(settings, images_of({request.input}, steps));

    std::vector channels = image.statistics(format, request.bins.value_or(default_bins), options);
    inputs.finish();
    trace.save();
    if (settings.explain) {
        print_report(report);
    }
    return {image.width(), image.height(), format, std::move(channels)};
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
