#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "errors.hpp"
#include "formats/common/animation.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/gif/gif.hpp"
#include "formats/gif/gif_frames.hpp"
#include "metadata/xmp_equivalents.hpp"

namespace polyglaze::cli {
namespace {

using GifColorMap = std::unique_ptr<ColorMapObject, void (*)(ColorMapObject*)>;

constexpr int largest_gif_number = 65'535;

/// A frame as `GifFramePlanner` takes it.
struct WholeGifFrame {
    Page page;
    GifPixels pixels;
    std::optional<GifPixel> hidden_color;  ///< The color of its first transparent pixel.
};

WholeGifFrame read_gif_frame(PageReader& pages, int index) {
    WholeGifFrame frame{pages.open_page(index)};
    const std::size_t channels = frame.page.format.channels;
    frame.pixels.reserve(frame.page.width * frame.page.height);
    for_each_row(pages, frame.page, [&](std::span<const std::uint8_t> row) {
        for (std::size_t i = 0; i < row.size(); i += channels) {
            const GifPixel color{row[i], row[i + 1], row[i + 2], 255};
            const bool is_opaque = channels == 3 || row[i + 3] >= 128;
            frame.pixels.push_back(is_opaque ? color : GifPixel{});
            if (!is_opaque && !frame.hidden_color) {
                frame.hidden_color = color;
            }
        }
    });
    return frame;
}

GifColorMap gif_color_map(const GifPixels& palette, const GifPixel& hidden_color) {
    const int size = 1 << GifBitSize(static_cast<int>(palette.size()));
    GifColorMap map(GifMakeMapObject(size, nullptr), GifFreeMapObject);
    if (!map) {
        throw std::bad_alloc();
    }
    std::ranges::transform(palette, map->Colors, [&](const GifPixel& entry) {
        const GifPixel& color = entry.alpha == 0 ? hidden_color : entry;
        return GifColorType{color.red, color.green, color.blue};
    });
    return map;
}

int transparent_index_in(const GifPixels& palette) {
    const auto found = std::ranges::find(palette, GifPixel{});
    return found == palette.end() ? NO_TRANSPARENT_COLOR
                                  : static_cast<int>(found - palette.begin());
}

class GifWriter {
public:
    GifWriter(const std::filesystem::path& path, const Contents& contents)
        : file_(path, "wb"), contents_(contents), gif_(EGifOpen(file_.get(), write, nullptr)) {
        if (!gif_) {
            throw std::bad_alloc();
        }
        EGifSetGifVersion(gif_.get(), true);
    }

    void add(GifPatch patch, const WholeGifFrame& frame) {
        const GifColorMap colors =
            gif_color_map(patch.palette, frame.hidden_color.value_or(GifPixel{}));
        // The first frame's palette is the global one.
        const bool is_first = !std::exchange(has_header_, true);
        if (is_first) {
            write_header(frame.page, *colors, transparent_index_in(patch.palette));
        }
        write_control(patch, frame.page);
        const Region& area = patch.area;
        const int width = static_cast<int>(area.width);
        check(EGifPutImageDesc(gif_.get(), static_cast<int>(area.x), static_cast<int>(area.y),
                               width, static_cast<int>(area.height), false,
                               is_first ? nullptr : colors.get()));
        for (std::int64_t y = 0; y < area.height; ++y) {
            check(EGifPutLine(gif_.get(), &patch.indexes[y * width], width));
        }
    }

    void finish() {
        gif_.reset();
        file_.close();
    }

private:
    struct Close {
        void operator()(GifFileType* gif) const { EGifCloseFile(gif, nullptr); }
    };

    static int write(GifFileType* gif, const GifByteType* bytes, int count) {
        return static_cast<int>(
            std::fwrite(bytes, 1, count, static_cast<std::FILE*>(gif->UserData)));
    }

    void check(int status) const {
        if (std::ferror(file_.get()) != 0) {
            throw std::runtime_error(system_reason());
        }
        if (status == GIF_ERROR) {
            throw std::runtime_error(gif_error_text(gif_->Error));
        }
    }

    void write_header(const Page& page, const ColorMapObject& colors, int transparent_index) {
        constexpr int bits_per_primary = 8;
        check(EGifPutScreenDesc(gif_.get(), static_cast<int>(page.width),
                                static_cast<int>(page.height), bits_per_primary,
                                std::max(transparent_index, 0), &colors));
        if (contents_.pages > 1 && contents_.plays != 1) {
            write_repeats(std::clamp(contents_.plays - 1, 0, largest_gif_number));
        }
        for (const std::string& comment : comments_in(page.metadata)) {
            check(EGifPutComment(gif_.get(), comment.c_str()));
        }
        const Metadata blocks{.xmp = page.metadata.xmp, .iptc = page.metadata.iptc};
        if (const std::string xmp = xmp_with_iptc_and_texts(blocks); !xmp.empty()) {
            write_xmp(xmp);
        }
    }

    void start_application_extension(std::string_view name) {
        check(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
        check(EGifPutExtensionBlock(gif_.get(), static_cast<int>(name.size()), name.data()));
    }

    void write_repeats(int repeats) {
        const std::array<GifByteType, 3> block{1, static_cast<GifByteType>(repeats % 256),
                                               static_cast<GifByteType>(repeats / 256)};
        start_application_extension(gif_loop_extension);
        check(EGifPutExtensionBlock(gif_.get(), block.size(), block.data()));
        check(EGifPutExtensionTrailer(gif_.get()));
    }

    /// Writes XMP, which is not divided into blocks. The padding that counts down after it leads a
    /// decoder that reads blocks to the extension's end.
    void write_xmp(std::string_view xmp) {
        std::string padded = std::string(xmp.substr(0, xmp.find('\0'))) + '\1';
        for (int remaining = 255; remaining >= 0; --remaining) {
            padded += static_cast<char>(remaining);
        }
        start_application_extension(gif_xmp_extension);
        file_.write(padded);
        check(EGifPutExtensionTrailer(gif_.get()));
    }

    void write_control(const GifPatch& patch, const Page& page) {
        const auto delay = std::min<std::int64_t>(clock_.advance(page), largest_gif_number);
        const GraphicsControlBlock control{.DisposalMode = patch.disposal,
                                           .DelayTime = static_cast<int>(delay),
                                           .TransparentColor = transparent_index_in(patch.palette)};
        std::array<GifByteType, 4> block{};
        EGifGCBToExtension(&control, block.data());
        check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, block.size(), block.data()));
    }

    StdioFile file_;
    Contents contents_;
    std::unique_ptr<GifFileType, Close> gif_;
    FrameClock<Centiseconds> clock_;
    bool has_header_ = false;
};

}  // namespace

void encode_gif(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& /*options*/) {
    const Contents contents = pages.contents();
    GifWriter writer(path, contents);
    WholeGifFrame frame = read_gif_frame(pages, 0);
    GifFramePlanner planner(frame.page.width, frame.page.height, frame.page.format.channels == 4);
    for (int index = 1; index <= contents.pages; ++index) {
        WholeGifFrame next =
            index < contents.pages ? read_gif_frame(pages, index) : WholeGifFrame{};
        writer.add(planner.patch_for(frame.pixels, next.pixels), frame);
        frame = std::move(next);
    }
    writer.finish();
}

}  // namespace polyglaze::cli
