#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

// Plain values, usable from any thread. Later releases may add kinds, and fields at the end.

namespace polyglaze {

enum class ScalarType { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

/// A number of any C++ type, without loss.
struct Scalar {
    template <class Number>
        requires std::is_arithmetic_v<Number>
    explicit Scalar(Number number) {
        if constexpr (std::is_floating_point_v<Number>) {
            type = sizeof number == 4 ? ScalarType::f32 : ScalarType::f64;
            value = static_cast<double>(number);
        } else {
            using Widest =
                std::conditional_t<std::is_signed_v<Number>, std::int64_t, std::uint64_t>;
            const ScalarType byte = std::is_signed_v<Number> ? ScalarType::i8 : ScalarType::u8;
            type = static_cast<ScalarType>(static_cast<int>(byte) +
                                           2 * std::countr_zero(sizeof number));
            value = static_cast<Widest>(number);
        }
    }

    ScalarType type = ScalarType::none;
    std::variant<std::int64_t, std::uint64_t, double> value;
};

/// What a `local` pointer of OpenCL C is given: so many bytes for each work group.
struct LocalMemory {
    std::uint64_t bytes = 0;
};

/// Something that a compute kernel takes.
struct KernelParameter {
    enum class Kind {
        buffer,           ///< Takes a `Buffer`.
        uniform_block,    ///< Takes a `Buffer` or `Bytes`, unless its members are given as values.
        value,            ///< Takes numbers, or `Bytes`.
        constant,         ///< A specialization constant, for `Kernel::specialize`.
        sampled_texture,  ///< Takes a `Texture`, and in GLSL its `Sampler` with it.
        storage_texture,  ///< Takes a `Texture`.
        sampler,          ///< Takes a `Sampler`.
        local_memory,     ///< Takes `LocalMemory`.
        unknown,          ///< Of a binary whose driver does not tell. Nothing can be checked.
    };

    std::string name;
    Kind kind = Kind::value;
    bool written = false;  ///< Whether the kernel may change the buffer or the texture.

    /// Of a value or a constant, or of all that a buffer holds. A struct of OpenCL C has none, and
    /// takes only `Bytes`. Nor has a buffer of mixed types.
    ScalarType type = ScalarType::none;

    /// Of a value or a constant: matrices by columns, and arrays element by element.
    std::uint64_t numbers = 0;

    std::vector<std::string> aliases = {};  ///< The other names that it can be given by.

    bool operator==(const KernelParameter& other) const = default;
};

}  // namespace polyglaze
