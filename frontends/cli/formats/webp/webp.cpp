// WebP, through libwebp. libvips would rewrite the EXIF data, merge frames that are alike, and
// change the color under transparent pixels.

#include <fmt/format.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <cstring>
#include <new>

#include "formats/common/animation.hpp"
#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "metadata/xmp_equivalents.hpp"

namespace polyglaze::cli {
namespace {

/// Frees the memory that one of libwebp's structures points to, but not the structure.
template <class Structure>
using WebpContents = std::unique_ptr<Structure, void (*)(Structure*)>;

WebPData webp_data(std::string_view bytes) {
    return {unsigned_bytes(bytes), bytes.size()};
}

class WebpReader final : public WholePageReader {
public:
    WebpReader(const std::filesystem::path& path, const DecoderOptions& options)
        : bytes_(read_whole_file(path, options)),
          data_(webp_data(bytes_)),
          demuxer_(WebPDemux(&data_), WebPDemuxDelete) {
        if (!demuxer_) {
            throw damaged("libwebp cannot find its chunks");
        }
        page_.width = feature(WEBP_FF_CANVAS_WIDTH);
        page_.height = feature(WEBP_FF_CANVAS_HEIGHT);
        scan_frames();
        page_.format = tagged_format(SampleType::u8, has_alpha_ ? 4 : 3,
                                     embedded_profile(chunk("ICCP"), ColorModel::rgb, options));
        page_.metadata = exif_and_xmp(chunk("EXIF"), chunk("XMP "));
        page_.orientation = ExifTags(page_.metadata.exif).orientation();

        // Besides the result, libwebp holds a copy of a lossless image's pixels, and an animation's
        // canvas.
        const int copies = (is_lossless_ ? 2 : 1) + (is_animated() ? 1 : 0);
        require_memory(4.0 * copies * static_cast<double>(page_.width * page_.height), options);
    }

    Contents contents() const override {
        return {.pages = static_cast<int>(durations_.size()),
                .is_animation = is_animated(),
                .plays = is_animated() ? static_cast<int>(feature(WEBP_FF_LOOP_COUNT)) : 0,
                .is_lossless = is_lossless_};
    }

private:
    std::uint32_t feature(WebPFormatFeature which) const {
        return WebPDemuxGetI(demuxer_.get(), which);
    }

