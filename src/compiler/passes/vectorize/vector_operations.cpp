#include "compiler/passes/vectorize/vector_operations.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::ir {

using Kind = Statement::Kind;

/// A blended sum keeps an older value in some lanes, so it need not equal its terms.
ScalarProgram::ScalarProgram(const Program& original, const Program& result)
    : program(original), uniformity(original), ranges(original), forms(result) {
    for_each_statement(original.body, [this](const Statement& statement, bool) {
        if (statement.results.empty() || !uniformity.is_blended(statement.results[0])) {
            forms.note(statement);
        }
    });
}

/// Calls `produce` to set the results. For a blended result it sets a temporary instead, which is
/// then blended in under the mask.
void VectorOperations::set_results(const Values& results,
                                   const std::function<void(const Values&)>& produce) {
    Values produced = results;
    for (Value& value : produced) {
        if (uniformity_.is_blended(value)) {
            value = emit_.variable(program_.values[value].type, lanes_);
        }
    }
    produce(produced);
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (produced[index] != results[index]) {
            emit_.set(results[index], Op::select, {active_, produced[index], results[index]});
        }
    }
}

bool VectorOperations::is_only_definition(Value result) const {
    return !uniformity_.is_blended(result) && uniformity_.def_use().definition(result) != nullptr;
}

Op VectorOperations::fastest_operation(const Statement& statement) const {
    const auto is_finite = [this](Value value) { return ranges_.is_finite(value); };
    if ((statement.op == Op::min || statement.op == Op::max) &&
        std::ranges::all_of(statement.operands, is_finite)) {
        return statement.op == Op::min ? Op::finite_min : Op::finite_max;
    }
    return statement.op;
}

void VectorOperations::add_computation(const Statement& statement) {
    set_results(statement.results, [&](const Values& produced) {
        emit_.set(produced[0], fastest_operation(statement), statement.operands);
    });
    memory_.track(statement, is_only_definition(statement.results[0]));
}

void VectorOperations::add_access(std::span<const Statement> rest, const VectorMemory::Mask& mask) {
    const Statement& access = rest.front();
    const Space space = program_.arrays[access.target].space;
    const auto varies = [this](Value value) { return uniformity_.varies(value); };
    if (space == Space::invocation_id && uniformity_.spans_invocations()) {
        add_invocation_id(access);
    } else if (space != Space::local && std::ranges::none_of(access.operands, varies)) {
        add_scalar_access(access);
    } else if (access.kind == Kind::load) {
        add_load(rest);
        memory_.track(access, false);
    } else {
        add_store(rest, mask);
    }
}

/// Along the first axis, each invocation of the vectorized program stands for a vector of them.
void VectorOperations::add_invocation_id(const Statement& load) {
    const Bits axis = *program_.values[load.operands[0]].constant;
    const bool is_only_one = emit_.program().group_size.at(axis) == 1;
    Value id = emit_.integer(0);
    if (!is_only_one) {
        id = emit_.variable(Scalar::i32);
        emit_.append({Kind::load, Op::copy, load.target, {id}, load.operands});
    }
    if (axis == 0) {
        const Value first = is_only_one ? id : emit_.compute(Op::imul, {id, emit_.integer(lanes_)});
        if (is_only_definition(load.results[0])) {
            memory_.track_counter(load.results[0], first);
        }
        id = memory_.counting_from(first);
    }
    add_computation({Kind::compute, Op::copy, 0, load.results, {id}});
}

/// Adds an access that is the same in all lanes. Its results may still have to be blended.
void VectorOperations::add_scalar_access(Statement access) {
    const Values results = access.results;
    if (std::ranges::none_of(results, [this](Value value) { return uniformity_.varies(value); })) {
        emit_.append(std::move(access));
        return;
    }
    for (Value& result : access.results) {
        result = emit_.add_value({program_.values[result].type});
    }
    emit_.append(access);
    for (std::size_t index = 0; index < results.size(); ++index) {
        add_computation({Kind::compute, Op::copy, 0, {results[index]}, {access.results[index]}});
    }
}

/// Returns the first access and those after it that continue its run, such as the accesses to the
/// other channels of a pixel.
std::vector<const Statement*> VectorOperations::run_from(std::span<const Statement> rest) const {
    const Statement& first = rest.front();
    std::vector<const Statement*> run{&first};
    // The index of a longer access counts in other units.
    const auto is_scalar = [](const Statement& access) {
        return access.results.size() + access.operands.size() == 2;
    };
    if (!is_scalar(first) || program_.arrays[first.target].space != Space::buffer ||
        !uniformity_.varies(first.operands[0])) {
        return run;
    }
    for (const Statement& next : rest.subspan(1)) {
        if (next.kind == Kind::compute && next.op != Op::copy) {
            continue;
        }
        if (next.kind != first.kind || next.target != first.target || !is_scalar(next) ||
            run.size() == max_run_length ||
            !is_sum(next.operands[0], first.operands[0], run.size())) {
            break;
        }
        run.push_back(&next);
    }
    return run;
}

bool VectorOperations::is_sum(Value sum, Value base, Bits offset) const {
    LinearForm expected = forms_.of(base);
    expected.constant += offset;
    return forms_.of(sum) == expected;
}

/// A whole run is loaded in the place of its first load.
void VectorOperations::add_load(std::span<const Statement> rest) {
    const Statement& first = rest.front();
    if (merged_loads_.contains(&first)) {
        return;
    }
    Values results;
    for (const Statement* load : run_from(rest)) {
        merged_loads_.insert(load);
        std::ranges::copy(load->results, std::back_inserter(results));
    }
    const auto unit = static_cast<std::uint32_t>(first.results.size());
    set_results(results, [&](const Values& produced) {
        memory_.load({first.target, first.operands[0], unit}, produced);
    });
}

/// A whole run is stored in the place of its last store.
void VectorOperations::add_store(std::span<const Statement> rest, const VectorMemory::Mask& mask) {
    if (pending_stores_.empty()) {
        pending_stores_ = run_from(rest);
    }
    if (&rest.front() != pending_stores_.back()) {
        return;
    }
    const Statement& first = *pending_stores_.front();
    Values scalars;
    for (const Statement* store : std::exchange(pending_stores_, {})) {
        scalars.insert(scalars.end(), store->operands.begin() + 1, store->operands.end());
    }
    const auto unit = static_cast<std::uint32_t>(first.operands.size() - 1);
    memory_.store({first.target, first.operands[0], unit}, scalars, mask);
}

}  // namespace polyglaze::ir
