#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace polyglaze::compiler {

/// How a kernel is called. Its arguments are the buffers in order, then a buffer with the table if
/// it has one, then the block of uniforms by value if it has one.
struct KernelInterface {
    struct Buffer {
        std::string name;
        bool written = false;

        static auto fields(auto& self) { return std::tie(self.name, self.written); }
    };

    /// A run of 32-bit words, one for each component.
    struct Uniform {
        std::string name;
        bool in_table = false;
        std::uint64_t offset = 0;
        std::uint64_t words = 0;

        static auto fields(auto& self) {
            return std::tie(self.name, self.in_table, self.offset, self.words);
        }
    };

    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::vector<Buffer> buffers;
    std::vector<Uniform> uniforms;
    std::uint64_t block_words = 0;
    std::uint64_t table_words = 0;

    static auto fields(auto& self) {
        return std::tie(self.group_size, self.buffers, self.uniforms, self.block_words,
                        self.table_words);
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
