#include "compiler/passes/memory/early_loads.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// The values of a loop that follow from its counter, which can be computed for any iteration.
class CounterFunctions {
public:
    /// Has no counter unless one of the copies at the loop's end adds a constant to one.
    CounterFunctions(const Program& program, const DefUse& def_use, const Statement& loop)
        : program_(program), def_use_(def_use), changing_(Effects(loop).set) {
        for (auto last = loop.body.rbegin();
             last != loop.body.rend() && is_copy(*last) && !counter_; ++last) {
            match_increment(*last);
        }
    }

    std::optional<Value> counter() const { return counter_; }
    Value step() const { return step_; }

    bool has(Value value) {
        if (value == counter_ || !changing_.contains(value)) {
            return value == counter_ || !def_use_.is_variable(value);
        }
        const Statement* definition = def_use_.definition(value);
        const auto [entry, is_new] = known_.try_emplace(value, false);
        if (is_new && definition != nullptr && is_pure(*definition)) {
            entry->second = std::ranges::all_of(definition->operands,
                                                [this](Value operand) { return has(operand); });
        }
        return entry->second;
    }

    /// Appends the code for a value, in the iteration in which the counter is `count`.
    Value emit(Emitter& out, Value value, Value count) const {
        std::map<Value, Value> copies{{counter_.value(), count}};
        return emit(out, value, copies);
    }

private:
    void match_increment(const Statement& copy) {
        const Statement* sum = def_use_.definition(copy.operands[0]);
        if (sum == nullptr || sum->op != Op::iadd || !program_.values[sum->operands[1]].constant) {
            return;
        }
        const Statement* snapshot = def_use_.definition(sum->operands[0]);
        if (snapshot != nullptr && is_copy(*snapshot) && snapshot->operands[0] == copy.results[0] &&
            def_use_.definition_count(snapshot->operands[0]) == 2) {
            counter_ = snapshot->operands[0];
            step_ = sum->operands[1];
        }
    }

    bool is_pure(const Statement& statement) const {
        return statement.kind == Kind::compute ||
               (statement.kind == Kind::load && statement.results.size() == 1 &&
                never_changes(program_.arrays[statement.target].space));
    }

    Value emit(Emitter& out, Value value, std::map<Value, Value>& copies) const {
        if (changing_.contains(value) && !copies.contains(value)) {
            Statement copy = *def_use_.definition(value);
            for (Value& operand : copy.operands) {
                operand = emit(out, operand, copies);
            }
            copy.results = {copies[value] = out.variable(out.type(value))};
            out.append(std::move(copy));
        }
        return changing_.contains(value) ? copies.at(value) : value;
    }

    const Program& program_;
    const DefUse& def_use_;
    std::set<Value> changing_;
    std::optional<Value> counter_;
    Value step_ = 0;
    std::map<Value, bool> known_;
};

/// Appends a copy of the program's statements, since the analysis points into them.
class LoadMover {
public:
    LoadMover(Program& program, std::uint32_t max_scalars)
        : program_(program), def_use_(program), emit_(program), max_scalars_(max_scalars) {
        for (const Statement& statement : program.body) {
            written_.merge(Effects(statement).stored);
        }
    }

    Statements rewritten(const Statements& statements) {
        return emit_.nested([&] {
            for (const Statement& statement : statements) {
                Statement copy = without_lists(statement);
                copy.body = is_loop(statement) ? pipelined(statement) : rewritten(statement.body);
                copy.otherwise = rewritten(statement.otherwise);
                emit_.append(std::move(copy));
            }
        });
    }

private:
    /// For the place of a load in its loop, the variables in which its results wait.
    using Waiting = std::map<std::size_t, Values>;

    static std::size_t length_of(const Statement& statement) {
        std::size_t length = 0;
        for_each_statement(statement.body, [&](const Statement&, bool) { ++length; });
        return length;
    }

    static Statement without_lists(const Statement& statement) {
        return {statement.kind, statement.op, statement.target, statement.results,
                statement.operands};
    }

