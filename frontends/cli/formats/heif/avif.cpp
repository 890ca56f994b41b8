// AVIF, through libavif, which unlike libheif reads and writes animations.

#include <avif/avif.h>

#include <algorithm>
#include <array>
#include <new>
#include <thread>

#include "formats/common/animation.hpp"
#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "formats/heif/coding.hpp"
#include "formats/heif/heif.hpp"
#include "metadata/xmp_equivalents.hpp"

namespace polyglaze::cli {
namespace {

template <class Object>
using AvifPtr = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object>
AvifPtr<Object> owned_avif(Object* object, void (*destroy)(Object*)) {
    if (object == nullptr) {
        throw std::bad_alloc();
    }
    return {object, destroy};
}

int avif_threads() {
    return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 64U));
}

const char* avif_reason(avifResult result, const avifDiagnostics& diagnostics) {
    return diagnostics.error[0] != '\0' ? diagnostics.error : avifResultToString(result);
}

/// Describes packed RGB or RGBA pixels, whose samples have their type's whole range.
avifRGBImage avif_rgb_image(const avifImage& image, const ImageView& pixels) {
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, &image);
    rgb.depth = 8 * sample_size(pixels.format.type);
    rgb.format = pixels.format.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.alphaPremultiplied = image.alphaPremultiplied;
    // libyuv's coefficients are off by several levels.
    rgb.avoidLibYUV = AVIF_TRUE;
    rgb.pixels = static_cast<std::uint8_t*>(pixels.data);
    rgb.rowBytes = row_bytes(pixels.width, pixels.format);
    return rgb;
}

PixelFormat as_rgb(const PixelFormat& format) {
    return {.type = format.type, .channels = format.channels % 2 == 0 ? 4 : 3};
}

/// The EXIF orientation that matches the file's rotation and mirroring. An orientation in its EXIF
/// data only repeats those.
int avif_orientation(const avifImage& image) {
    // For each quarter turn counterclockwise: unmirrored, flipped top to bottom, and mirrored left
    // to right.
    constexpr std::array<std::array<int, 3>, 4> orientations{
        {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}}};
    const auto [mirror_axis] = image.imir;
    const bool is_rotated = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0;
    const bool is_mirrored = (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0;
    return orientations.at(is_rotated ? image.irot.angle : 0).at(is_mirrored ? 1 + mirror_axis : 0);
}

/// The part of the coded image that is shown.
avifCropRect avif_clean_aperture(const avifImage& image) {
    avifCropRect crop{0, 0, image.width, image.height};
    avifDiagnostics diagnostics{};
    // We crop after converting to RGB, so the corner need not be on a chroma sample.
    if ((image.transformFlags & AVIF_TRANSFORM_CLAP) != 0 &&
        avifCropRectConvertCleanApertureBox(&crop, &image.clap, image.width, image.height,
                                            AVIF_PIXEL_FORMAT_YUV444, &diagnostics) == AVIF_FALSE) {
        throw damaged(diagnostics.error);
    }
    return crop;
}

class AvifReader final : public WholePageReader {
public:
    AvifReader(const std::filesystem::path& path, const DecoderOptions& options)
        : bytes_(read_whole_file(path, options)) {
        decoder_->maxThreads = avif_threads();
        // Older writers break rules that do not affect the pixels.
        decoder_->strictFlags = AVIF_STRICT_DISABLED;
        // If a file has both an animation and a still image, read the animation.
        if (has_heif_brand(bytes_.substr(0, 256), "avis")) {
            decoder_->requestedSource = AVIF_DECODER_SOURCE_TRACKS;
        }
        check(avifDecoderSetIOMemory(decoder_.get(), unsigned_bytes(bytes_), bytes_.size()));
        check(avifDecoderParse(decoder_.get()));

        const avifImage& image = *decoder_->image;
        page_ = coded_page(image, options);
        // libavif enlarges a frame to whatever size the header declares, so check that the size is
        // plausible. Even blank frames compress less than this ratio, and a still image that comes
        // near it is read by libheif instead.
        constexpr double most_pixels_per_byte = 1 << 17;
        require_pixel_data(page_, bytes_.size(), most_pixels_per_byte);
        // The decoder also holds a planar copy of the image.
        require_memory(2 * page_bytes(page_), options);
        crop_ = avif_clean_aperture(image);
        page_.width = crop_.width;
        page_.height = crop_.height;
        is_lossless_ = image.matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY;
    }

