#pragma once

#include <optional>

#include "files/filtered_pages.hpp"
#include "formats/format.hpp"
#include "settings.hpp"

// How a result is stored in a format: its depth, channels, alpha and color space. The library
// does every conversion that follows from it, and a codec does none.

namespace polyglaze::cli {

struct Storage {
    Image image;           ///< The result, laid on white if the file gets no alpha.
    PixelFormat rendered;  ///< What to render it to.
    PixelFormat stored;    ///< The same samples as the file describes them. See `Page::format`.
    std::optional<int> bits = std::nullopt;

    /// Whether plain data in floats becomes integers unasked, which hold only 0..1 of it.
    bool may_clamp_data = false;
};

/// Refuses a depth or a number of channels that the format does not hold.
void check_holds(const Format& format, const OutputSettings& settings);

/// Follows the settings, and otherwise stays as near to the result's own format as the file can.
/// Refuses to lose a band, or the range of a measurement, unless the settings ask for that.
Storage choose_storage(const FilteredPage& page, const Format& format,
                       const OutputSettings& settings, bool raw);

/// Refuses values that lie far outside 0..1. It renders the image to find them.
void check_unit_range(const Storage& storage, const Format& format, const RenderOptions& options);

}  // namespace polyglaze::cli
