#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <stdexcept>

#include "errors.hpp"
#include "formats/common/decoding.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/jpeg2000/jpeg2000.hpp"

namespace polyglaze::cli {
namespace {

/// About how many samples are decoded at once. OpenJPEG keeps two 4-byte copies of each.
constexpr std::int64_t jpeg2000_strip_samples = 32 << 20;

bool is_bare_codestream(const std::filesystem::path& path) {
    return StdioFile(path, "rb").read(jpeg2000_codestream_signature.size()) ==
           jpeg2000_codestream_signature;
}

/// Decodes one area of a file; the constructor reads the header. Each area needs a new decoder,
/// since OpenJPEG applies a palette or a channel order only to the first area that it decodes.
class Jpeg2000Area {
public:
    explicit Jpeg2000Area(const std::filesystem::path& path)
        : stream_(opj_stream_create_default_file_stream(path.c_str(), OPJ_TRUE),
                  opj_stream_destroy),
          codec_(opj_create_decompress(is_bare_codestream(path) ? OPJ_CODEC_J2K : OPJ_CODEC_JP2)) {
        if (!stream_) {
            throw std::runtime_error(system_reason());
        }
        opj_dparameters_t parameters;
        opj_set_default_decoder_parameters(&parameters);
        require(opj_setup_decoder(codec_.get(), &parameters));
        require(opj_decoder_set_strict_mode(codec_.get(), OPJ_TRUE));
        opj_codec_set_threads(codec_.get(), opj_get_num_cpus());
        opj_image_t* image = nullptr;
        const OPJ_BOOL is_read = opj_read_header(stream_.get(), codec_.get(), &image);
        image_.reset(image);
        require(is_read);
    }

    const opj_image_t& header() const { return *image_; }

    /// The tiles' size, their number and their origin.
    opj_codestream_info_v2_t tiling() const {
        const auto destroy = [](opj_codestream_info_v2_t* info) { opj_destroy_cstr_info(&info); };
        const std::unique_ptr<opj_codestream_info_v2_t, decltype(destroy)> info(
            opj_get_cstr_info(codec_.get()));
        if (!info) {
            throw std::bad_alloc();
        }
        return {.tx0 = info->tx0,
                .ty0 = info->ty0,
                .tdx = info->tdx,
                .tdy = info->tdy,
                .tw = info->tw,
                .th = info->th};
    }

    /// Decodes the rows from `top` to `bottom`, up to column `right`, in the coordinates of the
    /// reference grid.
    OpenjpegImage decode(std::int64_t right, std::int64_t top, std::int64_t bottom) && {
        require(opj_set_decode_area(codec_.get(), image_.get(), static_cast<OPJ_INT32>(image_->x0),
                                    static_cast<OPJ_INT32>(top), static_cast<OPJ_INT32>(right),
                                    static_cast<OPJ_INT32>(bottom)));
        const std::int64_t tiles_wanted = tiles_in_area();
        opj_set_info_handler(codec_.get(), count_tile, &tiles_found_);
        require(opj_decode(codec_.get(), stream_.get(), image_.get()));
        if (tiles_found_ < tiles_wanted) {
            throw std::runtime_error("it lacks some of its tiles");
        }
        for (const opj_image_comp_t& component : std::span(image_->comps, image_->numcomps)) {
            require(component.data != nullptr && component.w > 0 && component.h > 0 ? OPJ_TRUE
                                                                                    : OPJ_FALSE);
        }
        return std::move(image_);
    }

private:
    /// Counts the tiles that OpenJPEG finds. It leaves a missing tile black, and only its progress
    /// messages reveal that.
    static void count_tile(const char* message, void* count) {
        if (std::string_view(message).starts_with("Header of tile")) {
            ++*static_cast<std::int64_t*>(count);
        }
    }

    std::int64_t tiles_in_area() const {
        const opj_codestream_info_v2_t tiles = tiling();
        const auto spanned = [](std::int64_t first, std::int64_t end, std::int64_t edge) {
            return (end - 1) / edge - first / edge + 1;
        };
        return spanned(image_->x0 - tiles.tx0, image_->x1 - tiles.tx0, tiles.tdx) *
               spanned(image_->y0 - tiles.ty0, image_->y1 - tiles.ty0, tiles.tdy);
    }

    void require(OPJ_BOOL has_succeeded) const {
        if (has_succeeded == OPJ_FALSE) {
            throw damaged(codec_.reason());
        }
    }