    bool is_animated() const { return (feature(WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG) != 0; }

    std::string_view chunk(const char* name) const {
        WebPChunkIterator found{};
        const WebpContents<WebPChunkIterator> releaser(&found, WebPDemuxReleaseChunkIterator);
        WebPDemuxGetChunk(demuxer_.get(), name, 1, &found);
        return byte_view(found.chunk.bytes, found.chunk.size);
    }

    void scan_frames() {
        constexpr int lossless_format = 2;
        has_alpha_ = (feature(WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0;
        bool is_cleared = true;
        WebPIterator frame{};
        const WebpContents<WebPIterator> releaser(&frame, WebPDemuxReleaseIterator);
        for (int found = WebPDemuxGetFrame(demuxer_.get(), 1, &frame); found != 0;
             found = WebPDemuxNextFrame(&frame)) {
            WebPBitstreamFeatures features{};
            WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
            is_lossless_ = is_lossless_ && features.format == lossless_format;

            // The canvas is transparent at the start, and where a frame has been disposed of.
            const bool is_partial = frame.width < page_.width || frame.height < page_.height;
            has_alpha_ = has_alpha_ || frame.has_alpha != 0 || (is_cleared && is_partial);
            is_cleared = frame.dispose_method == WEBP_MUX_DISPOSE_BACKGROUND;
            durations_.push_back(frame.duration);
        }
    }

    Page read_header(int index) override {
        page_.duration = std::chrono::milliseconds(durations_.at(index));
        return page_;
    }

    ConstImageView decode(int index, const Page& page) override {
        return is_animated() ? decode_frame(index, page) : decode_still(page);
    }

    ConstImageView decode_still(const Page& page) {
        const PixelBuffer& pixels = still_.emplace(page.width, page.height, page.format);
        const auto decode_into = has_alpha_ ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
        if (decode_into(data_.bytes, data_.size, static_cast<std::uint8_t*>(pixels.view().data),
                        pixels.bytes().size(),
                        static_cast<int>(row_bytes(page.width, page.format))) == nullptr) {
            throw damaged("libwebp cannot decode its pixels");
        }
        return pixels.view();
    }

    ConstImageView decode_frame(int index, const Page& page) {
        if (!animation_) {
            animation_.reset(WebPAnimDecoderNew(&data_, nullptr));
        }
        for (int time = 0; next_frame_ <= index; ++next_frame_) {
            if (!animation_ || WebPAnimDecoderGetNext(animation_.get(), &canvas_, &time) == 0) {
                throw damaged(fmt::format("libwebp cannot decode frame {}", next_frame_));
            }
        }
        return {canvas_, page.width, page.height, page.format, {.pixel = 4}};
    }

    std::string bytes_;
    WebPData data_;
    std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> demuxer_;
    Page page_;
    std::vector<int> durations_;
    bool has_alpha_ = false;
    bool is_lossless_ = true;

    std::optional<PixelBuffer> still_;
    std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> animation_{nullptr,
                                                                            WebPAnimDecoderDelete};
    std::uint8_t* canvas_ = nullptr;  ///< The animation decoder owns it.
    int next_frame_ = 0;
};

WebPConfig webp_config(const EncoderOptions& options) {
    WebPConfig config;
    if (WebPConfigInit(&config) == 0) {
        throw std::runtime_error("libwebp is of another version than its headers");
    }
    if (options.lossless) {
        config.lossless = 1;
        config.exact = 1;
    } else {
        config.quality = static_cast<float>(quality_of(options));
    }
    return config;
}

/// Compresses a region of the pixels to a complete WebP file in memory.
std::string compress_webp(const ImageView& pixels, const Region& part, const WebPConfig& config) {
    WebPPicture picture;
    if (WebPPictureInit(&picture) == 0) {
        throw std::runtime_error("libwebp is of another version than its headers");
    }
    const WebpContents<WebPPicture> picture_releaser(&picture, WebPPictureFree);
    WebPMemoryWriter output;
    WebPMemoryWriterInit(&output);
    const WebpContents<WebPMemoryWriter> output_releaser(&output, WebPMemoryWriterClear);
    picture.use_argb = config.lossless;
    picture.width = static_cast<int>(part.width);
    picture.height = static_cast<int>(part.height);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &output;

    const std::int64_t stride = row_bytes(pixels.width, pixels.format);
    const auto* const first = static_cast<const std::uint8_t*>(pixels.data) + part.y * stride +
                              row_bytes(part.x, pixels.format);
    const auto fill = pixels.format.channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB;
    if (fill(&picture, first, static_cast<int>(stride)) == 0) {
        throw std::bad_alloc();
    }
    if (WebPEncode(&config, &picture) == 0) {
        throw std::runtime_error(
            picture.error_code == VP8_ENC_ERROR_PARTITION0_OVERFLOW
                ? "it has too much detail for a lossy WebP of this size; lower --quality"
                : fmt::format("libwebp fails with error {}", static_cast<int>(picture.error_code)));
    }
    return std::string(byte_view(output.mem, output.size));
}

/// The part of a frame that differs from the previous frame. Its corner is at even coordinates, as
/// WebP requires.
Region webp_part_that_differs(const PixelBuffer& frame, const PixelBuffer& previous) {
    const ImageView& view = frame.view();
    const int size = view.format.channels;
    const Region box = bounding_box(view.width, view.height, [&](std::int64_t pixel) {
        return std::memcmp(&frame.bytes()[pixel * size], &previous.bytes()[pixel * size], size) !=
               0;
    });
    return {box.x - box.x % 2, box.y - box.y % 2, box.width + box.x % 2, box.height + box.y % 2};
}

/// Assembles a WebP file in memory.
class WebpAssembler {
public:
    explicit WebpAssembler(const EncoderOptions& options) : config_(webp_config(options)) {}

    void add_tags(const Page& page) {
        add_chunk("ICCP", profile_to_embed(page.format));
        add_chunk("EXIF", page.metadata.exif);
        add_chunk("XMP ", xmp_with_iptc_and_texts(page.metadata));
    }

    void add_still(const PixelBuffer& pixels) {
        const ImageView& view = pixels.view();
        const std::string image = compress_webp(view, {0, 0, view.width, view.height}, config_);
        const WebPData data = webp_data(image);
        check(WebPMuxSetImage(muxer_.get(), &data, copy));
    }

    void add_frame(PixelBuffer pixels, const Page& page) {
        constexpr std::int64_t longest_duration = (1 << 24) - 1;
        const Region part = previous_ ? webp_part_that_differs(pixels, *previous_)
                                      : Region{0, 0, page.width, page.height};
        const std::string image = compress_webp(pixels.view(), part, config_);
        const WebPMuxFrameInfo frame{
            .bitstream = webp_data(image),
            .x_offset = static_cast<int>(part.x),
            .y_offset = static_cast<int>(part.y),
            .duration = static_cast<int>(std::min(clock_.advance(page), longest_duration)),
            .id = WEBP_CHUNK_ANMF,
            .dispose_method = WEBP_MUX_DISPOSE_NONE,
            .blend_method = WEBP_MUX_NO_BLEND};
        check(WebPMuxPushFrame(muxer_.get(), &frame, copy));
        previous_ = std::move(pixels);
    }

    void set_plays(int plays) {
        const WebPMuxAnimParams parameters{.bgcolor = 0, .loop_count = std::min(plays, 65'535)};
        check(WebPMuxSetAnimationParams(muxer_.get(), &parameters));
    }

    void write(const std::filesystem::path& path) {
        WebPData file{};
        const WebpContents<WebPData> releaser(&file, WebPDataClear);
        check(WebPMuxAssemble(muxer_.get(), &file));
        write_whole_file(path, byte_view(file.bytes, file.size));
    }

private:
    static constexpr int copy = 1;

    static void check(WebPMuxError status) {
        if (status != WEBP_MUX_OK) {
            throw std::runtime_error(
                fmt::format("libwebpmux fails with error {}", static_cast<int>(status)));
        }
    }

    void add_chunk(const char* name, std::string_view bytes) {
        if (!bytes.empty()) {
            const WebPData data = webp_data(bytes);
            check(WebPMuxSetChunk(muxer_.get(), name, &data, copy));
        }
    }

    WebPConfig config_;
    std::unique_ptr<WebPMux, void (*)(WebPMux*)> muxer_{WebPMuxNew(), WebPMuxDelete};
    FrameClock<std::chrono::milliseconds> clock_;
    std::optional<PixelBuffer> previous_;
};

void encode_webp(const std::filesystem::path& path, PageReader& pages,
                 const EncoderOptions& options) {
    const Contents contents = pages.contents();
    WebpAssembler file(options);
    const Page first = pages.open_page(0);
    file.add_tags(first);
    if (contents.pages == 1) {
        file.add_still(read_whole_page(pages, first));
    } else {
        file.set_plays(contents.plays);
        for (int index = 0; index < contents.pages; ++index) {
            const Page page = index == 0 ? first : pages.open_page(index);
            file.add_frame(read_whole_page(pages, page), page);
        }
    }
    file.write(path);
}

bool has_webp_signature(std::string_view start) {
    return start.size() >= 12 && start.starts_with("RIFF") && start.substr(8, 4) == "WEBP";
}

}  // namespace

Format webp_format() {
    return {
        .name = "WebP",
        .extensions = {".webp"},
        .has_signature = has_webp_signature,
        .open = open_with<WebpReader>,
        .encode = encode_webp,
        .depths = {SampleType::u8},
        .channels = {3, 4},
        .max_edge = WEBP_MAX_DIMENSION,
        .holds_animation = true,
        .can_tag = can_embed_profile,
        .has_quality = true,
        .has_lossless = true,
    };
}

}  // namespace polyglaze::cli
