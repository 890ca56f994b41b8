#include "handles.hpp"
#include "pixels.hpp"
#include "render_options.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

namespace {

PixelFormat result_format(pgz_format format, const pgz_render_options* options) {
    return format_of(format, known_fields(or_defaults(options), "options").color_space);
}

/// Calls `render` with the options, and stores a handle to the report if the options ask for one.
template <class Render>
void render_with(const pgz_render_options* options, const Render& render) {
    options = or_defaults(options);
    store_handle(known_fields(options, "options").report, [&] {
        const pgz_render_options given = read_struct(options, "options");
        RenderReport report;
        RenderOptions converted = render_options(given);
        converted.report = given.report != nullptr ? &report : nullptr;
        render(converted);
        return report;
    });
}

}  // namespace

pgz_status pgz_image_render(const pgz_image* image, const pgz_view* destination,
                            const pgz_render_options* options) {
    return guarded([&] {
        render_with(options, [&](const RenderOptions& how) {
            value_of(image, "image").render(view_of(destination, "destination"), how);
        });
    });
}

pgz_status pgz_image_render_part(const pgz_image* image, const pgz_view* destination, int64_t x,
                                 int64_t y, const pgz_render_options* options) {
    return guarded([&] {
        render_with(options, [&](const RenderOptions& how) {
            value_of(image, "image").render_part(view_of(destination, "destination"), x, y, how);
        });
    });
}

pgz_status pgz_image_render_to_callback(const pgz_image* image, pgz_format format,
                                        pgz_region_callback sink, void* user,
                                        const pgz_render_options* options) {
    const auto deliver = [&](const Region& region, const ConstImageView& view) {
        pass_strip(sink, user, region, view, format, "sink");
    };
    return guarded([&] {
        render_with(options, [&](const RenderOptions& how) {
            non_null(sink, "sink");
            value_of(image, "image")
                .render_to_callback(result_format(format, options), deliver, how);
        });
    });
}

pgz_status pgz_image_render_to_device(const pgz_image* image, pgz_format format,
                                      const pgz_render_options* options, pgz_image** result) {
    return produce(result, [&] {
        std::optional<Image> kept;
        render_with(options, [&](const RenderOptions& how) {
            const Image& source = value_of(image, "image");
            kept = format == 0 ? source.render_to_device(how)
                               : source.render_to_device(result_format(format, options), how);
        });
        return *kept;
    });
}

pgz_status pgz_image_render_to_surface(const pgz_image* image, const pgz_surface* destination,
                                       const pgz_render_options* options) {
    return guarded([&] {
        render_with(options, [&](const RenderOptions& how) {
            value_of(image, "image").render(value_of(destination, "destination"), how);
        });
    });
}

pgz_status pgz_image_statistics(const pgz_image* image, pgz_format format, int32_t bins,
                                const pgz_render_options* options, pgz_statistics* channels,
                                uint64_t* histograms) {
    return guarded([&] {
        render_with(options, [&](const RenderOptions& how) {
            non_null(channels, "channels");
            for (const ChannelStatistics& channel :
                 value_of(image, "image").statistics(result_format(format, options), bins, how)) {
                *channels++ = {channel.minimum, channel.maximum, channel.mean};
                if (histograms != nullptr) {
                    histograms = std::ranges::copy(channel.histogram, histograms).out;
                }
            }
        });
    });
}

pgz_status pgz_image_wait(const pgz_image* image) {
    return guarded([&] { value_of(image, "image").wait(); });
}

pgz_status pgz_report_get_info(const pgz_report* report, pgz_report_info* info) {
    return guarded([&] {
        const RenderReport& known = value_of(report, "report");
        write_struct({.passes = known.passes,
                      .tiles = known.tiles,
                      .programs_compiled = known.programs_compiled,
                      .plans_made = known.plans_made,
                      .kernel_seconds = known.kernel_seconds,
                      .explanation = known.explanation.c_str()},
                     info, "info");
    });
}

pgz_status pgz_report_get_devices(const pgz_report* report, pgz_device** devices, size_t capacity,
                                  size_t* count) {
    return produce_devices(devices, capacity, count,
                           [&] { return value_of(report, "report").devices; });
}

pgz_status pgz_image_tune(const pgz_image* image, pgz_format format, double seconds,
                          const pgz_render_options* options, pgz_tuning** tuning) {
    return produce_if_wanted(tuning, [&] {
        const pgz_render_options given = read_struct(or_defaults(options), "options");
        if (given.report != nullptr) {
            *given.report = nullptr;
        }
        return tune(value_of(image, "image"), result_format(format, options), seconds,
                    render_options(given));
    });
}

pgz_status pgz_tuning_get_info(const pgz_tuning* tuning, pgz_tuning_info* info) {
    return guarded([&] {
        const TuneReport& known = value_of(tuning, "tuning");
        write_struct({.default_seconds = known.default_seconds,
                      .best_seconds = known.best_seconds,
                      .schedules_tried = known.schedules_tried,
                      .schedules_rejected = known.schedules_rejected,
                      .is_saved = known.is_saved,
                      .changes = known.changes.c_str()},
                     info, "info");
    });
}

pgz_status pgz_tuning_get_device(const pgz_tuning* tuning, pgz_device** device) {
    return produce(device, [&] { return value_of(tuning, "tuning").device; });
}
