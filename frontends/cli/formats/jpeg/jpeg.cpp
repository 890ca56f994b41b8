// JPEG, through libjpeg. libvips would rewrite the EXIF data, and hides comments and MPO's views.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <span>

#include "channels.hpp"
#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "formats/jpeg/detail_meter.hpp"
#include "formats/jpeg/jpeg_segments.hpp"
#include "formats/jpeg/jpeg_state.hpp"
#include "formats/jpeg/reduction_error.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

/// Converts CMYK samples between our convention and JPEG's, in which 255 means no ink.
void invert_inks(std::span<JSAMPLE> samples) {
    for (JSAMPLE& sample : samples) {
        sample = static_cast<JSAMPLE>(~sample);
    }
}

ColorSpace adobe_rgb() {
    return ColorSpace::from_chromaticities({.green = {0.21, 0.71}}, 563.0 / 256);
}

/// Decodes the image that starts at `offset` in a file. The constructor reads its header.
class JpegPicture {
public:
    JpegPicture(const std::filesystem::path& path, std::int64_t offset) : file_(path, "rb") {
        file_.seek(offset);
        jpeg_.trap.run([&] {
            jpeg_create_decompress(&jpeg_.info);
            jpeg_stdio_src(&jpeg_.info, file_.get());
            for (const JpegMarker marker :
                 {JpegMarker::app1, JpegMarker::app2, JpegMarker::app13, JpegMarker::comment}) {
                jpeg_save_markers(&jpeg_.info, static_cast<int>(marker), 0xFFFF);
            }
            jpeg_read_header(&jpeg_.info, TRUE);
        });
    }

    /// How far the file has been read.
    std::int64_t position() const { return os::tell(file_.get()); }

    bool has_arithmetic_coding() const { return jpeg_.info.arith_code != FALSE; }

    /// Whether this image is smaller than the other, and has nearly the same aspect ratio.
    bool could_be_preview_of(const JpegPicture& other) const {
        const double across = 1.0 * jpeg_.info.image_width / other.jpeg_.info.image_width;
        const double down = 1.0 * jpeg_.info.image_height / other.jpeg_.info.image_height;
        return across < 1 && down < 1 && std::abs(across / down - 1) < 0.02;
    }

    std::vector<JpegSegment> segments() const {
        std::vector<JpegSegment> segments;
        for (auto* saved = jpeg_.info.marker_list; saved != nullptr; saved = saved->next) {
            segments.push_back({static_cast<JpegMarker>(saved->marker),
                                std::string(byte_view(saved->data, saved->data_length))});
        }
        return segments;
    }

    Page page(const DecoderOptions& options) {
        const int channels = jpeg_.info.num_components;
        if (jpeg_.info.out_color_space == JCS_UNKNOWN) {
            throw std::runtime_error(
                fmt::format("it has {} components of no known kind", channels));
        }
        Page page{.width = jpeg_.info.image_width,
                  .height = jpeg_.info.image_height,
                  .metadata = metadata_in_segments(segments())};
        const ExifTags exif(page.metadata.exif);
        page.format = tagged_format(SampleType::u8, channels, color_space(exif, options),
                                    channels == 4 ? Alpha::none : Alpha::straight);
        page.orientation = exif.orientation();
        exif.read_resolution(page.metadata);
        read_density(page.metadata);
        return page;
    }

    /// The memory that libjpeg needs. It holds all coefficients of an image that has several scans,
    /// and otherwise a few rows.
    double bytes_held(const Page& page) {
        if (jpeg_has_multiple_scans(&jpeg_.info) == FALSE) {
            return static_cast<double>(row_bytes(page.width, page.format) * 4 * DCTSIZE);
        }
        double blocks = 0;
        for (const auto& component : std::span(jpeg_.info.comp_info, page.format.channels)) {
            blocks += static_cast<double>(component.width_in_blocks) * component.height_in_blocks;
        }
        return blocks * sizeof(JBLOCK);
    }

    void read_rows(const ImageView& rows) {
        const std::int64_t stride = row_bytes(rows.width, rows.format);
        const std::span samples(static_cast<JSAMPLE*>(rows.data), stride * rows.height);
        jpeg_.trap.run([&] {
            if (!std::exchange(has_started_, true)) {
                jpeg_start_decompress(&jpeg_.info);
            }
            for (std::int64_t y = 0; y < rows.height; ++y) {
                JSAMPROW row = &samples[y * stride];
                jpeg_read_scanlines(&jpeg_.info, &row, 1);
            }
        });
        if (jpeg_.info.out_color_space == JCS_CMYK) {
            invert_inks(samples);
        }
    }

