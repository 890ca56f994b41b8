#include "upright_rows.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "errors.hpp"

namespace polyglaze::cli {
namespace {

constexpr std::int64_t band_bytes = 96 << 20;

/// The same as the library's: /tmp is often memory.
std::filesystem::path scratch_folder() {
    const char* chosen = g_getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

Error scratch_failure() {
    const std::string reason = system_reason();
    return {ErrorCode::io,
            fmt::format("cannot use a temporary file in '{}': {}; TMPDIR chooses the folder",
                        scratch_folder().string(), reason)};
}

std::fstream nameless_file() {
    std::string name = scratch_folder() / "polyglaze-XXXXXX";
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0) {
        throw scratch_failure();
    }
    std::fstream file(name, std::ios::in | std::ios::out | std::ios::binary);
    unlink(name.c_str());
    close(descriptor);
    return file;
}

/// Where some rows of the stored image end up.
Region upright_region(const vips::VImage& image, std::int64_t top, std::int64_t rows) {
    const int orientation = vips_image_get_orientation(image.get_image());
    const bool is_reversed =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const std::int64_t start = is_reversed ? image.height() - top - rows : top;
    if (vips_image_get_orientation_swap(image.get_image()) != FALSE) {
        return {start, 0, rows, image.width()};
    }
    return {0, start, image.width(), rows};
}

/// A band of `image`, turned to fill the region where it ends up.
PixelBuffer turned_upright(const vips::VImage& image, const ImageView& band, const Region& region) {
    vips::VImage unturned = as_libvips_image(band);
    unturned.set(VIPS_META_ORIENTATION, vips_image_get_orientation(image.get_image()));
    PixelBuffer turned(region.width, region.height, band.format);
    unturned.autorot().write(as_libvips_image(turned.view()));
    return turned;
}

void append(std::fstream& file, std::span<const std::byte> bytes) {
    if (!file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush()) {
        throw scratch_failure();
    }
}

}  // namespace

UprightRows::UprightRows(const vips::VImage& image, RowReader& stored, const PixelFormat& format) {
    const std::int64_t row = row_bytes(image.width(), format);
    const std::int64_t band_rows = std::max<std::int64_t>(band_bytes / row, 1);
    const bool is_one_band = band_rows >= image.height();
    if (!is_one_band) {
        file_ = nameless_file();
    }
    for (std::int64_t top = 0; top < image.height(); top += band_rows) {
        const PixelBuffer band(image.width(), std::min(band_rows, stored.rows_left()), format);
        stored.read(band.view());
        const Region region = upright_region(image, top, band.view().height);
        PixelBuffer turned = turned_upright(image, band.view(), region);
        blocks_.push_back({region, top * row});
        if (is_one_band) {
            only_block_ = std::move(turned);
        } else {
            append(file_, turned.bytes());
        }
    }
}

void UprightRows::read_bytes(std::int64_t offset, char* to, std::int64_t bytes) {
    if (only_block_) {
        std::copy_n(static_cast<const char*>(only_block_->view().data) + offset, bytes, to);
    } else if (!file_.seekg(offset).read(to, bytes)) {
        throw scratch_failure();
    }
}

void UprightRows::read(const Region& region, const ImageView& pixels) {
    const std::int64_t pitch = row_bytes(pixels.width, pixels.format);
    std::vector<char> bytes;
    for (const auto& [block, offset] : blocks_) {
        const std::int64_t top = std::max(region.y, block.y);
        const std::int64_t rows = std::min(region.y + region.height, block.y + block.height) - top;
        if (rows <= 0) {
            continue;
        }
        const std::int64_t row = row_bytes(block.width, pixels.format);
        bytes.resize(rows * row);
        read_bytes(offset + (top - block.y) * row, bytes.data(), rows * row);
        char* const corner = static_cast<char*>(pixels.data) + (top - region.y) * pitch +
                             row_bytes(block.x, pixels.format);
        for (std::int64_t y = 0; y < rows; ++y) {
            std::copy_n(&bytes[y * row], row, corner + y * pitch);
        }
    }
}

}  // namespace polyglaze::cli
