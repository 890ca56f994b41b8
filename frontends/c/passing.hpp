#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "status.hpp"

// Checks and converts the pointers, constants and structs that C callers pass.

namespace polyglaze::c {

template <class T>
T* non_null(T* pointer, const char* name) {
    if (pointer == nullptr) {
        refuse("'{}' is NULL", name);
    }
    return pointer;
}

inline const char* text_or(const char* text, const char* fallback) {
    return text != nullptr ? text : fallback;
}

template <class T>
std::span<T> list_of(T* items, std::size_t count, const char* name) {
    return {count == 0 ? nullptr : non_null(items, name), count};
}

inline std::span<const std::byte> bytes_of(const void* data, std::size_t size, const char* name) {
    return list_of(static_cast<const std::byte*>(data), size, name);
}

template <class Items>
const auto& item_of(const Items& items, std::size_t index) {
    if (index >= items.size()) {
        refuse("'index' is {}, but the count is {}", index, items.size());
    }
    return items[index];
}

/// Converts a constant from a set that counts from 0 in the same order as its enumeration.
template <class Enum>
Enum enumerator(std::int64_t constant, Enum last, const char* name) {
    if (constant < 0 || constant > static_cast<std::int64_t>(last)) {
        refuse("{} is not a valid '{}'", constant, name);
    }
    return static_cast<Enum>(constant);
}

/// A struct's size in its first release. See abi.cpp.
template <class Struct>
inline constexpr std::size_t first_size = sizeof(Struct);
template <>
inline constexpr std::size_t first_size<pgz_device_info> = offsetof(pgz_device_info, subgroup_size);
template <>
inline constexpr std::size_t first_size<pgz_native_view> = offsetof(pgz_native_view, color_space);
template <>
inline constexpr std::size_t first_size<pgz_render_options> =
    offsetof(pgz_render_options, color_space);
template <>
inline constexpr std::size_t first_size<pgz_view> = offsetof(pgz_view, color_space);

/// Returns the struct's `struct_size`, and refuses a size that no release has.
template <class Struct>
std::size_t size_of(const Struct* given, const char* name) {
    constexpr std::size_t implausible = 4096;
    const std::size_t size = non_null(given, name)->struct_size;
    if (size < first_size<Struct> || size > implausible) {
        refuse("the struct_size of '{}' is {}; set it to the struct's sizeof", name, size);
    }
    return size;
}

/// Copies the fields that this release knows. Those that an older release's struct lacks are zero.
template <class Struct>
Struct known_fields(const Struct* given, const char* name) {
    Struct known{};
    std::memcpy(&known, given, std::min(size_of(given, name), sizeof known));
    return known;
}

/// Reads a struct of any release. A newer struct must not set fields that this release lacks.
template <class Struct>
Struct read_struct(const Struct* given, const char* name) {
    const auto bytes = bytes_of(given, size_of(given, name), name);
    const auto later = bytes.subspan(std::min(bytes.size(), sizeof(Struct)));
    if (std::ranges::any_of(later, [](std::byte one) { return one != std::byte(); })) {
        throw Error(ErrorCode::unsupported,
                    fmt::format("'{}' sets a field that Polyglaze {} lacks", name, pgz_version()));
    }
    return known_fields(given, name);
}

/// Fills in a struct of any release. The fields that this release lacks become zero.
template <class Struct>
void write_struct(Struct value, Struct* target, const char* name) {
    value.struct_size = size_of(target, name);
    std::memset(target, 0, value.struct_size);
    std::memcpy(target, &value, std::min(value.struct_size, sizeof value));
}

}  // namespace polyglaze::c
