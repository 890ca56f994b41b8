#pragma once

#include <optional>

#include "files/filtered_pages.hpp"
#include "formats/format.hpp"
#include "settings.hpp"

// How a result is stored in a file format: its depth, channels, alpha and color space. The library
// does all the conversions that this implies; codecs do none.

namespace polyglaze::cli {

struct Storage {
    Image image;           ///< The result, composited over white if the file gets no alpha.
    PixelFormat rendered;  ///< The format to render the image to.
    PixelFormat stored;    ///< The same samples as the file describes them. See `Page::format`.
    std::optional<int> bits = std::nullopt;

    /// Whether floating-point plain data is stored in integers, which clamp it to 0..1, although
    /// the user did not ask for that.
    bool may_clamp_data = false;
};

/// A fictitious file format that can hold any result unchanged.
Format format_that_holds_all();

/// Refuses a depth or a number of channels that the format does not hold.
void check_holds(const Format& format, const OutputSettings& settings);

/// Chooses the storage from the settings, and otherwise as close to the result's own format as the
/// file allows. Refuses to lose a band, or to clamp plain data, unless the settings ask for that.
Storage choose_storage(const FilteredPage& page, const Format& format,
                       const OutputSettings& settings, bool raw);

/// Renders the image to find its range of values, and refuses values that lie far outside 0..1.
void check_unit_range(const Storage& storage, const Format& format, const RenderOptions& options);

}  // namespace polyglaze::cli
