#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/decoder.hpp"
#include "pixel_buffer.hpp"
#include "steps.hpp"

namespace polyglaze::cli {

/// The further inputs of the steps (masks, overlays, tables), opened once for any number of
/// renders. An input that is *kept* is decoded once and held in memory; each render decodes the
/// other inputs again. Any thread may use the const members.
class FurtherInputs {
public:
    /// `first` is the command's main input. If a step names it too, it is not opened again, since
    /// it may be a pipe.
    FurtherInputs(const std::vector<Step>& steps, const ReadOptions& options,
                  const std::optional<InputFile>& first = std::nullopt);

    /// Keeps the files that have one page, for as long as they fit the memory budget together.
    void keep_what_fits();

    /// Keeps every file, and refuses any that `keep_what_fits` would skip.
    void keep_all();

    /// Uploads the kept images, so that later renders need not.
    void move_to_device(const RenderOptions& options);

    /// The image of a kept file or of a .cube table, else null. It is valid while this object
    /// lives.
    const Image* find_kept(const std::string& path) const;

    const InputFile& file(const std::string& path) const { return files_.at(path); }

    /// The kept image, or else a placeholder of the right size and format, which cannot be
    /// rendered.
    Image kept_or_placeholder(const std::string& path) const;

private:
    struct Kept {
        Image image;
        PixelFormat format;
        std::optional<PixelBuffer> pixels = std::nullopt;
    };

    /// Keeps the file, or returns the reason why it cannot be kept.
    std::optional<Error> try_to_keep(const std::string& path);

    ReadOptions options_;
    std::uint64_t bytes_kept_ = 0;
    std::map<std::string, InputFile> files_;
    std::map<std::string, Kept> kept_;
};

}  // namespace polyglaze::cli
