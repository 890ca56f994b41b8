#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "polyglaze/polyglaze.hpp"

// Converts between C++ enumerators and the strings that stand for them in Python.

namespace polyglaze::python {

/// An enumeration's strings, in the order of its enumerators.
template <class Enum>
inline constexpr std::array<const char*, 0> words{};

template <>
inline constexpr std::array words<Alpha>{"straight", "premultiplied", "none"};
template <>
inline constexpr std::array words<Axis>{"x", "y", "z"};
template <>
inline constexpr std::array words<ChannelOrder>{"rgb", "bgr"};
template <>
inline constexpr std::array words<ColorModel>{"rgb", "grey", "cmyk", "lab"};
template <>
inline constexpr std::array words<Curve>{"srgb", "linear", "data",       "bt709",
                                         "pq",   "hlg",    "unspecified"};
template <>
inline constexpr std::array words<DeviceKind>{"gpu", "accelerator", "cpu"};
template <>
inline constexpr std::array words<Filtering>{"nearest", "linear"};
template <>
inline constexpr std::array words<NumberType>{"boolean", "integer", "unsigned_integer", "real"};
template <>
inline constexpr std::array words<Policy>{"balanced", "greedy", "in_turn"};
template <>
inline constexpr std::array words<Primaries>{"srgb", "display_p3", "bt2020"};
template <>
inline constexpr std::array words<SampleType>{"uint8", "uint16", "float16", "float32", "int8",
                                              "int16", "int32",  "uint32",  "float64"};
template <>
inline constexpr std::array words<ScalarType>{"",        "bool",    "int8",   "uint8", "int16",
                                              "uint16",  "int32",   "uint32", "int64", "uint64",
                                              "float32", "float64", "float16"};
template <>
inline constexpr std::array words<Wrapping>{"edge", "repeat", "mirror", "zero"};
template <>
inline constexpr std::array words<TexelType>{"unorm8",  "snorm8",  "uint8",  "int8",
                                             "unorm16", "snorm16", "uint16", "int16",
                                             "float16", "uint32",  "int32",  "float32"};
template <>
inline constexpr std::array words<KernelParameter::Kind>{
    "buffer",          "uniform_block", "value",        "constant", "sampled_texture",
    "storage_texture", "sampler",       "local_memory", "unknown"};

template <class Enum>
const char* word_for(Enum value) {
    return words<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
Enum meaning_of(std::string_view word, std::string_view parameter) {
    const auto found = std::ranges::find(words<Enum>, word);
    if (found == words<Enum>.end()) {
        throw Error(ErrorCode::invalid_argument, fmt::format("{} is one of {}, not '{}'", parameter,
                                                             fmt::join(words<Enum>, ", "), word));
    }
    return static_cast<Enum>(found - words<Enum>.begin());
}

}  // namespace polyglaze::python