    std::int64_t tiles_found_ = 0;
    OpenjpegStream stream_;
    OpenjpegCodec codec_;
    OpenjpegImage image_{nullptr, opj_image_destroy};
};

std::span<const opj_image_comp_t> components_of(const opj_image_t& image) {
    return {image.comps, image.numcomps};
}

int most_jpeg2000_bits(const opj_image_t& image) {
    return static_cast<int>(
        std::ranges::max(components_of(image), {}, &opj_image_comp_t::prec).prec);
}

/// Whether the image is YCbCr. A bare codestream does not say, but subsampled channels can only be
/// chroma.
bool is_jpeg2000_ycc(const opj_image_t& image) {
    const auto components = components_of(image);
    return components.size() >= 3 &&
           (image.color_space == OPJ_CLRSPC_SYCC ||
            (components[1].dx > components[0].dx && components[2].dx > components[0].dx));
}

SampleType jpeg2000_sample_type(const opj_image_t& image) {
    using enum SampleType;
    const auto components = components_of(image);
    const bool is_signed = components[0].sgnd != 0;
    const int bits = most_jpeg2000_bits(image);
    const bool is_mixed = std::ranges::any_of(
        components, [&](const auto& other) { return other.sgnd != components[0].sgnd; });
    if (is_mixed || (is_jpeg2000_ycc(image) && (is_signed || bits > 16))) {
        throw std::runtime_error("its channels are of an unsupported mixture of types");
    }
    if (bits <= 8) {
        return is_signed ? i8 : u8;
    }
    if (bits <= 16) {
        return is_signed ? i16 : u16;
    }
    return is_signed ? i32 : u32;
}

Alpha jpeg2000_alpha_of(const opj_image_t& image, bool is_bare) {
    constexpr int opacity = 1;
    constexpr int premultiplied_opacity = 2;
    const int kind = components_of(image).back().alpha;
    if (kind == premultiplied_opacity) {
        return Alpha::premultiplied;
    }
    // A bare codestream does not say whether its last channel is alpha. Assume so up to 8 bits, as
    // in pictures; measurements mostly have more.
    const bool is_alpha = kind == opacity || (is_bare && most_jpeg2000_bits(image) <= 8);
    return is_alpha || image.numcomps % 2 == 1 ? Alpha::straight : Alpha::none;
}

PixelFormat jpeg2000_format_of(const opj_image_t& image, bool is_bare,
                               const DecoderOptions& options) {
    const int channels = static_cast<int>(image.numcomps);
    const bool is_cmyk = image.color_space == OPJ_CLRSPC_CMYK;
    if (channels > 4) {
        throw std::runtime_error(fmt::format("it has {} channels, of 4 at most", channels));
    }
    // For Lab, OpenJPEG stores the Lab parameters in the profile's buffer, with a length of 0.
    const bool is_lab = image.icc_profile_buf != nullptr && image.icc_profile_len == 0;
    if (is_lab || image.color_space == OPJ_CLRSPC_EYCC || (is_cmyk && channels != 4)) {
        throw std::runtime_error("its color space is not grey, RGB, sYCC or CMYK");
    }
    const SampleType type = jpeg2000_sample_type(image);
    ColorSpace space;
    if (stands_for_fraction(type)) {
        space = embedded_profile(byte_view(image.icc_profile_buf, image.icc_profile_len),
                                 is_cmyk ? ColorModel::cmyk : grey_or_rgb(channels), options);
    }
    return tagged_format(type, channels, space,
                         is_cmyk ? Alpha::none : jpeg2000_alpha_of(image, is_bare));
}

/// Converts a pixel's first three samples, which range up to `max`, from sYCC to sRGB.
void sycc_to_rgb(std::array<std::int64_t, 4>& pixel, std::int64_t max) {
    const std::int64_t middle = (max + 1) / 2;
    const auto y = static_cast<double>(pixel[0]);
    const auto cb = static_cast<double>(pixel[1] - middle);
    const auto cr = static_cast<double>(pixel[2] - middle);
    const auto rounded = [&](double value) {
        return std::clamp<std::int64_t>(std::lround(value), 0, max);
    };
    pixel[0] = rounded(y + 1.402 * cr);
    pixel[1] = rounded(y - 0.344136 * cb - 0.714136 * cr);
    pixel[2] = rounded(y + 1.772 * cb);
}

class Jpeg2000Decoder : public PageReader {
public:
    Jpeg2000Decoder(std::filesystem::path path, const DecoderOptions& options)
        : path_(std::move(path)), options_(options) {}

    Contents contents() const override { return {}; }

    Page open_page(int /*index*/) override {
        Jpeg2000Area area(path_);
        plan_strips(area);
        // Decode the bottom left corner. Only decoding reveals the channels, since a palette may
        // add some, and the last row also shows whether the file is complete.
        const std::int64_t corner = 16 * std::int64_t{area.header().comps[0].dx};
        const OpenjpegImage probe = std::move(area).decode(
            std::min(right_, left_ + corner), std::max(next_row_, bottom_ - corner), bottom_);
        format_ = jpeg2000_format_of(*probe, is_bare_codestream(path_), options_);
        is_scaled_ = stands_for_fraction(format_.type);
        bits_ = most_jpeg2000_bits(*probe);
        const bool has_fewer_bits = is_scaled_ && bits_ != 8 * sample_size(format_.type);
        return {.width = right_ - left_,
                .height = bottom_ - next_row_,
                .format = format_,
                .bits = has_fewer_bits ? std::optional(bits_) : std::nullopt};
    }

