#pragma once

#include <string>

namespace polyglaze::cli {

/// What goes from the input file to the output beside the pixels.
struct Metadata {
    std::string icc_profile;  ///< Empty if there is none.
    double x_pixels_per_mm = 0;
    double y_pixels_per_mm = 0;
};

}  // namespace polyglaze::cli
