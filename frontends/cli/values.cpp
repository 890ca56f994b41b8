#include "values.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <system_error>

#include "errors.hpp"

namespace polyglaze::cli {
namespace {

/// The number that the whole text spells.
template <class Number>
std::optional<Number> parse(std::string_view text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error != std::errc{} || stop != end) {
        return std::nullopt;
    }
    return number;
}

std::optional<double> parse_component(std::string_view text) {
    if (text == "true" || text == "false") {
        return text == "true" ? 1.0 : 0.0;
    }
    // from_chars takes no plus sign, but `stops=+1` is natural.
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    return parse<double>(text);
}

/// The bytes in a unit such as "m", "mb" or "mib", all of which count in powers of 1024.
std::optional<double> bytes_in_unit(std::string_view unit) {
    if (unit.empty() || unit == "b") {
        return 1.0;
    }
    const std::size_t prefix = std::string_view("kmgt").find(unit.front());
    const std::string_view rest = unit.substr(1);
    if (prefix == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
        return std::nullopt;
    }
    return std::pow(1024.0, prefix + 1);
}

}  // namespace

std::optional<std::vector<double>> parse_numbers(std::string_view text) {
    std::vector<double> numbers;
    while (true) {
        const std::size_t comma = text.find(',');
        const std::optional<double> number = parse_component(text.substr(0, comma));
        if (!number) {
            return std::nullopt;
        }
        numbers.push_back(*number);
        if (comma == std::string_view::npos) {
            return numbers;
        }
        text.remove_prefix(comma + 1);
    }
}

std::int64_t parse_tile_edge(std::string_view option, std::string_view text) {
    const std::int64_t edge = parse<std::int64_t>(text).value_or(0);
    if (edge < 1) {
        throw wrong_call("{} takes a whole number of pixels, 1 or more, not '{}'", option, text);
    }
    return edge;
}

std::uint64_t parse_byte_count(std::string_view option, std::string_view text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    const double count = parse<double>(digits).value_or(0);
    const double unit = bytes_in_unit(lower_case(text.substr(digits.size()))).value_or(0);
    const double bytes = count * unit;
    if (bytes < 1 || bytes >= 0x1p63) {
        throw wrong_call("{} takes a size such as 512K, 64M or 2G, not '{}'", option, text);
    }
    return static_cast<std::uint64_t>(bytes);
}

SampleType parse_depth(std::string_view option, std::string_view text) {
    if (text == "8" || text == "u8") {
        return SampleType::u8;
    }
    if (text == "16" || text == "u16") {
        return SampleType::u16;
    }
    if (text == "32" || text == "f32" || text == "float") {
        return SampleType::f32;
    }
    throw wrong_call("{} takes 8, 16 or 32 (float), not '{}'", option, text);
}

Policy parse_policy(std::string_view option, std::string_view text) {
    if (text == "balanced") {
        return Policy::balanced;
    }
    if (text == "greedy") {
        return Policy::greedy;
    }
    if (text == "in-turn") {
        return Policy::in_turn;
    }
    throw wrong_call("{} takes balanced, greedy or in-turn, not '{}'", option, text);
}

FrameSize parse_frame_size(std::string_view option, std::string_view text) {
    FrameSize size;
    if (const std::size_t by = text.find_first_of("xX"); by != std::string_view::npos) {
        size.width = parse<std::int64_t>(text.substr(0, by)).value_or(0);
        size.height = parse<std::int64_t>(text.substr(by + 1)).value_or(0);
    }
    if (size.width < 1 || size.height < 1) {
        throw wrong_call("{} takes a width and a height such as 1920x1080, not '{}'", option, text);
    }
    return size;
}

std::string parse_matrix(std::string_view option, std::string_view text) {
    if (text != "bt601" && text != "bt709") {
        throw wrong_call("{} takes bt601 or bt709, not '{}'", option, text);
    }
    return std::string(text);
}

int CountUpTo::operator()(std::string_view option, std::string_view text) const {
    const int count = parse<int>(text).value_or(0);
    if (count < 1 || count > most) {
        throw wrong_call("{} takes a whole number from 1 to {}, not '{}'", option, most, text);
    }
    return count;
}

std::string format_byte_count(std::uint64_t bytes) {
    static constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
    auto count = static_cast<double>(bytes);
    std::size_t unit = 0;
    while (count >= 1024 && unit + 1 < units.size()) {
        count /= 1024;
        ++unit;
    }
    return fmt::format("{} {}", std::round(count * 10) / 10, units[unit]);
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return result;
}

}  // namespace polyglaze::cli
