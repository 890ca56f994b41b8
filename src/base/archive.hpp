#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "base/fail.hpp"

// Serializes values to bytes and back, for cache keys and entries, and for the OpenCL platform's
// program binaries. Users store those binaries, so the encoding must not change. It takes numbers,
// enums, optionals, ranges, and any struct for which `Fields` is specialized or that has `static
// auto fields(auto& self)`, returning a `std::tie`.

namespace polyglaze::base {

/// Lists the fields of a struct, in the order in which they are packed.
template <class Struct>
struct Fields {
    static auto of(auto& self) { return Struct::fields(self); }
};

template <class First, class Second>
struct Fields<std::pair<First, Second>> {
    static auto of(auto& self) { return std::tie(self.first, self.second); }
};

template <class T>
inline constexpr bool is_optional = false;

template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
void pack_into(std::string& bytes, const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (is_optional<T>) {
        pack_into(bytes, value.has_value());
        if (value) {
            pack_into(bytes, *value);
        }
    } else if constexpr (std::ranges::range<T>) {
        pack_into(bytes, static_cast<std::uint64_t>(value.size()));
        if constexpr (std::is_same_v<typename T::value_type, char>) {
            bytes += value;
        } else {
            for (const auto& element : value) {
                pack_into(bytes, element);
            }
        }
    } else {
        std::apply([&](const auto&... field) { (pack_into(bytes, field), ...); },
                   Fields<T>::of(value));
    }
}

/// The bytes of the values, one after another.
template <class... Values>
std::string pack(const Values&... values) {
    std::string bytes;
    (pack_into(bytes, values), ...);
    return bytes;
}

/// Reads values in the order in which they were packed.
class Unpacker {
public:
    explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

    template <class T>
    T next() {
        T value{};
        read(value);
        return value;
    }

private:
    template <class T>
    void read(T& value) {
        if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
            std::memcpy(&value, take(sizeof value).data(), sizeof value);
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = take(next<std::uint64_t>());
        } else if constexpr (is_optional<T>) {
            value = next<bool>() ? T(next<typename T::value_type>()) : std::nullopt;
        } else if constexpr (std::ranges::range<T>) {
            const auto count = next<std::uint64_t>();
            if constexpr (requires { value.resize(count); }) {
                require(count);
                value.resize(count);
            }
            for (auto& element : value) {
                read(element);
            }
        } else {
            std::apply([this](auto&... field) { (this->read(field), ...); }, Fields<T>::of(value));
        }
    }

    void require(std::uint64_t count) const {
        if (count > rest_.size()) {
            fail(ErrorCode::internal, "a cache entry ends too early");
        }
    }

    std::string_view take(std::uint64_t count) {
        require(count);
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    std::string_view rest_;
};

}  // namespace polyglaze::base
