#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace polyglaze::compiler {

/// How a kernel is called. Its arguments are the buffers and textures in order, then memory with
/// the table unless that is empty, then each other block by value unless it is empty.
struct KernelInterface {
    struct Memory {
        std::string name;
        bool written = false;

        static auto fields(auto& self) { return std::tie(self.name, self.written); }
    };

    /// Where uniforms travel. Values are the fastest to read, but a GPU cannot index them at run
    /// time. Integers have a block of their own in a language that cannot reinterpret bits.
    enum Block : std::uint8_t { table, values, integers };

    /// A run of 32-bit words, one for each component.
    struct Uniform {
        std::string name;
        Block block = values;
        std::uint64_t offset = 0;
        std::uint64_t words = 0;

        static auto fields(auto& self) {
            return std::tie(self.name, self.block, self.offset, self.words);
        }
    };

    /// On a device without buffers, the table is a texture this wide with a word in each texel.
    static constexpr std::uint64_t table_width = 256;

    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::vector<Memory> memory;
    std::vector<std::string> targets;  ///< What a fragment shader draws to.
    std::vector<Uniform> uniforms;
    std::array<std::vector<std::uint32_t>, 3> blocks;  ///< Before the uniforms are filled in.

    /// Makes room at the end of a block.
    Uniform add_uniform(const std::string& name, Block block, std::uint64_t words) {
        const std::uint64_t offset = blocks.at(block).size();
        blocks.at(block).resize(offset + words);
        return uniforms.emplace_back(Uniform{name, block, offset, words});
    }

    static auto fields(auto& self) {
        return std::tie(self.group_size, self.memory, self.targets, self.uniforms, self.blocks);
    }
};

/// A kernel in a device's own language.
struct KernelCode {
    std::string text;
    std::string entry_point;
    std::string options;
    KernelInterface interface;
};

}  // namespace polyglaze::compiler
