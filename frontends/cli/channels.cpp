#include "channels.hpp"

namespace polyglaze::cli {

bool is_data(const PixelFormat& format) {
    return format.encoding->curve == Curve::data;
}

bool has_inks(const PixelFormat& format) {
    const ColorSpace& space = format.encoding->space;
    return space && space.model() == ColorModel::cmyk && format.channels == 4;
}

bool has_alpha(const PixelFormat& format) {
    return format.channels % 2 == 0 && format.encoding->alpha != Alpha::none && !has_inks(format);
}

bool has_extra_band(const PixelFormat& format) {
    return format.channels % 2 == 0 && format.encoding->alpha == Alpha::none && !has_inks(format);
}

bool describes(const ColorSpace& space, const PixelFormat& format) {
    switch (space.model()) {
        // Primaries and a curve describe grey too, but an RGB profile does not.
        case ColorModel::rgb: return format.channels >= 3 || !space.is_from_icc();
        case ColorModel::grey: return format.channels <= 2;
        case ColorModel::cmyk: return format.channels == 4 && format.encoding->alpha == Alpha::none;
        case ColorModel::lab: return format.channels >= 3;
    }
    return false;
}

Image without_alpha(const Image& image) {
    return has_alpha(image.format()) ? image.apply("flatten") : image;
}

}  // namespace polyglaze::cli
