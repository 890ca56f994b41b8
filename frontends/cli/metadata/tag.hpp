#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The entries of TIFF directories as plain values. EXIF blocks consist of such directories too.

namespace polyglaze::cli {

/// The numbers are those of TIFF 6.0.
enum class TagType {
    u8 = 1,
    ascii,
    u16,
    u32,
    rational,
    i8,
    undefined,
    i16,
    i32,
    signed_rational,
    f32,
    f64,
};

struct Tag {
    TagType type = TagType::undefined;
    std::string data;  ///< In the host's byte order. Text ends with a zero byte.
};

/// Tags by their numbers.
using Directory = std::map<std::uint32_t, Tag>;

/// The bytes that one value takes.
std::size_t value_size(TagType type);

/// The values of a tag of any type.
std::vector<double> numbers_of(const Tag& tag);

/// Makes a tag from numbers. For a rational type, each becomes the simplest fraction within
/// `relative_error`.
Tag number_tag(TagType type, std::span<const double> numbers, double relative_error = 0);
Tag number_tag(TagType type, double number);

/// A tag's bytes up to the first zero.
std::string_view text_of(const Tag& tag);
Tag text_tag(std::string_view text);

/// Converts the values between little-endian and big-endian.
void swap_bytes(Tag& tag);

/// Exchanges the values of two tags, if the directory has both.
void swap_tags(Directory& directory, std::uint32_t first, std::uint32_t second);

}  // namespace polyglaze::cli
