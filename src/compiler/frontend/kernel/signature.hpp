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
    bool indexed = false;  ///< Whether any index into it is known only at run time.

    /// The first of its two uniform words. A buffer has its size and its offset there, both in
    /// units of `unit_bytes`, and a texture its width and its height.
    std::uint32_t word = 0;

    /// The size of a buffer's or a block's smallest scalar, but at most that of a word.
    std::uint32_t unit_bytes = 4;

    /// Where a block's contents go among the uniform words. 0 if they must be in a buffer.
    std::uint32_t contents_word = 0;

    std::uint64_t bytes = 0;  ///< The size of a buffer or a block, without an unsized array.
    std::string defaults;     ///< The contents of a block that has an initializer.

    TexelNumbers numbers = TexelNumbers::real;
    bool has_format = false;  ///< Whether the shader declares the format.
    TexelFormat format;

    static auto fields(auto& self) {
        return std::tie(self.kind, self.variable, self.used, self.written, self.indexed, self.word,
                        self.contents_word, self.bytes, self.defaults, self.numbers,
                        self.has_format, self.format, self.unit_bytes);
    }
};

/// A formal parameter: a whole resource, or a value in a block, that an argument can name.
struct Formal {
    KernelParameter parameter;
    std::uint32_t resource = 0;          ///< For a specialization constant, its id.
    std::vector<std::uint32_t> offsets;  ///< In bytes, of each of a value's numbers in its block.

    static auto fields(auto& self) { return std::tie(self.parameter, self.resource, self.offsets); }
};

struct Signature {
    std::vector<Resource> resources;
    std::vector<Formal> formals;
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::uint32_t words = grid_words;
    bool has_coherent_accesses = false;  ///< If so, all that it writes counts as coherent.

    static auto fields(auto& self) {
        return std::tie(self.resources, self.formals, self.group_size, self.words,
                        self.has_coherent_accesses);
    }
};

/// The properties of a kernel's arguments that its code depends on. Textures lie in buffers, and
/// the code converts and filters their texels itself, alike on every device.
struct Variant {
    struct Choice {
        bool by_value = false;  ///< Whether a block is passed among the uniform words.
        TexelFormat format;
        Sampler sampler;

        bool operator==(const Choice& other) const = default;
        static auto fields(auto& self) {
            return std::tie(self.by_value, self.format, self.sampler);
        }
    };

    base::SmallVector<Choice, 8> choices;  ///< One for each resource.

    /// Whether any buffer is bound at an offset, which is a multiple of 16 bytes. Blocks never are.
    bool has_offsets = false;
    bool has_aliases = false;  ///< Whether one buffer is bound twice, and written.

    bool operator==(const Variant& other) const = default;
    static auto fields(auto& self) {
        return std::tie(self.choices, self.has_offsets, self.has_aliases);
    }
};

}  // namespace polyglaze::compiler
