#include "compiler/passes/vectorize/vector_memory.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// Longer strides fit no access, and could overflow.
constexpr std::uint32_t longest_stride = 4;

}  // namespace

std::optional<WideMemory::Ramp> WideMemory::ramp_of(Value value) const {
    if (!builder_.is_vector(value)) {
        return Ramp{value, 0, builder_.boolean(true)};
    }
    const auto found = ramps_.find(value);
    return found == ramps_.end() ? std::nullopt : std::optional(found->second);
}

void WideMemory::trace(const Statement& statement) {
    const Value result = statement.results[0];
    if (statement.op == Op::lane_numbers) {
        ramps_[result] = {builder_.integer(0), 1, builder_.boolean(true)};
        return;
    }
    if (builder_.program().values[result].type != Scalar::i32 || statement.operands.size() != 2) {
        return;
    }
    const std::optional<Ramp> a = ramp_of(statement.operands[0]);
    const std::optional<Ramp> b = ramp_of(statement.operands[1]);
    const std::optional<Ramp> ramp = a && b ? combined(statement, *a, *b) : std::nullopt;
    if (ramp && ramp->stride <= longest_stride) {
        ramps_[result] = *ramp;
    }
}

std::optional<WideMemory::Ramp> WideMemory::combined(const Statement& statement, const Ramp& a,
                                                     const Ramp& b) const {
    const auto with_stride = [&](std::uint32_t stride) {
        return Ramp{builder_.compute(statement.op, {a.first, b.first}), stride,
                    builder_.both(a.holds, b.holds)};
    };
    const auto factor = builder_.known(a.stride == 0 ? a.first : b.first);
    if (a.stride == 0 && b.stride == 0) {
        return with_stride(0);
    }
    switch (statement.op) {
        case Op::iadd: return with_stride(a.stride + b.stride);
        case Op::isub: return with_stride(a.stride - b.stride);
        case Op::imul:
            return factor && (a.stride == 0 || b.stride == 0)
                       ? std::optional(with_stride((a.stride + b.stride) * *factor))
                       : std::nullopt;
        case Op::smin:
        case Op::smax:
            return a.stride == 0 ? bounded(statement.op, b, a) : bounded(statement.op, a, b);
        default: return std::nullopt;
    }
}

/// A ramp outlasts a bound that none of its lanes passes.
std::optional<WideMemory::Ramp> WideMemory::bounded(Op op, const Ramp& ramp,
                                                    const Ramp& bound) const {
    if (bound.stride != 0) {
        return std::nullopt;
    }
    const Value rise = builder_.integer(ramp.stride * (builder_.program().vector_width - 1));
    const Value last = builder_.compute(Op::iadd, {ramp.first, rise});
    const Value does_not_wrap = builder_.compare(Op::sless, ramp.first, last);
    const Value passes = op == Op::smin ? builder_.compare(Op::sless, bound.first, last)
                                        : builder_.compare(Op::sless, ramp.first, bound.first);
    const Value is_untouched = builder_.both(does_not_wrap, builder_.logical_not(passes));
    return Ramp{ramp.first, ramp.stride,
                builder_.both(builder_.both(ramp.holds, bound.holds), is_untouched)};
}

Value WideMemory::apply(Op op, Value a, Value b) {
    const Value result = builder_.compute(op, {a, b});
    trace({Kind::compute, op, 0, {result}, {a, b}});
    return result;
}

WideMemory::Address WideMemory::address_of(const Place& place, std::uint32_t count) {
    const Program& program = builder_.program();
    const Value lanes = builder_.lane_numbers();
    trace({Kind::compute, Op::lane_numbers, 0, {lanes}});
    Value each =
        place.unit == 1 ? place.index : apply(Op::imul, place.index, builder_.integer(place.unit));
    if (program.arrays[place.array].space == Space::local) {
        each =
            apply(Op::iadd, apply(Op::imul, each, builder_.integer(program.vector_width)), lanes);
    }
    if (!builder_.is_vector(each)) {
        return {apply(Op::iadd, each, apply(Op::imul, lanes, builder_.integer(0))), each,
                builder_.boolean(false)};
    }
    if (const std::optional<Ramp> ramp = ramp_of(each)) {
        return {each, ramp->first, ramp->stride == count ? ramp->holds : builder_.boolean(false)};
    }
    const Value first = builder_.compute(Op::first_lane, {each});
    const Value dense = apply(Op::iadd, first, apply(Op::imul, lanes, builder_.integer(count)));
    return {each, first, builder_.all(builder_.compare(Op::iequal, each, dense))};
}

void WideMemory::load(const Place& place, const Values& results) {
    const Address address = address_of(place, results.size());
    const auto from = [&](Value index) {
        return Statements{{Kind::vector_load, Op::copy, place.array, results, {index}}};
    };
    builder_.branch(address.is_dense, from(address.first), from(address.each));
}

void WideMemory::store(const Place& place, const Values& scalars, std::optional<Value> mask) {
    const Address address = address_of(place, scalars.size());
    const auto to = [&](Value index) {
        Values operands{index, mask.value_or(builder_.boolean(true))};
        std::ranges::copy(scalars, std::back_inserter(operands));
        return Statements{{Kind::vector_store, Op::copy, place.array, {}, std::move(operands)}};
    };
    const Value is_whole =
        mask ? builder_.both(address.is_dense, builder_.all(*mask)) : address.is_dense;
    builder_.branch(is_whole, to(address.first), to(address.each));
}

}  // namespace polyglaze::ir
