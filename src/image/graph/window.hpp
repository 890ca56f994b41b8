#pragma once

#include <cstdint>

#include "compiler/frontend/filter/window_operation.hpp"

// A *window* is the mean, the minimum, the maximum or the value of some rank, of each channel in a
// rectangle around each pixel. In the graph it is ordinary stages, which any device can run. Those
// that compute a window of their first input, over that input's reach, also say so. A device can
// then use a kernel that slides the window in place of their code (plan/sliding_windows.hpp).

namespace polyglaze::image {

using compiler::WindowOperation;

inline constexpr std::int64_t max_window_radius = 1000;

/// The evenly spaced values that an image's samples are known to lie on, but for rounding.
struct SampleLevels {
    std::int64_t codes = 0;  ///< How many integers the stored type has. 0 if nothing is known.
    double lowest = 0;       ///< The value of the first code.
    double step = 0;         ///< From one code to the next.

    /// A product with alpha lies on values that cut each step into this many parts.
    std::int64_t parts = 1;

    bool are_known() const { return codes != 0; }
    std::int64_t count() const { return (codes - 1) * parts + 1; }

    /// The size of an integer that numbers the levels, or else of a float.
    std::int64_t sample_bytes() const {
        if (!are_known()) {
            return 4;
        }
        return count() <= 256 ? 1 : 2;
    }

    bool operator==(const SampleLevels& other) const = default;
};

struct Window {
    WindowOperation operation = WindowOperation::none;

    std::uint32_t rank_word = 0;  ///< For a rank: which of the stage's uniform words holds it.
    SampleLevels levels;          ///< Of its input and its result. A mean has none.

    bool operator==(const Window& other) const = default;
};

}  // namespace polyglaze::image
