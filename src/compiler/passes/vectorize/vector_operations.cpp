#include "compiler/passes/vectorize/vector_operations.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

constexpr std::size_t longest_run = 4;

}  // namespace

/// Has `produce` set the results, or stand-ins for those that idle lanes must keep.
void WideOperations::set_results(const Values& results,
                                 const std::function<void(const Values&)>& produce) {
    Values fresh = results;
    for (Value& value : fresh) {
        if (uniformity_.is_blended(value)) {
            value = builder_.wide_variable(program_.values[value].type);
        }
    }
    produce(fresh);
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (fresh[index] != results[index]) {
            builder_.set(results[index], Op::select, {active_, fresh[index], results[index]});
        }
    }
}

/// Fusing here, not in the driver, gives every copy that it makes of the code the same
/// rounding.
Statement WideOperations::contracted(const Statement& statement) const {
    if (statement.op != Op::add || program_.precise) {
        return statement;
    }
    for (const std::size_t side : {0, 1}) {
        const Value term = statement.operands[side];
        const Statement* const product = uniformity_.def_use().definition(term);
        if (product != nullptr && product->op == Op::mul && uniformity_.varies(term) &&
            !uniformity_.is_blended(term)) {
            return {.op = Op::multiply_add,
                    .operands = {product->operands[0], product->operands[1],
                                 statement.operands[1 - side]}};
        }
    }
    return statement;
}

Statement WideOperations::fastest_form(const Statement& statement) const {
    const auto is_finite = [this](Value value) { return magnitudes_.is_finite(value); };
    if ((statement.op == Op::min || statement.op == Op::max) &&
        uniformity_.varies(statement.results[0]) &&
        std::ranges::all_of(statement.operands, is_finite)) {
        return {.op = statement.op == Op::min ? Op::finite_min : Op::finite_max,
                .operands = statement.operands};
    }
    return contracted(statement);
}

void WideOperations::add_computation(const Statement& statement) {
    const Value result = statement.results[0];
    set_results(statement.results, [&](const Values& fresh) {
        Statement form = fastest_form(statement);
        builder_.set(fresh[0], form.op, std::move(form.operands));
    });
    if (uniformity_.varies(result) && !uniformity_.is_blended(result) &&
        uniformity_.def_use().definition(result) != nullptr) {
        memory_.trace(statement);
    }
}

void WideOperations::add_access(std::span<const Statement> rest, bool may_have_idle_lanes) {
    const Statement& access = rest.front();
    const Space space = program_.arrays[access.target].space;
    const auto varies = [this](Value value) { return uniformity_.varies(value); };
    if (space == Space::invocation_id) {
        add_invocation_id(access);
    } else if (space != Space::local && std::ranges::none_of(access.operands, varies)) {
        add_uniform_access(access);
    } else if (access.kind == Kind::load) {
        add_load(rest);
    } else {
        add_store(rest, may_have_idle_lanes);
    }
}

void WideOperations::add_invocation_id(const Statement& load) {
    const bool is_lane = program_.values[load.operands[0]].constant == 0;
    add_computation({Kind::compute, is_lane ? Op::lane_numbers : Op::copy, 0, load.results,
                     is_lane ? Values() : Values{builder_.integer(0)}});
}

void WideOperations::add_uniform_access(Statement access) {
    const Values results = access.results;
    for (Value& result : access.results) {
        result = builder_.add_value({program_.values[result].type});
    }
    builder_.append(access);
    for (std::size_t index = 0; index < results.size(); ++index) {
        add_computation({Kind::compute, Op::copy, 0, {results[index]}, {access.results[index]}});
    }
}

/// The first access, and those after it that continue its run: the channels of a pixel.
std::vector<const Statement*> WideOperations::run_from(std::span<const Statement> rest) const {
    const Statement& first = rest.front();
    std::vector<const Statement*> run{&first};
    const bool is_scalar = first.results.size() + first.operands.size() == 2;
    if (!is_scalar || program_.arrays[first.target].space != Space::buffer) {
        return run;
    }
    for (const Statement& next : rest.subspan(1)) {
        if (next.kind == Kind::compute && next.op != Op::copy) {
            continue;
        }
        if (next.kind != first.kind || next.target != first.target || run.size() == longest_run ||
            !is_sum(next.operands[0], first.operands[0], run.size())) {
            break;
        }
        run.push_back(&next);
    }
    return run;
}

bool WideOperations::is_sum(Value sum, Value base, Bits offset) const {
    const Statement* definition = uniformity_.def_use().definition(sum);
    return definition != nullptr && definition->op == Op::iadd && definition->operands[0] == base &&
           program_.values[definition->operands[1]].constant == offset;
}

/// A run is loaded at its first access.
void WideOperations::add_load(std::span<const Statement> rest) {
    const Statement& first = rest.front();
    if (loaded_.contains(&first)) {
        return;
    }
    Values results;
    for (const Statement* load : run_from(rest)) {
        loaded_.insert(load);
        std::ranges::copy(load->results, std::back_inserter(results));
    }
    const auto unit = static_cast<std::uint32_t>(first.results.size());
    set_results(results, [&](const Values& fresh) {
        memory_.load({first.target, first.operands[0], unit}, fresh);
    });
}

/// A run is stored at its last.
void WideOperations::add_store(std::span<const Statement> rest, bool may_have_idle_lanes) {
    if (unfinished_stores_.empty()) {
        unfinished_stores_ = run_from(rest);
    }
    if (&rest.front() != unfinished_stores_.back()) {
        return;
    }
    const Statement& first = *unfinished_stores_.front();
    Values scalars;
    for (const Statement* store : std::exchange(unfinished_stores_, {})) {
        scalars.insert(scalars.end(), store->operands.begin() + 1, store->operands.end());
    }
    const auto unit = static_cast<std::uint32_t>(first.operands.size() - 1);
    memory_.store({first.target, first.operands[0], unit}, scalars,
                  may_have_idle_lanes ? std::optional(active_) : std::nullopt);
}

}  // namespace polyglaze::ir
