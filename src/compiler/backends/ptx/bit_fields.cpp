#include "compiler/backends/ptx/bit_fields.hpp"

#include <bit>

namespace polyglaze::compiler::ptx {
namespace {

using ir::Op;

class FieldMatcher {
public:
    FieldMatcher(const ir::Program& program, const ir::DefUse& def_use)
        : program_(program), def_use_(def_use) {}

    std::optional<FieldInsertion> match(ir::Value word, ir::Value shifted) const {
        const std::optional<WithConstant> shift = computed_by(Op::shift_left, shifted);
        const std::optional<WithConstant> mask =
            shift ? computed_by(Op::bit_and, shift->value) : std::nullopt;
        if (!shift || !mask || (mask->constant != 0xff && mask->constant != 0xffff)) {
            return std::nullopt;
        }
        const auto position = static_cast<unsigned>(shift->constant % 32);
        constexpr int bytes_in_word = 4;
        if (position % 8 != 0 ||
            (possible_bits(word, bytes_in_word) & (mask->constant << position)) != 0) {
            return std::nullopt;
        }
        return FieldInsertion{word, mask->value, position,
                              static_cast<unsigned>(std::popcount(mask->constant))};
    }

private:
    struct WithConstant {
        ir::Value value = 0;
        ir::Bits constant = 0;
    };

    const ir::Statement* computation_of(Op op, ir::Value value) const {
        const ir::Statement* const statement = def_use_.definition(value);
        const bool matches = statement != nullptr &&
                             statement->kind == ir::Statement::Kind::compute && statement->op == op;
        return matches ? statement : nullptr;
    }

    /// The operands, if the value is the result of `op` with a constant.
    std::optional<WithConstant> computed_by(Op op, ir::Value value) const {
        const ir::Statement* const statement = computation_of(op, value);
        if (statement == nullptr || def_use_.is_variable(statement->operands[0])) {
            return std::nullopt;
        }
        const std::optional<ir::Bits> constant = program_.values[statement->operands[1]].constant;
        return constant ? std::optional<WithConstant>({statement->operands[0], *constant})
                        : std::nullopt;
    }

    /// The bits that may be set. It looks through at most `depth` operations.
    ir::Bits possible_bits(ir::Value value, int depth) const {
        if (const std::optional<WithConstant> mask = computed_by(Op::bit_and, value)) {
            return mask->constant;
        }
        if (depth == 0) {
            return ~ir::Bits{0};
        }
        if (const std::optional<WithConstant> shift = computed_by(Op::shift_left, value)) {
            return possible_bits(shift->value, depth - 1) << shift->constant % 32;
        }
        if (const ir::Statement* const either = computation_of(Op::bit_or, value)) {
            return possible_bits(either->operands[0], depth - 1) |
                   possible_bits(either->operands[1], depth - 1);
        }
        return ~ir::Bits{0};
    }

    const ir::Program& program_;
    const ir::DefUse& def_use_;
};

}  // namespace

std::optional<FieldInsertion> as_field_insertion(const ir::Program& program,
                                                 const ir::DefUse& def_use,
                                                 const ir::Statement& computation) {
    if (computation.op != Op::bit_or ||
        program.values[computation.results[0]].type != ir::Scalar::i32) {
        return std::nullopt;
    }
    return FieldMatcher(program, def_use).match(computation.operands[0], computation.operands[1]);
}

}  // namespace polyglaze::compiler::ptx
