#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "formats/common/embedded_metadata.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/heif/coding.hpp"
#include "formats/heif/heif.hpp"
#include "metadata/xmp_equivalents.hpp"

namespace polyglaze::cli {
namespace {

void check_heif_write(const heif_error& status) {
    if (status.code != heif_error_Ok) {
        throw std::runtime_error(status.message);
    }
}

HeifPtr<heif_image> heif_image_of(PageReader& pages, const Page& page, int bits) {
    const int width = static_cast<int>(page.width);
    const int height = static_cast<int>(page.height);
    const SampleType type = page.format.type;
    const bool is_grey = page.format.channels == 1;
    const heif_colorspace space = is_grey ? heif_colorspace_monochrome : heif_colorspace_RGB;
    const heif_chroma layout =
        is_grey ? heif_chroma_monochrome : interleaved_layout(type, page.format.channels == 4);
    const heif_channel plane = is_grey ? heif_channel_Y : heif_channel_interleaved;

    heif_image* created = nullptr;
    check_heif_write(heif_image_create(width, height, space, layout, &created));
    HeifPtr<heif_image> image(created);
    check_heif_write(heif_image_add_plane(created, plane, width, height, bits));
    int stride = 0;
    std::uint8_t* next_row = heif_image_get_plane(created, plane, &stride);
    for_each_row(pages, page, [&](std::span<std::uint8_t> row) {
        rescale_samples(std::as_writable_bytes(row), type, max_of_type(type), max_of_bits(bits));
        if (!is_grey) {
            swap_big_endian(std::as_writable_bytes(row), type);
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
    }

    void add(PageReader& pages, const Page& page) {
        const HeifCoding coding(page, options_);
        const HeifPtr<heif_image> image = heif_image_of(pages, page, coding.bits);
        set_parameters(coding);
        const HeifPtr<heif_image_handle> handle = compress(image.get(), coding);
        if (const std::string& exif = page.metadata.exif; !exif.empty()) {
            check_heif_write(heif_context_add_exif_metadata(
                context_.get(), handle.get(), exif.data(), static_cast<int>(exif.size())));
        }
        if (const std::string xmp = xmp_with_iptc_and_texts(page.metadata); !xmp.empty()) {
            check_heif_write(heif_context_add_XMP_metadata(context_.get(), handle.get(), xmp.data(),
                                                           static_cast<int>(xmp.size())));
        }
        if (page.format.channels == 1 && is_measurement(page.format)) {
            check_heif_write(heif_context_add_generic_metadata(
                context_.get(), handle.get(), measurement_mark_text.data(),
                static_cast<int>(measurement_mark_text.size()), measurement_mark, nullptr));
        }
    }

    /// Writes the file through a buffer, since libheif's own file writer ignores failures.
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
    void set_parameters(const HeifCoding& coding) {
        heif_encoder* const encoder = encoder_.get();
        check_heif_write(heif_encoder_set_lossy_quality(encoder, coding.quality));
        check_heif_write(heif_encoder_set_lossless(encoder, coding.is_lossless ? 1 : 0));
        check_heif_write(heif_encoder_set_parameter_string(encoder, "chroma",
                                                           coding.has_half_chroma ? "420" : "444"));
    }

    HeifPtr<heif_image_handle> compress(heif_image* image, const HeifCoding& coding) {
        const HeifPtr<heif_color_profile_nclx> nclx(heif_nclx_color_profile_alloc());
        const HeifPtr<heif_encoding_options> settings(heif_encoding_options_alloc());
        nclx->color_primaries = static_cast<heif_color_primaries>(coding.codes.primaries);
        nclx->transfer_characteristics =
            static_cast<heif_transfer_characteristics>(coding.codes.transfer);
        nclx->matrix_coefficients = static_cast<heif_matrix_coefficients>(coding.matrix);
        nclx->full_range_flag = 1;
        settings->output_nclx_profile = nclx.get();
        settings->macOS_compatibility_workaround_no_nclx_profile = 0;
        settings->save_two_colr_boxes_when_ICC_and_nclx_available = 1;
        check_heif_write(heif_image_set_nclx_color_profile(image, nclx.get()));
        if (!coding.profile.empty()) {
            check_heif_write(heif_image_set_raw_color_profile(image, "prof", coding.profile.data(),
                                                              coding.profile.size()));
        }
        // Encode one image at a time: x265 keeps some settings for the whole process, and has its
        // own threads anyway.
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

}  // namespace

void encode_heif(const std::filesystem::path& path, PageReader& pages,
                 const EncoderOptions& options) {
    HeifWriter writer(options);
    for (int index = 0; index < pages.contents().pages; ++index) {
        writer.add(pages, pages.open_page(index));
    }
    writer.write(path);
}

}  // namespace polyglaze::cli
