#include "compiler/passes/vectorize/vector_memory.hpp"

#include <algorithm>

namespace polyglaze::ir {

using Kind = Statement::Kind;

Value VectorMemory::lane_numbers() {
    const Value numbers = emit_.variable(Scalar::i32, lanes_);
    emit_.set(numbers, Op::lane_numbers, {});
    track_counter(numbers, emit_.integer(0));
    return numbers;
}

Value VectorMemory::broadcast(Value scalar) {
    const Value vector = emit_.variable(emit_.type(scalar), lanes_);
    emit_.set(vector, Op::copy, {scalar});
    return vector;
}

Value VectorMemory::counting_from(Value first) {
    return emit_.compute(Op::iadd, {lane_numbers(), first});
}

void VectorMemory::track_counter(Value value, Value first) {
    ramps_[value] = {forms_.of(first), 1, emit_.boolean(true)};
}

VectorMemory::Origin VectorMemory::origin_of(Value value) const {
    const auto found = origins_.find(value);
    return found != origins_.end() ? found->second : Origin::integers;
}

VectorMemory::Origin VectorMemory::origin_of(const LinearForm& form) const {
    Origin origin = Origin::integers;
    for (const auto& [value, factor] : form.terms) {
        origin = std::max(origin, origin_of(value));
    }
    return origin;
}

LinearForm VectorMemory::without_clamps(const LinearForm& form) const {
    LinearForm sum{.constant = form.constant};
    for (const auto& [value, factor] : form.terms) {
        const auto inner = unclamped_.find(value);
        sum.add(inner != unclamped_.end() ? inner->second : LinearForm{.terms = {{value, 1}}},
                factor);
    }
    return sum;
}

void VectorMemory::track(const Statement& statement, bool is_only_definition) {
    for (const Value result : statement.results) {
        if (!emit_.is_vector(result)) {
            continue;
        }
        Origin origin = is_real(emit_.type(result)) ? Origin::floats : origin_of(result);
        for (const Value operand : statement.operands) {
            origin = std::max(origin, origin_of(operand));
        }
        origins_[result] = is_load(statement) ? Origin::memory : origin;
        const Op op = statement.op;
        const bool clamps = op == Op::smin || op == Op::smax || op == Op::umin;
        if (clamps && is_only_definition && emit_.type(result) == Scalar::i32) {
            if (const std::optional<Ramp> ramp = clamped_ramp(statement)) {
                ramps_[result] = *ramp;
            } else if (emit_.is_vector(statement.operands[0])) {
                unclamped_[result] = without_clamps(forms_.of(statement.operands[0]));
            }
        }
    }
}

std::optional<VectorMemory::Ramp> VectorMemory::ramp_of(const LinearForm& form) {
    Ramp sum{{.constant = form.constant}, 0, emit_.boolean(true)};
    for (const auto& [value, factor] : form.terms) {
        if (!emit_.is_vector(value)) {
            sum.first.add({.terms = {{value, factor}}});
            continue;
        }
        const auto term = ramps_.find(value);
        if (term == ramps_.end()) {
            return std::nullopt;
        }
        sum.first.add(term->second.first, factor);
        sum.stride += factor * term->second.stride;
        sum.holds = emit_.logical_and(sum.holds, term->second.holds);
    }
    return sum;
}

/// The minimum or maximum of a ramp and a bound is still that ramp if no lane crosses the bound.
std::optional<VectorMemory::Ramp> VectorMemory::clamped_ramp(const Statement& clamp) {
    std::optional<Ramp> ramp = ramp_of(forms_.of(clamp.operands[0]));
    std::optional<Ramp> bound = ramp_of(forms_.of(clamp.operands[1]));
    if (ramp && ramp->stride == 0) {
        std::swap(ramp, bound);
    }
    // A longer stride suits no contiguous access, and could overflow.
    if (!ramp || !bound || bound->stride != 0 ||
        ramp->stride + std::uint32_t{max_run_length} > 2 * max_run_length) {
        return std::nullopt;
    }
    ramp->holds = emit_.logical_and(ramp->holds, bound->holds);
    const Value limit = forms_.emit_sum(emit_, bound->first);
    Value least = forms_.emit_sum(emit_, ramp->first);
    if (ramp->stride == 0) {
        return Ramp{forms_.of(emit_.compute(clamp.op, {least, limit})), 0, ramp->holds};
    }
    Value most = emit_.compute(Op::iadd, {least, emit_.integer(ramp->stride * (lanes_ - 1))});
    if (static_cast<std::int32_t>(ramp->stride) < 0) {
        std::swap(least, most);
    }
    const auto is_less = [&](Value a, Value b) {
        return emit_.compute(clamp.op == Op::umin ? Op::uless : Op::sless, {a, b});
    };
    const Value does_not_wrap = is_less(least, most);
    const Value crosses = clamp.op == Op::smax ? is_less(least, limit) : is_less(limit, most);
    const Value is_unchanged = emit_.logical_and(does_not_wrap, emit_.logical_not(crosses));
    ramp->holds = emit_.logical_and(ramp->holds, is_unchanged);
    return ramp;
}

/// The lanes' copies of a local array are interleaved.
LinearForm VectorMemory::index_of(const Location& location) {
    const bool is_local = emit_.program().arrays[location.array].space == Space::local;
    LinearForm index;
    index.add(forms_.of(location.index), is_local ? lanes_ : location.unit);
    if (is_local) {
        index.add(forms_.of(lane_numbers()));
    }
    return index;
}

VectorMemory::Regular VectorMemory::regular_case(const Ramp& ramp, std::uint32_t run_length) {
    const bool is_reversed = ramp.stride == -run_length;
    LinearForm start = ramp.first;
    start.constant += is_reversed ? ramp.stride * (lanes_ - 1) : 0;
    Regular regular{ramp.holds, forms_.emit_sum(emit_, start), is_reversed};
    if (!is_reversed && ramp.stride != run_length) {
        regular.steps = emit_.compute(Op::imul, {lane_numbers(), emit_.integer(ramp.stride)});
    }
    return regular;
}

/// Whether the index equals its form `without_clamps` in all lanes. The test leaves out the terms
/// that are the same for all lanes, so that it does not depend on the row.
Value VectorMemory::are_clamps_idle(const LinearForm& index) {
    LinearForm change = without_clamps(index);
    change.add(index, ~0U);
    const Value difference = forms_.emit_sum(emit_, change);
    return emit_.all(emit_.compute(Op::iequal, {difference, emit_.integer(0)}));
}

/// The ramp that starts at the first lane's index, which holds if all lanes agree with it.
VectorMemory::Ramp VectorMemory::tested_ramp(const Address& address, std::uint32_t stride) {
    const Value first = emit_.compute(Op::first_lane, {address.indices});
    const Value steps = emit_.compute(Op::imul, {lane_numbers(), emit_.integer(stride)});
    const Value expected = emit_.compute(Op::iadd, {steps, first});
    LinearForm start = forms_.of(first);
    start.add(forms_.of(address.offset));
    return {start, stride, emit_.all(emit_.compute(Op::iequal, {address.indices, expected}))};
}

VectorMemory::Address VectorMemory::split(const LinearForm& index) {
    LinearForm varying;
    LinearForm uniform{.constant = index.constant};
    for (const auto& term : index.terms) {
        (emit_.is_vector(term.first) ? varying : uniform).terms.insert(term);
    }
    const Value indices = forms_.emit_sum(emit_, varying);
    return {emit_.is_vector(indices) ? indices : broadcast(indices),
            forms_.emit_sum(emit_, uniform)};
}

VectorMemory::Address VectorMemory::address_of(const Location& location, std::uint32_t run_length) {
    const LinearForm index = index_of(location);
    Address address = split(index);
    if (const std::optional<Ramp> ramp = ramp_of(index)) {
        if (ramp->stride == run_length || ramp->stride == -run_length) {
            address.cases.push_back(regular_case(*ramp, run_length));
        }
        return address;
    }
    const Origin origin = origin_of(index);
    if (std::optional<Ramp> ramp = ramp_of(without_clamps(index));
        ramp && origin == Origin::floats) {
        ramp->holds = emit_.logical_and(ramp->holds, are_clamps_idle(index));
        address.cases.push_back(regular_case(*ramp, run_length));
        return address;
    }
    if (origin != Origin::integers) {
        return address;
    }
    address.cases.push_back(regular_case(tested_ramp(address, run_length), run_length));
    if (only_moves_ && emit_.program().arrays[location.array].space == Space::buffer) {
        address.cases.push_back(regular_case(tested_ramp(address, -run_length), run_length));
    }
    return address;
}

void VectorMemory::choose_case(std::span<const Regular> cases,
                               const std::function<void(const Regular&)>& regular,
                               const std::function<void()>& scattered) {
    if (cases.empty()) {
        scattered();
        return;
    }
    Statements body = emit_.nested([&] { regular(cases.front()); });
    emit_.branch(cases.front().holds, std::move(body),
                 emit_.nested([&] { choose_case(cases.subspan(1), regular, scattered); }));
}

/// Whether a load reads a line buffer at a computed position, with a scalar inside its clamps.
bool VectorMemory::is_tap_of_row(const Location& location) {
    const LinearForm index = index_of(location);
    const LinearForm plain = without_clamps(index);
    const auto is_tap = [&](const auto& term) {
        return !emit_.is_vector(term.first) && !index.terms.contains(term.first);
    };
    return emit_.program().arrays[location.array].is_dynamic() &&
           origin_of(index) == Origin::floats && origin_of(plain) == Origin::floats &&
           std::ranges::any_of(plain.terms, is_tap);
}

/// The taps of a resampling read a row at a clamped `first + tap`. Where the clamps are idle, all
/// taps gather with the same vector `first`, so the back end examines its lanes only once.
void VectorMemory::gather_from_row(const Location& location, const Values& results) {
    const LinearForm index = index_of(location);
    const Value is_idle = are_clamps_idle(index);
    const auto gathering = [&](const Address& address) {
        const Value loaded = emit_.variable(emit_.type(results[0]), lanes_);
        return Statements{{Kind::vector_load,
                           Op::copy,
                           location.array,
                           {loaded},
                           {address.indices, address.offset}},
                          {Kind::compute, Op::copy, 0, results, {loaded}}};
    };
    const Address plain = split(without_clamps(index));
    const Address general = split(index);
    emit_.branch(is_idle, gathering(plain), gathering(general));
}

void VectorMemory::load(const Location& location, const Values& results) {
    if (results.size() == 1 && is_tap_of_row(location)) {
        gather_from_row(location, results);
        return;
    }
    const Address address = address_of(location, results.size());
    const auto load_into = [&](const Values& loaded, const Values& operands) {
        emit_.append({Kind::vector_load, Op::copy, location.array, loaded, operands});
    };
    const auto load_regular = [&](const Regular& runs) {
        if (!runs.is_reversed) {
            load_into(results, runs.steps ? Values{*runs.steps, runs.start} : Values{runs.start});
            return;
        }
        Values loaded;
        for (const Value result : results) {
            loaded.push_back(emit_.variable(emit_.type(result), lanes_));
        }
        load_into(loaded, {runs.start});
        for (std::size_t i = 0; i < results.size(); ++i) {
            emit_.set(results[i], Op::reverse_lanes, {loaded[i]});
        }
    };
    choose_case(address.cases, load_regular, [&] {
        load_into(results, {address.indices, address.offset});
    });
}

void VectorMemory::store(const Location& location, Values scalars, const Mask& mask) {
    const Address address = address_of(location, scalars.size());
    if (!emit_.is_vector(scalars[0])) {
        scalars[0] = broadcast(scalars[0]);
    }
    const Value all_lanes = emit_.boolean(true);
    const auto storing = [&](Value index, Value lanes, bool is_reversed) {
        Values operands{index, lanes};
        std::ranges::copy(scalars, std::back_inserter(operands));
        return emit_.nested([&] {
            for (Value& operand : operands) {
                const bool reverses = is_reversed && emit_.is_vector(operand);
                operand = reverses ? emit_.compute(Op::reverse_lanes, {operand}) : operand;
            }
            emit_.append({Kind::vector_store, Op::copy, location.array, {}, operands});
        });
    };
    const auto store_regular = [&](const Regular& runs) {
        const Value index =
            runs.steps ? emit_.compute(Op::iadd, {*runs.steps, runs.start}) : runs.start;
        emit_.branch(mask.is_full, storing(index, all_lanes, runs.is_reversed),
                     storing(index, mask.lanes, runs.is_reversed));
    };
    choose_case(address.cases, store_regular, [&] {
        const Value indices = emit_.compute(Op::iadd, {address.indices, address.offset});
        emit_.append_all(storing(indices, mask.lanes, false));
    });
}

}  // namespace polyglaze::ir