    void read_rows(const ImageView& rows) override {
        const std::span<std::byte> bytes = bytes_of_rows(rows);
        for (std::int64_t y = 0; y < rows.height; ++y, ++next_row_) {
            if (!strip_ || next_row_ == strip_->y1) {
                strip_.reset();
                const std::int64_t end =
                    next_row_ + strip_rows_ - (next_row_ - tile_top_) % strip_rows_;
                // Do not leave a last strip of one row, which could lack a row of chroma.
                strip_ = Jpeg2000Area(path_).decode(right_, next_row_,
                                                    end + 1 >= bottom_ ? bottom_ : end);
            }
            with_unsigned_type(sample_size(format_.type), [&]<class Sample>(Sample) {
                copy_row<Sample>(bytes.data() + y * (bytes.size() / rows.height));
            });
        }
        if (is_scaled_) {
            rescale_samples(bytes, format_.type, max_of_bits(bits_), max_of_type(format_.type));
        }
    }

private:
    void plan_strips(const Jpeg2000Area& area) {
        const opj_image_t& header = area.header();
        const opj_codestream_info_v2_t tiles = area.tiling();
        left_ = header.x0;
        right_ = header.x1;
        next_row_ = header.y0;
        bottom_ = header.y1;
        tile_top_ = tiles.ty0;
        const std::int64_t row_samples = (right_ - left_) * header.numcomps;
        const std::int64_t rows =
            std::max<std::int64_t>(jpeg2000_strip_samples / row_samples / 64, 1) * 64;
        strip_rows_ = rows < tiles.tdy ? rows : rows / tiles.tdy * tiles.tdy;
        // A tile's code-blocks take about a byte for eight samples, and its data is held whole.
        const double tile_samples =
            1.0 * std::min(tiles.tdx, header.x1) * std::min(tiles.tdy, header.y1) * header.numcomps;
        const double tile_data =
            static_cast<double>(std::filesystem::file_size(path_)) / tiles.tw / tiles.th;
        const auto strip_samples =
            static_cast<double>(row_samples * std::min(strip_rows_, bottom_));
        require_memory(8 * strip_samples + tile_samples / 8 + tile_data, options_);
    }

    /// A component's sample in the next row. A subsampled component repeats its samples, and one
    /// with fewer bits is scaled to the range of the others.
    std::int64_t sample_at(const opj_image_comp_t& component, std::int64_t x) const {
        const auto index = [](std::int64_t position, std::int64_t step, std::int64_t first,
                              std::int64_t count) {
            return std::clamp<std::int64_t>((step == 1 ? position : position / step) - first, 0,
                                            count - 1);
        };
        const std::int64_t value =
            component.data[index(next_row_, component.dy, component.y0, component.h) * component.w +
                           index(x, component.dx, component.x0, component.w)];
        const int bits = static_cast<int>(component.prec);
        return is_scaled_ && bits != bits_ ? value * max_of_bits(bits_) / max_of_bits(bits) : value;
    }

    template <class Sample>
    void copy_row(std::byte* row) const {
        const bool is_ycc = is_jpeg2000_ycc(*strip_);
        std::array<std::int64_t, 4> pixel{};
        std::size_t to = 0;
        for (std::int64_t x = left_; x < right_; ++x) {
            for (int channel = 0; channel < format_.channels; ++channel) {
                pixel[channel] = sample_at(strip_->comps[channel], x);
            }
            if (is_ycc) {
                sycc_to_rgb(pixel, max_of_bits(bits_));
            }
            for (int channel = 0; channel < format_.channels; ++channel) {
                store_sample(row, to++, static_cast<Sample>(pixel[channel]));
            }
        }
    }

    std::filesystem::path path_;
    DecoderOptions options_;
    PixelFormat format_;
    int bits_ = 8;
    bool is_scaled_ = true;

    // In the coordinates of the reference grid.
    std::int64_t left_ = 0;
    std::int64_t right_ = 0;
    std::int64_t next_row_ = 0;
    std::int64_t bottom_ = 0;
    std::int64_t tile_top_ = 0;

    std::int64_t strip_rows_ = 0;
    OpenjpegImage strip_{nullptr, opj_image_destroy};
};

}  // namespace

std::unique_ptr<PageReader> open_jpeg2000(const std::filesystem::path& path,
                                          const DecoderOptions& options) {
    return std::make_unique<Jpeg2000Decoder>(path, options);
}

}  // namespace polyglaze::cli
