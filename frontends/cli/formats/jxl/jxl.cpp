#include "formats/jxl/jxl.hpp"

#include <jxl/decode_cxx.h>
#include <jxl/thread_parallel_runner_cxx.h>
#include <jxl/version.h>

#include <algorithm>
#include <array>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

void check_jxl_read(JxlDecoderStatus status) {
    if (status == JXL_DEC_NEED_MORE_INPUT) {
        throw damaged("the file ends early, and pixel data is missing");
    }
    if (status == JXL_DEC_ERROR) {
        throw damaged("libjxl cannot decode it");
    }
}

/// A libjxl decoder that reads through a file's bytes once.
class JxlFileDecoder {
public:
    JxlFileDecoder(std::string_view bytes, int events) {
        check_jxl_read(JxlDecoderSubscribeEvents(get(), events));
        check_jxl_read(JxlDecoderSetKeepOrientation(get(), JXL_TRUE));
        check_jxl_read(JxlDecoderSetInput(get(), unsigned_bytes(bytes), bytes.size()));
        // libjxl knows that no further box follows only once the input is closed. We close it only
        // when reading boxes, since libjxl then no longer distinguishes truncation from other
        // damage.
        if ((events & JXL_DEC_BOX) != 0) {
            JxlDecoderCloseInput(get());
        }
    }

    JxlDecoder* get() const { return decoder_.get(); }

    JxlDecoderStatus next_event() const {
        const JxlDecoderStatus event = JxlDecoderProcessInput(get());
        check_jxl_read(event);
        return event;
    }

    void expect(JxlDecoderStatus event) const {
        if (next_event() != event) {
            throw damaged("a part of it is missing");
        }
    }

    std::optional<JxlColorEncoding> enumerated_space(JxlColorProfileTarget target) const {
        JxlColorEncoding encoding;
        const bool has_one =
            query_color(JxlDecoderGetColorAsEncodedProfile, target, &encoding) == JXL_DEC_SUCCESS;
        return has_one ? std::optional(encoding) : std::nullopt;
    }

    std::string profile() const {
        std::size_t size = 0;
        check_jxl_read(
            query_color(JxlDecoderGetICCProfileSize, JXL_COLOR_PROFILE_TARGET_ORIGINAL, &size));
        std::string bytes(size, '\0');
        check_jxl_read(query_color(JxlDecoderGetColorAsICCProfile,
                                   JXL_COLOR_PROFILE_TARGET_ORIGINAL, writable_bytes(bytes), size));
        return bytes;
    }

private:
    /// Calls one of libjxl's color queries. Before version 0.9 they have an extra, unused
    /// parameter.
    template <class Query, class... Arguments>
    JxlDecoderStatus query_color(Query query, Arguments... arguments) const {
#if JPEGXL_NUMERIC_VERSION < JPEGXL_COMPUTE_NUMERIC_VERSION(0, 9, 0)
        return query(get(), nullptr, arguments...);
#else
        return query(get(), arguments...);
#endif
    }

    JxlDecoderPtr decoder_ = JxlDecoderMake(nullptr);
};

bool is_jxl_container(std::string_view bytes) {
    return JxlSignatureCheck(unsigned_bytes(bytes), bytes.size()) == JXL_SIG_CONTAINER;
}

/// Scans a file for its metadata and its frames, without decoding pixels.
class JxlScan {
public:
    JxlScan(std::string_view bytes, const DecoderOptions& options)
        : decoder_(bytes, is_jxl_container(bytes) ? JXL_DEC_BOX | JXL_DEC_FRAME : JXL_DEC_FRAME),
          options_(options) {
        check_jxl_read(JxlDecoderSetDecompressBoxes(decoder_.get(), JXL_TRUE));
        for (auto event = decoder_.next_event(); event != JXL_DEC_SUCCESS;
             event = decoder_.next_event()) {
            if (event == JXL_DEC_FRAME) {
                JxlFrameHeader header{};
                check_jxl_read(JxlDecoderGetFrameHeader(decoder_.get(), &header));
                ticks.push_back(header.duration);
            } else if (event == JXL_DEC_BOX) {
                start_box();
            } else if (event == JXL_DEC_BOX_NEED_MORE_OUTPUT) {
                take_box_output();
                offer_box_buffer();
            }
        }
        take_box_output();
    }