    Contents contents() const override {
        Contents contents{.pages = decoder_->imageCount,
                          .is_animation = decoder_->imageCount > 1,
                          .is_lossless = is_lossless_};
#if AVIF_VERSION_MAJOR >= 1
        contents.plays = std::max(decoder_->repetitionCount, -1) + 1;
#endif
        return contents;
    }

private:
    void check(avifResult result) const {
        if (result != AVIF_RESULT_OK) {
            throw damaged(avif_reason(result, decoder_->diag));
        }
    }

    Page coded_page(const avifImage& image, const DecoderOptions& options) const {
        const int colors = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3;
        const ColorSpace space = embedded_profile_or_cicp(
            byte_view(image.icc.data, image.icc.size),
            {image.colorPrimaries, image.transferCharacteristics}, grey_or_rgb(colors), options);
        const bool is_deep = image.depth > 8;
        const bool is_premultiplied = image.alphaPremultiplied != AVIF_FALSE;
        return {.width = image.width,
                .height = image.height,
                .format =
                    tagged_format(is_deep ? SampleType::u16 : SampleType::u8,
                                  decoder_->alphaPresent != AVIF_FALSE ? colors + 1 : colors, space,
                                  is_premultiplied ? Alpha::premultiplied : Alpha::straight),
                .bits = is_deep ? std::optional<int>(image.depth) : std::nullopt,
                .orientation = avif_orientation(image),
                .metadata = exif_and_xmp(byte_view(image.exif.data, image.exif.size),
                                         byte_view(image.xmp.data, image.xmp.size))};
    }

    Page read_header(int index) override {
        if (decoder_->imageCount > 1) {
            avifImageTiming timing{};
            check(avifDecoderNthImageTiming(decoder_.get(), index, &timing));
            page_.duration = std::chrono::duration<double>(timing.duration);
        }
        return page_;
    }

    ConstImageView decode(int index, const Page& page) override {
        check(avifDecoderNthImage(decoder_.get(), index));
        const avifImage& image = *decoder_->image;
        if (image.width < crop_.x + crop_.width || image.height < crop_.y + crop_.height) {
            throw damaged("its pixels do not have the size that its header declares");
        }
        const ImageView& coded =
            rgb_.emplace(image.width, image.height, as_rgb(page.format)).view();
        avifRGBImage rgb = avif_rgb_image(image, coded);
        check(avifImageYUVToRGB(&image, &rgb));
        const std::int64_t stride = rgb.rowBytes;
        return view_of_rgb(rgb.pixels + crop_.y * stride + row_bytes(crop_.x, coded.format),
                           page.width, page.height, page.format, stride);
    }

    std::string bytes_;
    AvifPtr<avifDecoder> decoder_ = owned_avif(avifDecoderCreate(), avifDecoderDestroy);
    Page page_;
    avifCropRect crop_{};
    bool is_lossless_ = false;
    std::optional<PixelBuffer> rgb_;
};

/// Whether a still image has so few bytes that its header may overstate its size.
bool is_doubtfully_large(const Page& page, const std::filesystem::path& path) {
    constexpr std::uintmax_t pixels_per_byte = 1000;
    const auto pixels = static_cast<std::uintmax_t>(page.width * page.height);
    return pixels > small_page_pixels &&
           pixels > pixels_per_byte * std::filesystem::file_size(path);
}

/// Opens a file with libavif, or with libheif in two cases: a collection of images, of which
/// libavif sees only the primary one, and an implausibly large image, which libavif would enlarge
/// to whatever size the header declares.
std::unique_ptr<PageReader> open_avif(const std::filesystem::path& path,
                                      const DecoderOptions& options) {
    try {
        std::unique_ptr<PageReader> stills = open_heif(path, options);
        if (stills->contents().pages > 1 || is_doubtfully_large(stills->open_page(0), path)) {
            return stills;
        }
    } catch (const std::runtime_error&) {
        // The file is an animation, or else libavif will report what is wrong with it.
    }
    return std::make_unique<AvifReader>(path, options);
}

/// Reads the page as RGB or RGBA, since libavif takes only those, even for a grey image.
PixelBuffer read_page_as_rgb(PageReader& pages, const Page& page) {
    if (page.format.channels >= 3) {
        return read_whole_page(pages, page);
    }
    PixelBuffer rgb(page.width, page.height, as_rgb(page.format));
    auto* next = static_cast<std::uint8_t*>(rgb.view().data);
    const std::size_t sample = sample_size(page.format.type);
    const std::size_t pixel = row_bytes(1, page.format);
    for_each_row(pages, page, [&](std::span<const std::uint8_t> row) {
        for (std::size_t i = 0; i < row.size(); i += pixel) {
            next = std::copy_n(&row[i], sample, next);
            next = std::copy_n(&row[i], sample, next);
            next = std::copy_n(&row[i], pixel, next);
        }
    });
    return rgb;
}

