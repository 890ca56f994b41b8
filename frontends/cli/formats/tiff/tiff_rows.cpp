#include "formats/tiff/tiff_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <stdexcept>

#include "formats/common/decoding.hpp"
#include "formats/common/sample_range.hpp"

namespace polyglaze::cli {
namespace {

/// Larger strips are read row by row, which is slower for Deflate.
constexpr std::uint64_t largest_whole_strip = 16 << 20;

std::uint16_t compression_of(const TiffFile& file) {
    return file.value<std::uint16_t>(TIFFTAG_COMPRESSION);
}

bool is_in_planes(const TiffFile& file) {
    return file.value<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
}

bool is_logarithmic(std::uint16_t photometric) {
    return photometric == PHOTOMETRIC_LOGL || photometric == PHOTOMETRIC_LOGLUV;
}

SampleType tiff_float_type(int bits) {
    switch (bits) {
        case 16: return SampleType::f16;
        case 32: return SampleType::f32;
        case 64: return SampleType::f64;
        default: throw std::runtime_error(fmt::format("its samples are {}-bit floats", bits));
    }
}

SampleType tiff_sample_type(std::uint16_t sample_format, int bits) {
    using enum SampleType;
    if (sample_format == SAMPLEFORMAT_IEEEFP) {
        return tiff_float_type(bits);
    }
    if (sample_format == SAMPLEFORMAT_COMPLEXINT || sample_format == SAMPLEFORMAT_COMPLEXIEEEFP) {
        throw std::runtime_error("its samples are complex numbers");
    }
    if (bits < 1 || bits > 32) {
        throw std::runtime_error(fmt::format("its samples are {}-bit integers", bits));
    }
    const bool is_signed = sample_format == SAMPLEFORMAT_INT;
    if (bits <= 8) {
        return is_signed ? i8 : u8;
    }
    if (bits <= 16) {
        return is_signed ? i16 : u16;
    }
    return is_signed ? i32 : u32;
}

/// Asks the decompressor to convert colors, where it can. Returns false if the samples are YCbCr
/// that the decompressor cannot convert.
bool choose_decompressor_output(TiffFile& file, const TiffSamples& samples) {
    if (is_logarithmic(samples.photometric)) {
        file.set(TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
    }
    if (samples.photometric != PHOTOMETRIC_YCBCR || samples.per_pixel == 1) {
        return true;
    }
    if (compression_of(file) != COMPRESSION_JPEG || is_in_planes(file)) {
        return false;
    }
    file.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return true;
}

/// Whether a compression can be decoded row by row. The other decompressors hold a whole strip in
/// any case.
bool decodes_row_by_row(std::uint16_t compression) {
    constexpr std::array<std::uint16_t, 11> compressions{
        COMPRESSION_NONE,     COMPRESSION_LZW,  COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
        COMPRESSION_PACKBITS, COMPRESSION_JPEG, COMPRESSION_CCITTFAX3,     COMPRESSION_CCITTFAX4,
        COMPRESSION_LZMA,     COMPRESSION_ZSTD, COMPRESSION_SGILOG};
    return std::ranges::find(compressions, compression) != compressions.end();
}

/// A compression's highest possible ratio, if it has a useful bound.
std::optional<double> best_ratio_of(std::uint16_t compression) {
    switch (compression) {
        case COMPRESSION_NONE: return 1;
        case COMPRESSION_PACKBITS: return 64;
        case COMPRESSION_ADOBE_DEFLATE:
        case COMPRESSION_DEFLATE: return best_deflate_ratio;
        case COMPRESSION_LZW: return best_lzw_ratio;
        default: return std::nullopt;
    }
}

/// Takes numbers of up to 31 bits from a row, the most significant bit first.
class BitReader {
public:
    explicit BitReader(const std::byte* bytes) : next_(bytes) {}

    std::uint32_t take(int bits) {
        for (; held_ < bits; held_ += 8) {
            buffer_ = buffer_ << 8 | std::to_integer<std::uint64_t>(*next_++);
        }
        held_ -= bits;
        return (buffer_ >> held_) & max_of_bits(bits);
    }

private:
    const std::byte* next_;
    std::uint64_t buffer_ = 0;
    int held_ = 0;
};

std::uint32_t take_odd_sample(BitReader& reader, const TiffSamples& samples) {
    std::uint32_t value = reader.take(samples.bits);
    if (samples.bits == 24 && std::endian::native == std::endian::little) {
        // libtiff has already put 24-bit samples into the host's byte order.
        TIFFSwabLong(&value);
        value >>= 8;
    }
    using enum SampleType;
    const bool is_signed = samples.type == i8 || samples.type == i16 || samples.type == i32;
    const bool is_negative = is_signed && value >> (samples.bits - 1) != 0;
    return is_negative ? value | ~max_of_bits(samples.bits) : value;
}

/// Copies `count` packed samples to every `step`th sample of `to`.
template <class Sample>
void spread_samples(const std::byte* from, std::size_t count, const TiffSamples& samples,
                    std::byte* to, std::size_t step) {
    if (samples.bits != 8 * sizeof(Sample)) {
        BitReader reader(from);
        for (std::size_t i = 0; i < count; ++i) {
            store_sample(to, i * step, static_cast<Sample>(take_odd_sample(reader, samples)));
        }
    } else if (step == 1) {
        std::copy_n(from, count * sizeof(Sample), to);
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            store_sample(to, i * step, load_sample<Sample>(from, i));
        }
    }
}

}  // namespace

TiffSamples tiff_samples_of(const TiffFile& file) {
    TiffSamples samples{.width = file.value<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                        .height = file.value<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                        .per_pixel = file.value<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
                        .bits = file.value<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)};
    if (TIFFIsCODECConfigured(compression_of(file)) == 0) {
        throw std::runtime_error(
            fmt::format("this libtiff lacks its compression, number {}", compression_of(file)));
    }
    const std::uint16_t usual = samples.per_pixel >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    samples.photometric = file.find<std::uint16_t>(TIFFTAG_PHOTOMETRIC).value_or(usual);
    auto sample_format = file.value<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if (is_logarithmic(samples.photometric)) {
        samples.bits = 32;
        sample_format = SAMPLEFORMAT_IEEEFP;
    } else if (samples.photometric == PHOTOMETRIC_CIELAB && sample_format == SAMPLEFORMAT_INT) {
        sample_format = SAMPLEFORMAT_UINT;  // L* is unsigned, whatever the tag says of a* and b*.
    }
    samples.type = tiff_sample_type(sample_format, samples.bits);
    return samples;
}

