#pragma once

#include <filesystem>

#include "files/filtered_pages.hpp"
#include "files/page_pipe.hpp"
#include "files/replacement_file.hpp"
#include "files/storage.hpp"
#include "formats/format.hpp"
#include "settings.hpp"
#include "stopwatch.hpp"

namespace polyglaze::cli {

/// The format that the path's extension names. Refuses a format that does not support the settings.
const Format& writable_format(const std::filesystem::path& path, const OutputSettings& settings);

/// An image file to be written. Any existing file at its path is unchanged until `commit`.
class OutputFile {
public:
    /// Refuses an unknown extension, settings that the format does not support, and an unwritable
    /// path.
    OutputFile(const std::filesystem::path& path, OutputSettings settings, bool raw);

    /// Renders all pages, and encodes their rows on another thread as they come. The options'
    /// progress and report cover the whole file.
    void write(FilteredPages& pages, const RenderOptions& options);

    void commit();

    /// How long `write` was blocked waiting for the encoder.
    double seconds_encoding() const { return encoding_.seconds(); }

private:
    Contents contents_for(const FilteredPages& pages) const;
    EncoderOptions encoder_options(const FilteredPages& pages) const;
    MetadataPolicy metadata_policy(const FilteredPages& pages) const;
    Page header_for(const FilteredPages& pages, const FilteredPage& filtered,
                    const Storage& storage) const;
    void check_range(FilteredPages& pages, int index, RenderOptions options) const;
    void encode(PagePipe& pipe, const EncoderOptions& options) const;
    void render_pages(FilteredPages& pages, PagePipe& pipe, const RenderOptions& options);
    void render(const Page& header, const Storage& storage, PagePipe& pipe,
                const RenderOptions& options);

    std::filesystem::path path_;
    OutputSettings settings_;
    bool raw_;
    const Format& format_;
    ReplacementFile replacement_;
    bool has_rounded_doubles_ = false;
    Stopwatch encoding_;
};

}  // namespace polyglaze::cli
