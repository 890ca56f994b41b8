#include "formats/heif/heif.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "formats/heif/coding.hpp"

namespace polyglaze::cli {
namespace {

void check_heif_read(const heif_error& status) {
    if (status.code != heif_error_Ok) {
        const std::string_view message = status.message;
        throw damaged(message.substr(0, message.find('\n')));
    }
}

/// The first metadata block that has that type, such as "Exif", and that content type.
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

/// The image's color space, which is grey if the image has a grey profile.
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

/// Decodes the image to find out whether it is monochrome, since libheif has no other way to tell.
bool is_monochrome(const heif_image_handle* handle) {
    const auto planes = decode_heif_image(handle, heif_colorspace_undefined, heif_chroma_undefined);
    return heif_image_get_chroma_format(planes.get()) == heif_chroma_monochrome;
}

/// Refuses a monochrome image in video range, since libheif does not expand its range.
void refuse_limited_monochrome(const heif_image_handle* handle, const ConstImageView& rgb) {
    const auto nclx = nclx_of(handle);
    if (nclx && nclx->full_range_flag == 0 && starts_without_color(rgb) && is_monochrome(handle)) {
        throw std::runtime_error("it is a monochrome HEIF image in video range");
    }
}

/// libheif rotates and crops an image as its file says. The EXIF orientation only repeats that, so
/// we ignore it.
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
        const bool is_measurement = !heif_metadata_block(handle, measurement_mark, "").empty();
        const int colors = is_measurement || (space && space.model() == ColorModel::grey) ? 1 : 3;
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
        // libheif also holds the uncropped image, in planes.
        const Page coded{heif_image_handle_get_ispe_width(handle),
                         heif_image_handle_get_ispe_height(handle), page.format};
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
                const std::span row = std::as_writable_bytes(
                    std::span(data + y * stride, pixels.width * pixels.strides.pixel));
                swap_big_endian(row, SampleType::u16);
                rescale_samples(row, SampleType::u16, max_of_bits(bits), max_of_bits(16));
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

bool has_heif_signature(std::string_view start) {
    constexpr std::array hevc_brands{"heic", "heix", "heim", "heis", "hevc", "hevx"};
    return std::ranges::any_of(hevc_brands,
                               [&](const char* brand) { return has_heif_brand(start, brand); });
}

}  // namespace

HeifPtr<heif_context> new_heif_context() {
    static std::once_flag started;
    std::call_once(started, [] { heif_init(nullptr); });
    return HeifPtr<heif_context>(heif_context_alloc());
}

heif_chroma interleaved_layout(SampleType type, bool has_alpha) {
    if (type == SampleType::u8) {
        return has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    }
    // libheif converts more kinds of image to and from big-endian than little-endian.
    return has_alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE;
}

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
        .channels = {1, 3, 4},
        .max_edge = 16'384,
        .holds_pages = true,
        .can_tag = can_embed_profile_or_cicp,
        .has_quality = true,
        .has_lossless = true,
        .has_subsampling = true,
    };
}

}  // namespace polyglaze::cli
