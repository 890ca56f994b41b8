#include "files/further_inputs.hpp"

#include <utility>

#include "errors.hpp"
#include "files/input_page.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

bool fits_devices(SampleType type) {
    using enum SampleType;
    return type == u8 || type == u16 || type == f16 || type == f32;
}

}  // namespace

FurtherInputs::FurtherInputs(const std::vector<Step>& steps, const ReadOptions& options,
                             const std::optional<InputFile>& first)
    : options_(options) {
    for (const std::string& path : further_input_paths(steps)) {
        if (is_cube_path(path)) {
            const Image table = Image::from_cube_file(path);
            kept_.emplace(path, Kept{table, table.format()});
        } else {
            files_.emplace(path, first && first->name() == path ? *first : InputFile(path));
        }
    }
}

std::optional<Error> FurtherInputs::try_to_keep(const std::string& path) {
    Decoder decoder(file(path), options_);
    if (const int pages = decoder.contents().pages; pages > 1) {
        return usage_error(
            "'{}' has {} pages or frames; take one out with 'polyglaze run --page N'", path, pages);
    }
    InputPage page(decoder, 0);
    const std::uint64_t bytes =
        row_bytes(page.header().width, page.format()) * page.header().height;
    if (bytes_kept_ + bytes > options_.memory_budget) {
        return cannot_read(
            path, fmt::format("it takes {} of memory, and the budget is {}; see --memory-limit",
                              format_byte_count(bytes), format_byte_count(options_.memory_budget)));
    }
    PixelBuffer pixels = page.decode();
    const Image image(pixels.view());
    kept_.emplace(path, Kept{image, page.format(), std::move(pixels)});
    bytes_kept_ += bytes;
    return std::nullopt;
}

void FurtherInputs::keep_what_fits() {
    for (const auto& [path, file] : files_) {
        try_to_keep(path);
    }
}

void FurtherInputs::keep_all() {
    for (const auto& [path, file] : files_) {
        if (const std::optional<Error> refusal = try_to_keep(path)) {
            throw Error(*refusal);
        }
    }
}

void FurtherInputs::move_to_device(const RenderOptions& options) {
    for (auto& [path, kept] : kept_) {
        if (fits_devices(kept.format.type)) {
            kept.image = kept.image.render_to_device(kept.format, options);
            kept.pixels.reset();
        }
    }
}

const Image* FurtherInputs::find_kept(const std::string& path) const {
    const auto found = kept_.find(path);
    return found == kept_.end() ? nullptr : &found->second.image;
}

Image FurtherInputs::kept_or_placeholder(const std::string& path) const {
    if (const Image* kept = find_kept(path)) {
        return *kept;
    }
    Decoder decoder(file(path), options_);
    const InputPage page(decoder, 0);
    return placeholder_image(page.image().width(), page.image().height(), page.format());
}

}  // namespace polyglaze::cli
