#include "formats/formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/codec_module.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

const std::vector<Format>& linked_formats() {
    static const std::vector<Format> formats{jpeg_format(), png_format()};
    return formats;
}

/// The first format for which `matches` is true. The module is loaded only if that is neither JPEG
/// nor PNG.
template <class Matches>
const Format* find_format(const Matches& matches) {
    const auto first_in = [&](const std::vector<Format>& formats) {
        const auto found = std::ranges::find_if(formats, matches);
        return found == formats.end() ? nullptr : &*found;
    };
    const Format* format = first_in(linked_formats());
    return format != nullptr ? format : first_in(codec_module().formats);
}

}  // namespace

const Format* find_format_by_signature(std::string_view start) {
    return find_format([&](const Format& format) {
        return format.has_signature != nullptr && format.has_signature(start);
    });
}

const Format* find_format_by_extension(std::string_view extension) {
    return find_format([&](const Format& format) {
        return std::ranges::count(format.extensions, lower_case(extension)) != 0;
    });
}

std::string known_extensions() {
    std::vector<std::string> known;
    for (const std::vector<Format>* formats : {&linked_formats(), &codec_module().formats}) {
        for (const Format& format : *formats) {
            if (format.encode != nullptr) {
                known.push_back(format.extensions.front());
            }
        }
    }
    return fmt::to_string(fmt::join(known, " "));
}

}  // namespace polyglaze::cli