avifPixelFormat avif_planes(const Page& page, const HeifCoding& coding) {
    if (page.format.channels <= 2) {
        return AVIF_PIXEL_FORMAT_YUV400;
    }
    return coding.has_half_chroma ? AVIF_PIXEL_FORMAT_YUV420 : AVIF_PIXEL_FORMAT_YUV444;
}

void set_avif_block(avifRWData& block, std::string_view bytes) {
#if AVIF_VERSION_MAJOR >= 1
    if (avifRWDataSet(&block, unsigned_bytes(bytes), bytes.size()) != AVIF_RESULT_OK) {
        throw std::bad_alloc();
    }
#else
    avifRWDataSet(&block, unsigned_bytes(bytes), bytes.size());
#endif
}

AvifPtr<avifImage> avif_image_of(PageReader& pages, const Page& page, const HeifCoding& coding) {
    auto image =
        owned_avif(avifImageCreate(page.width, page.height, coding.bits, avif_planes(page, coding)),
                   avifImageDestroy);
    image->colorPrimaries = coding.codes.primaries;
    image->transferCharacteristics = coding.codes.transfer;
    image->matrixCoefficients = coding.matrix;
    set_avif_block(image->icc, coding.profile);
    set_avif_block(image->exif, page.metadata.exif);
    set_avif_block(image->xmp, xmp_with_iptc_and_texts(page.metadata));

    const PixelBuffer pixels = read_page_as_rgb(pages, page);
    const avifRGBImage rgb = avif_rgb_image(*image, pixels.view());
    if (const avifResult result = avifImageRGBToYUV(image.get(), &rgb); result != AVIF_RESULT_OK) {
        throw std::runtime_error(avifResultToString(result));
    }
    return image;
}

/// Alpha is always stored without loss.
AvifPtr<avifEncoder> new_avif_encoder(int quality, [[maybe_unused]] const Contents& contents) {
    auto encoder = owned_avif(avifEncoderCreate(), avifEncoderDestroy);
    encoder->maxThreads = avif_threads();
    encoder->speed = 6;
    encoder->timescale = 1000;
#if AVIF_VERSION_MAJOR >= 1
    encoder->quality = quality;
    encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
    encoder->repetitionCount = contents.plays - 1;
#else
    encoder->minQuantizer = ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->maxQuantizer = encoder->minQuantizer;
#endif
    return encoder;
}

void encode_avif(const std::filesystem::path& path, PageReader& pages,
                 const EncoderOptions& options) {
    const Contents contents = pages.contents();
    const Page first = pages.open_page(0);
    const HeifCoding coding(first, options);
    const AvifPtr<avifEncoder> encoder = new_avif_encoder(coding.quality, contents);
    const auto check = [&](avifResult result) {
        if (result != AVIF_RESULT_OK) {
            throw std::runtime_error(avif_reason(result, encoder->diag));
        }
    };
    const auto flags = contents.pages == 1 ? AVIF_ADD_IMAGE_FLAG_SINGLE : AVIF_ADD_IMAGE_FLAG_NONE;
    FrameClock<std::chrono::milliseconds> clock;
    for (int index = 0; index < contents.pages; ++index) {
        const Page page = index == 0 ? first : pages.open_page(index);
        const AvifPtr<avifImage> image = avif_image_of(pages, page, coding);
        check(avifEncoderAddImage(encoder.get(), image.get(), clock.advance_visibly(page), flags));
    }
    avifRWData file{};
    const AvifPtr<avifRWData> releaser(&file, avifRWDataFree);
    check(avifEncoderFinish(encoder.get(), &file));
    write_whole_file(path, byte_view(file.data, file.size));
}

bool has_avif_signature(std::string_view start) {
    return has_heif_brand(start, "avif") || has_heif_brand(start, "avis");
}

}  // namespace

Format avif_format() {
    return {
        .name = "AVIF",
        .extensions = {".avif"},
        .has_signature = has_avif_signature,
        .open = open_avif,
        .encode = encode_avif,
        .depths = {SampleType::u8, SampleType::u16},
        .u16_bits = {10, 12},
        .channels = {1, 2, 3, 4},
        .max_edge = 16'384,
        .holds_animation = true,
        .can_tag = can_embed_profile_or_cicp,
        .has_quality = true,
        .has_lossless = true,
        .has_subsampling = true,
    };
}

}  // namespace polyglaze::cli
