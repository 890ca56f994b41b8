#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "status.hpp"

// Pointers, constants and structs as C passes them, checked.

namespace polyglaze::c {

template <class T>
T* need(T* pointer, const char* name) {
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
    return {count == 0 ? nullptr : need(items, name), count};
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

/// For the sets of constants that count from 0 as their enumerations do.
template <class Enum>
Enum enumerator(std::int64_t constant, Enum last, const char* name) {
    if (constant < 0 || constant > static_cast<std::int64_t>(last)) {
        refuse("{} is not a valid '{}'", constant, name);
    }
    return static_cast<Enum>(constant);
}

/// Refuses a `struct_size` that was never set.
inline std::size_t checked_size(std::size_t size, const char* name) {
    constexpr std::size_t implausible = 4096;
    if (size < sizeof size || size > implausible) {
        refuse("the struct_size of '{}' is {}; set it to the struct's sizeof", name, size);
    }
    return size;
}

/// Reads a struct of any release. An older one lacks fields, which are then zero. A newer one must
/// not use those that this release lacks.
template <class Struct>
Struct take(const Struct* given, const char* name) {
    const auto bytes = bytes_of(given, checked_size(need(given, name)->struct_size, name), name);
    const std::size_t known = std::min(bytes.size(), sizeof(Struct));
    if (std::ranges::any_of(bytes.subspan(known),
                            [](std::byte one) { return one != std::byte(); })) {
        throw Error(ErrorCode::unsupported,
                    fmt::format("'{}' sets a field that Polyglaze {} lacks", name, pgz_version()));
    }
    Struct taken{};
    std::memcpy(&taken, given, known);
    return taken;
}

/// Fills in a struct of any release. The fields that this release lacks become zero.
template <class Struct>
void give(Struct value, Struct* target, const char* name) {
    value.struct_size = checked_size(need(target, name)->struct_size, name);
    std::memset(target, 0, value.struct_size);
    std::memcpy(target, &value, std::min(value.struct_size, sizeof value));
}

}  // namespace polyglaze::c
