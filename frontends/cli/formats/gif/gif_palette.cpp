#include "formats/gif/gif_palette.hpp"

#include <memory>
#include <stdexcept>

#include "formats/common/embedded_profile.hpp"
#include "formats/common/libvips.hpp"
#include "formats/common/magick.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

// Each of the next two functions takes RGBA pixels, and writes their quantized colors as RGB.

/// Saves a GIF to memory and loads it again, since libvips offers its quantizer only as a part of
/// saving.
void quantize_with_libvips(const ConstImageView& rgba, const ImageView& rgb) {
    try {
        const vips::VImage image =
            libvips::borrowed_image({rgba.width, rgba.height, rgba.format}, rgba.data);
        VipsBlob* const gif = image.gifsave_buffer();
        const std::unique_ptr<VipsArea, void (*)(VipsArea*)> owner(VIPS_AREA(gif), vips_area_unref);
        const vips::VImage colors =
            vips::VImage::gifload_buffer(
                gif, vips::VImage::option()->set("access", VIPS_ACCESS_SEQUENTIAL))
                .extract_band(0, vips::VImage::option()->set("n", 3));
        libvips::reader(colors, {rgb.width, rgb.height, rgb.format})->read_rows(rgb);
    } catch (const vips::VError& error) {
        throw std::runtime_error(libvips::reason(error));
    }
}

void quantize_with_magick(const ConstImageView& rgba, const ImageView& rgb) {
    constexpr std::size_t colors = 255;
    constexpr std::size_t tree_depth = 8;
#if MagickLibVersion >= 0x700
    constexpr DitherMethod dither = FloydSteinbergDitherMethod;
#else
    constexpr MagickBooleanType dither = MagickTrue;
#endif
    const magick::Wand owner = magick::new_wand();
    MagickWand* const wand = owner.get();
    const auto require = [&](MagickBooleanType status) {
        magick::require(owner, status == MagickTrue);
    };
    require(MagickConstituteImage(wand, rgba.width, rgba.height, "RGBA", CharPixel, rgba.data));
    // Diffusing all of the error makes a photograph grainy.
    require(MagickSetImageArtifact(wand, "dither:diffusion-amount", "50%"));
    require(MagickQuantizeImage(wand, colors, sRGBColorspace, tree_depth, dither, MagickFalse));
    require(MagickExportImagePixels(wand, 0, 0, rgb.width, rgb.height, "RGB", CharPixel, rgb.data));
}

}  // namespace

void reduce_to_gif_palette(GifPixels& pixels, std::int64_t width) {
    const std::int64_t height = std::ssize(pixels) / width;
    const PixelBuffer reduced(width, height, {SampleType::u8, 3});
    // The quantizer of libvips is the better one, but it is optional, and some builds lack it.
    const auto quantize =
        libvips::has_operation("gifsave_buffer") ? quantize_with_libvips : quantize_with_magick;
    quantize({pixels.data(), width, height, tagged_format(SampleType::u8, 4, {})}, reduced.view());

    const auto* color = static_cast<const std::uint8_t*>(reduced.view().data);
    for (GifPixel& pixel : pixels) {
        if (pixel.alpha != 0) {
            pixel = {color[0], color[1], color[2], pixel.alpha};
        }
        color += 3;
    }
}

}  // namespace polyglaze::cli