    std::vector<std::uint32_t> ticks;  ///< The duration of each frame.
    std::string exif;
    std::string xmp;
    bool holds_jpeg = false;  ///< Whether it was made from a JPEG file's coefficients.
    bool is_measurement = false;

private:
    void start_box() {
        take_box_output();
        std::array<char, 4> type{};
        check_jxl_read(JxlDecoderGetBoxType(decoder_.get(), type.data(), JXL_TRUE));
        const std::string_view name(type.data(), type.size());
        holds_jpeg = holds_jpeg || name == "jbrd";
        is_measurement = is_measurement || name == measurement_mark;
        box_ = nullptr;
        if (name == "Exif" || name == "xml ") {
            box_ = name == "Exif" ? &exif : &xmp;
            box_->clear();
            offer_box_buffer();
        }
    }

    void offer_box_buffer() {
        check_jxl_read(
            JxlDecoderSetBoxBuffer(decoder_.get(), writable_bytes(buffer_), buffer_.size()));
    }

    void take_box_output() {
        if (box_ != nullptr) {
            box_->append(buffer_, 0, buffer_.size() - JxlDecoderReleaseBoxBuffer(decoder_.get()));
            require_memory(static_cast<double>(box_->size()), options_);
        }
    }

    JxlFileDecoder decoder_;
    DecoderOptions options_;
    std::string buffer_ = std::string(1 << 16, '\0');
    std::string* box_ = nullptr;
};

SampleType jxl_sample_type(const JxlBasicInfo& info) {
    const std::uint32_t bits = std::max(info.bits_per_sample, info.alpha_bits);
    if (info.exponent_bits_per_sample > 0 || bits > 16) {
        return SampleType::f32;
    }
    return bits > 8 ? SampleType::u16 : SampleType::u8;
}

class JxlReader final : public WholePageReader {
public:
    JxlReader(const std::filesystem::path& path, const DecoderOptions& options)
        : bytes_(read_whole_file(path, options)),
          decoder_(bytes_, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE) {
        check_jxl_read(
            JxlDecoderSetParallelRunner(decoder_.get(), JxlThreadParallelRunner, threads_.get()));
        decoder_.expect(JXL_DEC_BASIC_INFO);
        check_jxl_read(JxlDecoderGetBasicInfo(decoder_.get(), &info_));
        read_layout(options);
        decoder_.expect(JXL_DEC_COLOR_ENCODING);
        const Alpha alpha = info_.alpha_premultiplied != 0 ? Alpha::premultiplied : Alpha::straight;
        page_.format =
            tagged_format(page_.format.type, page_.format.channels, color_space(options), alpha);

        JxlScan scan(bytes_, options);
        if (scan.is_measurement) {
            page_.format.encoding = Encoding{.curve = Curve::data, .alpha = alpha};
        }
        page_.metadata = exif_and_xmp(scan.exif, scan.xmp);
        ticks_ = std::move(scan.ticks);
        is_lossless_ = info_.uses_original_profile != 0 && !scan.holds_jpeg;
    }

    Contents contents() const override {
        return {.pages = static_cast<int>(ticks_.size()),
                .is_animation = ticks_.size() > 1,
                .plays = static_cast<int>(info_.animation.num_loops),
                .is_lossless = is_lossless_};
    }

private:
    void read_layout(const DecoderOptions& options) {
        const int channels =
            static_cast<int>(info_.num_color_channels) + (info_.alpha_bits > 0 ? 1 : 0);
        page_ = {.width = info_.xsize,
                 .height = info_.ysize,
                 .format = {jxl_sample_type(info_), channels},
                 .orientation = info_.orientation};
        const int bits = static_cast<int>(std::max(info_.bits_per_sample, info_.alpha_bits));
        if (!is_float(page_.format.type) && bits < 8 * sample_size(page_.format.type)) {
            page_.bits = bits;
        }
        for (std::size_t index = 0; index < info_.num_extra_channels; ++index) {
            JxlExtraChannelInfo channel{};
            check_jxl_read(JxlDecoderGetExtraChannelInfo(decoder_.get(), index, &channel));
            if (channel.type == JXL_CHANNEL_BLACK) {
                throw std::runtime_error("it is a JPEG XL file in CMYK");
            }
        }
        // libjxl may also hold a planar copy of the image in floats.
        const Page planes{page_.width, page_.height, {SampleType::f32, channels}};
        require_memory(page_bytes(page_) + page_bytes(planes), options);
    }

