#include "compiler/ir/widen.hpp"

#include <map>
#include <set>
#include <span>

#include "compiler/ir/magnitudes.hpp"
#include "compiler/ir/tidy.hpp"
#include "compiler/ir/uniformity.hpp"
#include "compiler/ir/wide_memory.hpp"

// One variable holds the active lanes. A lane that jumps without the others becomes idle, and waits
// at the end of the jump's target. No code runs with all lanes idle: a uniform loop might never
// end.

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;
using Labels = std::set<std::uint32_t>;

constexpr std::size_t longest_run = 4;

class Widener {
public:
    explicit Widener(const Program& program)
        : program_(program),
          uniformity_(program),
          magnitudes_(program),
          wide_{.width = program.group_size[0],
                .precise = program.precise,
                .values = program.values,
                .arrays = program.arrays} {
        for (Value value = 0; value < program.values.size(); ++value) {
            wide_.values[value].is_wide = uniformity_.varies(value);
        }
        for (Array& array : wide_.arrays) {
            array.length *= array.space == Space::local ? wide_.width : 1;
        }
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            next_label_ = std::max(next_label_, statement.target + 1);
        });
    }

    Program widen() {
        builder_.set(active_, Op::copy, {builder_.boolean(true)});
        add(program_.body);
        return std::move(wide_);
    }

