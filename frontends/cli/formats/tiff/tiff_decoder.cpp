#include <stdexcept>
#include <string_view>
#include <vector>

#include "formats/tiff/tiff.hpp"
#include "formats/tiff/tiff_color.hpp"
#include "formats/tiff/tiff_file.hpp"
#include "formats/tiff/tiff_rows.hpp"
#include "metadata/tiff_metadata.hpp"

namespace polyglaze::cli {
namespace {

/// Whether the current directory is a page. Previews, the smaller levels of a pyramid, and masks
/// are not: they belong to another directory's page.
bool is_tiff_page(const TiffFile& file) {
    const auto kind = file.value<std::uint32_t>(TIFFTAG_SUBFILETYPE);
    return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
}

bool has_subdirectories(const TiffFile& file) {
    std::uint16_t count = 0;
    const std::uint64_t* offsets = nullptr;
    return TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &offsets) == 1;
}

/// Whether images follow the first with no directories of their own, as ImageJ writes stacks above
/// 4 GiB, and tifffile on request.
bool hides_tiff_stack(const TiffFile& file, std::uint64_t file_size) {
    const std::string_view text = file.find<const char*>(TIFFTAG_IMAGEDESCRIPTION).value_or("");
    const auto says = [&](std::string_view part) {
        return text.find(part) != std::string_view::npos;
    };
    const bool is_stack =
        (text.starts_with("ImageJ=") && says("\nimages=") && !says("\nimages=1\n")) ||
        says(R"("truncated": true)");
    // Also check the file's size: a page that another program extracted from a stack keeps the
    // description, but not the other images.
    const std::uint64_t image_size =
        TIFFScanlineSize64(file.get()) * file.value<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const std::uint64_t start = TIFFGetStrileOffset(file.get(), 0);
    const bool holds_more_images = start < file_size && (file_size - start) / 2 >= image_size;
    return is_stack && holds_more_images && TIFFLastDirectory(file.get()) != 0;
}

/// The offsets of the pages' directories.
std::vector<std::uint64_t> find_tiff_pages(TiffFile& file) {
    const std::uint64_t first = TIFFCurrentDirOffset(file.get());
    const bool first_has_subdirectories = has_subdirectories(file);
    std::vector<std::uint64_t> pages;
    do {
        if (is_tiff_page(file)) {
            pages.push_back(TIFFCurrentDirOffset(file.get()));
        }
    } while (file.next_directory());
    if (pages.empty() && first_has_subdirectories) {
        throw std::runtime_error("it shows only a preview, as a camera's raw file does");
    }
    return pages.empty() ? std::vector{first} : pages;
}

class TiffDecoder : public PageReader {
public:
    TiffDecoder(const std::filesystem::path& path, const DecoderOptions& options)
        // "m" stops libtiff from mapping the file, whose pages would stay in memory as they are
        // read.
        : path_(path), options_(options), file_(path, "rm") {
        if (hides_tiff_stack(file_, std::filesystem::file_size(path))) {
            throw std::runtime_error("it is a stack that lists only its first image");
        }
        pages_ = find_tiff_pages(file_);
    }

    Contents contents() const override { return {.pages = static_cast<int>(pages_.size())}; }

    Page open_page(int index) override {
        rows_.reset();
        file_.require([&] { return TIFFSetSubDirectory(file_.get(), pages_.at(index)) == 1; });
        if (file_.value<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
            throw std::runtime_error("it has a volume in one page");
        }
        const TiffSamples samples = tiff_samples_of(file_);
        color_.emplace(file_, samples, options_);
        rows_.emplace(path_, file_, samples, options_);
        return {.width = samples.width,
                .height = samples.height,
                .format = color_->format(),
                .bits = color_->bits(),
                .orientation = file_.value<std::uint16_t>(TIFFTAG_ORIENTATION),
                .metadata = read_tiff_metadata(file_.get()),
                .layout = samples};
    }

    void read_rows(const ImageView& rows) override { color_->read(*rows_, rows); }

private:
    std::filesystem::path path_;
    DecoderOptions options_;
    TiffFile file_;
    std::vector<std::uint64_t> pages_;
    std::optional<TiffColor> color_;
    std::optional<TiffRows> rows_;
};

}  // namespace

std::unique_ptr<PageReader> open_tiff(const std::filesystem::path& path,
                                      const DecoderOptions& options) {
    return std::make_unique<TiffDecoder>(path, options);
}

}  // namespace polyglaze::cli
