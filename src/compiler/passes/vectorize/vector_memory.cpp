#include "compiler/passes/vectorize/vector_memory.hpp"

#include <algorithm>

namespace polyglaze::ir {

using Kind = Statement::Kind;

std::optional<VectorMemory::Ramp> VectorMemory::ramp_of(Value value) {
    if (!emit_.is_vector(value)) {
        return Ramp{value, 0, emit_.boolean(true)};
    }
    const auto found = ramps_.find(value);
    return found == ramps_.end() ? std::nullopt : std::optional(found->second);
}

void VectorMemory::track(const Statement& statement) {
    const Value result = statement.results[0];
    if (statement.op == Op::lane_numbers) {
        ramps_[result] = {emit_.integer(0), 1, emit_.boolean(true)};
        return;
    }
    if (emit_.type(result) != Scalar::i32 || statement.operands.size() != 2) {
        return;
    }
    const std::optional<Ramp> a = ramp_of(statement.operands[0]);
    const std::optional<Ramp> b = ramp_of(statement.operands[1]);
    const std::optional<Ramp> ramp = a && b ? combine(statement.op, *a, *b) : std::nullopt;
    // A longer stride suits no contiguous access, and could overflow.
    if (ramp && ramp->stride <= max_run_length) {
        ramps_[result] = *ramp;
    }
}

std::optional<VectorMemory::Ramp> VectorMemory::combine(Op op, const Ramp& a, const Ramp& b) {
    const auto with_stride = [&](std::uint32_t stride) {
        return Ramp{emit_.compute(op, {a.first, b.first}), stride,
                    emit_.logical_and(a.holds, b.holds)};
    };
    if (a.stride == 0 && b.stride == 0) {
        return with_stride(0);
    }
    const auto factor = emit_.known(a.stride == 0 ? a.first : b.first);
    switch (op) {
        case Op::iadd: return with_stride(a.stride + b.stride);
        case Op::isub: return with_stride(a.stride - b.stride);
        case Op::imul:
            return factor && (a.stride == 0 || b.stride == 0)
                       ? std::optional(with_stride((a.stride + b.stride) * *factor))
                       : std::nullopt;
        case Op::smin:
        case Op::smax:
        case Op::umin: return a.stride == 0 ? clamp(op, b, a) : clamp(op, a, b);
        default: return std::nullopt;
    }
}

/// The minimum or maximum of a ramp and a bound is still that ramp if no lane crosses the bound.
std::optional<VectorMemory::Ramp> VectorMemory::clamp(Op op, const Ramp& ramp, const Ramp& bound) {
    if (bound.stride != 0) {
        return std::nullopt;
    }
    const auto is_less = [&](Value a, Value b) {
        return emit_.compute(info(op).has(OpInfo::reads_signed) ? Op::sless : Op::uless, {a, b});
    };
    const Value rise = emit_.integer(ramp.stride * (lanes_ - 1));
    const Value last = emit_.compute(Op::iadd, {ramp.first, rise});
    const Value does_not_wrap = is_less(ramp.first, last);
    const Value crosses =
        op == Op::smax ? is_less(ramp.first, bound.first) : is_less(bound.first, last);
    const Value is_unchanged = emit_.logical_and(does_not_wrap, emit_.logical_not(crosses));
    return Ramp{ramp.first, ramp.stride,
                emit_.logical_and(emit_.logical_and(ramp.holds, bound.holds), is_unchanged)};
}

Value VectorMemory::compute_tracked(Op op, Value a, Value b) {
    const Value result = emit_.compute(op, {a, b});
    track({Kind::compute, op, 0, {result}, {a, b}});
    return result;
}

Value VectorMemory::lane_numbers() {
    const Statement statement{
        Kind::compute, Op::lane_numbers, 0, {emit_.variable(Scalar::i32, lanes_)}};
    emit_.append(statement);
    track(statement);
    return statement.results[0];
}

VectorMemory::Address VectorMemory::address_of(const Location& location, std::uint32_t run_length) {
    const auto scale = [this](Value value, std::uint32_t factor) {
        return compute_tracked(Op::imul, value, emit_.integer(factor));
    };
    const Value lanes = lane_numbers();
    Value indices = location.unit == 1 ? location.index : scale(location.index, location.unit);
    if (emit_.program().arrays[location.array].space == Space::local) {
        // The lanes' copies of a local array are interleaved.
        indices = compute_tracked(Op::iadd, scale(indices, lanes_), lanes);
    }
    if (!emit_.is_vector(indices)) {
        return {compute_tracked(Op::iadd, indices, scale(lanes, 0)), indices, emit_.boolean(false)};
    }
    if (const std::optional<Ramp> ramp = ramp_of(indices)) {
        return {indices, ramp->first,
                ramp->stride == run_length ? ramp->holds : emit_.boolean(false)};
    }
    const Value first = emit_.compute(Op::first_lane, {indices});
    const Value contiguous = compute_tracked(Op::iadd, first, scale(lanes, run_length));
    return {indices, first, emit_.all(emit_.compute(Op::iequal, {indices, contiguous}))};
}

void VectorMemory::load(const Location& location, const Values& results) {
    const Address address = address_of(location, results.size());
    const auto load_from = [&](Value index) {
        return Statements{{Kind::vector_load, Op::copy, location.array, results, {index}}};
    };
    emit_.branch(address.is_contiguous, load_from(address.first), load_from(address.indices));
}

void VectorMemory::store(const Location& location, const Values& scalars,
                         std::optional<Value> mask) {
    const Address address = address_of(location, scalars.size());
    const Value all_lanes = emit_.variable(Scalar::boolean, lanes_);
    emit_.set(all_lanes, Op::copy, {emit_.boolean(true)});
    const auto store_to = [&](Value index) {
        Values operands{index, mask.value_or(all_lanes)};
        std::ranges::copy(scalars, std::back_inserter(operands));
        return Statements{{Kind::vector_store, Op::copy, location.array, {}, std::move(operands)}};
    };
    const Value is_whole =
        mask ? emit_.logical_and(address.is_contiguous, emit_.all(*mask)) : address.is_contiguous;
    emit_.branch(is_whole, store_to(address.first), store_to(address.indices));
}

}  // namespace polyglaze::ir
