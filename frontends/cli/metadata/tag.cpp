#include "metadata/tag.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace polyglaze::cli {
namespace {

bool is_rational(TagType type) {
    return type == TagType::rational || type == TagType::signed_rational;
}

/// Calls `visit` with a zero of the C++ type of the tag's words. A word is one value, or half of a
/// rational.
template <class Visitor>
auto with_word_type(TagType type, Visitor visit) {
    switch (type) {
        case TagType::i8: return visit(std::int8_t{});
        case TagType::u16: return visit(std::uint16_t{});
        case TagType::i16: return visit(std::int16_t{});
        case TagType::u32:
        case TagType::rational: return visit(std::uint32_t{});
        case TagType::i32:
        case TagType::signed_rational: return visit(std::int32_t{});
        case TagType::f32: return visit(float{});
        case TagType::f64: return visit(double{});
        default: return visit(std::uint8_t{});
    }
}

std::size_t word_size(TagType type) {
    return with_word_type(type, [](auto word) { return sizeof word; });
}

std::vector<double> words_of(const Tag& tag) {
    return with_word_type(tag.type, [&](auto word) {
        std::vector<double> words;
        for (std::size_t i = 0; i < tag.data.size() / sizeof word; ++i) {
            std::memcpy(&word, &tag.data[i * sizeof word], sizeof word);
            words.push_back(word);
        }
        return words;
    });
}

void append_word(Tag& tag, double value) {
    with_word_type(tag.type, [&]<class Word>(Word word) {
        using Limits = std::numeric_limits<Word>;
        if constexpr (Limits::is_integer) {
            value = std::isnan(value) ? 0 : std::clamp<double>(value, Limits::min(), Limits::max());
        }
        word = static_cast<Word>(value);
        tag.data.append(reinterpret_cast<const char*>(&word), sizeof word);
    });
}

/// Approximates the number by a fraction: the first convergent of its continued fraction that is
/// close enough, or else the last one whose terms fit into 31 bits.
std::array<double, 2> fraction_near(double number, double relative_error) {
    constexpr double largest_term = std::numeric_limits<std::int32_t>::max();
    const double size = std::abs(number);
    std::array<double, 2> previous{1, 0};
    std::array<double, 2> fraction{std::floor(size), 1};
    double rest = size - fraction[0];
    while (rest > 0 && std::abs(fraction[0] / fraction[1] - size) > size * relative_error) {
        const double whole = std::floor(1 / rest);
        const std::array next{whole * fraction[0] + previous[0], whole * fraction[1] + previous[1]};
        if (std::ranges::max(next) > largest_term) {
            break;
        }
        rest = 1 / rest - whole;
        previous = std::exchange(fraction, next);
    }
    return {std::copysign(fraction[0], number), fraction[1]};
}

}  // namespace

std::size_t value_size(TagType type) {
    return word_size(type) * (is_rational(type) ? 2 : 1);
}

std::vector<double> numbers_of(const Tag& tag) {
    std::vector<double> words = words_of(tag);
    if (!is_rational(tag.type)) {
        return words;
    }
    std::vector<double> quotients;
    for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
        quotients.push_back(words[i + 1] == 0 ? 0 : words[i] / words[i + 1]);
    }
    return quotients;
}

Tag number_tag(TagType type, std::span<const double> numbers, double relative_error) {
    Tag tag{type, {}};
    for (const double number : numbers) {
        if (is_rational(type)) {
            const auto [numerator, denominator] = fraction_near(number, relative_error);
            append_word(tag, numerator);
            append_word(tag, denominator);
        } else {
            append_word(tag, number);
        }
    }
    return tag;
}

Tag number_tag(TagType type, double number) {
    return number_tag(type, std::span(&number, 1));
}

std::string_view text_of(const Tag& tag) {
    return std::string_view(tag.data).substr(0, tag.data.find('\0'));
}

Tag text_tag(std::string_view text) {
    return {TagType::ascii, std::string(text) + '\0'};
}

void swap_bytes(Tag& tag) {
    const std::size_t size = word_size(tag.type);
    for (std::size_t at = 0; at + size <= tag.data.size(); at += size) {
        std::ranges::reverse(std::span(tag.data).subspan(at, size));
    }
}

void swap_tags(Directory& directory, std::uint32_t first, std::uint32_t second) {
    if (directory.contains(first) && directory.contains(second)) {
        std::swap(directory.at(first), directory.at(second));
    }
}

}  // namespace polyglaze::cli