TiffRows::TiffRows(std::filesystem::path path, TiffFile& file, const TiffSamples& samples,
                   const DecoderOptions& options)
    : path_(std::move(path)),
      file_(file),
      samples_(samples),
      planes_(is_in_planes(file) ? samples.per_pixel : 1) {
    choose_method();
    const StoredSizes stored = stored_sizes();
    const double block_row = decoded_row_size() * block_height_;
    const int copies = method_ == Method::rgba ? 4 : 1;
    const int handles = method_ == Method::scanlines ? planes_ : 1;
    require_memory(copies * block_row + handles * static_cast<double>(stored.largest), options);
    const std::optional<double> ratio = best_ratio_of(compression_of(file));
    if (ratio && method_ != Method::rgba &&
        stored.total * *ratio < decoded_row_size() * samples_.height) {
        throw std::runtime_error("it is truncated: its strips or tiles are too short for its size");
    }
}

void TiffRows::choose_method() {
    TIFF* const tiff = file_.get();
    const bool needs_upsampling = !choose_decompressor_output(file_, samples_);
    if (TIFFIsTiled(tiff) != 0) {
        block_width_ = file_.value<std::uint32_t>(TIFFTAG_TILEWIDTH);
        block_height_ = file_.value<std::uint32_t>(TIFFTAG_TILELENGTH);
    } else {
        block_width_ = samples_.width;
        block_height_ = std::min(file_.value<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), samples_.height);
    }
    if (block_width_ == 0 || block_height_ == 0 || samples_.width == 0 || samples_.height == 0) {
        throw std::runtime_error("it has a page with no pixels");
    }
    if (needs_upsampling) {
        method_ = Method::rgba;
        planes_ = 1;
        block_width_ = samples_.width;
    }
    blocks_across_ = (samples_.width - 1) / block_width_ + 1;
    block_pitch_ =
        (std::size_t{block_width_} * (samples_.per_pixel / planes_) * samples_.bits + 7) / 8;
    if (!needs_upsampling && TIFFIsTiled(tiff) == 0 && decodes_row_by_row(compression_of(file_)) &&
        block_height_ > largest_whole_strip / block_pitch_) {
        method_ = Method::scanlines;
        block_height_ = 1;
    }
}

TiffRows::StoredSizes TiffRows::stored_sizes() const {
    TIFF* const tiff = file_.get();
    if (compression_of(file_) == COMPRESSION_OJPEG) {
        return {};  // Old-style JPEG's offsets are often wrong; libtiff uses other tags.
    }
    const std::uint64_t file_size = std::filesystem::file_size(path_);
    const std::uint32_t count =
        TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const bool is_compressed = compression_of(file_) != COMPRESSION_NONE;
    StoredSizes sizes;
    for (std::uint32_t block = 0; block < count; ++block) {
        const std::uint64_t offset = TIFFGetStrileOffset(tiff, block);
        const std::uint64_t size = TIFFGetStrileByteCount(tiff, block);
        // An uncompressed strip may extend past the file's end: some writers count a whole strip
        // for an image's last rows.
        if (offset == 0 || size == 0 || offset >= file_size ||
            (is_compressed && size > file_size - offset)) {
            throw std::runtime_error("it is truncated, or lacks some of its strips or tiles");
        }
        const std::uint64_t present = std::min(size, file_size - offset);
        sizes.largest = std::max(sizes.largest, present);
        sizes.total += static_cast<double>(present);
    }
    return sizes;
}

