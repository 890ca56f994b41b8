#pragma once

#include <vector>

#include "image/codegen/windows/window_builder.hpp"

// The steps of van Herk's algorithm on one band of pixels, in an invocation's registers.

namespace polyglaze::image::codegen {

/// The values of `band_pixels` consecutive pixels along an axis.
using Band = std::vector<Numbers>;

/// A window's length, cut into bands. Since the length is odd, so is the remainder.
struct WindowInBands {
    explicit WindowInBands(Number radius)
        : length(2 * radius + 1),
          whole_bands(length / band_pixels - 1),
          remainder(length & (band_pixels - 1)) {}

    Number length;
    Number whole_bands;  ///< After the band in which the window starts.
    Number remainder;    ///< The pixels after those, if the window starts where a band does.
};

inline Numbers select_all(Number condition, const Numbers& if_true, const Numbers& if_false) {
    return ir::map_components({if_true, if_false}, [&](const Numbers& pair) {
        return select(condition, pair[0], pair[1]);
    });
}

/// Joins each pixel with all the earlier ones.
inline Band prefixes_of(const WindowBuilder& window, Band band) {
    for (std::size_t i = 1; i < band.size(); ++i) {
        band[i] = window.join(band[i - 1], band[i]);
    }
    return band;
}

/// Joins each pixel with all the later ones.
inline Band suffixes_of(const WindowBuilder& window, Band band) {
    for (std::size_t i = band.size() - 1; i > 0; --i) {
        band[i - 1] = window.join(band[i], band[i - 1]);
    }
    return band;
}

/// The prefix of a given length, which must be odd.
inline Numbers odd_prefix(const Band& prefixes, Number length) {
    Numbers prefix = prefixes[0];
    for (std::size_t last = 2; last < prefixes.size(); last += 2) {
        prefix = select_all(length > last, prefixes[last], prefix);
    }
    return prefix;
}

/// Joins what differs among the windows that start in one band: a suffix of that band, and a prefix
/// of the pixels that follow the first window.
inline Band join_ends(const WindowBuilder& window, Band suffixes, const Band& prefixes) {
    for (std::size_t i = 1; i < suffixes.size(); ++i) {
        suffixes[i] = window.join(suffixes[i], prefixes[i - 1]);
    }
    return suffixes;
}

}  // namespace polyglaze::image::codegen