    /// If it may move, it takes its share of the registers.
    bool takes(const Statement& statement, CounterFunctions& functions) {
        const bool may_move = statement.kind == Kind::load &&
                              program_.arrays[statement.target].space == Space::buffer &&
                              !written_.contains(statement.target) &&
                              statement.results.size() <= scalars_left_ &&
                              functions.has(statement.operands[0]);
        scalars_left_ -= may_move ? statement.results.size() : 0;
        return may_move;
    }

    /// Appends a load for the iteration that comes `ahead` after the counter's present value.
    Values load_ahead(const Statement& load, const CounterFunctions& functions, Value ahead) {
        const Value now = emit_.compute(Op::copy, {functions.counter().value()});
        const Value count = emit_.compute(Op::iadd, {now, ahead});
        Statement copy = without_lists(load);
        copy.operands[0] = functions.emit(emit_, load.operands[0], count);
        for (Value& result : copy.results) {
            result = emit_.variable(emit_.type(result));
        }
        emit_.append(copy);
        return copy.results;
    }

    void copy_all(const Values& results, const Values& sources) {
        for (std::size_t index = 0; index < results.size(); ++index) {
            emit_.set(results[index], Op::copy, {sources[index]});
        }
    }

    /// Appends the loads for the first iteration, and returns the new body.
    Statements pipelined(const Statement& loop) {
        CounterFunctions functions(program_, def_use_, loop);
        if (!functions.counter()) {
            return loop.body;
        }
        scalars_left_ = max_scalars_;
        Waiting waiting;
        for (std::size_t index = 0; index < loop.body.size(); ++index) {
            if (takes(loop.body[index], functions)) {
                const Values first = load_ahead(loop.body[index], functions, emit_.integer(0));
                Values& variables = waiting[index];
                for (const Value value : first) {
                    variables.push_back(emit_.variable(emit_.type(value)));
                }
                copy_all(variables, first);
            }
        }
        return emit_.nested([&] { add_iteration(loop.body, waiting, functions); });
    }

    /// The next iteration's loads are made before the longest statement that follows them. By then
    /// the registers of this iteration's are free, and nothing is waiting for other loads.
    void add_iteration(const Statements& body, const Waiting& waiting,
                       CounterFunctions& functions) {
        const auto last_load =
            waiting.empty() ? body.begin()
                            : body.begin() + static_cast<std::ptrdiff_t>(waiting.rbegin()->first);
        const Statement& longest =
            *std::ranges::max_element(last_load + 1, body.end(), {}, length_of);
        for (std::size_t index = 0; index < body.size(); ++index) {
            if (&body[index] == &longest) {
                for (const auto& [load, variables] : waiting) {
                    copy_all(variables, load_ahead(body[load], functions, functions.step()));
                }
            }
            if (const auto found = waiting.find(index); found != waiting.end()) {
                copy_all(body[index].results, found->second);
            } else {
                add_with_loads_first(body[index], functions);
            }
        }
    }

    void add_with_loads_first(const Statement& statement, CounterFunctions& functions) {
        if (statement.kind != Kind::branch) {
            emit_.append(statement);
            return;
        }
        Statement branch = without_lists(statement);
        branch.otherwise = statement.otherwise;
        for (const Statement& inner : statement.body) {
            if (!takes(inner, functions)) {
                branch.body.push_back(inner);
                continue;
            }
            const Values loaded = load_ahead(inner, functions, emit_.integer(0));
            std::ranges::move(emit_.nested([&] { copy_all(inner.results, loaded); }),
                              std::back_inserter(branch.body));
        }
        emit_.append(std::move(branch));
    }

    const Program& program_;
    DefUse def_use_;
    Emitter emit_;
    std::set<std::uint32_t> written_;
    std::size_t max_scalars_;
    std::size_t scalars_left_ = 0;  // In the current loop.
};

}  // namespace

void load_early(Program& program, std::uint32_t max_scalars) {
    LoadMover mover(program, max_scalars);
    const Statements original = std::exchange(program.body, {});
    program.body = mover.rewritten(original);
}

}  // namespace polyglaze::ir
