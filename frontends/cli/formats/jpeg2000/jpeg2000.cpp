#include "formats/jpeg2000/jpeg2000.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <vector>

#include "channels.hpp"
#include "errors.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/formats.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

constexpr int jpeg2000_tile_edge = 512;

int jpeg2000_bits_for(const Page& page) {
    const int whole = static_cast<int>(8 * sample_size(page.format.type));
    const int bits = page.bits.value_or(whole);
    // OpenJPEG derives the size of a sample in bytes from the bits, so the two must agree.
    return (bits > 8) == (whole > 8) ? bits : whole;
}

OpenjpegImage jpeg2000_header_for(const Page& page) {
    const PixelFormat& format = page.format;
    opj_image_cmptparm_t component{};
    component.dx = component.dy = 1;
    component.w = page.width;
    component.h = page.height;
    component.prec = jpeg2000_bits_for(page);
    component.sgnd = format.type == SampleType::i8 || format.type == SampleType::i16 ? 1 : 0;
    std::vector components(format.channels, component);
    const OPJ_COLOR_SPACE space = format.channels <= 2 ? OPJ_CLRSPC_GRAY : OPJ_CLRSPC_SRGB;
    OpenjpegImage image(opj_image_tile_create(format.channels, components.data(), space),
                        opj_image_destroy);
    if (!image) {
        throw std::bad_alloc();
    }
    image->x1 = page.width;
    image->y1 = page.height;
    if (has_alpha(format)) {
        image->comps[format.channels - 1].alpha = 1;
    }
    if (const std::string_view profile = profile_to_embed(format); !profile.empty()) {
        // OpenJPEG frees this buffer with the image.
        image->icc_profile_buf =
            static_cast<OPJ_BYTE*>(std::malloc(profile.size()));  // NOLINT(*-no-malloc)
        if (image->icc_profile_buf == nullptr) {
            throw std::bad_alloc();
        }
        std::ranges::copy(profile, image->icc_profile_buf);
        image->icc_profile_len = profile.size();
    }
    return image;
}

opj_cparameters_t lossless_jpeg2000_parameters(const Page& page) {
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.tile_size_on = OPJ_TRUE;
    parameters.cp_tdx = parameters.cp_tdy = jpeg2000_tile_edge;
    parameters.tcp_numlayers = 1;
    parameters.cp_disto_alloc = 1;
    parameters.tcp_mct = page.format.channels >= 3 ? 1 : 0;
    return parameters;
}

/// A stream that writes to `file`. OpenJPEG's own file stream ignores errors when it closes the
/// file.
OpenjpegStream openjpeg_stream_to(std::ofstream& file) {
    OpenjpegStream stream(opj_stream_default_create(OPJ_FALSE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), &file, nullptr);
    opj_stream_set_write_function(stream.get(), [](void* bytes, OPJ_SIZE_T count, void* to) {
        const auto size = static_cast<std::streamsize>(count);
        return static_cast<std::ofstream*>(to)->write(static_cast<const char*>(bytes), size)
                   ? count
                   : static_cast<OPJ_SIZE_T>(-1);
    });
    opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* to) {
        return static_cast<std::ofstream*>(to)->seekp(count, std::ios::cur) ? count : OPJ_OFF_T{-1};
    });
    opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T position, void* to) {
        return static_cast<std::ofstream*>(to)->seekp(position) ? OPJ_TRUE : OPJ_FALSE;
    });
    return stream;
}

/// Copies the tile that starts at column `left` of `rows` into separate planes.
std::vector<std::byte> jpeg2000_tile_of(const ImageView& rows, std::int64_t left) {
    const std::int64_t right = std::min(left + jpeg2000_tile_edge, rows.width);
    const int channels = rows.format.channels;
    std::vector<std::byte> tile(row_bytes(right - left, rows.format) * rows.height);
    const std::byte* const from = bytes_of_rows(rows).data();
    with_unsigned_type(sample_size(rows.format.type), [&]<class Sample>(Sample) {
        std::size_t to = 0;
        for (int channel = 0; channel < channels; ++channel) {
            for (std::int64_t y = 0; y < rows.height; ++y) {
                for (std::int64_t x = left; x < right; ++x) {
                    store_sample(
                        tile.data(), to++,
                        load_sample<Sample>(from, (y * rows.width + x) * channels + channel));
                }
            }
        }
    });
    return tile;
}

void encode_jpeg2000(const std::filesystem::path& path, PageReader& pages,
                     const EncoderOptions& /*options*/) {
    const Page page = pages.open_page(0);
    const SampleType type = page.format.type;
    std::ofstream file(path, std::ios::binary);
    const OpenjpegStream stream = openjpeg_stream_to(file);
    const OpenjpegImage header = jpeg2000_header_for(page);
    const OpenjpegCodec codec(opj_create_compress(OPJ_CODEC_JP2));
    const auto require = [&](OPJ_BOOL has_succeeded) {
        if (has_succeeded == OPJ_FALSE || !file) {
            throw std::runtime_error(file ? codec.reason() : system_reason());
        }
    };
    opj_cparameters_t parameters = lossless_jpeg2000_parameters(page);
    require(opj_setup_encoder(codec.get(), &parameters, header.get()));
    opj_codec_set_threads(codec.get(), opj_get_num_cpus());
    require(opj_start_compress(codec.get(), header.get(), stream.get()));
    OPJ_UINT32 index = 0;
    for_each_strip(pages, page, jpeg2000_tile_edge, [&](const ImageView& rows) {
        if (page.bits) {
            rescale_samples(bytes_of_rows(rows), type, max_of_type(type),
                            max_of_bits(jpeg2000_bits_for(page)));
        }
        for (std::int64_t left = 0; left < page.width; left += jpeg2000_tile_edge) {
            std::vector<std::byte> tile = jpeg2000_tile_of(rows, left);
            require(opj_write_tile(codec.get(), index++, reinterpret_cast<OPJ_BYTE*>(tile.data()),
                                   tile.size(), stream.get()));
        }
    });
    require(opj_end_compress(codec.get(), stream.get()));
    file.close();
    require(OPJ_TRUE);
}

/// Earlier versions of OpenJPEG abort when they are given a profile to write.
bool jpeg2000_can_tag(const PixelFormat& format) {
    return strverscmp(opj_version(), "2.5.4") >= 0 && can_embed_profile(format);
}

bool has_jpeg2000_signature(std::string_view start) {
    using namespace std::string_view_literals;
    return start.starts_with("\0\0\0\x0cjP  \r\n\x87\n"sv) ||
           start.starts_with(jpeg2000_codestream_signature);
}

}  // namespace

OpenjpegCodec::OpenjpegCodec(opj_codec_t* codec) : codec_(codec, opj_destroy_codec) {
    const auto keep_first = [](const char* message, void* kept) {
        std::string& error = *static_cast<std::string*>(kept);
        if (error.empty()) {
            const std::string_view lines = message;
            error = lines.substr(0, lines.find('\n'));
        }
    };
    opj_set_error_handler(codec, keep_first, &error_);
}

Format jpeg2000_format() {
    using enum SampleType;
    return {.name = "JPEG 2000",
            .extensions = {".jp2"},
            .has_signature = has_jpeg2000_signature,
            .open = open_jpeg2000,
            .encode = encode_jpeg2000,
            .depths = {u8, i8, u16, i16},
            .u16_bits = {10, 12, 16},
            .channels = {1, 2, 3, 4},
            .holds_extra_band = true,
            .can_tag = jpeg2000_can_tag,
            .has_lossless = true};
}

}  // namespace polyglaze::cli
