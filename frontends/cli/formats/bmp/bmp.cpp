// BMP through ImageMagick. We pass it bytes and the name of its BMP coder, so it neither guesses a
// format nor sees a file name, which it would interpret as a pattern.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/magick.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

magick::Wand new_bmp_wand() {
    magick::Wand wand = magick::new_wand();
    MagickSetFormat(wand.get(), "BMP");
    MagickSetFilename(wand.get(), "BMP:");
    return wand;
}

const char* magick_channel_map(int channels) {
    if (channels == 1) {
        return "R";
    }
    return channels == 3 ? "RGB" : "RGBA";
}

/// Recognizes, from their headers, the kinds of BMP that ImageMagick misreads.
class BmpSignature {
public:
    explicit BmpSignature(const std::string& file) : start_(file.substr(0, masks + 16)) {
        start_.resize(masks + 16);
    }

    /// ImageMagick mistakes the end of an OS/2 version 2 header for the start of the palette.
    bool is_of_os2_version_2() const { return start_[header_size] == 64; }

    /// Whether the file has bit fields other than 8-8-8, 5-6-5 and 5-5-5. ImageMagick does not
    /// scale those to the whole range.
    bool has_unusual_bit_fields() const {
        using namespace std::string_view_literals;
        if (start_[header_size] < 40 || start_[compression] != 3) {
            return false;
        }
        std::string fields = start_.substr(masks, start_[header_size] >= 56 ? 16 : 12);
        fields.resize(16);
        return fields != "\0\xf8\0\0\xe0\x07\0\0\x1f\0\0\0\0\0\0\0"sv &&
               fields != "\0\x7c\0\0\xe0\x03\0\0\x1f\0\0\0\0\0\0\0"sv && !are_8_bits_wide(fields);
    }

    /// Whether a pixel's fourth byte is padding, which ImageMagick reads as alpha unless it is 0.
    bool has_no_alpha() const { return start_[header_size] == 40 && start_[compression] == 0; }

private:
    static bool are_8_bits_wide(const std::string& fields) {
        std::array<std::uint32_t, 4> words{};
        std::memcpy(words.data(), fields.data(), sizeof words);
        return std::ranges::all_of(
            words, [](std::uint32_t mask) { return mask == 0 || std::popcount(mask) == 8; });
    }

    // The offsets of header fields in the file.
    static constexpr std::size_t header_size = 14;
    static constexpr std::size_t compression = 30;
    static constexpr std::size_t masks = 54;

    std::string start_;
};

class BmpDecoder : public PageReader {
public:
    BmpDecoder(std::filesystem::path path, const DecoderOptions& options)
        : path_(std::move(path)), options_(options) {}

    Contents contents() const override { return {}; }

    Page open_page(int /*index*/) override {
        const std::string bytes = read_whole_file(path_, options_);
        const BmpSignature signature(bytes);
        if (signature.is_of_os2_version_2()) {
            throw std::runtime_error("it is a bitmap of OS/2 version 2");
        }
        if (signature.has_unusual_bit_fields()) {
            throw std::runtime_error("its bit fields are not 8-8-8, 5-6-5 or 5-5-5");
        }
        decode(bytes);
        MagickWand* const wand = wand_.get();
        std::size_t size = 0;
        const magick::Memory<unsigned char> profile(MagickGetImageProfile(wand, "icc", &size),
                                                    MagickRelinquishMemory);
        const ColorSpace space =
            embedded_profile(byte_view(profile.get(), size), ColorModel::rgb, options_);
        const int opaque_channels =
            MagickGetImageColorspace(wand) == GRAYColorspace && !space ? 1 : 3;
        const bool has_alpha =
            MagickGetImageAlphaChannel(wand) == MagickTrue && !signature.has_no_alpha();
        const int channels = has_alpha ? 4 : opaque_channels;
        Page page{.width = static_cast<std::int64_t>(MagickGetImageWidth(wand)),
                  .height = static_cast<std::int64_t>(MagickGetImageHeight(wand)),
                  .format = tagged_format(SampleType::u8, channels, space)};
        if (MagickGetImageUnits(wand) == PixelsPerCentimeterResolution) {
            MagickGetImageResolution(wand, &page.metadata.x_pixels_per_mm,
                                     &page.metadata.y_pixels_per_mm);
            page.metadata.x_pixels_per_mm /= 10;
            page.metadata.y_pixels_per_mm /= 10;
        }
        return page;
    }

    void read_rows(const ImageView& rows) override {
        require(MagickExportImagePixels(wand_.get(), 0, next_row_, rows.width, rows.height,
                                        magick_channel_map(rows.format.channels), CharPixel,
                                        rows.data));
        next_row_ += rows.height;
    }

private:
    void decode(const std::string& bytes) {
        const std::size_t size = bytes.size();
        wand_ = new_bmp_wand();
        require(MagickPingImageBlob(wand_.get(), bytes.data(), size));
        // The coder holds four bytes for each pixel, and the decoded image four `Quantum`s.
        const auto width = static_cast<double>(MagickGetImageWidth(wand_.get()));
        const double pixels = width * static_cast<double>(MagickGetImageHeight(wand_.get()));
        require_memory(static_cast<double>(size) + pixels * 4 * (1 + sizeof(Quantum)), options_);
        wand_ = new_bmp_wand();
        require(MagickReadImageBlob(wand_.get(), bytes.data(), size));
        MagickSetFirstIterator(wand_.get());
    }

    void require(MagickBooleanType has_succeeded) const {
        if (const auto reason = magick::failure(wand_, has_succeeded == MagickTrue)) {
            throw damaged(*reason);
        }
    }

    std::filesystem::path path_;
    DecoderOptions options_;
    magick::Wand wand_{nullptr, DestroyMagickWand};
    std::int64_t next_row_ = 0;
};

magick::Wand bmp_wand_of(PageReader& pages) {
    const Page page = pages.open_page(0);
    const PixelBuffer pixels = read_whole_page(pages, page);
    magick::Wand wand = new_bmp_wand();
    magick::require(wand, MagickConstituteImage(wand.get(), page.width, page.height,
                                                magick_channel_map(page.format.channels), CharPixel,
                                                pixels.view().data) == MagickTrue);
    MagickSetImageFormat(wand.get(), "BMP");
    if (const std::string_view profile = profile_to_embed(page.format); !profile.empty()) {
        MagickSetImageProfile(wand.get(), "icc", profile.data(), profile.size());
    }
    if (page.metadata.x_pixels_per_mm > 0) {
        MagickSetImageUnits(wand.get(), PixelsPerCentimeterResolution);
        MagickSetImageResolution(wand.get(), page.metadata.x_pixels_per_mm * 10,
                                 page.metadata.y_pixels_per_mm * 10);
    }
    return wand;
}

void encode_bmp(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& /*options*/) {
    const magick::Wand wand = bmp_wand_of(pages);
    std::size_t size = 0;
    const magick::Memory<unsigned char> bytes(MagickGetImageBlob(wand.get(), &size),
                                              MagickRelinquishMemory);
    magick::require(wand, bytes != nullptr);
    write_whole_file(path, byte_view(bytes.get(), size));
}

}  // namespace

Format bmp_format() {
    return {.name = "BMP",
            .extensions = {".bmp"},
            .has_signature = [](std::string_view start) { return start.starts_with("BM"); },
            .open = open_with<BmpDecoder>,
            .encode = encode_bmp,
            .depths = {SampleType::u8},
            .channels = {3, 4},
            .can_tag = can_embed_profile,
            .has_basic_readers = true,
            .has_lossless = true};
}

}  // namespace polyglaze::cli
