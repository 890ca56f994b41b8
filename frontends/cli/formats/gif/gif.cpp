#include "formats/gif/gif.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "formats/gif/gif_records.hpp"
#include "polyglaze/region.hpp"

namespace polyglaze::cli {
namespace {

/// GIF optimizers leave a transparent canvas without pixel data. We accept that up to this many
/// pixels.
constexpr std::int64_t largest_bare_gif_canvas = std::int64_t{8192} * 8192;

struct GifFrame {
    Region area;
    GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
};

/// Everything in a file except its pixels, from a first scan through the file.
struct GifScan {
    explicit GifScan(const std::filesystem::path& path) {
        GifRecords records(path);
        std::vector<GifExtension> extensions;
        for (bool has_image = true; has_image;) {
            has_image = records.next_image(extensions);
            GifFrame frame{records.area()};
            for (const GifExtension& extension : extensions) {
                take(extension, frame);
            }
            if (has_image) {
                const std::uint64_t size = records.skip_pixels();
                require_pixel_data({frame.area.width, frame.area.height}, size, best_lzw_ratio);
                frames.push_back(frame);
            }
        }
        if (frames.empty()) {
            throw std::runtime_error("its pixel data is missing");
        }
        // As in browsers, the first frame can make the canvas larger, and later frames are clipped
        // to it.
        const Region& first = frames.front().area;
        width = std::max<std::int64_t>(records.state().SWidth, first.x + first.width);
        height = std::max<std::int64_t>(records.state().SHeight, first.y + first.height);
        background = background_of(records.state());
    }

    /// The color that a frame is cleared to. The background color is used only in a file with no
    /// transparency.
    GifPixel background_of(const GifFileType& gif) const {
        const bool is_opaque = std::ranges::all_of(frames, [](const GifFrame& frame) {
            return frame.control.TransparentColor == NO_TRANSPARENT_COLOR;
        });
        if (!is_opaque || gif.SColorMap == nullptr ||
            gif.SBackGroundColor >= gif.SColorMap->ColorCount) {
            return {};
        }
        const GifColorType color = gif.SColorMap->Colors[gif.SBackGroundColor];
        return {color.Red, color.Green, color.Blue, 255};
    }

    void take(const GifExtension& extension, GifFrame& frame) {
        if (extension.code == GRAPHICS_EXT_FUNC_CODE && !extension.blocks.empty()) {
            const std::string& block = extension.blocks.front();
            DGifExtensionToGCB(block.size(), unsigned_bytes(block), &frame.control);
        } else if (extension.code == COMMENT_EXT_FUNC_CODE) {
            metadata.texts.emplace_back("Comment", as_utf8(extension.joined_from(0)));
        } else if (extension.is_named(gif_xmp_extension)) {
            metadata.xmp = extension.xmp();
        } else if (extension.is_named("ICCRGBG1012")) {
            profile = extension.joined_from(1);
        } else if (extension.is_named(gif_loop_extension) && extension.blocks[1].size() == 3) {
            const std::uint8_t* const fields = unsigned_bytes(extension.blocks[1]);
            const int repeats = fields[1] + 256 * fields[2];
            plays = repeats == 0 ? 0 : repeats + 1;
        }
    }

    /// Whether the transparent canvas may ever show: at the start, or once a frame is cleared.
    bool has_alpha() const {
        bool is_cleared = true;
        for (const GifFrame& frame : frames) {
            const bool covers = frame.area == Region{0, 0, width, height} &&
                                frame.control.TransparentColor == NO_TRANSPARENT_COLOR;
            if (is_cleared && !covers) {
                return true;
            }
            const int disposal = frame.control.DisposalMode;
            if (disposal != DISPOSE_PREVIOUS) {
                is_cleared = disposal == DISPOSE_BACKGROUND && background.alpha == 0;
            }
        }
        return false;
    }

    std::int64_t width = 0;
    std::int64_t height = 0;
    std::vector<GifFrame> frames;
    GifPixel background;
    int plays = 1;
    std::string profile;
    Metadata metadata;
};

/// The rows of an image, in the order of the file.
std::vector<std::int64_t> gif_row_order(std::int64_t height, bool is_interlaced) {
    using Passes = std::vector<std::pair<int, int>>;
    const Passes passes = is_interlaced ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}};
    std::vector<std::int64_t> rows;
    for (const auto& [first, step] : passes) {
        for (std::int64_t y = first; y < height; y += step) {
            rows.push_back(y);
        }
    }
    return rows;
}

