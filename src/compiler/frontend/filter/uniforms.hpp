#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "polyglaze/parameter.hpp"

// A filter's uniforms as one row of 32-bit words: its parameters, the values that it derives, the
// sizes of its images, and those that are predefined.

namespace polyglaze::compiler {

/// The values of all of a filter's uniforms. Each component is the bits of a 32-bit number.
using UniformWords = std::vector<std::uint32_t>;

/// Says where each uniform lies among those words.
class UniformLayout {
public:
    struct Entry {
        std::string name;
        std::uint32_t offset = 0;
        std::uint32_t words = 0;

        static auto fields(auto& self) { return std::tie(self.name, self.offset, self.words); }
    };

    UniformLayout() = default;

    /// The uniforms lie in the order of their names.
    explicit UniformLayout(std::span<const Parameter> uniforms);

    std::span<const Entry> entries() const { return entries_; }
    std::uint32_t words() const;

    /// Null if the filter has no such uniform.
    const Entry* find(std::string_view name) const;

    static auto fields(auto& self) { return std::tie(self.entries_); }

private:
    std::vector<Entry> entries_;
};

/// The bits of a uniform's component. `number` must be representable in `type`.
std::uint32_t uniform_word(NumberType type, double number);

}  // namespace polyglaze::compiler
