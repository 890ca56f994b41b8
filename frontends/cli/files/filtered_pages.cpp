#include "files/filtered_pages.hpp"

#include "errors.hpp"
#include "files/pixel_movement.hpp"
#include "files/reduced_input.hpp"

namespace polyglaze::cli {
namespace {

void check_has_page(const Decoder& decoder, int page) {
    if (const int pages = decoder.contents().pages; page >= pages) {
        throw usage_error("'{}' has no --page {}: they count from 0, and its last is {}",
                          decoder.file().name().string(), page, pages - 1);
    }
}

void check_pages_pair_up(const Decoder& first, const Decoder& further) {
    if (further.contents().pages != first.contents().pages) {
        throw usage_error("'{}' has {} pages or frames, and '{}' has {}; choose one with --page",
                          further.file().name().string(), further.contents().pages,
                          first.file().name().string(), first.contents().pages);
    }
}

}  // namespace

FilteredPages::FilteredPages(const InputFile& file, std::optional<int> page,
                             const std::vector<Step>& steps, const FurtherInputs& further_inputs,
                             const ReadOptions& options)
    : first_(file, options), chosen_page_(page), steps_(steps), further_inputs_(further_inputs) {
    if (page) {
        check_has_page(first_, *page);
    }
}

FilteredPages FilteredPages::reopened() const {
    return {file(), chosen_page_, steps_, further_inputs_, first_.options()};
}

Contents FilteredPages::contents() const {
    Contents contents = first_.contents();
    if (chosen_page_) {
        contents.pages = 1;
        contents.is_animation = false;
    }
    return contents;
}

Decoder& FilteredPages::decoder_of(const std::string& path) {
    if (path == file().name()) {
        return first_;
    }
    Decoder& decoder =
        further_decoders_.try_emplace(path, further_inputs_.file(path), first_.options())
            .first->second;
    if (decoder.contents().pages == 1) {
        return decoder;
    }
    if (chosen_page_) {
        check_has_page(decoder, *chosen_page_);
    } else {
        check_pages_pair_up(first_, decoder);
    }
    return decoder;
}

InputPage& FilteredPages::page_of(const std::string& path, int number) {
    Decoder& decoder = decoder_of(path);
    const int index = decoder.contents().pages == 1 ? 0 : number;
    return open_pages_.try_emplace(path, decoder, index).first->second;
}

bool FilteredPages::may_reduce() const {
    return first_.options().may_reduce && file().format().has_reduced_decoding &&
           !further_input_paths(steps_).contains(file().name());
}

FilteredPage FilteredPages::open_page(int index) {
    const int number = chosen_page_.value_or(index);
    InputPage& source = page_of(file().name(), number);
    const auto open_further = [&](const std::string& path) {
        const Image* kept = further_inputs_.find_kept(path);
        return kept != nullptr ? *kept : page_of(path, number).image();
    };
    FilteredPage page{.image = source.image(),
                      .source = source.header(),
                      .source_format = &file().format(),
                      .has_steps = !steps_.empty()};
    for (const Step& step : steps_) {
        const Image result = apply_step(page.image, step, open_further);
        page.has_moved_pixels |= moves_pixels(page.image, result);
        page.image = result;
    }
    // This decodes pixels, so it comes after the steps have been checked.
    if (const auto reduced =
            may_reduce() ? apply_to_reduced(source, steps_, open_further) : std::nullopt) {
        page.image = reduced->image;
        page.reduction = reduced->factor;
    }
    return page;
}

void FilteredPages::finish_page() {
    for (auto& [path, page] : open_pages_) {
        page.finish();
    }
    open_pages_.clear();
}

double FilteredPages::seconds_decoding() const {
    double seconds = first_.seconds();
    for (const auto& [path, decoder] : further_decoders_) {
        seconds += decoder.seconds();
    }
    return seconds;
}

}  // namespace polyglaze::cli
