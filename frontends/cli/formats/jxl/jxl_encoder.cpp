#include <fmt/format.h>
#include <jxl/encode_cxx.h>
#include <jxl/thread_parallel_runner_cxx.h>
#include <jxl/version.h>

#include "formats/common/animation.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/jxl/jxl.hpp"
#include "metadata/xmp_equivalents.hpp"

namespace polyglaze::cli {
namespace {

/// The Butteraugli distance that looks like a JPEG of that quality, as in libjxl's own tools.
float jxl_distance(int quality) {
    const auto q = static_cast<float>(quality);
    return quality >= 30 ? 0.1F + (100 - q) * 0.09F : 53.0F / 3000 * q * q - 23.0F / 20 * q + 25;
}

/// The color space to write, since a JPEG XL file must have one. Untagged samples get the space
/// that they count as, and plain data gets the linear one.
ColorSpace jxl_space_for(const PixelFormat& format) {
    if (ColorSpace space = space_to_tag(format)) {
        return space;
    }
    const bool is_linear = is_float(format.type) || is_measurement(format);
    return ColorSpace::of(is_linear ? Curve::linear : Curve::srgb);
}

JxlBasicInfo jxl_basic_info(const Page& page, const Contents& contents, bool is_lossless) {
    JxlBasicInfo info;
    JxlEncoderInitBasicInfo(&info);
    info.xsize = page.width;
    info.ysize = page.height;
    const bool has_fewer_bits = page.format.type == SampleType::u16 && page.bits;
    info.bits_per_sample = has_fewer_bits ? *page.bits : 8 * sample_size(page.format.type);
    info.exponent_bits_per_sample = is_float(page.format.type) ? 8 : 0;
    info.num_color_channels = page.format.channels <= 2 ? 1 : 3;
    if (page.format.channels % 2 == 0) {
        info.num_extra_channels = 1;
        info.alpha_bits = info.bits_per_sample;
        info.alpha_exponent_bits = info.exponent_bits_per_sample;
    }
    info.uses_original_profile = is_lossless ? JXL_TRUE : JXL_FALSE;
    if (contents.pages > 1) {
        info.have_animation = JXL_TRUE;
        info.animation = {.tps_numerator = 1000,
                          .tps_denominator = 1,
                          .num_loops = static_cast<std::uint32_t>(contents.plays)};
    }
    return info;
}

class JxlWriter {
public:
    JxlWriter(const std::filesystem::path& path, const Page& first, const Contents& contents,
              const EncoderOptions& options)
        : file_(path, "wb"), frames_left_(contents.pages), is_animation_(contents.pages > 1) {
        check(JxlEncoderSetParallelRunner(encoder_.get(), JxlThreadParallelRunner, threads_.get()));
        const bool is_lossless = is_written_losslessly(first, options);
        const JxlBasicInfo info = jxl_basic_info(first, contents, is_lossless);
        check(JxlEncoderSetBasicInfo(encoder_.get(), &info));
        set_color_space(first.format);
        add_metadata(first.metadata);
        if (is_measurement(first.format)) {
            add_box(measurement_mark, measurement_mark_text);
        }
        if (is_lossless) {
            check(JxlEncoderSetFrameLossless(settings_, JXL_TRUE));
        } else {
            set_quality(quality_of(options), info.alpha_bits > 0);
        }
    }

    void add(const PixelBuffer& pixels, const Page& page) {
        if (is_animation_) {
            JxlFrameHeader header;
            JxlEncoderInitFrameHeader(&header);
            header.duration = clock_.advance_visibly(page);
            check(JxlEncoderSetFrameHeader(settings_, &header));
        }
        const JxlPixelFormat format = jxl_pixel_format(page.format);
        check(
            JxlEncoderAddImageFrame(settings_, &format, pixels.view().data, pixels.bytes().size()));
        // libjxl must be told that a frame is the last before it compresses that frame.
        if (--frames_left_ == 0) {
            JxlEncoderCloseInput(encoder_.get());
        }
        write_output();
    }

    void finish() { file_.close(); }

private:
    void check(JxlEncoderStatus status) const {
        if (status != JXL_ENC_SUCCESS) {
            throw std::runtime_error(
                fmt::format("libjxl fails with error {}",
                            static_cast<int>(JxlEncoderGetError(encoder_.get()))));
        }
    }

    /// Sets the quality of color. Alpha stays lossless, since any loss would make opaque pixels
    /// translucent.
    void set_quality(int quality, bool has_alpha) {
        check(JxlEncoderSetFrameDistance(settings_, jxl_distance(quality)));
        if (has_alpha) {
#if JPEGXL_NUMERIC_VERSION >= JPEGXL_COMPUTE_NUMERIC_VERSION(0, 9, 0)
            check(JxlEncoderSetExtraChannelDistance(settings_, 0, 0));
#else
            check(JxlEncoderFrameSettingsSetOption(settings_, JXL_ENC_FRAME_SETTING_RESPONSIVE, 0));
#endif
        }
    }

    void set_color_space(const PixelFormat& format) {
        const ColorSpace space = jxl_space_for(format);
        const std::optional<JxlColorEncoding> encoding =
            jxl_encoding_of(space, format.channels <= 2);
        if (encoding && (space.is_hdr() || !space.is_from_icc())) {
            check(JxlEncoderSetColorEncoding(encoder_.get(), &*encoding));
            return;
        }
        const std::span<const std::byte> icc = space.icc(format.channels);
        check(JxlEncoderSetICCProfile(
            encoder_.get(), unsigned_bytes(byte_view(icc.data(), icc.size())), icc.size()));
    }

    void add_metadata(const Metadata& metadata) {
        const std::string xmp = xmp_with_iptc_and_texts(metadata);
        if (!metadata.exif.empty()) {
            // The box starts with the offset of the TIFF structure in what follows.
            add_box("Exif", std::string(4, '\0') + metadata.exif);
        }
        if (!xmp.empty()) {
            add_box("xml ", xmp);
        }
    }

    void add_box(const char* type, std::string_view bytes) {
        check(JxlEncoderUseBoxes(encoder_.get()));
        check(
            JxlEncoderAddBox(encoder_.get(), type, unsigned_bytes(bytes), bytes.size(), JXL_FALSE));
    }

    void write_output() {
        std::string buffer(1 << 16, '\0');
        JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT;
        while (status == JXL_ENC_NEED_MORE_OUTPUT) {
            std::uint8_t* next = writable_bytes(buffer);
            std::size_t unused = buffer.size();
            status = JxlEncoderProcessOutput(encoder_.get(), &next, &unused);
            file_.write(byte_view(buffer.data(), buffer.size() - unused));
        }
        check(status);
    }

    StdioFile file_;
    int frames_left_;
    bool is_animation_;
    FrameClock<std::chrono::milliseconds> clock_;
    JxlThreadParallelRunnerPtr threads_ =
        JxlThreadParallelRunnerMake(nullptr, JxlThreadParallelRunnerDefaultNumWorkerThreads());
    JxlEncoderPtr encoder_ = JxlEncoderMake(nullptr);

    /// Owned by the encoder.
    JxlEncoderFrameSettings* settings_ = JxlEncoderFrameSettingsCreate(encoder_.get(), nullptr);
};

}  // namespace

void encode_jxl(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& options) {
    const Contents contents = pages.contents();
    const Page first = pages.open_page(0);
    JxlWriter writer(path, first, contents, options);
    for (int index = 0; index < contents.pages; ++index) {
        const Page page = index == 0 ? first : pages.open_page(index);
        writer.add(read_whole_page(pages, page), page);
    }
    writer.finish();
}

}  // namespace polyglaze::cli
