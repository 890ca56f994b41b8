#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "polyglaze/pixels.hpp"
#include "polyglaze/policy.hpp"
#include "settings.hpp"
#include "stream/frame_layout.hpp"

// Parses and prints the values on the command line, independently of the locale.

namespace polyglaze::cli {

/// Parses numbers, `true` or `false`, separated by commas. Returns nullopt for any other text.
std::optional<std::vector<double>> parse_numbers(std::string_view text);

// Parsers for the values of options. Each refuses a wrong value, with a message that names the
// option.
std::int64_t parse_tile_edge(std::string_view option, std::string_view text);
std::uint64_t parse_byte_count(std::string_view option, std::string_view text);
SampleType parse_intermediates(std::string_view option, std::string_view text);
Depth parse_depth(std::string_view option, std::string_view text);
int parse_page(std::string_view option, std::string_view text);
ChromaSubsampling parse_subsampling(std::string_view option, std::string_view text);
MetadataPolicy parse_metadata_policy(std::string_view option, std::string_view text);
ColorSpace parse_profile(std::string_view option, std::string_view text);
Policy parse_policy(std::string_view option, std::string_view text);
double parse_seconds(std::string_view option, std::string_view text);
FrameSize parse_frame_size(std::string_view option, std::string_view text);
std::string parse_matrix(std::string_view option, std::string_view text);

/// Parses a whole number from 1 to `most`.
struct CountUpTo {
    int operator()(std::string_view option, std::string_view text) const;

    int most;
};

/// The depth's name, as `--depth` takes it.
std::string_view name_of(const Depth& depth);

/// Such as "1.5 GiB".
std::string format_byte_count(std::uint64_t bytes);

/// Changes ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace polyglaze::cli
