#include "metadata/raw_profile.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "metadata/exif_block.hpp"
#include "metadata/iptc.hpp"
#include "metadata/metadata.hpp"

namespace polyglaze::cli {
namespace {

constexpr std::string_view raw_profile_prefix = "Raw profile type ";
constexpr std::string_view xmp_keyword = "XML:com.adobe.xmp";

/// Decodes a raw profile. Its text has a name, a number of bytes, and lines with two hexadecimal
/// digits for each byte.
std::string bytes_of_raw_profile(const std::string& text) {
    std::istringstream words(text);
    std::string name;
    std::size_t size = 0;
    std::getline(words >> std::ws, name) >> size;

    std::string bytes;
    for (std::string digits; bytes.size() < size && words >> std::setw(2) >> digits;) {
        std::uint8_t byte = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

void fill_if_empty(std::string& block, std::string_view bytes) {
    if (block.empty()) {
        block = bytes;
    }
}

void unpack_raw_profile(std::string_view type, std::string_view bytes, Metadata& metadata) {
    constexpr std::string_view xmp_header("http://ns.adobe.com/xap/1.0/\0", 29);
    if (bytes.starts_with(exif_header)) {
        fill_if_empty(metadata.exif, bytes.substr(exif_header.size()));
    } else if (bytes.starts_with(xmp_header)) {
        fill_if_empty(metadata.xmp, bytes.substr(xmp_header.size()));
    } else if (type == "exif") {
        fill_if_empty(metadata.exif, bytes);
    } else if (type == "xmp") {
        fill_if_empty(metadata.xmp, bytes);
    } else if (type == "iptc" && bytes.starts_with('\x1c')) {
        fill_if_empty(metadata.iptc, bytes);
    } else if (type == "iptc" || type == "8bim") {
        fill_if_empty(metadata.iptc, iptc_in_photoshop_resources(bytes));
    }
}

}  // namespace

void unpack_raw_profiles(Metadata& metadata) {
    for (auto& [keyword, text] : std::exchange(metadata.texts, {})) {
        if (keyword.starts_with(raw_profile_prefix)) {
            unpack_raw_profile(keyword.substr(raw_profile_prefix.size()),
                               bytes_of_raw_profile(text), metadata);
        } else if (keyword == xmp_keyword) {
            fill_if_empty(metadata.xmp, text);
        } else {
            metadata.texts.emplace_back(std::move(keyword), std::move(text));
        }
    }
}

std::pair<std::string, std::string> iptc_as_text(std::string_view iptc) {
    constexpr std::size_t bytes_per_line = 36;
    const std::string resources = photoshop_resources_with(iptc).substr(photoshop_header.size());
    std::string text = fmt::format("\nIPTC profile\n{:8}", resources.size());
    for (std::size_t i = 0; i < resources.size(); ++i) {
        fmt::format_to(std::back_inserter(text), "{}{:02x}", i % bytes_per_line == 0 ? "\n" : "",
                       static_cast<std::uint8_t>(resources[i]));
    }
    return {fmt::format("{}iptc", raw_profile_prefix), text + '\n'};
}

}  // namespace polyglaze::cli