double TiffRows::decoded_row_size() const {
    return static_cast<double>(block_pitch_) * blocks_across_ * planes_;
}

void TiffRows::read(std::byte* row) {
    if (next_row_ % block_height_ == 0) {
        read_block_row();
    }
    const std::size_t size = sample_size(samples_.type);
    const std::byte* from = block_row_->bytes().data() + next_row_ % block_height_ * block_pitch_;
    for (int plane = 0; plane < planes_; ++plane) {
        for (std::size_t x = 0; x < samples_.width; x += block_width_) {
            const std::size_t pixels = std::min<std::size_t>(block_width_, samples_.width - x);
            std::byte* const to = row + (x * samples_.per_pixel + plane) * size;
            with_unsigned_type(sample_size(samples_.type), [&]<class Sample>(Sample) {
                spread_samples<Sample>(from, pixels * samples_.per_pixel / planes_, samples_, to,
                                       planes_);
            });
            from += block_pitch_ * block_height_;
        }
    }
    ++next_row_;
}

void TiffRows::read_block_row() {
    const std::size_t block_size = block_pitch_ * block_height_;
    if (!block_row_) {
        const auto size = static_cast<std::int64_t>(block_size * blocks_across_ * planes_);
        block_row_.emplace(size, 1, PixelFormat{SampleType::u8, 1});
    }
    if (method_ == Method::rgba) {
        read_block_row_as_rgb();
        return;
    }
    std::byte* block = block_row_->bytes().data();
    for (int plane = 0; plane < planes_; ++plane) {
        for (std::uint32_t column = 0; column < blocks_across_; ++column) {
            read_block(plane, column, block);
            block += block_size;
        }
    }
}

void TiffRows::read_block(int plane, std::uint32_t column, std::byte* block) {
    TiffFile& file = file_for_plane(plane);
    TIFF* const tiff = file.get();
    const auto size_of = [&](std::uint32_t rows) {
        return static_cast<tmsize_t>(rows * block_pitch_);
    };
    file.require_intact([&] {
        if (method_ == Method::scanlines) {
            return TIFFScanlineSize(tiff) == size_of(1) &&
                   TIFFReadScanline(tiff, block, next_row_, plane) == 1;
        }
        if (TIFFIsTiled(tiff) != 0) {
            const std::uint32_t tile =
                TIFFComputeTile(tiff, column * block_width_, next_row_, 0, plane);
            const tmsize_t size = size_of(block_height_);
            return TIFFReadEncodedTile(tiff, tile, block, size) == size;
        }
        const std::uint32_t strip = TIFFComputeStrip(tiff, next_row_, plane);
        const tmsize_t size = size_of(std::min(block_height_, samples_.height - next_row_));
        return TIFFReadEncodedStrip(tiff, strip, block, size) == size;
    });
}

void TiffRows::read_block_row_as_rgb() {
    TIFFRGBAImage image{};
    std::array<char, 1024> reason{};
    if (TIFFRGBAImageBegin(&image, file_.get(), 1, reason.data()) == 0) {
        throw std::runtime_error(
            fmt::format("its YCbCr is of an unsupported kind ({})", reason.data()));
    }
    const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> owner(&image, TIFFRGBAImageEnd);
    image.orientation = image.req_orientation = ORIENTATION_TOPLEFT;
    image.row_offset = static_cast<int>(next_row_);
    const std::uint32_t rows = std::min(block_height_, samples_.height - next_row_);
    std::vector<std::uint32_t> pixels(std::size_t{samples_.width} * rows);
    file_.require_intact(
        [&] { return TIFFRGBAImageGet(&image, pixels.data(), samples_.width, rows) == 1; });
    std::byte* to = block_row_->bytes().data();
    for (const std::uint32_t pixel : pixels) {
        *to++ = static_cast<std::byte>(TIFFGetR(pixel));
        *to++ = static_cast<std::byte>(TIFFGetG(pixel));
        *to++ = static_cast<std::byte>(TIFFGetB(pixel));
    }
}

TiffFile& TiffRows::file_for_plane(int plane) {
    if (method_ != Method::scanlines || plane == 0) {
        return file_;
    }
    if (std::ssize(further_files_) < plane) {
        TiffFile& added = *further_files_.emplace_back(std::make_unique<TiffFile>(path_, "rm"));
        added.require([&] {
            return TIFFSetSubDirectory(added.get(), TIFFCurrentDirOffset(file_.get())) == 1;
        });
    }
    return *further_files_[plane - 1];
}

}  // namespace polyglaze::cli