    /// An alternative to `read_rows`; see `PageReader::read_reduced`. A file of several scans would
    /// gain little, since most of its time goes into entropy decoding.
    std::optional<PixelBuffer> read_reduced(const Page& page, const Reduction& reduction) {
        jpeg_decompress_struct& info = jpeg_.info;
        if (jpeg_has_multiple_scans(&info) != FALSE || info.out_color_space == JCS_CMYK) {
            return std::nullopt;
        }
        info.scale_num = 1;
        info.scale_denom = reduction.factor;
        info.do_fancy_upsampling = FALSE;  // It would blur chroma over several reduced pixels.
        LostDetail detail(page.width, page.height);
        const DetailMeter meter(jpeg_, detail);
        has_started_ = true;
        if (info.output_width == info.image_width) {
            return std::nullopt;  // libjpeg-turbo 3 reads lossless JPEG, but cannot scale it.
        }

        PixelBuffer pixels(info.output_width, info.output_height, page.format);
        ReductionError error(pixels.view(), detail, reduction);
        const std::int64_t stride = row_bytes(info.output_width, page.format);
        for (std::int64_t y = 0; y < info.output_height; ++y) {
            read_rows({&pixels.bytes()[y * stride], info.output_width, 1, page.format});
            if (!error.is_tolerable(y + 1)) {
                return std::nullopt;
            }
        }
        return pixels;
    }

private:
    std::string icc_profile() {
        JOCTET* bytes = nullptr;
        unsigned int size = 0;
        jpeg_.trap.run([&] { jpeg_read_icc_profile(&jpeg_.info, &bytes, &size); });
        const std::unique_ptr<JOCTET, void (*)(void*)> owner(bytes, std::free);
        return std::string(byte_view(bytes, size));
    }

    ColorSpace color_space(const ExifTags& exif, const DecoderOptions& options) {
        const int channels = jpeg_.info.num_components;
        const ColorModel model = channels == 4 ? ColorModel::cmyk : grey_or_rgb(channels);
        if (ColorSpace space = embedded_profile(icc_profile(), model, options)) {
            return space;
        }
        return model == ColorModel::rgb && exif.marks_adobe_rgb() ? adobe_rgb() : ColorSpace();
    }

    void read_density(Metadata& metadata) const {
        const jpeg_decompress_struct& info = jpeg_.info;
        const bool has_unit = info.density_unit == 1 || info.density_unit == 2;
        if (has_unit && info.X_density > 0 && info.Y_density > 0) {
            const double mm_per_unit = info.density_unit == 1 ? mm_per_inch : 10;
            metadata.x_pixels_per_mm = info.X_density / mm_per_unit;
            metadata.y_pixels_per_mm = info.Y_density / mm_per_unit;
        }
    }

    StdioFile file_;
    JpegDecompressor jpeg_{ErrorTrap::Use::reading};
    bool has_started_ = false;
};

class JpegReader final : public PageReader {
public:
    JpegReader(std::filesystem::path path, const DecoderOptions& options)
        : path_(std::move(path)), options_(options), picture_(std::in_place, path_, 0) {
        const std::string header = StdioFile(path_, "rb").read(picture_->position());
        for (const FurtherPicture& further : further_pictures(picture_->segments(), header)) {
            if (further.is_view || is_further_page(further.offset)) {
                offsets_.push_back(further.offset);
            }
        }
    }

    Contents contents() const override { return {.pages = static_cast<int>(offsets_.size())}; }

    Page open_page(int index) override {
        offset_ = offsets_.at(index);
        if (index > 0) {
            picture_.emplace(path_, offset_);
        }
        Page page = picture_->page(options_);
        // Huffman coding takes at least one bit for each block. Arithmetic coding has no bound.
        if (!picture_->has_arithmetic_coding()) {
            require_pixel_data(page, std::filesystem::file_size(path_), 8 * DCTSIZE2);
        }
        require_memory(picture_->bytes_held(page), options_);
        return page;
    }

    void read_rows(const ImageView& rows) override { picture_->read_rows(rows); }

    std::optional<PixelBuffer> read_reduced(const Page& page, const Reduction& reduction) override {
        return JpegPicture(path_, offset_).read_reduced(page, reduction);
    }

private:
    /// Whether an untyped further picture is a page. It may not be: phones append previews, gain
    /// maps and depth maps without a type, and editors leave index entries for pictures that they
    /// have dropped.
    bool is_further_page(std::int64_t offset) const {
        try {
            const JpegPicture picture(path_, offset);
            return !picture.could_be_preview_of(*picture_) &&
                   !marks_auxiliary_image(picture.segments());
        } catch (const std::runtime_error&) {
            return false;
        }
    }

