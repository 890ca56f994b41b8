#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/ir/program.hpp"

// What a back end gives for a program: the code, and how to call it.

namespace polyglaze::compiler {

/// How a launch's slots (see `ir::Array::slot`) become the arguments of a generated kernel. Those
/// are, in order: the buffers and textures of `memory`; the buffer of a compute kernel's loop
/// probe, if it has one; the table, unless it is empty; then each other block of uniforms by value,
/// unless it is empty.
struct KernelInterface {
    struct Memory {
        std::uint32_t slot = 0;
        bool written = false;
        bool is_texture = false;

        static auto fields(auto& self) {
            return std::tie(self.slot, self.written, self.is_texture);
        }
    };

    /// Where a uniform is passed. `values` go by value and are the fastest to read, but a GPU
    /// cannot index them at run time; the `table` is a buffer or a texture, which it can. In a
    /// language that cannot reinterpret bits, `integers` go by value in a block of their own.
    enum Block : std::uint8_t { table, values, integers };

    /// A run of 32-bit words, one for each component.
    struct Uniform {
        std::uint32_t slot = 0;  ///< The offset of the run in the launch's words.
        Block block = values;
        std::uint64_t offset = 0;  ///< The offset of the run in its block.
        std::uint64_t words = 0;

        static auto fields(auto& self) {
            return std::tie(self.slot, self.block, self.offset, self.words);
        }
    };

    /// On a device without buffers, the table is a texture this wide with a word in each texel.
    static constexpr std::uint64_t table_width = 256;

    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::vector<Memory> memory;
    std::vector<Memory> targets;  ///< The textures that a fragment shader draws to.
    std::vector<Uniform> uniforms;

    /// The contents of each `Block` before a launch fills in its uniforms.
    std::array<std::vector<std::uint32_t>, 3> blocks;

    bool has_loop_probe = false;  ///< See passes/loop_probe.hpp.
    /// For a fragment shader: the offset of the probe's uniform in the last argument.
    std::uint64_t loop_probe_word = 0;

    /// Appends a uniform to a block, and returns where it lies.
    Uniform add_uniform(const ir::Array& array, Block block) {
        const std::uint64_t offset = blocks.at(block).size();
        blocks.at(block).resize(offset + array.length);
        return uniforms.emplace_back(Uniform{array.slot, block, offset, array.length});
    }

    static auto fields(auto& self) {
        return std::tie(self.group_size, self.memory, self.targets, self.uniforms, self.blocks,
                        self.has_loop_probe, self.loop_probe_word);
    }
};

/// A kernel in the format that a device takes.
struct KernelCode {
    std::string bytes;  ///< Text or binary, as the format says.
    std::string entry_point;
    std::string options;  ///< For the driver's compiler.
    KernelInterface kernel_interface;
};

}  // namespace polyglaze::compiler
