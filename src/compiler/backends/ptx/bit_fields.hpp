#pragma once

#include <optional>

#include "compiler/ir/def_use.hpp"

// Recognizes the code that packs samples into a word, for which a GPU has one instruction.

namespace polyglaze::compiler::ptx {

/// The low `length` bits of `field` replace those of `word` from `position` on.
struct FieldInsertion {
    ir::Value word = 0;
    ir::Value field = 0;
    unsigned position = 0;
    unsigned length = 0;
};

/// Matches `word | (field & mask) << position` for a byte or two, where `word` has zeros.
std::optional<FieldInsertion> as_field_insertion(const ir::Program& program,
                                                 const ir::DefUse& def_use,
                                                 const ir::Statement& computation);

}  // namespace polyglaze::compiler::ptx
