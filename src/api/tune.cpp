#include "polyglaze/tune.hpp"

#include "api/internals.hpp"
#include "api/render_options.hpp"
#include "image/pipeline/tune.hpp"

namespace polyglaze {

TuneReport tune(const Image& image, const PixelFormat& format, double seconds,
                const RenderOptions& options) {
    const image::Tuning tuning =
        image::tune(Internals::of(image), format, seconds, api::settings_from(options));
    return {.device = Internals::wrap(tuning.device),
            .default_seconds = tuning.search.default_seconds,
            .best_seconds = tuning.search.best_seconds,
            .schedules_tried = tuning.search.tried,
            .schedules_rejected = tuning.search.rejected,
            .is_saved = tuning.is_saved,
            .changes = tuning.changes};
}

}  // namespace polyglaze