/// The current image's palette. Indexes beyond the stored palette are black.
std::array<GifPixel, 256> gif_palette(const GifFileType& gif, int transparent_index) {
    const ColorMapObject* const map = gif.Image.ColorMap ? gif.Image.ColorMap : gif.SColorMap;
    if (map == nullptr) {
        throw std::runtime_error("it has no palette");
    }
    std::array<GifPixel, 256> palette{};
    for (int index = 0; index < 256; ++index) {
        const GifColorType color = index < map->ColorCount ? map->Colors[index] : GifColorType{};
        const std::uint8_t alpha = index == transparent_index ? 0 : 255;
        palette[index] = {color.Red, color.Green, color.Blue, alpha};
    }
    return palette;
}

class GifReader final : public WholePageReader {
public:
    GifReader(const std::filesystem::path& path, const DecoderOptions& options)
        : scan_(path),
          records_(path),
          page_{.width = scan_.width,
                .height = scan_.height,
                .format = tagged_format(SampleType::u8, scan_.has_alpha() ? 4 : 3,
                                        embedded_profile(scan_.profile, ColorModel::rgb, options)),
                .metadata = scan_.metadata} {
        if (page_.width == 0 || page_.height == 0) {
            throw std::runtime_error("it has no pixels");
        }
        if (page_.width * page_.height > largest_bare_gif_canvas) {
            require_pixel_data(page_, std::filesystem::file_size(path), best_lzw_ratio);
        }
        const bool restores = std::ranges::any_of(scan_.frames, [](const GifFrame& frame) {
            return frame.control.DisposalMode == DISPOSE_PREVIOUS;
        });
        const auto canvas_bytes =
            static_cast<double>(page_.width * page_.height * sizeof(GifPixel));
        require_memory(restores ? 2 * canvas_bytes : canvas_bytes, options);
    }

    Contents contents() const override {
        const int pages = static_cast<int>(scan_.frames.size());
        return {.pages = pages, .is_animation = pages > 1, .plays = scan_.plays};
    }

private:
    Page read_header(int index) override {
        page_.duration = Centiseconds(scan_.frames.at(index).control.DelayTime);
        return page_;
    }

    ConstImageView decode(int index, const Page& page) override {
        canvas_.resize(page.width * page.height);
        for (; next_frame_ <= index; ++next_frame_) {
            if (next_frame_ > 0) {
                dispose_of(scan_.frames[next_frame_ - 1]);
            }
            draw(scan_.frames[next_frame_]);
        }
        return {canvas_.data(), page.width, page.height, page.format, {.pixel = sizeof(GifPixel)}};
    }

    /// The part of one row of `area` that lies on the canvas.
    std::span<GifPixel> visible_row(const Region& area, std::int64_t row) {
        if (area.y + row >= page_.height || area.x >= page_.width) {
            return {};
        }
        return std::span(canvas_).subspan((area.y + row) * page_.width + area.x,
                                          std::min(area.width, page_.width - area.x));
    }

    void dispose_of(const GifFrame& frame) {
        if (frame.control.DisposalMode == DISPOSE_PREVIOUS) {
            canvas_.swap(saved_canvas_);
        } else if (frame.control.DisposalMode == DISPOSE_BACKGROUND) {
            for (std::int64_t row = 0; row < frame.area.height; ++row) {
                std::ranges::fill(visible_row(frame.area, row), scan_.background);
            }
        }
    }

    void draw(const GifFrame& frame) {
        if (frame.control.DisposalMode == DISPOSE_PREVIOUS) {
            saved_canvas_ = canvas_;
        }
        std::vector<GifExtension> extensions;
        records_.next_image(extensions);
        if (frame.area.width == 0 || frame.area.height == 0) {
            records_.skip_pixels();
            return;
        }
        const auto palette = gif_palette(records_.state(), frame.control.TransparentColor);
        std::vector<GifPixelType> line(frame.area.width);
        for (const std::int64_t y :
             gif_row_order(frame.area.height, records_.state().Image.Interlace)) {
            records_.read_line(line);
            const std::span<GifPixel> row = visible_row(frame.area, y);
            for (std::size_t x = 0; x < row.size(); ++x) {
                if (const GifPixel color = palette[line[x]]; color.alpha >= row[x].alpha) {
                    row[x] = color;
                }
            }
        }
    }

    GifScan scan_;
    GifRecords records_;
    Page page_;
    GifPixels canvas_;
    GifPixels saved_canvas_;
    int next_frame_ = 0;
};

bool has_gif_signature(std::string_view start) {
    return start.starts_with(GIF87_STAMP) || start.starts_with(GIF89_STAMP);
}

}  // namespace

Format gif_format() {
    return {
        .name = "GIF",
        .extensions = {".gif"},
        .has_signature = has_gif_signature,
        .open = open_with<GifReader>,
        .encode = encode_gif,
        .depths = {SampleType::u8},
        .channels = {3, 4},
        .max_edge = 65'535,
        .holds_animation = true,
    };
}

}  // namespace polyglaze::cli