private:
    /// Returns the labels outside the statements at which lanes may have been left waiting.
    Labels add(const Statements& statements) {
        Labels all;
        for (std::span rest(statements); !rest.empty(); rest = rest.subspan(1)) {
            const Labels awaited = add(rest);
            if (!awaited.empty()) {
                leave_if_all_are_idle();
            }
            all.insert(awaited.begin(), awaited.end());
        }
        return all;
    }

    /// The first of them.
    Labels add(std::span<const Statement> rest) {
        const Statement& statement = rest.front();
        switch (statement.kind) {
            case Kind::branch: return add_branch(statement);
            case Kind::block: return add_block(statement.target, statement.body);
            case Kind::loop: return add_loop(statement);
            case Kind::jump: return add_jump(statement);
            case Kind::compute: add_computation(statement); break;
            case Kind::load:
            case Kind::store: add_access(rest); break;
            default: break;  // Lanes are in step without barriers.
        }
        return {};
    }

    Statements nested(const Statements& statements, Labels& awaited) {
        return builder_.nested([&] { awaited.merge(add(statements)); });
    }

    /// A block that is left early when no lane is active any more.
    Statement parted_block(std::uint32_t label, const Statements& statements, Labels& awaited) {
        exits_.push_back(label);
        Statement block{.kind = Kind::block, .target = label, .body = nested(statements, awaited)};
        exits_.pop_back();
        return block;
    }

    void leave_if_all_are_idle() {
        builder_.branch(builder_.logical_not(builder_.any(active_)),
                        {{.kind = Kind::jump, .target = exits_.back()}});
    }

    Labels add_branch(const Statement& branch) {
        Labels awaited;
        const Value condition = branch.operands[0];
        if (!uniformity_.varies(condition)) {
            Statements body = nested(branch.body, awaited);
            builder_.branch(condition, std::move(body), nested(branch.otherwise, awaited));
            return awaited;
        }
        const auto add_arm = [&](Value lanes, const Statements& arm) {
            builder_.set(active_, Op::copy, {lanes});
            const Value is_taken = builder_.any(lanes);
            builder_.branch(is_taken, {parted_block(next_label_++, arm, awaited)});
            return builder_.compute(Op::copy, {active_});
        };
        const Value before = builder_.compute(Op::copy, {active_});
        const Value others = builder_.both(before, builder_.logical_not(condition));
        const Value after_body = add_arm(builder_.both(before, condition), branch.body);
        const Value after_otherwise = add_arm(others, branch.otherwise);
        if (awaited.empty()) {
            builder_.set(active_, Op::copy, {before});
        } else {
            builder_.set(active_, Op::bit_or, {after_body, after_otherwise});
        }
        return awaited;
    }

    Labels add_block(std::uint32_t label, const Statements& body) {
        Labels awaited;
        if (!uniformity_.is_uneven(label)) {
            builder_.append({.kind = Kind::block, .target = label, .body = nested(body, awaited)});
            return awaited;
        }
        const Value waiting = waiting_[label] = builder_.wide_variable(Scalar::boolean);
        builder_.set(waiting, Op::copy, {builder_.boolean(false)});
        const Value before = builder_.compute(Op::copy, {active_});
        builder_.append(parted_block(label, body, awaited));
        awaited.erase(label);
        if (awaited.empty()) {
            builder_.set(active_, Op::copy, {before});
        } else {
            builder_.set(active_, Op::bit_or, {active_, waiting});
        }
        return awaited;
    }

    /// To start a loop again is to leave a block around its body.
    Labels add_loop(const Statement& loop) {
        Labels awaited;
        Statements turn = builder_.nested([&] {
            awaited = add_block(loop.target, loop.body);
            if (!awaited.empty() && uniformity_.is_uneven(loop.target)) {
                leave_if_all_are_idle();
            }
        });
        builder_.append({.kind = Kind::loop, .target = next_label_++, .body = std::move(turn)});
        return awaited;
    }

    Labels add_jump(const Statement& jump) {
        if (!uniformity_.is_uneven(jump)) {
            builder_.append(jump);
            return {};
        }
        const Value waiting = waiting_.at(jump.target);
        builder_.set(waiting, Op::bit_or, {waiting, active_});
        builder_.set(active_, Op::copy, {builder_.boolean(false)});
        return {jump.target};
    }

    /// Has `produce` set the results, or stand-ins for those that idle lanes must keep.
    void set_results(const Values& results, const std::function<void(const Values&)>& produce) {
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
    Statement contracted(const Statement& statement) const {
        for (std::size_t side = 0; statement.op == Op::add && !program_.precise && side < 2;
             ++side) {
            const Value term = statement.operands[side];
            const Statement* const product = uniformity_.lifetimes().definition(term);
            if (product != nullptr && product->op == Op::mul && uniformity_.varies(term) &&
                !uniformity_.is_blended(term)) {
                return {.op = Op::multiply_add,
                        .operands = {product->operands[0], product->operands[1],
                                     statement.operands[1 - side]}};
            }
        }
        return statement;
    }

    Statement fastest_form(const Statement& statement) const {
        const auto is_finite = [this](Value value) { return magnitudes_.is_finite(value); };
        if ((statement.op == Op::min || statement.op == Op::max) &&
            uniformity_.varies(statement.results[0]) &&
            std::ranges::all_of(statement.operands, is_finite)) {
            return {.op = statement.op == Op::min ? Op::finite_min : Op::finite_max,
                    .operands = statement.operands};
        }
        return contracted(statement);
    }

    void add_computation(const Statement& statement) {
        const Value result = statement.results[0];
        set_results(statement.results, [&](const Values& fresh) {
            Statement form = fastest_form(statement);
            builder_.set(fresh[0], form.op, std::move(form.operands));
        });
        if (uniformity_.varies(result) && !uniformity_.is_blended(result) &&
            uniformity_.lifetimes().definition(result) != nullptr) {
            memory_.trace(statement);
        }
    }

    void add_access(std::span<const Statement> rest) {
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
            add_store(rest);
        }
    }

    void add_invocation_id(const Statement& load) {
        const bool is_lane = program_.values[load.operands[0]].constant == 0;
        add_computation({Kind::compute, is_lane ? Op::lane_numbers : Op::copy, 0, load.results,
                         is_lane ? Values() : Values{builder_.integer(0)}});
    }

    void add_uniform_access(Statement access) {
        const Values results = access.results;
        for (Value& result : access.results) {
            result = builder_.add_value({program_.values[result].type});
        }
        builder_.append(access);
        for (std::size_t index = 0; index < results.size(); ++index) {
            add_computation(
                {Kind::compute, Op::copy, 0, {results[index]}, {access.results[index]}});
        }
    }

    /// The first access, and those after it that continue its run: the channels of a pixel.
    std::vector<const Statement*> run_from(std::span<const Statement> rest) const {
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
            if (next.kind != first.kind || next.target != first.target ||
                run.size() == longest_run ||
                !is_sum(next.operands[0], first.operands[0], run.size())) {
                break;
            }
            run.push_back(&next);
        }
        return run;
    }

    bool is_sum(Value sum, Value base, Bits offset) const {
        const Statement* definition = uniformity_.lifetimes().definition(sum);
        return definition != nullptr && definition->op == Op::iadd &&
               definition->operands[0] == base &&
               program_.values[definition->operands[1]].constant == offset;
    }

    /// A run is loaded at its first access.
    void add_load(std::span<const Statement> rest) {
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
    void add_store(std::span<const Statement> rest) {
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
                      exits_.empty() ? std::nullopt : std::optional(active_));
    }

    const Program& program_;
    Uniformity uniformity_;
    Magnitudes magnitudes_;
    Program wide_;
    WideBuilder builder_{wide_};
    WideMemory memory_{builder_};
    Value active_ = builder_.wide_variable(Scalar::boolean);
    std::map<std::uint32_t, Value> waiting_;  // The lanes at the end of each uneven label.
    std::vector<std::uint32_t> exits_;        // The parted blocks that are open.
    std::uint32_t next_label_ = 0;
    std::set<const Statement*> loaded_;
    std::vector<const Statement*> unfinished_stores_;
};

}  // namespace

void widen(Program& program) {
    program = Widener(program).widen();
    tidy(program);
}

}  // namespace polyglaze::ir
