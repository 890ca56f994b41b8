#include "compiler/passes/synchronization/flatten_group.hpp"

#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

void replace_invocation_ids(Statements& statements, const Program& program, const Values& ids) {
    for (Statement& statement : statements) {
        if (is_load(statement) && program.arrays[statement.target].space == Space::invocation_id) {
            const Value id = ids.at(program.values[statement.operands[0]].constant.value());
            statement = {Statement::Kind::compute, Op::copy, 0, statement.results, {id}};
        }
        replace_invocation_ids(statement.body, program, ids);
        replace_invocation_ids(statement.otherwise, program, ids);
    }
}

}  // namespace

void flatten_group(Program& program, std::uint32_t width) {
    const auto [x, y, z] = program.group_size;
    if (y * z == 1 && x % width == 0) {
        return;
    }
    const std::uint32_t count = x * y * z;
    program.group_size = {(count + width - 1) / width * width, 1, 1};

    Emitter emit(program);
    Statements body = std::exchange(program.body, {});
    const auto apply = [&](Op op, Value value, std::uint32_t number) {
        return emit.compute(op, {value, emit.integer(number)});
    };
    const Value index =
        emit.load(emit.add_array({Space::invocation_id, "", Scalar::i32, 3}), emit.integer(0));
    const Value row = apply(Op::udiv, index, x);
    const Values ids{count == x ? index : apply(Op::urem, index, x), apply(Op::urem, row, y),
                     apply(Op::udiv, row, y)};
    replace_invocation_ids(body, program, ids);
    emit.branch(count % width == 0 ? emit.boolean(true) : apply(Op::uless, index, count),
                std::move(body));
}

}  // namespace polyglaze::ir
