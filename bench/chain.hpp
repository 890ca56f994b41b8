// A workload as the benchmark's scripts describe it to its programs: steps, a format and a file.

#pragma once

#include <cctype>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include "polyglaze/polyglaze.hpp"
#include "timing.hpp"

namespace bench {

namespace pg = polyglaze;
using Words = std::span<const std::string>;

/// `value` is the name of a choice, or numbers with commas between them.
inline pg::Argument argument_from(const std::string& name, const std::string& value) {
    if (std::isalpha(static_cast<unsigned char>(value[0])) != 0) {
        return {name, value};
    }
    std::vector<double> numbers;
    std::istringstream list(value);
    for (std::string number; std::getline(list, number, ',');) {
        numbers.push_back(std::stod(number));
    }
    return {name, numbers};
}

class Chain {
public:
    /// Parses steps as the command line has them: a filter's name or path, then its `key=value`s.
    explicit Chain(Words words) {
        for (const std::string& word : words) {
            const std::size_t sign = word.find('=');
            if (word.ends_with(".glsl")) {
                steps_.push_back({pg::Filter::from_file(word)});
            } else if (sign == std::string::npos) {
                steps_.push_back({pg::Filter::builtin(word)});
            } else {
                require(!steps_.empty(), "an argument comes before any filter");
                steps_.back().arguments.push_back(
                    argument_from(word.substr(0, sign), word.substr(sign + 1)));
            }
        }
    }

    /// Applies the steps. Each timed run calls this, as an application would when a slider moves.
    pg::Image operator()(pg::Image image) const {
        for (const auto& [filter, arguments] : steps_) {
            image = image.apply(filter, arguments);
        }
        return image;
    }

private:
    struct Step {
        pg::Filter filter;
        std::vector<pg::Argument> arguments;
    };

    std::vector<Step> steps_;
};

/// Takes a name such as `srgb-u8x4`.
inline pg::PixelFormat format_called(std::string_view name) {
    pg::PixelFormat format = name.find("f32") != std::string_view::npos ? pg::rgba32f : pg::rgba8;
    format.channels = name.back() - '0';
    if (name.find('-') == std::string_view::npos) {
        format.encoding = {pg::Curve::data};
    }
    if (name.starts_with("p3-")) {
        const auto p3 = pg::ColorSpace::of(pg::Curve::srgb, pg::Primaries::display_p3);
        format.encoding = {.space = pg::ColorSpace::from_icc(p3.icc())};
    }
    return format;
}

inline std::size_t bytes_of(const pg::ImageView& view) {
    return view.width * view.height * view.format.channels * sample_size(view.format.type);
}

inline std::vector<char> read_file(const std::filesystem::path& path) {
    std::vector<char> bytes(std::filesystem::file_size(path));
    std::ifstream file(path, std::ios::binary);
    require(file.read(bytes.data(), std::ssize(bytes)).good(), "cannot read the input");
    return bytes;
}

}  // namespace bench
