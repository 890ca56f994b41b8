#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "polyglaze/pixels.hpp"

namespace polyglaze::cli {

inline constexpr std::int64_t libvips_max_edge = 10'000'000;

/// A kind of file that can be written, and the pixels that libvips stores in it unconverted.
struct FileFormat {
    std::string name;
    std::vector<std::string> extensions;
    /// The libvips operation. Where its file variant mishandles a failed write (in 8.14, `jp2ksave`
    /// hangs and `ppmsave` ignores the last), this is the "_target" variant, for a `FileTarget`.
    std::string saver;
    std::string saver_options;
    std::vector<SampleType> depths;  ///< From the narrowest to the widest.
    std::vector<int> channels;
    std::int64_t max_edge = libvips_max_edge;
    bool has_quality = false;
};

/// By its extension with the point, in any case. Null if there is none.
const FileFormat* find_file_format(std::string_view extension);

/// One for each format, for a message.
std::string known_extensions();

/// The format that the path's extension names, in any case.
const FileFormat& file_format_of(const std::filesystem::path& path);

/// Refuses a depth or a number of channels that the format does not hold.
void check_holds(const FileFormat& format, std::optional<SampleType> depth,
                 std::optional<int> channels);

SampleType nearest_depth(const FileFormat& format, SampleType depth);
int nearest_channels(const FileFormat& format, int channels);

}  // namespace polyglaze::cli
