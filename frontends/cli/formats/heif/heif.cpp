// HEIF, through libheif. libvips 8.14 hides its code points, and cannot write several images.

#include "formats/heif/heif.hpp"

#include <libheif/heif.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "metadata/xmp_equivalents.hpp"

namespace polyglaze::cli {
namespace {

struct HeifRelease {
    void operator()(heif_context* context) const { heif_context_free(context); }
    void operator()(heif_image_handle* handle) const { heif_image_handle_release(handle); }
    void operator()(heif_image* image) const { heif_image_release(image); }
    void operator()(heif_encoder* encoder) const { heif_encoder_release(encoder); }
    void operator()(heif_encoding_options* options) const { heif_encoding_options_free(options); }
    void operator()(heif_color_profile_nclx* nclx) const { heif_nclx_color_profile_free(nclx); }
};

template <class Object>
using HeifPtr = std::unique_ptr<Object, HeifRelease>;

void check_heif_read(const heif_error& status) {
    if (status.code != heif_error_Ok) {
        const std::string_view message = status.message;
        throw damaged(message.substr(0, message.find('\n')));
    }
}

void check_heif_write(const heif_error& status) {
    if (status.code != heif_error_Ok) {
        throw std::runtime_error(status.message);
    }
}

HeifPtr<heif_context> new_heif_context() {
    static std::once_flag started;
    std::call_once(started, [] { heif_init(nullptr); });
    return HeifPtr<heif_context>(heif_context_alloc());
}

heif_chroma interleaved_layout(SampleType type, bool has_alpha) {
    if (type == SampleType::u8) {
        return has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    }
    // libheif converts more kinds of image to and from this byte order than the other.
    return has_alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE;
}

/// From big-endian samples of some bits to the whole range of 16.
void widen_heif_samples(std::span<std::uint8_t> row, int bits) {
    const std::uint32_t largest = (1U << bits) - 1;
    for (std::size_t i = 0; i < row.size(); i += 2) {
        const std::uint32_t stored = row[i] * 256U + row[i + 1];
        const auto sample = static_cast<std::uint16_t>((stored * 65'535 + largest / 2) / largest);
        std::memcpy(&row[i], &sample, sizeof sample);
    }
}

void narrow_heif_samples(std::span<std::uint8_t> row, int bits) {
    const std::uint32_t largest = (1U << bits) - 1;
    for (std::size_t i = 0; i < row.size(); i += 2) {
        std::uint16_t sample = 0;
        std::memcpy(&sample, &row[i], sizeof sample);
        const std::uint32_t stored = (sample * largest + 32'767) / 65'535;
        row[i] = stored / 256;
        row[i + 1] = stored % 256;
    }
}

/// The first block of metadata of that type, such as "Exif", and that type of content.
std::string heif_metadata_block(const heif_image_handle* handle, const char* type,
                                std::string_view content_type) {
    const int count = heif_image_handle_get_number_of_metadata_blocks(handle, type);
    std::vector<heif_item_id> ids(count);
    heif_image_handle_get_list_of_metadata_block_IDs(handle, type, ids.data(), count);
    for (const heif_item_id id : ids) {
        std::string block(heif_image_handle_get_metadata_size(handle, id), '\0');
        if (!block.empty() &&
            heif_image_handle_get_metadata_content_type(handle, id) == content_type) {
            check_heif_read(heif_image_handle_get_metadata(handle, id, block.data()));
            return block;
        }
    }
    return {};
}

HeifPtr<heif_color_profile_nclx> nclx_of(const heif_image_handle* handle) {
    heif_color_profile_nclx* nclx = nullptr;
    heif_image_handle_get_nclx_color_profile(handle, &nclx);
    return HeifPtr<heif_color_profile_nclx>(nclx);
}

/// It is grey if the image has a grey profile.
ColorSpace heif_color_space(const heif_image_handle* handle, const DecoderOptions& options) {
    std::string profile(heif_image_handle_get_raw_color_profile_size(handle), '\0');
    if (!profile.empty()) {
        check_heif_read(heif_image_handle_get_raw_color_profile(handle, profile.data()));
    }
    Cicp codes{cicp_unspecified, cicp_unspecified};
    if (const auto nclx = nclx_of(handle)) {
        codes = {nclx->color_primaries, nclx->transfer_characteristics};
    }
    return embedded_profile_or_cicp(profile, codes, ColorModel::grey, options);
}

HeifPtr<heif_image> decode_heif_image(const heif_image_handle* handle, heif_colorspace space,
                                      heif_chroma layout) {
    heif_image* image = nullptr;
    check_heif_read(heif_decode_image(handle, &image, space, layout, nullptr));
    return HeifPtr<heif_image>(image);
}

/// Whether red, green and blue are equal all along the first row of interleaved RGB.
bool starts_without_color(const ConstImageView& rgb) {
    const std::int64_t size = sample_size(rgb.format.type);
    const auto* pixel = static_cast<const std::byte*>(rgb.data);
    for (std::int64_t x = 0; x < rgb.width; ++x, pixel += rgb.strides.pixel) {
        if (std::memcmp(pixel, pixel + size, 2 * size) != 0) {
            return false;
        }
    }
    return true;
}

/// libheif does not expand the range of a monochrome image, and only decoding shows that it is one.
void refuse_limited_monochrome(const heif_image_handle* handle, const ConstImageView& rgb) {
    const auto nclx = nclx_of(handle);
    if (nclx && nclx->full_range_flag == 0 && starts_without_color(rgb)) {
        const auto planes =
            decode_heif_image(handle, heif_colorspace_undefined, heif_chroma_undefined);
        if (heif_image_get_chroma_format(planes.get()) == heif_chroma_monochrome) {
            throw std::runtime_error("it is a monochrome HEIF image in video range");
        }
    }
}

/// libheif turns and crops an image as its file says. EXIF's orientation only repeats that.
class HeifReader final : public WholePageReader {
public:
    HeifReader(const std::filesystem::path& path, const DecoderOptions& options)
        : bytes_(read_whole_file(path, options)), options_(options) {
        if (has_heif_brand(bytes_.substr(0, 256), "msf1")) {
            throw std::runtime_error("it is a HEIF image sequence, which libheif cannot decode");
        }
        check_heif_read(heif_context_read_from_memory_without_copy(context_.get(), bytes_.data(),
                                                                   bytes_.size(), nullptr));
        const int count = heif_context_get_number_of_top_level_images(context_.get());
        std::vector<heif_item_id> ids(count);
        heif_context_get_list_of_top_level_image_IDs(context_.get(), ids.data(), count);
        for (const heif_item_id id : ids) {
            heif_image_handle* handle = nullptr;
            check_heif_read(heif_context_get_image_handle(context_.get(), id, &handle));
            const bool is_primary = heif_image_handle_is_primary_image(handle) != 0;
            handles_.emplace(is_primary ? handles_.begin() : handles_.end(), handle);
        }
        if (handles_.empty()) {
            throw std::runtime_error("it has no image");
        }
    }

    Contents contents() const override {
        const auto nclx = nclx_of(handles_.front().get());
        return {
            .pages = static_cast<int>(handles_.size()),
            .is_lossless = nclx && nclx->matrix_coefficients == heif_matrix_coefficients_RGB_GBR};
    }

private:
    Page read_header(int index) override {
        const heif_image_handle* const handle = handles_.at(index).get();
        const int bits = heif_image_handle_get_luma_bits_per_pixel(handle);
        const ColorSpace space = heif_color_space(handle, options_);
        const int colors = space && space.model() == ColorModel::grey ? 1 : 3;
        const bool has_alpha = heif_image_handle_has_alpha_channel(handle) != 0;
        const bool is_premultiplied = heif_image_handle_is_premultiplied_alpha(handle) != 0;

        Page page{
            .width = heif_image_handle_get_width(handle),
            .height = heif_image_handle_get_height(handle),
            .format = tagged_format(bits > 8 ? SampleType::u16 : SampleType::u8,
                                    has_alpha ? colors + 1 : colors, space,
                                    is_premultiplied ? Alpha::premultiplied : Alpha::straight),
            .bits = bits > 8 && bits < 16 ? std::optional(bits) : std::nullopt,
            .metadata = exif_and_xmp(heif_metadata_block(handle, "Exif", ""),
                                     heif_metadata_block(handle, "mime", "application/rdf+xml"))};
        // libheif holds the image before it is cropped, and in planes as well.
        const Page coded{heif_image_handle_get_ispe_width(handle),
                         heif_image_handle_get_ispe_height(handle), page.format};
        require_pixel_data(coded, bytes_.size(), flat_image_pixels_per_byte);
        require_memory(page_bytes(coded) + page_bytes(page), options_);
        return page;
    }

    ConstImageView decode(int index, const Page& page) override {
        const bool has_alpha = page.format.channels % 2 == 0;
        const heif_image_handle* const handle = handles_[index].get();
        image_.reset();
        image_ = decode_heif_image(handle, heif_colorspace_RGB,
                                   interleaved_layout(page.format.type, has_alpha));
        heif_image* const image = image_.get();

        int stride = 0;
        std::uint8_t* const data = heif_image_get_plane(image, heif_channel_interleaved, &stride);
        const ConstImageView pixels = view_of_rgb(
            data, heif_image_get_width(image, heif_channel_interleaved),
            heif_image_get_height(image, heif_channel_interleaved), page.format, stride);
        refuse_limited_monochrome(handle, pixels);
        if (page.format.type == SampleType::u16) {
            const int bits = heif_image_get_bits_per_pixel_range(image, heif_channel_interleaved);
            for (std::int64_t y = 0; y < pixels.height; ++y) {
                widen_heif_samples(
                    std::span(data + y * stride, pixels.width * pixels.strides.pixel), bits);
            }
        }
        return pixels;
    }

    std::string bytes_;
    DecoderOptions options_;
    HeifPtr<heif_context> context_ = new_heif_context();
    std::vector<HeifPtr<heif_image_handle>> handles_;
    HeifPtr<heif_image> image_;
};

HeifPtr<heif_image> heif_image_of(PageReader& pages, const Page& page, int bits) {
    const int width = static_cast<int>(page.width);
    const int height = static_cast<int>(page.height);
    heif_image* created = nullptr;
    check_heif_write(heif_image_create(
        width, height, heif_colorspace_RGB,
        interleaved_layout(page.format.type, page.format.channels == 4), &created));
    HeifPtr<heif_image> image(created);
    check_heif_write(heif_image_add_plane(created, heif_channel_interleaved, width, height, bits));
    int stride = 0;
    std::uint8_t* next_row = heif_image_get_plane(created, heif_channel_interleaved, &stride);
    for_each_row(pages, page, [&](std::span<std::uint8_t> row) {
        if (bits > 8) {
            narrow_heif_samples(row, bits);
        }
        std::ranges::copy(row, next_row);
        next_row += stride;
    });
    return image;
}

class HeifWriter {
public:
    explicit HeifWriter(const EncoderOptions& options) : options_(options) {
        heif_encoder* encoder = nullptr;
        if (heif_context_get_encoder_for_format(context_.get(), heif_compression_HEVC, &encoder)
                .code != heif_error_Ok) {
            throw std::runtime_error("this libheif has no encoder for HEVC");
        }
        encoder_.reset(encoder);
        check_heif_write(heif_encoder_set_lossy_quality(encoder, options.quality));
        check_heif_write(heif_encoder_set_lossless(encoder, options.lossless ? 1 : 0));
        check_heif_write(heif_encoder_set_parameter_string(encoder, "chroma",
                                                           halves_chroma(options) ? "420" : "444"));
    }

    void add(PageReader& pages, const Page& page) {
        const HeifPtr<heif_image> image = heif_image_of(pages, page, video_depth(page, options_));
        const HeifPtr<heif_image_handle> handle = compress(image.get(), ProfileOrCicp(page.format));
        if (const std::string& exif = page.metadata.exif; !exif.empty()) {
            check_heif_write(heif_context_add_exif_metadata(
                context_.get(), handle.get(), exif.data(), static_cast<int>(exif.size())));
        }
        if (const std::string xmp = xmp_with_iptc_and_texts(page.metadata); !xmp.empty()) {
            check_heif_write(heif_context_add_XMP_metadata(context_.get(), handle.get(), xmp.data(),
                                                           static_cast<int>(xmp.size())));
        }
    }

    /// libheif's own way to write a file ignores failures.
    void write(const std::filesystem::path& path) const {
        const auto append = [](heif_context*, const void* bytes, std::size_t size, void* file) {
            static_cast<std::string*>(file)->append(byte_view(bytes, size));
            return heif_error{heif_error_Ok, heif_suberror_Unspecified, "Success"};
        };
        heif_writer writer{.writer_api_version = 1, .write = append};
        std::string file;
        check_heif_write(heif_context_write(context_.get(), &writer, &file));
        write_whole_file(path, file);
    }

private:
    HeifPtr<heif_image_handle> compress(heif_image* image, const ProfileOrCicp& tags) {
        const HeifPtr<heif_color_profile_nclx> nclx(heif_nclx_color_profile_alloc());
        const HeifPtr<heif_encoding_options> settings(heif_encoding_options_alloc());
        nclx->color_primaries = static_cast<heif_color_primaries>(tags.codes.primaries);
        nclx->transfer_characteristics =
            static_cast<heif_transfer_characteristics>(tags.codes.transfer);
        nclx->matrix_coefficients =
            static_cast<heif_matrix_coefficients>(video_matrix(tags.codes, options_));
        nclx->full_range_flag = 1;
        settings->output_nclx_profile = nclx.get();
        settings->macOS_compatibility_workaround_no_nclx_profile = 0;
        settings->save_two_colr_boxes_when_ICC_and_nclx_available = 1;
        check_heif_write(heif_image_set_nclx_color_profile(image, nclx.get()));
        if (!tags.profile.empty()) {
            check_heif_write(heif_image_set_raw_color_profile(image, "prof", tags.profile.data(),
                                                              tags.profile.size()));
        }
        // x265 keeps some settings for the whole process, and has threads of its own.
        static std::mutex one_at_a_time;
        const std::scoped_lock lock(one_at_a_time);
        heif_image_handle* handle = nullptr;
        check_heif_write(heif_context_encode_image(context_.get(), image, encoder_.get(),
                                                   settings.get(), &handle));
        return HeifPtr<heif_image_handle>(handle);
    }

    EncoderOptions options_;
    HeifPtr<heif_context> context_ = new_heif_context();
    HeifPtr<heif_encoder> encoder_;
};

void encode_heif(const std::filesystem::path& path, PageReader& pages,
                 const EncoderOptions& options) {
    HeifWriter writer(options);
    for (int index = 0; index < pages.contents().pages; ++index) {
        writer.add(pages, pages.open_page(index));
    }
    writer.write(path);
}

bool has_heif_signature(std::string_view start) {
    constexpr std::array hevc_brands{"heic", "heix", "heim", "heis", "hevc", "hevx"};
    return std::ranges::any_of(hevc_brands,
                               [&](const char* brand) { return has_heif_brand(start, brand); });
}

}  // namespace

bool has_heif_brand(std::string_view start, const char* brand) {
    if (start.size() < 12 || start.substr(4, 4) != "ftyp") {
        return false;
    }
    return start.substr(8, 4) == brand ||
           heif_has_compatible_brand(unsigned_bytes(start), static_cast<int>(start.size()),
                                     brand) == 1;
}

std::unique_ptr<PageReader> open_heif(const std::filesystem::path& path,
                                      const DecoderOptions& options) {
    return std::make_unique<HeifReader>(path, options);
}

Format heif_format() {
    return {
        .name = "HEIF",
        .extensions = {".heic", ".heif"},
        .has_signature = has_heif_signature,
        .open = open_heif,
        .encode = encode_heif,
        .depths = {SampleType::u8, SampleType::u16},
        .u16_bits = {10, 12},
        .channels = {3, 4},
        .max_edge = 16'384,
        .holds_pages = true,
        .can_tag = can_embed_profile_or_cicp,
        .has_quality = true,
        .has_lossless = true,
        .has_subsampling = true,
    };
}

}  // namespace polyglaze::cli
