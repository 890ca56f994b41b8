#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "compiler/ir/program.hpp"

// The primitives of subgroups. dsl/subgroup.hpp builds all else from them.
//
// A subgroup's invocations are its *lanes*. The *active* lanes of a statement are those that run it
// together: lanes part where they take different sides of a branch or only some take a jump, and
// meet again after the branch or at the jump's label. So a subgroup statement is *convergent*: no
// pass may move it into other control flow, merge two of them, or run one speculatively.

namespace polyglaze::ir {

enum class SubgroupOp : std::uint8_t {
    lane,   ///< Gives the invocation's number in its subgroup.
    id,     ///< Gives the subgroup's number in its work group.
    count,  ///< Gives the number of subgroups in a work group.

    /// Gives a bit for each lane, in as many words as that takes. It is set if the lane is active
    /// and its operands[0] is true.
    ballot,

    /// Gives the word operands[0] of the lane operands[1], which is below the subgroup's size. If
    /// that lane is not active, it gives any word.
    shuffle,

    // These combine operands[0], of 32 or 64 bits, with the statement's `op`: over all active
    // lanes, over those up to this one, and over those before it.
    reduce,
    inclusive_scan,
    exclusive_scan,

    barrier,  ///< Waits for the active lanes, and orders their accesses to all memory.
};

/// The subgroups of one device.
struct SubgroupFeatures {
    std::uint32_t size = 0;  ///< A power of two up to 128, or 0 if the device has no subgroups.

    /// Whether it has `id` and `count`. Otherwise invocations fill subgroups in the order of their
    /// local index.
    bool has_numbering = false;

    TypeSet arithmetic_types = {};  ///< Those for which it has `reduce` and the scans.

    /// Whether its lanes may run independently, and meet only where an instruction names them. See
    /// passes/synchronization/active_lanes.hpp.
    bool needs_masks = false;
};

struct SubgroupOpInfo {
    std::string_view name;
    std::size_t operand_count = 0;  ///< Without a mask.
    bool combines = false;          ///< Whether it applies the statement's `op`.
};

const SubgroupOpInfo& info(SubgroupOp op);

inline SubgroupOp subgroup_op(const Statement& statement) {
    return static_cast<SubgroupOp>(statement.target);
}

Statement subgroup_statement(SubgroupOp op, Values results, Values operands,
                             Op combination = Op::copy);

/// Whether any of the statements, or of those nested in them, is a subgroup statement.
bool uses_subgroups(const Statements& statements);
bool uses_subgroups(const Statement& statement);

/// For the verifier: whether a subgroup statement has the operands and results that it should.
bool is_well_typed_subgroup_statement(const Program& program, const Statement& statement);

/// What combining no lanes gives, for an operation that `scans`.
Bits scan_identity(Op op, Scalar type);

}  // namespace polyglaze::ir
