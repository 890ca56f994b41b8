// PNG, through libpng. libvips hides the color chunks, and whether a file is animated.

#include <png.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/error_trap.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "formats/png/png_tags.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

/// libpng's state for reading or writing a file once.
class PngState {
public:
    PngState(const std::filesystem::path& path, ErrorTrap::Use use)
        : file(path, use == ErrorTrap::Use::reading ? "rb" : "wb"),
          trap(use),
          is_reading_(use == ErrorTrap::Use::reading) {
        const auto create = is_reading_ ? png_create_read_struct : png_create_write_struct;
        png = create(PNG_LIBPNG_VER_STRING, &trap, on_error, [](png_structp, png_const_charp) {});
        info = png_create_info_struct(png);
        if (info == nullptr) {
            destroy();
            throw std::bad_alloc();
        }
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_benign_errors(png, 1);
    }

    PngState(const PngState&) = delete;
    PngState& operator=(const PngState&) = delete;
    ~PngState() { destroy(); }

    static void read(png_structp png, png_bytep bytes, std::size_t count) {
        if (std::fread(bytes, 1, count, static_cast<std::FILE*>(png_get_io_ptr(png))) != count) {
            png_error(png, "the file ends early");
        }
    }

    static void write(png_structp png, png_bytep bytes, std::size_t count) {
        if (std::fwrite(bytes, 1, count, static_cast<std::FILE*>(png_get_io_ptr(png))) != count) {
            static_cast<ErrorTrap*>(png_get_error_ptr(png))->raise_system_error();
        }
    }

    /// A PNG's 16-bit samples are big-endian.
    void use_host_byte_order() const {
        if constexpr (std::endian::native == std::endian::little) {
            png_set_swap(png);
        }
    }

    StdioFile file;
    ErrorTrap trap;
    png_structp png = nullptr;
    png_infop info = nullptr;

private:
    static void on_error(png_structp png, png_const_charp message) {
        static_cast<ErrorTrap*>(png_get_error_ptr(png))->raise(message);
    }

    void destroy() {
        if (is_reading_) {
            png_destroy_read_struct(&png, &info, nullptr);
        } else {
            png_destroy_write_struct(&png, &info);
        }
    }

    bool is_reading_;
};

/// Scans all of a file's chunks, and skips the pixel data. Metadata may follow that data. The scan
/// also refuses a truncated file before any of it is decoded.
class PngScan {
public:
    explicit PngScan(const std::filesystem::path& path) : state_(path, ErrorTrap::Use::reading) {
        // Each name ends with a null character.
        using namespace std::string_view_literals;
        constexpr std::string_view own_chunks = "IDAT\0cICP\0iCCP\0sRGB\0acTL\0fcTL\0fdAT\0"sv;
        const std::uintmax_t file_size = std::filesystem::file_size(path);

        png_structp png = state_.png;
        state_.trap.run([&] {
            png_set_read_fn(png, state_.file.get(), read_all_but_pixels);
            png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_DEFAULT);
            png_set_chunk_malloc_max(png,
                                     std::max<std::uintmax_t>(file_size, largest_inflated_chunk));
            png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, unsigned_bytes(own_chunks),
                                        own_chunks.size() / 5);
            png_set_read_user_chunk_fn(png, this, on_chunk);
            png_read_info(png, state_.info);
            png_read_end(png, state_.info);
        });
    }

    Contents contents() const {
        const int pages = is_animated_ ? 1 + further_frames_ : 1;
        return {.pages = pages, .is_animation = pages > 1};
    }

    /// The page's header, for pixels of at least 8 bits with any palette or color key expanded.
    Page page(const DecoderOptions& options) const {
        png_structp png = state_.png;
        png_infop info = state_.info;
        const int color_type = png_get_color_type(png, info);
        const int depth = png_get_bit_depth(png, info);
        const bool has_alpha = (color_type & PNG_COLOR_MASK_ALPHA) != 0 ||
                               png_get_valid(png, info, PNG_INFO_tRNS) != 0;
        const int colors = (color_type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1;

        Page page{.width = png_get_image_width(png, info),
                  .height = png_get_image_height(png, info),
                  .format = tagged_format(depth == 16 ? SampleType::u16 : SampleType::u8,
                                          has_alpha ? colors + 1 : colors,
                                          png_color_space(png, info, color_chunks_, options)),
                  .metadata = png_metadata(png, info)};
        page.orientation = ExifTags(page.metadata.exif).orientation();
        if (depth < 8 && colors == 1) {
            page.bits = depth;
        }
        require_pixel_data(page, pixel_data_bytes_,
                           best_deflate_ratio * 8 / (depth * png_get_channels(png, info)));
        return page;
    }

    bool is_interlaced() const {
        return png_get_interlace_type(state_.png, state_.info) != PNG_INTERLACE_NONE;
    }

private:
    static void read_all_but_pixels(png_structp png, png_bytep bytes, std::size_t count) {
        constexpr png_uint_32 idat = 0x49444154;
        if (png_get_io_chunk_type(png) != idat ||
            (png_get_io_state(png) & PNG_IO_CHUNK_DATA) == 0) {
            PngState::read(png, bytes, count);
        } else if (!os::seek(static_cast<std::FILE*>(png_get_io_ptr(png)),
                             static_cast<std::int64_t>(count), SEEK_CUR)) {
            png_error(png, "the file ends early");
        }
    }

    static int on_chunk(png_structp png, png_unknown_chunkp chunk) {
        auto& self = *static_cast<PngScan*>(png_get_user_chunk_ptr(png));
        const std::string_view name = byte_view(chunk->name, 4);
        const bool follows_pixels = self.pixel_data_bytes_ > 0;
        if (name == "IDAT") {
            self.pixel_data_bytes_ += chunk->size;
        } else if (name == "fcTL" && follows_pixels) {
            ++self.further_frames_;
        } else if (name == "acTL") {
            self.is_animated_ = true;
        } else if (name == "iCCP" && !follows_pixels) {
            self.color_chunks_.iccp = byte_view(chunk->data, chunk->size);
        } else if (name == "sRGB") {
            self.color_chunks_.has_srgb = true;
        } else if (name == "cICP" && chunk->size == 4) {
            self.color_chunks_.cicp = byte_view(chunk->data, chunk->size);
        }
        // Accept every chunk here. An unknown critical chunk is refused later, when the pixels are
        // decoded.
        return 1;
    }

    PngState state_;
    PngColorChunks color_chunks_;
    std::uint64_t pixel_data_bytes_ = 0;
    bool is_animated_ = false;
    int further_frames_ = 0;
};

