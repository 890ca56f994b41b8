#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "compiler/ir/program.hpp"

// Helpers that the back ends for C-like languages share.

namespace polyglaze::compiler {

/// Uniforms beyond this many words go into the table, and more if a device has less room.
inline constexpr std::uint64_t max_words_by_value = 160;

/// The variables, arrays and labels that a program's statements use. Only those are declared.
struct Usage {
    struct ArrayUse {
        bool read = false;
        bool written = false;
        bool indexed_at_run_time = false;
        std::set<std::size_t> run_lengths;  ///< The numbers of scalars that accesses move.
        std::size_t shortest_write = ir::max_run_length;  ///< The fewest that one write moves.

        std::size_t longest_run() const { return *run_lengths.rbegin(); }

        /// The length of the vectors to declare the array with. It is no longer than the shortest
        /// write, because a driver may write a whole element to change a part of it.
        std::size_t scalars_per_element() const { return std::min(longest_run(), shortest_write); }
    };

    using Variables = std::map<ir::Scalar, std::set<ir::Value>>;

    explicit Usage(const ir::Program& program);

    Variables variables;
    std::map<std::uint32_t, ArrayUse> arrays;
    std::set<std::uint32_t> labels;  ///< The targets of jumps.
    ir::TypeSet atomic_types;        ///< The types that atomic operations work on.
    bool fences_buffers = false;     ///< Whether a fence orders accesses to buffers.
};

std::string variable_name(ir::Value value);

/// The declarations go at the top of the function, since a value may be read outside the block that
/// sets it.
std::string declare_variables(const Usage::Variables& by_type,
                              const std::function<std::string(ir::Scalar)>& type_name);

/// The shortest literal that reads back as the given finite number, followed by `suffix`, and in
/// parentheses if it is negative. It does not depend on the locale.
std::string real_literal(ir::Scalar type, ir::Bits bits, std::string_view suffix);

}  // namespace polyglaze::compiler
