#include "compiler/passes/loop_probe.hpp"

#include <algorithm>

#include "compiler/ir/partial_evaluation.hpp"
#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

bool are_loops_short(const Program& program, std::uint64_t max_iterations) {
    constexpr std::uint64_t max_steps = 200'000;
    // A back end or a driver may carry out an operation by a short loop of its own.
    constexpr std::uint64_t hidden_loops = 8;
    std::uint64_t loops = 0;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        loops += is_loop(statement) ? 1 : 0;
    });
    if (loops == 0) {
        return true;
    }
    // In each iteration, a device may count one more for every loop that it skips.
    const auto iterations = evaluate_partially(program, {}, max_steps).iterations;
    return iterations && *iterations * (loops + hidden_loops) < max_iterations;
}

/// Appends a loop of `length` iterations, and returns whether it had another number.
Value run_probe(Emitter& emit, Value length) {
    const Value count = emit.variable(Scalar::i32);
    emit.set(count, Op::copy, {emit.integer(0)});
    emit.counted_loop(emit.integer(0), length, 1, [&](Value /*index*/) {
        emit.set(count, Op::copy, {emit.compute(Op::iadd, {count, emit.integer(1)})});
    });
    return emit.logical_not(emit.compute(Op::iequal, {count, length}));
}

Statements only_store(std::uint32_t array, Values operands) {
    return {{.kind = Statement::Kind::store, .target = array, .operands = std::move(operands)}};
}

}  // namespace

void add_loop_probe(Program& program, std::uint64_t max_iterations) {
    if (are_loops_short(program, max_iterations)) {
        return;
    }
    const bool is_draw = draws(program);
    const auto argument = static_cast<std::uint32_t>(program.arrays.size());
    program.arrays.push_back({.space = is_draw ? Space::uniform : Space::buffer,
                              .name = "loop_probe",
                              .type = Scalar::i32,
                              .length = is_draw ? 1U : 0U,
                              .slot = loop_probe_slot});
    Emitter emit(program);
    const Value zero = emit.integer(0);
    const Value length = emit.variable(Scalar::i32);
    emit.append({Statement::Kind::load, Op::copy, argument, {length}, {zero}});
    const Value was_cut = run_probe(emit, length);
    if (!is_draw) {
        emit.branch(was_cut, only_store(argument, {emit.integer(1), emit.integer(1)}));
        return;
    }
    const auto target = static_cast<std::uint32_t>(
        std::ranges::find(program.arrays, Space::target, &Array::space) - program.arrays.begin());
    const Value shade =
        emit.compute(Op::select, {was_cut, emit.constant(Scalar::f32, bits_of(1.0F)),
                                  emit.constant(Scalar::f32, bits_of(0.0F))});
    emit.branch(emit.compute(Op::sless, {zero, length}),
                only_store(target, {zero, shade, shade, shade, shade}));
}

}  // namespace polyglaze::ir
