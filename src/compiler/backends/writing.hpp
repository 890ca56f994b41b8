#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "compiler/ir/program.hpp"

// What the writers of C-like languages share.

namespace polyglaze::compiler {

/// Uniforms past this many words go into the table. OpenCL promises 1024 bytes of arguments, so
/// this leaves room for 48 buffers.
inline constexpr std::uint64_t max_words_by_value = 160;

/// What a program's statements use, which is all that needs declaring.
struct Usage {
    struct ArrayUse {
        bool read = false;
        bool written = false;
        bool indexed_at_run_time = false;
        std::size_t run = 1;  ///< The most scalars that one access moves.
        std::size_t narrowest_write = 4;
    };

    using Variables = std::map<ir::Scalar, std::set<ir::Value>>;

    explicit Usage(const ir::Program& program);

    Variables variables;
    Variables wide_variables;
    std::map<std::uint32_t, ArrayUse> arrays;
    std::set<std::uint32_t> labels;
    bool fences_buffers = false;
};

std::string variable_name(ir::Value value);

/// They all stand at the top of the function, since a value can outlive the block that sets it.
std::string declare_variables(const Usage::Variables& by_type,
                              const std::function<std::string(ir::Scalar)>& type_name);

/// The shortest digits that read back as a finite number, with `suffix`, and in brackets if it is
/// negative. They do not depend on the locale.
std::string real_literal(ir::Scalar type, ir::Bits bits, std::string_view suffix);

}  // namespace polyglaze::compiler
