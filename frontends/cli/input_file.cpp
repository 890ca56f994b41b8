#include "input_file.hpp"

#include <utility>

#include "libvips.hpp"
#include "stored_image.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

bool lies_on_its_side(const VImage& image) {
    return vips_image_get_orientation_swap(image.get_image()) != FALSE;
}

Metadata upright_metadata(const VImage& image) {
    Metadata metadata{.x_pixels_per_mm = image.xres(), .y_pixels_per_mm = image.yres()};
    if (lies_on_its_side(image)) {
        std::swap(metadata.x_pixels_per_mm, metadata.y_pixels_per_mm);
    }
    if (image.get_typeof(VIPS_META_ICC_NAME) == VIPS_TYPE_BLOB) {
        std::size_t size = 0;
        const void* profile = image.get_blob(VIPS_META_ICC_NAME, &size);
        metadata.icc_profile.assign(static_cast<const char*>(profile), size);
    }
    return metadata;
}

}  // namespace

InputFile::InputFile(const fs::path& path, bool raw)
    : path_(path),
      stored_(open_stored_image(path, raw)),
      format_(stored_format(nearest_sample_type(stored_.format()), stored_.bands(), raw)),
      metadata_(upright_metadata(stored_)),
      rows_(stored_),
      image_(upright_image()) {}

Image InputFile::upright_image() {
    const bool swaps = lies_on_its_side(stored_);
    return Image::from_callback(swaps ? stored_.height() : stored_.width(),
                                swaps ? stored_.width() : stored_.height(), format_,
                                [this](const Region& region, const ImageView& pixels) {
                                    decoding_.time([&] { read(region, pixels); });
                                });
}

void InputFile::read(const Region& region, const ImageView& pixels) {
    try {
        if (vips_image_get_orientation(stored_.get_image()) == 1) {
            rows_.read(pixels);
            return;
        }
        if (!turned_) {
            turned_.emplace(stored_, rows_, format_);
        }
        turned_->read(region, pixels);
    } catch (const vips::VError& error) {
        throw undecodable(path_, error);
    }
}

PixelBuffer InputFile::decode() {
    PixelBuffer pixels(image_.width(), image_.height(), format_);
    read({0, 0, image_.width(), image_.height()}, pixels.view());
    return pixels;
}

void InputFile::finish() {
    const PixelBuffer row(stored_.width(), 1, format_);
    try {
        while (rows_.rows_left() > 0) {
            rows_.read(row.view());
        }
    } catch (const vips::VError& error) {
        throw undecodable(path_, error);
    }
}

}  // namespace polyglaze::cli
