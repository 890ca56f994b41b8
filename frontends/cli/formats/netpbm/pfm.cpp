// PFM, whose rows run from the bottom up. libvips reads it as if they ran from the top down.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/libvips.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

class PfmDecoder : public PageReader {
public:
    PfmDecoder(std::filesystem::path path, const DecoderOptions& /*options*/)
        : path_(std::move(path)) {}

    Contents contents() const override { return {}; }

    Page open_page(int /*index*/) override {
        const vips::VImage image = load();
        page_ = {image.width(), image.height(), tagged_format(SampleType::f32, image.bands(), {})};
        if (page_bytes(page_) >= static_cast<double>(std::filesystem::file_size(path_))) {
            throw std::runtime_error("it is truncated");
        }
        rows_left_ = image.height();
        return page_;
    }

    void read_rows(const ImageView& rows) override {
        const int count = static_cast<int>(rows.height);
        rows_left_ -= count;
        // libvips maps the file. Loading it again releases the pages of the rows that have been
        // read.
        const vips::VImage strip = load().crop(0, rows_left_, static_cast<int>(rows.width), count);
        libvips::reader(strip.flipver(), page_)->read_rows(rows);
    }

private:
    vips::VImage load() const { return libvips::load("ppmload_source", path_); }

    std::filesystem::path path_;
    Page page_;
    int rows_left_ = 0;
};

/// Writes PFM directly. libvips would need the whole image to flip it, and 8.18 changes grey
/// values.
void encode_pfm(const std::filesystem::path& path, PageReader& pages,
                const EncoderOptions& /*options*/) {
    const Page page = pages.open_page(0);
    const std::string header =
        fmt::format("{}\n{} {}\n{}\n", page.format.channels == 1 ? "Pf" : "PF", page.width,
                    page.height, std::endian::native == std::endian::little ? "-1.0" : "1.0");
    StdioFile file(path, "wb");
    file.write(header);
    std::int64_t rows_left = page.height;
    for_each_row(pages, page, [&](std::span<std::uint8_t> row) {
        file.seek(std::ssize(header) + --rows_left * std::ssize(row));
        file.write(byte_view(row.data(), row.size()));
    });
    file.close();
}

bool has_pfm_signature(std::string_view start) {
    constexpr std::string_view separators = " \t\r\n";
    return start.size() > 2 && (start.starts_with("PF") || start.starts_with("Pf")) &&
           separators.find(start[2]) != std::string_view::npos;
}

}  // namespace

Format pfm_format() {
    return {.name = "PFM",
            .extensions = {".pfm"},
            .has_signature = has_pfm_signature,
            .open = open_with<PfmDecoder>,
            .encode = encode_pfm,
            .depths = {SampleType::f32},
            .channels = {1, 3},
            .has_lossless = true};
}

}  // namespace polyglaze::cli
