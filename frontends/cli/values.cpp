#include "values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <span>
#include <system_error>

#include "errors.hpp"
#include "name_table.hpp"

namespace polyglaze::cli {
namespace {

/// Parses the whole text as a number.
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

const NameTable<Depth>& depths() {
    using enum SampleType;
    static const NameTable<Depth> depths{
        {{"8", "u8"}, {u8}},
        {{"10"}, {u16, 10}},
        {{"12"}, {u16, 12}},
        {{"16", "u16"}, {u16}},
        {{"f16", "half"}, {f16}},
        {{"32", "f32", "float"}, {f32}},
        {{"f64", "64", "double"}, {f64}},
        {{"i8"}, {i8}},
        {{"i16"}, {i16}},
        {{"i32"}, {i32}},
        {{"u32"}, {u32}},
    };
    return depths;
}

/// `choices` lists the names for the user.
template <class Value>
Value parse_choice(std::string_view option, std::string_view text, const NameTable<Value>& table,
                   std::string_view choices) {
    if (const std::optional<Value> value = find_named(table, text)) {
        return *value;
    }
    throw usage_error("{} takes {}, not '{}'", option, choices, text);
}

ColorSpace read_profile(const std::filesystem::path& path) {
    std::error_code failure;
    const std::uintmax_t size = std::filesystem::file_size(path, failure);
    if (failure) {
        throw cannot_read(path, failure.message() + "; --profile takes srgb, p3 or an ICC file");
    }
    // No real profile is larger. The limit avoids reading all of a huge file that was named by
    // mistake.
    constexpr std::uintmax_t largest_profile = 64 << 20;
    std::string bytes(std::min(size, largest_profile), '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
        throw cannot_read(path, system_reason());
    }
    try {
        return ColorSpace::from_icc(std::as_bytes(std::span(bytes)));
    } catch (const Error& error) {
        throw cannot_read(path, error.what());
    }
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
        throw usage_error("{} takes a whole number of pixels, 1 or more, not '{}'", option, text);
    }
    return edge;
}

std::uint64_t parse_byte_count(std::string_view option, std::string_view text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    const double count = parse<double>(digits).value_or(0);
    const double unit = bytes_in_unit(lower_case(text.substr(digits.size()))).value_or(0);
    const double bytes = count * unit;
    if (bytes < 1 || bytes >= 0x1p63) {
        throw usage_error("{} takes a size such as 512K, 64M or 2G, not '{}'", option, text);
    }
    return static_cast<std::uint64_t>(bytes);
}

SampleType parse_intermediates(std::string_view option, std::string_view text) {
    using enum SampleType;
    for (const SampleType type : {u8, u16, f32}) {
        if (find_named(depths(), text) == Depth{type}) {
            return type;
        }
    }
    throw usage_error("{} takes 8, 16 or 32 (float), not '{}'", option, text);
}

Depth parse_depth(std::string_view option, std::string_view text) {
    return parse_choice(option, text, depths(),
                        "8, 10, 12, 16, 32 (float), 64, f16, i8, i16, i32 or u32");
}

int parse_page(std::string_view option, std::string_view text) {
    const int page = parse<int>(text).value_or(-1);
    if (page < 0) {
        throw usage_error("{} takes a whole number from 0, not '{}'", option, text);
    }
    return page;
}

ChromaSubsampling parse_subsampling(std::string_view option, std::string_view text) {
    using enum ChromaSubsampling;
    const NameTable<ChromaSubsampling> table{{{"444", "4:4:4"}, none_444},
                                             {{"420", "4:2:0"}, half_420}};
    return parse_choice(option, text, table, "444 or 420");
}

MetadataPolicy parse_metadata_policy(std::string_view option, std::string_view text) {
    using enum MetadataPolicy;
    const NameTable<MetadataPolicy> table{{{"all"}, all}, {{"safe"}, safe}, {{"none"}, none}};
    return parse_choice(option, text, table, "all, safe or none");
}

ColorSpace parse_profile(std::string_view option, std::string_view text) {
    if (text == "srgb" || text == "p3") {
        return ColorSpace::of(Curve::srgb, text == "p3" ? Primaries::display_p3 : Primaries::srgb);
    }
    ColorSpace space = read_profile(text);
    if (!space.is_writable()) {
        throw usage_error("{} cannot be '{}': it converts from its colors, but not to them", option,
                          text);
    }
    return space;
}

Policy parse_policy(std::string_view option, std::string_view text) {
    using enum Policy;
    const NameTable<Policy> table{
        {{"balanced"}, balanced}, {{"greedy"}, greedy}, {{"in-turn"}, in_turn}};
    return parse_choice(option, text, table, "balanced, greedy or in-turn");
}

double parse_seconds(std::string_view option, std::string_view text) {
    const double seconds = parse<double>(text).value_or(0);
    if (!std::isfinite(seconds) || seconds <= 0) {
        throw usage_error("{} takes a number above 0, not '{}'", option, text);
    }
    return seconds;
}

FrameSize parse_frame_size(std::string_view option, std::string_view text) {
    FrameSize size;
    if (const std::size_t by = text.find_first_of("xX"); by != std::string_view::npos) {
        size.width = parse<std::int64_t>(text.substr(0, by)).value_or(0);
        size.height = parse<std::int64_t>(text.substr(by + 1)).value_or(0);
    }
    if (size.width < 1 || size.height < 1) {
        throw usage_error("{} takes a width and a height such as 1920x1080, not '{}'", option,
                          text);
    }
    return size;
}

std::string parse_matrix(std::string_view option, std::string_view text) {
    if (text != "bt601" && text != "bt709") {
        throw usage_error("{} takes bt601 or bt709, not '{}'", option, text);
    }
    return std::string(text);
}

int CountUpTo::operator()(std::string_view option, std::string_view text) const {
    const int count = parse<int>(text).value_or(0);
    if (count < 1 || count > most) {
        throw usage_error("{} takes a whole number from 1 to {}, not '{}'", option, most, text);
    }
    return count;
}

std::string_view name_of(const Depth& depth) {
    return std::ranges::find(depths(), depth, &NamedValue<Depth>::value)->names.front();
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
