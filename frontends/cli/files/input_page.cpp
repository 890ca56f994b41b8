#include "files/input_page.hpp"

#include <algorithm>
#include <utility>

#include "channels.hpp"
#include "metadata/exif.hpp"

namespace polyglaze::cli {
namespace {

/// Drops a profile that does not match the channels, such as an RGB profile on a grey JPEG, as
/// viewers do.
Page without_unfitting_profile(Page page) {
    Encoding& encoding = *page.format.encoding;
    if (encoding.space && !describes(encoding.space, page.format)) {
        encoding.space = {};
        if (encoding.curve != Curve::data) {
            encoding.curve = is_float(page.format.type) ? Curve::linear : Curve::srgb;
        }
    }
    return page;
}

PixelFormat as_plain_data(PixelFormat format) {
    format.encoding = Encoding{.curve = Curve::data, .alpha = format.encoding->alpha};
    return format;
}

}  // namespace

InputPage::InputPage(Decoder& decoder, int index)
    : decoder_(decoder),
      header_(without_unfitting_profile(decoder.open_page(index))),
      format_(decoder.options().raw ? as_plain_data(header_.format) : header_.format),
      rows_left_(header_.height),
      image_(upright_image()) {}

Image InputPage::upright_image() {
    const bool swaps = swaps_axes(header_.orientation);
    return Image::from_callback(
        swaps ? header_.height : header_.width, swaps ? header_.width : header_.height, format_,
        [this](const Region& region, const ImageView& pixels) { read_upright(region, pixels); });
}

void InputPage::read_upright(const Region& region, const ImageView& pixels) {
    if (header_.orientation == 1) {
        read_stored(pixels);
        return;
    }
    if (!upright_) {
        upright_.emplace(header_, [this](const ImageView& rows) { read_stored(rows); });
    }
    upright_->read(region, pixels);
}

void InputPage::read_stored(ImageView rows) {
    rows.format = header_.format;
    decoder_.read_rows(rows);
    rows_left_ -= rows.height;
}

PixelBuffer InputPage::decode() {
    PixelBuffer pixels(image_.width(), image_.height(), format_);
    read_upright({0, 0, image_.width(), image_.height()}, pixels.view());
    return pixels;
}

std::optional<Image> InputPage::decode_reduced(const Reduction& reduction) {
    reduced_ = decoder_.read_reduced(header_, reduction);
    if (!reduced_) {
        return std::nullopt;
    }
    rows_left_ = 0;
    if (header_.orientation != 1) {
        reduced_ = upright_copy(reduced_->view(), header_.orientation);
    }
    return Image(reduced_->view());
}

void InputPage::finish() {
    constexpr std::int64_t rows_at_once = 16;
    const PixelBuffer strip(header_.width, std::min(rows_at_once, rows_left_), format_);
    while (rows_left_ > 0) {
        ImageView rows = strip.view();
        rows.height = std::min(rows.height, rows_left_);
        read_stored(rows);
    }
}

}  // namespace polyglaze::cli
