#include <algorithm>
#include <limits>
#include <vector>

#include "formats/common/encoding.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/tiff/tiff.hpp"
#include "formats/tiff/tiff_color_encoder.hpp"
#include "formats/tiff/tiff_file.hpp"
#include "metadata/tiff_metadata.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

/// A classic TIFF is limited to 4 GiB, including tables and profiles. We prefer it, since fewer
/// programs read BigTIFF.
constexpr std::uint64_t classic_tiff_capacity = 4'000'000'000;

constexpr std::int64_t tiff_strip_size = 1 << 20;

std::uint16_t tiff_sample_format_for(SampleType type) {
    if (is_float(type)) {
        return SAMPLEFORMAT_IEEEFP;
    }
    const bool is_signed =
        type == SampleType::i8 || type == SampleType::i16 || type == SampleType::i32;
    return is_signed ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

bool is_lab_page(const Page& page) {
    const ColorSpace& space = page.format.encoding->space;
    return space && space.model() == ColorModel::lab;
}

/// The bits of each sample in the file.
int tiff_bits_for(const Page& page) {
    const SampleType type = page.format.type;
    const int whole = static_cast<int>(8 * sample_size(type));
    const bool can_pack = stands_for_fraction(type) && !is_lab_page(page);
    return can_pack ? std::min(page.bits.value_or(whole), whole) : whole;
}

/// Packs samples in place, the most significant bit first, and pads each row to whole bytes.
template <class Sample>
std::span<std::byte> pack_tiff_rows(std::span<std::byte> rows, std::size_t row_samples, int bits) {
    std::size_t packed = 0;
    for (std::size_t start = 0; start < rows.size() / sizeof(Sample); start += row_samples) {
        std::uint32_t buffer = 0;
        int held = 0;
        for (std::size_t i = start; i < start + row_samples; ++i) {
            buffer = buffer << bits | load_sample<Sample>(rows.data(), i);
            for (held += bits; held >= 8; held -= 8) {
                rows[packed++] = static_cast<std::byte>(buffer >> (held - 8));
            }
        }
        if (held > 0) {
            rows[packed++] = static_cast<std::byte>(buffer << (8 - held));
        }
    }
    return rows.first(packed);
}

/// Converts rows, in place, to the bytes of a strip.
std::span<std::byte> as_tiff_strip(const ImageView& rows, const Page& page) {
    const std::span<std::byte> bytes = bytes_of_rows(rows);
    const SampleType type = page.format.type;
    const int bits = tiff_bits_for(page);
    encode_tiff_color(bytes, page);
    if (bits == 8 * sample_size(type)) {
        return bytes;
    }
    rescale_samples(bytes, type, max_of_type(type), max_of_bits(bits));
    const std::size_t row_samples = page.width * page.format.channels;
    return type == SampleType::u8 ? pack_tiff_rows<std::uint8_t>(bytes, row_samples, bits)
                                  : pack_tiff_rows<std::uint16_t>(bytes, row_samples, bits);
}

void write_tiff_layout(TiffFile& file, const Page& page, std::int64_t strip_rows) {
    file.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(page.width));
    file.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(page.height));
    file.set(TIFFTAG_SAMPLESPERPIXEL, page.format.channels);
    file.set(TIFFTAG_BITSPERSAMPLE, tiff_bits_for(page));
    file.set(TIFFTAG_SAMPLEFORMAT, tiff_sample_format_for(page.format.type));
    file.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    file.set(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    file.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strip_rows));
}

/// The compression to write with. An ImageJ stack must be compressed: otherwise ImageJ assumes that
/// its pages follow each other with no directories between them.
std::uint16_t tiff_compression_for(const TiffFile& first_page, int pages) {
    const std::string_view description =
        first_page.find<const char*>(TIFFTAG_IMAGEDESCRIPTION).value_or("");
    return pages > 1 && description.starts_with("ImageJ") ? COMPRESSION_ADOBE_DEFLATE
                                                          : COMPRESSION_NONE;
}

/// Writes one page. The first page sets `compression` for all pages.
void write_tiff_page(TiffFile& file, const Page& page, PageReader& pages,
                     std::optional<std::uint16_t>& compression) {
    const std::int64_t strip_rows = std::clamp<std::int64_t>(
        tiff_strip_size / row_bytes(page.width, page.format), 1, page.height);
    write_tiff_metadata(file.get(), page.metadata);
    write_tiff_layout(file, page, strip_rows);
    write_tiff_color(file, page);
    if (!compression) {
        compression = tiff_compression_for(file, pages.contents().pages);
    }
    file.set(TIFFTAG_COMPRESSION, *compression);
    if (compression == COMPRESSION_ADOBE_DEFLATE) {
        file.set(TIFFTAG_ZIPQUALITY, 1);
    }
    std::uint32_t index = 0;
    for_each_strip(pages, page, strip_rows, [&](const ImageView& rows) {
        const std::span<std::byte> strip = as_tiff_strip(rows, page);
        file.require([&] {
            return TIFFWriteEncodedStrip(file.get(), index++, strip.data(), std::ssize(strip)) >= 0;
        });
    });
    file.require([&] { return TIFFWriteDirectory(file.get()) == 1; });
}

/// Rewrites the file as a BigTIFF, with the pages that it has so far.
void rewrite_as_bigtiff(std::optional<TiffFile>& file, const std::filesystem::path& path,
                        std::optional<std::uint16_t> compression) {
    const bool is_big_endian = TIFFIsBigEndian(file->get()) != 0;
    file.reset();
    const std::unique_ptr<PageReader> written =
        open_tiff(path, {std::numeric_limits<std::uint64_t>::max()});
    std::filesystem::path big = path;
    big += ".big";
    file.emplace(big, is_big_endian ? "w8b" : "w8");
    for (int index = 0; index < written->contents().pages; ++index) {
        write_tiff_page(*file, written->open_page(index), *written, compression);
    }
    std::filesystem::rename(big, path);
}

}  // namespace

void encode_tiff(const std::filesystem::path& path, PageReader& pages,
                 const EncoderOptions& /*options*/) {
    const int count = pages.contents().pages;
    std::optional<TiffFile> file;
    std::optional<std::uint16_t> compression;
    for (int index = 0; index < count; ++index) {
        const Page page = pages.open_page(index);
        const std::uint64_t size = row_bytes(page.width, page.format) * page.height;
        if (!file) {
            // Guess the total size from the first page, since later pages are not known yet and are
            // most often alike.
            std::string mode = size > classic_tiff_capacity / count ? "w8" : "w";
            mode += needs_big_endian_tiff(page.metadata) ? "b" : "";
            file.emplace(path, mode.c_str());
        } else if (TIFFIsBigTIFF(file->get()) == 0 &&
                   std::filesystem::file_size(path) + size > classic_tiff_capacity) {
            rewrite_as_bigtiff(file, path, compression);
        }
        write_tiff_page(*file, page, pages, compression);
    }
}

}  // namespace polyglaze::cli