    std::filesystem::path path_;
    DecoderOptions options_;
    std::optional<JpegPicture> picture_;
    std::vector<std::int64_t> offsets_{0};
    std::int64_t offset_ = 0;  // Of the open page.
};

void set_jpeg_density(jpeg_compress_struct& info, const Metadata& metadata) {
    const auto per_inch = [](double per_mm) {
        return static_cast<UINT16>(std::clamp(std::round(per_mm * mm_per_inch), 1.0, 65'535.0));
    };
    if (metadata.x_pixels_per_mm > 0 && metadata.y_pixels_per_mm > 0) {
        info.density_unit = 1;
        info.X_density = per_inch(metadata.x_pixels_per_mm);
        info.Y_density = per_inch(metadata.y_pixels_per_mm);
    }
}

void set_jpeg_parameters(jpeg_compress_struct& info, const Page& page,
                         const EncoderOptions& options) {
    const int channels = page.format.channels;
    info.image_width = page.width;
    info.image_height = page.height;
    info.input_components = channels;
    info.in_color_space = std::array{JCS_GRAYSCALE, JCS_UNKNOWN, JCS_RGB, JCS_CMYK}[channels - 1];
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, quality_of(options), TRUE);
    if (channels == 3) {
        const int luma_per_chroma = halves_chroma(options) ? 2 : 1;
        info.comp_info[0].h_samp_factor = luma_per_chroma;
        info.comp_info[0].v_samp_factor = luma_per_chroma;
    }
    if (options.progressive) {
        jpeg_simple_progression(&info);
    }
    set_jpeg_density(info, page.metadata);
}

/// The profile to embed. Even sRGB needs one if the EXIF data still marks the image as Adobe RGB.
std::string_view jpeg_profile(const Page& page) {
    const std::string_view profile = profile_to_embed(page.format);
    if (!profile.empty() || !ExifTags(page.metadata.exif).marks_adobe_rgb()) {
        return profile;
    }
    static const ColorSpace srgb = ColorSpace::of(Curve::srgb);
    const std::span<const std::byte> bytes = srgb.icc(page.format.channels);
    return byte_view(bytes.data(), bytes.size());
}

void write_jpeg_header(JpegState<jpeg_compress_struct>& jpeg, const Page& page) {
    const std::vector<JpegSegment> segments = segments_with(page.metadata);
    const std::string_view profile = jpeg_profile(page);
    jpeg.trap.run([&] {
        jpeg_start_compress(&jpeg.info, TRUE);
        for (const auto& [marker, data] : segments) {
            jpeg_write_marker(&jpeg.info, static_cast<int>(marker), unsigned_bytes(data),
                              data.size());
        }
        if (!profile.empty()) {
            jpeg_write_icc_profile(&jpeg.info, unsigned_bytes(profile), profile.size());
        }
    });
}

void encode_jpeg(const std::filesystem::path& path, PageReader& pages,
                 const EncoderOptions& options) {
    const Page page = pages.open_page(0);
    StdioFile file(path, "wb");
    JpegState<jpeg_compress_struct> jpeg(ErrorTrap::Use::writing);
    jpeg.trap.run([&] {
        jpeg_create_compress(&jpeg.info);
        jpeg_stdio_dest(&jpeg.info, file.get());
        set_jpeg_parameters(jpeg.info, page, options);
    });
    write_jpeg_header(jpeg, page);
    for_each_row(pages, page, [&](std::span<std::uint8_t> samples) {
        if (page.format.channels == 4) {
            invert_inks(samples);
        }
        JSAMPROW row = samples.data();
        jpeg.trap.run([&] { jpeg_write_scanlines(&jpeg.info, &row, 1); });
    });
    jpeg.trap.run([&] { jpeg_finish_compress(&jpeg.info); });
    file.close();
}

bool jpeg_can_tag(const PixelFormat& format) {
    return format.channels == 4 ? has_inks(format) : can_embed_profile(format);
}

}  // namespace

Format jpeg_format() {
    return {
        .name = "JPEG",
        .extensions = {".jpg", ".jpeg", ".jpe"},
        .has_signature = [](std::string_view start) { return start.starts_with("\xFF\xD8\xFF"); },
        .open = open_with<JpegReader>,
        .encode = encode_jpeg,
        .has_reduced_decoding = true,
        .depths = {SampleType::u8},
        .channels = {1, 3},
        .max_edge = JPEG_MAX_DIMENSION,
        .can_tag = jpeg_can_tag,
        .has_quality = true,
        .has_progressive = true,
        .has_subsampling = true,
    };
}

}  // namespace polyglaze::cli
