#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/decoder.hpp"
#include "pixel_buffer.hpp"
#include "steps.hpp"

namespace polyglaze::cli {

/// The further inputs of some steps, opened once for any number of renders. Those that are kept in
/// memory are also decoded once; each render decodes the others. Any thread may use a const one.
class FurtherInputs {
public:
    /// If a step names `first` too, that is not opened again, since it may be a pipe.
    FurtherInputs(const std::vector<Step>& steps, const ReadOptions& options,
                  const std::optional<InputFile>& first = std::nullopt);

    /// Keeps the files that have one page, as far as they fit the memory budget together.
    void keep_what_fits();

    /// Refuses a file that `keep_what_fits` would not keep.
    void keep_all();

    /// Saves every later render an upload of the kept images.
    void move_to_device(const RenderOptions& options);

    /// Null unless it is a table or has been kept. It is valid while this object lives.
    const Image* find_kept(const std::string& path) const;

    const InputFile& file(const std::string& path) const { return files_.at(path); }

    /// The kept image, or else one of the right size and format that is not to be rendered.
    Image kept_or_placeholder(const std::string& path) const;

private:
    struct Kept {
        Image image;
        PixelFormat format;
        std::optional<PixelBuffer> pixels = std::nullopt;
    };

    /// Returns why the file cannot be kept, if it cannot.
    std::optional<Error> try_to_keep(const std::string& path);

    ReadOptions options_;
    std::uint64_t bytes_kept_ = 0;
    std::map<std::string, InputFile> files_;
    std::map<std::string, Kept> kept_;
};

}  // namespace polyglaze::cli
