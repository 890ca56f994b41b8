#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

// The parameters of compute kernels, and values for them. These are plain values, usable from any
// thread. Later releases may add kinds, and fields at the end.

namespace polyglaze {

enum class ScalarType { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, f16 };

/// Holds a number of any C++ arithmetic type without loss.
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

/// The argument for a `local` pointer of OpenCL C: the bytes to allocate for each work group.
struct LocalMemory {
    std::uint64_t bytes = 0;
};

/// One parameter of a compute kernel.
struct KernelParameter {
    enum class Kind {
        buffer,           ///< Takes a `Buffer`.
        uniform_block,    ///< Takes a `Buffer` or `Bytes`, unless its members are given as values.
        value,            ///< Takes numbers, or `Bytes`.
        constant,         ///< A specialization constant, for `Kernel::specialize`.
        sampled_texture,  ///< Takes a `Texture`; in GLSL, together with a `Sampler`.
        storage_texture,  ///< Takes a `Texture`.
        sampler,          ///< Takes a `Sampler`.
        local_memory,     ///< Takes `LocalMemory`.
        unknown,          ///< The driver does not describe this binary: nothing is checked.
    };

    std::string name;
    Kind kind = Kind::value;
    bool written = false;  ///< Whether the kernel may change the buffer or the texture.

    /// The scalar type of a value, of a constant, or of a buffer's elements. It is `none` for a
    /// buffer of mixed types, and for an OpenCL C struct, which takes only `Bytes`.
    ScalarType type = ScalarType::none;

    /// How many numbers a value or a constant takes: matrices by columns, and arrays element by
    /// element.
    std::uint64_t numbers = 0;

    std::vector<std::string> aliases = {};  ///< Other names that an argument may use for it.

    bool operator==(const KernelParameter& other) const = default;
};

}  // namespace polyglaze
