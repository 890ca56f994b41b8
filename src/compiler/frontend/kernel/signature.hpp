#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/plain_fields.hpp"
#include "base/small_vector.hpp"

// What a compute kernel takes, as plain data that is the same on every device.

namespace polyglaze::compiler {

/// A kernel's one uniform is a row of words: the grid's first work group, the grid's size, and then
/// the words of each resource.
inline constexpr std::string_view kernel_words_name = "words";
inline constexpr std::uint32_t first_group_word = 0;
inline constexpr std::uint32_t group_count_word = 3;
inline constexpr std::uint32_t grid_words = 6;

enum class TexelNumbers : std::uint8_t { real, signed_integer, unsigned_integer };

constexpr TexelNumbers numbers_in(TexelType type) {
    using enum TexelType;
    if (type == u8 || type == u16 || type == u32) {
        return TexelNumbers::unsigned_integer;
    }
    return type == i8 || type == i16 || type == i32 ? TexelNumbers::signed_integer
                                                    : TexelNumbers::real;
}

/// One of a shader's variables that a launch supplies. A uniform outside any block counts as a
/// block of its own.
struct Resource {
    enum class Kind : std::uint8_t { buffer, block, texture, sampler };

    Kind kind = Kind::buffer;
    std::uint32_t variable = 0;
    bool used = false;
    bool written = false;
    bool indexed = false;  ///< At run time.

    /// For a buffer: its size and its offset, in words. For a texture: its width and its height.
    std::uint32_t word = 0;

    /// Where the contents of a block can travel among the words. 0 if it must be in a buffer.
    std::uint32_t contents_word = 0;

    std::uint64_t bytes = 0;  ///< Of a buffer or a block, without any array that has no size.
    std::string defaults;     ///< The contents of a block that has an initializer.

    TexelNumbers numbers = TexelNumbers::real;
    bool has_format = false;  ///< Whether the shader declares it.
    TexelFormat format;

    static auto fields(auto& self) {
        return std::tie(self.kind, self.variable, self.used, self.written, self.indexed, self.word,
                        self.contents_word, self.bytes, self.defaults, self.numbers,
                        self.has_format, self.format);
    }
};

/// A name that an argument can have: of a whole resource, or of a value in a block.
struct Formal {
    KernelParameter parameter;
    std::uint32_t resource = 0;          ///< For a specialization constant, its id.
    std::vector<std::uint32_t> offsets;  ///< Of each of a value's numbers in its block.

    static auto fields(auto& self) { return std::tie(self.parameter, self.resource, self.offsets); }
};

struct Signature {
    std::vector<Resource> resources;
    std::vector<Formal> formals;
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::uint32_t words = grid_words;

    static auto fields(auto& self) {
        return std::tie(self.resources, self.formals, self.group_size, self.words);
    }
};

/// What the code of a kernel depends on in its arguments. Textures lie in buffers, and the code
/// converts and filters their texels itself, alike on every device.
struct Variant {
    struct Choice {
        bool by_value = false;  ///< For a block.
        TexelFormat format;
        Sampler sampler;

        bool operator==(const Choice& other) const = default;
        static auto fields(auto& self) {
            return std::tie(self.by_value, self.format, self.sampler);
        }
    };

    base::SmallVector<Choice, 8> choices;  ///< One for each resource.

    /// Whether any buffer has one; blocks never do. They are multiples of 16 bytes.
    bool has_offsets = false;
    bool has_aliases = false;  ///< Whether one buffer is bound twice, and written.

    bool operator==(const Variant& other) const = default;
    static auto fields(auto& self) {
        return std::tie(self.choices, self.has_offsets, self.has_aliases);
    }
};

}  // namespace polyglaze::compiler
