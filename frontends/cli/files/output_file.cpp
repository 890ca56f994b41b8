#include "files/output_file.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <utility>

#include "errors.hpp"
#include "formats/formats.hpp"
#include "rendering.hpp"

namespace polyglaze::cli {
namespace {

/// Thrown to stop a render when the encoder no longer takes its rows.
struct EncoderStopped : std::exception {};

void check_supports(const Format& format, const OutputSettings& settings) {
    const auto refuse_unless = [&](bool is_fine, const char* option) {
        if (!is_fine) {
            throw usage_error("{} has no option {}", format.name, option);
        }
    };
    refuse_unless(format.has_progressive || !settings.progressive, "--progressive");
    refuse_unless(format.has_lossless || !settings.lossless, "--lossless");
    refuse_unless(format.has_subsampling || !settings.subsampling, "--subsampling");
    if (settings.lossless && settings.subsampling == ChromaSubsampling::half_420) {
        throw usage_error("--subsampling 420 cannot be --lossless");
    }
}

void check_frames_agree(const Format& format, const Page& first, const Page& page) {
    if (page.width != first.width || page.height != first.height || page.format != first.format) {
        throw usage_error(
            "the pages differ in size or format, and the frames of {} cannot; write a "
            "TIFF, or choose one with --page",
            format.name);
    }
}

/// The options for one page's render, which scale its progress to a part of the file's progress.
RenderOptions options_for_page(const RenderOptions& whole, int index, int pages,
                               RenderReport& report) {
    RenderOptions options = whole;
    options.report = whole.report != nullptr ? &report : nullptr;
    if (whole.progress) {
        options.progress = [&whole, index, pages](double fraction) {
            whole.progress((index + fraction) / pages);
        };
    }
    return options;
}

/// Adds a page's figures to the file's report. Only the first page's explanation is kept.
void add_page_report(RenderReport& whole, const RenderReport& page, int reduction) {
    add_counters(whole, page);
    if (whole.explanation.empty()) {
        if (reduction > 1) {
            whole.explanation = fmt::format("decoded at 1/{} of its size\n", reduction);
        }
        whole.explanation += page.explanation;
    }
}

/// Whether a step has rounded doubles to floats, although the user did not ask for a narrower type.
bool rounds_doubles(const FilteredPage& page, const Storage& storage,
                    const OutputSettings& settings) {
    const bool wants_doubles = !settings.depth || settings.depth->type == SampleType::f64;
    return wants_doubles && is_float(storage.stored.type) &&
           page.source.format.type == SampleType::f64 &&
           storage.image.format().type != SampleType::f64;
}

}  // namespace

const Format& writable_format(const std::filesystem::path& path, const OutputSettings& settings) {
    const Format* format = find_format_by_extension(path.extension().string());
    if (format == nullptr) {
        throw usage_error("cannot write '{}': its extension must be one of {}", path.string(),
                          known_extensions());
    }
    check_holds(*format, settings);
    check_supports(*format, settings);
    return *format;
}

OutputFile::OutputFile(const std::filesystem::path& path, OutputSettings settings, bool raw)
    : path_(path),
      settings_(std::move(settings)),
      raw_(raw),
      format_(writable_format(path, settings_)),
      replacement_(path, format_.extensions.front()) {}

Contents OutputFile::contents_for(const FilteredPages& pages) const {
    Contents contents = pages.contents();
    const bool is_several = contents.pages > 1;
    const bool holds_pages = format_.holds_pages && (!format_.has_basic_readers ||
                                                     are_same_kind(pages.file().format(), format_));
    if (is_several && !holds_pages && !format_.holds_animation) {
        throw usage_error("'{}' has {} {}, and {} holds one; choose it with --page N, from 0",
                          pages.file().name().string(), contents.pages,
                          contents.is_animation ? "frames" : "pages", format_.name);
    }
    contents.is_animation =
        format_.holds_animation && (contents.is_animation || (is_several && !holds_pages));
    return contents;
}

EncoderOptions OutputFile::encoder_options(const FilteredPages& pages) const {
    const bool stays_lossless = pages.contents().is_lossless &&
                                are_same_kind(pages.file().format(), format_) &&
                                !settings_.quality && !settings_.subsampling;
    return {.quality = settings_.quality,
            .progressive = settings_.progressive,
            .lossless = settings_.lossless || stays_lossless,
            .subsampling = settings_.subsampling};
}

MetadataPolicy OutputFile::metadata_policy(const FilteredPages& pages) const {
    const bool loses_only_copy = replacement_.replaces(pages.file().name());
    return settings_.metadata.value_or(loses_only_copy ? MetadataPolicy::all
                                                       : MetadataPolicy::safe);
}

Page OutputFile::header_for(const FilteredPages& pages, const FilteredPage& filtered,
                            const Storage& storage) const {
    Page page = filtered.source;
    page.width = storage.image.width();
    page.height = storage.image.height();
    if (std::max(page.width, page.height) > format_.max_edge) {
        throw cannot_write(path_,
                           fmt::format("the image is {}x{}, and {} holds at most {} pixels a side",
                                       page.width, page.height, format_.name, format_.max_edge));
    }
    page.format = storage.stored;
    page.bits = storage.bits;
    page.orientation = 1;
    if (!pages.contents().is_animation) {
        // When the pages of a document become an animation, each is shown for this long.
        page.duration = std::chrono::milliseconds(100);
    }
    const PageEdits edits{.moved_pixels = filtered.has_moved_pixels,
                          .lost_pages = !pages.has_all_pages()};
    page.metadata = output_metadata(filtered.source, page, metadata_policy(pages), edits);
    return page;
}

void OutputFile::check_range(FilteredPages& pages, int index, RenderOptions options) const {
    options.progress = nullptr;
    options.report = nullptr;
    const Storage storage = choose_storage(pages.open_page(index), format_, settings_, raw_);
    check_unit_range(storage, format_, options);
    pages.finish_page();
}

void OutputFile::encode(PagePipe& pipe, const EncoderOptions& options) const {
    const PagePipe::Closer closer(&pipe);
    try {
        format_.encode(replacement_.path(), pipe, options);
    } catch (const std::exception& error) {
        throw cannot_write(path_, message_of(error));
    }
}

void OutputFile::render(const Page& header, const Storage& storage, PagePipe& pipe,
                        const RenderOptions& options) {
    const auto push = [&](const auto& call) {
        encoding_.time([&] {
            if (!call()) {
                throw EncoderStopped();
            }
        });
    };
    push([&] { return pipe.push_page(header); });
    const auto take = [&](const Region& /*region*/, const ConstImageView& rows) {
        push([&] { return pipe.push_rows(rows); });
    };
    storage.image.render_to_callback(storage.rendered, take, options);
}

void OutputFile::render_pages(FilteredPages& pages, PagePipe& pipe, const RenderOptions& options) {
    const Contents contents = pipe.contents();
    std::optional<Page> first;
    // A page can be rendered only once, so a second reader measures its range of values.
    std::optional<FilteredPages> measured;
    for (int index = 0; index < contents.pages; ++index) {
        const FilteredPage page = pages.open_page(index);
        const Storage storage = choose_storage(page, format_, settings_, raw_);
        const Page header = header_for(pages, page, storage);
        if (!first) {
            first = header;
        } else if (contents.is_animation) {
            check_frames_agree(format_, *first, header);
        }
        if (storage.may_clamp_data) {
            check_range(measured ? *measured : measured.emplace(pages.reopened()), index, options);
        }
        has_rounded_doubles_ |= rounds_doubles(page, storage, settings_);

        RenderReport report;
        render(header, storage, pipe, options_for_page(options, index, contents.pages, report));
        pages.finish_page();
        if (options.report != nullptr) {
            add_page_report(*options.report, report, page.reduction);
        }
    }
}

void OutputFile::write(FilteredPages& pages, const RenderOptions& options) {
    PagePipe pipe(contents_for(pages));
    std::future<void> encoder = std::async(
        std::launch::async, [&, chosen = encoder_options(pages)] { encode(pipe, chosen); });
    // After an error, closing the pipe lets the encoder thread end before the future's destructor
    // waits for it.
    const PagePipe::Closer closer(&pipe);
    try {
        render_pages(pages, pipe, options);
    } catch (const EncoderStopped&) {
        encoder.get();
        throw cannot_write(path_, "the encoder stopped early");
    }
    encoding_.time([&] { encoder.get(); });
}

void OutputFile::commit() {
    replacement_.commit();
    if (has_rounded_doubles_) {
        print_error(fmt::format("note: steps compute in 32-bit floats, so the doubles in '{}' have "
                                "been rounded to those",
                                path_.string())
                        .c_str());
    }
}

}  // namespace polyglaze::cli
