#include "compiler/passes/vectorize/cross_lane.hpp"

#include <utility>

#include "base/fail.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::ir {

using Kind = Statement::Kind;

Value CrossLaneOperations::lane_numbers() {
    const Value numbers = emit_.variable(Scalar::i32, lanes_);
    emit_.set(numbers, Op::lane_numbers, {});
    return numbers;
}

Value CrossLaneOperations::read_lane(Value value, Value lane) {
    return emit_.is_vector(value) ? emit_.compute(Op::read_lane, {value, lane}) : value;
}

/// The back end turns a gather from so short an array into permutations of registers.
Value CrossLaneOperations::shuffle(Value value, Value source) {
    if (!emit_.is_vector(value) || !emit_.is_vector(source)) {
        return read_lane(value, source);
    }
    if (!exchange_array_) {
        exchange_array_ = emit_.add_array({Space::shared, "shuffle", Scalar::i32, lanes_});
    }
    const Value zero = emit_.integer(0);
    const Value result = emit_.variable(Scalar::i32, lanes_);
    emit_.append(
        {Kind::vector_store, Op::copy, *exchange_array_, {}, {zero, emit_.boolean(true), value}});
    emit_.append({Kind::vector_load, Op::copy, *exchange_array_, {result}, {source, zero}});
    return result;
}

/// Hillis and Steele's scan, in which inactive lanes hold the identity.
Value CrossLaneOperations::combine(const Statement& statement) {
    const Scalar type = emit_.type(statement.results[0]);
    const Value identity = emit_.constant(type, scan_identity(statement.op, type));
    const auto shifted = [&](Value vector, std::uint32_t distance) {
        return emit_.compute(Op::shift_lanes, {vector, identity, emit_.integer(distance)});
    };
    Value scan = emit_.compute(Op::select, {active_, statement.operands[0], identity});
    for (std::uint32_t distance = 1; distance < lanes_; distance *= 2) {
        scan = emit_.compute(statement.op, {shifted(scan, distance), scan});
    }
    switch (subgroup_op(statement)) {
        case SubgroupOp::reduce: return read_lane(scan, emit_.integer(lanes_ - 1));
        case SubgroupOp::exclusive_scan: return shifted(scan, 1);
        default: return scan;
    }
}

Values CrossLaneOperations::add_subgroup_statement(const Statement& statement) {
    const Values& operands = statement.operands;
    switch (subgroup_op(statement)) {
        case SubgroupOp::lane: return {lane_numbers()};
        case SubgroupOp::ballot:
            return {
                emit_.compute(Op::lane_bits, {emit_.compute(Op::bit_and, {active_, operands[0]})})};
        case SubgroupOp::shuffle: return {shuffle(operands[0], operands[1])};
        case SubgroupOp::reduce:
        case SubgroupOp::inclusive_scan:
        case SubgroupOp::exclusive_scan: return {combine(statement)};
        case SubgroupOp::barrier: return {};  // The lanes run in lockstep.
        case SubgroupOp::id:
        case SubgroupOp::count: break;
    }
    base::fail(ErrorCode::internal, "a CPU does not number its subgroups");
}

Values CrossLaneOperations::add_lane_by_lane(const Statement& access) {
    Values vectors;
    for (const Value result : access.results) {
        vectors.push_back(emit_.variable(emit_.type(result), lanes_));
        emit_.set(vectors.back(), Op::copy, {emit_.constant(emit_.type(result), 0)});
    }
    const auto add_lane = [&](Value lane) {
        Statement single = access;
        for (Value& operand : single.operands) {
            operand = read_lane(operand, lane);
        }
        for (Value& result : single.results) {
            result = emit_.variable(emit_.type(result));
        }
        emit_.append(single);
        const Value is_lane = emit_.compute(Op::iequal, {lane_numbers(), lane});
        for (std::size_t i = 0; i < vectors.size(); ++i) {
            const Value merged =
                emit_.compute(Op::select, {is_lane, single.results[i], vectors[i]});
            emit_.set(vectors[i], Op::copy, {merged});
        }
    };
    // Some lane is always active.
    const Value pending = emit_.variable(Scalar::i32);
    emit_.set(pending, Op::copy, {emit_.compute(Op::lane_bits, {active_})});
    const std::uint32_t done = emit_.new_label();
    emit_.loop_until(done, [&] {
        const Value bits = emit_.compute(Op::copy, {pending});
        const Value less_one = emit_.compute(Op::isub, {bits, emit_.integer(1)});
        const Value others = emit_.compute(Op::bit_and, {bits, less_one});
        const Value lower_bits = emit_.compute(Op::bit_xor, {less_one, others});
        add_lane(emit_.compute(Op::bit_count, {lower_bits}));
        emit_.branch(emit_.compute(Op::iequal, {others, emit_.integer(0)}),
                     {{.kind = Kind::jump, .target = done}});
        emit_.set(pending, Op::copy, {others});
    });
    for (Value& vector : vectors) {
        vector = emit_.compute(Op::copy, {vector});
    }
    return vectors;
}

}  // namespace polyglaze::ir