    /// The color space that the pixels are decoded to. A lossy file stores absolute colors (XYB),
    /// which libjxl can decode only to an enumerated color space.
    ColorSpace color_space(const DecoderOptions& options) const {
        const bool is_grey = info_.num_color_channels == 1;
        const bool is_absolute = info_.uses_original_profile == 0;
        auto enumerated = decoder_.enumerated_space(JXL_COLOR_PROFILE_TARGET_ORIGINAL);
        if (!enumerated) {
            ColorSpace original =
                embedded_profile(decoder_.profile(), grey_or_rgb(page_.format.channels), options);
            if (!is_absolute) {
                return original;
            }
            const JxlColorEncoding wanted =
                jxl_encoding_near(original ? original : ColorSpace::of(Curve::srgb), is_grey);
            check_jxl_read(JxlDecoderSetPreferredColorProfile(decoder_.get(), &wanted));
        } else if (is_absolute && is_grey && enumerated->white_point != JXL_WHITE_POINT_D65) {
            // With any other white point, libjxl would give linear light, for which 8 bits are too
            // few.
            enumerated->white_point = JXL_WHITE_POINT_D65;
            check_jxl_read(JxlDecoderSetPreferredColorProfile(decoder_.get(), &*enumerated));
        }
        return tagged_space(options, [&] {
            const auto encoding = decoder_.enumerated_space(JXL_COLOR_PROFILE_TARGET_DATA);
            if (!encoding) {
                throw std::runtime_error("libjxl cannot say which color space it decodes to");
            }
            return space_of_jxl_encoding(*encoding);
        });
    }

    Page read_header(int index) override {
        if (info_.have_animation != 0) {
            const JxlAnimationHeader& rate = info_.animation;
            const std::chrono::duration<double> tick(1.0 * rate.tps_denominator /
                                                     rate.tps_numerator);
            page_.duration = ticks_.at(index) * tick;
        }
        return page_;
    }

    ConstImageView decode(int index, const Page& page) override {
        if (!pixels_) {
            pixels_.emplace(page.width, page.height, page.format);
        }
        // Skipped frames are decoded too, since later frames may be drawn over them.
        for (const JxlPixelFormat format = jxl_pixel_format(page.format); next_frame_ <= index;
             ++next_frame_) {
            decoder_.expect(JXL_DEC_NEED_IMAGE_OUT_BUFFER);
            check_jxl_read(JxlDecoderSetImageOutBuffer(
                decoder_.get(), &format, pixels_->view().data, pixels_->bytes().size()));
            decoder_.expect(JXL_DEC_FULL_IMAGE);
        }
        return pixels_->view();
    }

    std::string bytes_;
    JxlThreadParallelRunnerPtr threads_ =
        JxlThreadParallelRunnerMake(nullptr, JxlThreadParallelRunnerDefaultNumWorkerThreads());
    JxlFileDecoder decoder_;
    JxlBasicInfo info_{.orientation = JXL_ORIENT_IDENTITY};
    Page page_;
    std::vector<std::uint32_t> ticks_;
    bool is_lossless_ = false;
    std::optional<PixelBuffer> pixels_;
    int next_frame_ = 0;
};

bool has_jxl_signature(std::string_view start) {
    const JxlSignature signature = JxlSignatureCheck(unsigned_bytes(start), start.size());
    return signature == JXL_SIG_CODESTREAM || signature == JXL_SIG_CONTAINER;
}

bool jxl_can_tag(const PixelFormat& format) {
    const ColorSpace space = space_to_tag(format);
    return can_embed_profile(format) || (space && jxl_encoding_of(space, format.channels <= 2));
}

}  // namespace

JxlPixelFormat jxl_pixel_format(const PixelFormat& format) {
    const JxlDataType integers = format.type == SampleType::u8 ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16;
    return {.num_channels = static_cast<std::uint32_t>(format.channels),
            .data_type = is_float(format.type) ? JXL_TYPE_FLOAT : integers,
            .endianness = JXL_NATIVE_ENDIAN};
}

Format jxl_format() {
    return {
        .name = "JPEG XL",
        .extensions = {".jxl"},
        .has_signature = has_jxl_signature,
        .open = open_with<JxlReader>,
        .encode = encode_jxl,
        .depths = {SampleType::u8, SampleType::u16, SampleType::f32},
        .u16_bits = {10, 12, 16},
        .channels = {1, 2, 3, 4},
        .holds_animation = true,
        .can_tag = jxl_can_tag,
        .has_quality = true,
        .has_lossless = true,
    };
}

}  // namespace polyglaze::cli