class PngReader final : public PageReader {
public:
    PngReader(const std::filesystem::path& path, const DecoderOptions& options)
        : state_(path, ErrorTrap::Use::reading) {
        const PngScan scan(path);
        contents_ = scan.contents();
        page_ = scan.page(options);
        is_interlaced_ = scan.is_interlaced();
        stride_ = row_bytes(page_.width, page_.format);
        // libpng holds the current row and the one before.
        require_memory(
            2.0 * static_cast<double>(stride_) + (is_interlaced_ ? page_bytes(page_) : 0), options);
    }

    Contents contents() const override { return contents_; }

    Page open_page(int index) override {
        if (index > 0) {
            throw std::runtime_error(
                "it is an animated PNG, of which only the first image can be read, with --page 0");
        }
        return page_;
    }

    void read_rows(const ImageView& rows) override {
        if (next_row_ == 0) {
            start();
        }
        if (whole_) {
            std::memcpy(rows.data, &whole_->bytes()[next_row_ * stride_], rows.height * stride_);
        } else {
            decode_rows(rows);
        }
        next_row_ += rows.height;
    }

private:
    void start() {
        png_structp png = state_.png;
        int passes = 1;
        state_.trap.run([&] {
            png_set_read_fn(png, state_.file.get(), PngState::read);
            // Skips all chunks but those that the pixels need.
            png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
            png_set_chunk_malloc_max(png, 0);
            png_read_info(png, state_.info);
            png_set_expand(png);
            state_.use_host_byte_order();
            passes = png_set_interlace_handling(png);
            png_read_update_info(png, state_.info);
        });
        if (std::cmp_not_equal(png_get_rowbytes(png, state_.info), stride_) ||
            png_get_image_height(png, state_.info) != page_.height ||
            (passes > 1) != is_interlaced_) {
            throw damaged("its chunks disagree about its pixels");
        }
        if (is_interlaced_) {
            whole_.emplace(page_.width, page_.height, page_.format);
            for (int pass = 0; pass < passes; ++pass) {
                decode_rows(whole_->view());
            }
        }
    }

    void decode_rows(const ImageView& rows) {
        state_.trap.run([&] {
            for (std::int64_t y = 0; y < rows.height; ++y) {
                png_read_row(state_.png, static_cast<png_bytep>(rows.data) + y * stride_, nullptr);
            }
        });
    }

    PngState state_;
    Contents contents_;
    Page page_;
    bool is_interlaced_ = false;
    std::int64_t stride_ = 0;
    std::int64_t next_row_ = 0;
    std::optional<PixelBuffer> whole_;
};

void encode_png(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& /*options*/) {
    static constexpr std::array color_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                            PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const Page page = pages.open_page(0);
    PngState state(path, ErrorTrap::Use::writing);
    png_structp png = state.png;
    state.trap.run([&] {
        png_set_write_fn(png, state.file.get(), PngState::write, nullptr);
        png_set_IHDR(png, state.info, page.width, page.height,
                     page.format.type == SampleType::u16 ? 16 : 8,
                     color_types.at(page.format.channels - 1), PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        // With PNG's row filters, a photograph takes several times as long to compress.
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    });
    set_png_tags(png, state.info, state.trap, page);
    state.trap.run([&] {
        png_write_info(png, state.info);
        state.use_host_byte_order();
    });
    for_each_row(pages, page, [&](std::span<std::uint8_t> row) {
        state.trap.run([&] { png_write_row(png, row.data()); });
    });
    state.trap.run([&] { png_write_end(png, nullptr); });
    state.file.close();
}

bool has_png_signature(std::string_view start) {
    return start.starts_with("\x89PNG\r\n\x1A\n");
}

}  // namespace

Format png_format() {
    return {
        .name = "PNG",
        .extensions = {".png"},
        .has_signature = has_png_signature,
        .open = open_with<PngReader>,
        .encode = encode_png,
        .depths = {SampleType::u8, SampleType::u16},
        .channels = {1, 2, 3, 4},
        .can_tag = can_embed_profile_or_cicp,
        .has_lossless = true,
    };
}

}  // namespace polyglaze::cli
