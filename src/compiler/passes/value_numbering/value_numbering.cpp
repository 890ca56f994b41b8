#include "compiler/passes/value_numbering/value_numbering.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/value_numbering/expressions.hpp"

// The program is executed symbolically: each value gets the number of the expression that gives it,
// and so do the contents of each variable and array. The analysis is optimistic. It first assumes
// that no loop changes anything, and repeats with weaker assumptions until none is refuted.

namespace polyglaze::ir {
namespace value_numbering {
namespace {

using Kind = Statement::Kind;

/// A program whose assumptions have not settled after so many rounds is left as it is.
constexpr int max_rounds = 24;

/// The *cells* are what a program changes as it runs: its arrays, and then its variables.
class Cells {
public:
    explicit Cells(const Program& program) : of_values_(program.values.size()) {
        for (const Array& array : program.arrays) {
            types_.push_back(array.type);
            is_tracked_.push_back(array.sharing == Sharing::none);
        }
        const DefUse def_use(program);
        for_each_statement(program.body, [&](const Statement& statement, bool) {
            // Several arrays may stand for one buffer, so a store to one may change the others.
            if (statement.kind == Kind::atomic ||
                (is_store(statement) && program.arrays[statement.target].space == Space::buffer)) {
                stop_tracking(program, statement.target);
            }
            for (const Value result : statement.results) {
                if (def_use.is_variable(result) && !of_values_[result]) {
                    of_values_[result] = types_.size();
                    types_.push_back(program.values[result].type);
                }
            }
        });
    }

    const std::vector<Scalar>& types() const { return types_; }
    std::optional<std::size_t> of_variable(Value value) const { return of_values_[value]; }

    /// Whether only the program's plain stores to this array change its contents.
    bool is_tracked(std::uint32_t array) const { return is_tracked_[array]; }

private:
    void stop_tracking(const Program& program, std::uint32_t array) {
        is_tracked_[array] = false;
        for (std::size_t other = 0; other < program.arrays.size(); ++other) {
            if (program.arrays[other].space == Space::buffer &&
                program.arrays[other].slot == program.arrays[array].slot) {
                is_tracked_[other] = false;
            }
        }
    }

    std::vector<Scalar> types_;
    std::vector<bool> is_tracked_;
    std::vector<std::optional<std::size_t>> of_values_;
};

/// What the rounds so far have not refuted.
struct Assumptions {
    /// For each loop, a class for each cell. The loop does not change the cells of class 0. Cells
    /// of any other class that are equal before the loop are equal at the start of each iteration.
    std::map<const Statement*, Ids> loops;

    /// For each array that has been stored to, the constant that all stores store, if there is one.
    std::map<std::uint32_t, std::optional<Bits>> arrays;

    bool operator==(const Assumptions& other) const = default;
};

/// One symbolic execution of the program, which weakens the assumptions that it refutes.
class Round {
public:
    Round(const Program& program, const Cells& cells, Assumptions& assumptions)
        : program_(program),
          cells_(cells),
          assumptions_(assumptions),
          ids_(program.values.size()),
          leaders_(program.values.size()) {
        std::iota(leaders_.begin(), leaders_.end(), 0);
        for (Value value = 0; value < program.values.size(); ++value) {
            const ValueInfo& info = program.values[value];
            ids_[value] = info.constant ? expressions_.constant(info.type, *info.constant)
                                        : expressions_.unique(info.type);
        }
        for (const Scalar type : cells.types()) {
            const std::size_t cell = state_->size();
            const bool is_supplied = cell < program.arrays.size() && !is_scratch(cell);
            state_->push_back(is_supplied ? expressions_.unique(type)
                                          : expressions_.number({Form::unset, type}));
        }
        visit(program.body);
    }

    /// Applies what the round has found to the program that it has executed.
    void rewrite(Program& program) const {
        Values replacements = leaders_;
        for (Value value = 0; value < replacements.size(); ++value) {
            const std::optional<Bits> bits = expressions_.known(ids_[value]);
            if (bits && !program.values[value].constant) {
                replacements[value] = program.values.size();
                program.values.push_back({expressions_[ids_[value]].type, bits});
            }
        }
        replace_operands(program.body, replacements);
        redirect_loads(program.body);
    }

private:
    /// The contents of each cell, or nothing where no path leads.
    using State = std::optional<Ids>;

    bool is_scratch(std::size_t array) const {
        const Space space = program_.arrays[array].space;
        return space == Space::shared || space == Space::local;
    }

    void redirect_loads(Statements& statements) const {
        for (Statement& statement : statements) {
            if (const auto source = sources_.find(&statement); source != sources_.end()) {
                statement.target = source->second;
            }
            redirect_loads(statement.body);
            redirect_loads(statement.otherwise);
        }
    }

    /// The first array that has the same length and contents by now.
    std::uint32_t first_like(std::uint32_t array) const {
        const auto shape = [this](std::uint32_t index) {
            const Array& info = program_.arrays[index];
            return std::tuple((*state_)[index], info.space, info.length, info.slot);
        };
        std::uint32_t first = 0;
        while (shape(first) != shape(array) || !cells_.is_tracked(first)) {
            ++first;
        }
        return first;
    }

    Ids read(const Values& values) const {
        Ids ids;
        for (const Value value : values) {
            const std::optional<std::size_t> cell = cells_.of_variable(value);
            ids.push_back(cell ? (*state_)[*cell] : ids_[value]);
        }
        return ids;
    }

    void define(Value value, Id id) {
        if (const std::optional<std::size_t> cell = cells_.of_variable(value)) {
            (*state_)[*cell] = id;
            return;
        }
        ids_[value] = id;
        const auto [entry, is_new] = available_.try_emplace(id, value);
        leaders_[value] = entry->second;
        if (is_new) {
            in_scope_.push_back(id);
        }
    }

    void visit(const Statements& statements) {
        const std::size_t outer = in_scope_.size();
        for (auto statement = statements.begin(); statement != statements.end() && state_;) {
            visit(*statement++);
        }
        for (; in_scope_.size() > outer; in_scope_.pop_back()) {
            available_.erase(in_scope_.back());
        }
    }

    void visit(const Statement& statement) {
        switch (statement.kind) {
            case Kind::compute: return visit_computation(statement);
            case Kind::load: return visit_load(statement);
            case Kind::store: return visit_store(statement);
            case Kind::branch: return visit_branch(statement);
            case Kind::block:
                visit(statement.body);
                return merge_into(state_, std::exchange(jumps_[statement.target], {}));
            case Kind::loop:
            case Kind::parallel_loop: return visit_loop(statement);
            case Kind::jump: return merge_into(jumps_[statement.target], std::exchange(state_, {}));
            default: break;
        }
    }

    void visit_computation(const Statement& statement) {
        const Value result = statement.results[0];
        define(result, expressions_.compute(statement.op, program_.values[result].type,
                                            read(statement.operands)));
    }

    void visit_load(const Statement& load) {
        if (!cells_.is_tracked(load.target)) {
            return;
        }
        sources_[&load] = first_like(load.target);
        const Scalar type = program_.arrays[load.target].type;
        const auto stored = assumptions_.arrays.find(load.target);
        const bool is_constant = stored != assumptions_.arrays.end() && stored->second;
        Ids operands = read(load.operands);
        operands.push_back((*state_)[load.target]);
        std::uint64_t place = load.results.size() * max_run_length;
        for (const Value result : load.results) {
            define(result, is_constant
                               ? expressions_.constant(type, *stored->second)
                               : expressions_.number({Form::load, type, place++, operands}));
        }
    }

    void visit_store(const Statement& store) {
        Ids operands = read(store.operands);
        std::optional<Bits>& always_stored =
            assumptions_.arrays.try_emplace(store.target, expressions_.known(operands[1]))
                .first->second;
        for (std::size_t index = 1; index < operands.size(); ++index) {
            if (expressions_.known(operands[index]) != always_stored) {
                always_stored.reset();
            }
        }
        Id& contents = (*state_)[store.target];
        operands.push_back(contents);
        contents = expressions_.number({Form::store, cells_.types()[store.target], 0, operands});
    }

    void visit_branch(const Statement& branch) {
        State other = state_;
        visit(branch.body);
        std::swap(state_, other);
        visit(branch.otherwise);
        merge_into(state_, std::move(other));
    }

    void merge_into(State& merged, State other) {
        if (!other) {
            return;
        }
        if (!merged) {
            merged = std::move(other);
            return;
        }
        const std::uint64_t place = ++merges_;
        for (std::size_t cell = 0; cell < merged->size(); ++cell) {
            Id& id = (*merged)[cell];
            if (id != (*other)[cell]) {
                id = phi(place, cell, {id, (*other)[cell]});
            }
        }
    }

    Id phi(std::uint64_t place, std::size_t cell, Ids operands) {
        return expressions_.number({Form::merge, cells_.types()[cell], place, std::move(operands)});
    }

    void visit_loop(const Statement& loop) {
        Ids& classes = assumptions_.loops.try_emplace(&loop, state_->size()).first->second;
        const std::uint64_t place = ++merges_;
        Ids& state = *state_;
        for (std::size_t cell = 0; cell < state.size(); ++cell) {
            if (classes[cell] != 0) {
                state[cell] = phi(place, cell, {state[cell], classes[cell]});
            }
        }
        const Ids at_start = state;
        visit(loop.body);
        if (loop.kind == Kind::loop) {
            merge_into(state_, std::exchange(jumps_[loop.target], {}));
        }
        if (state_) {
            split_classes(classes, at_start, *state_);
        }
        state_ = loop.kind == Kind::loop ? std::nullopt : State(at_start);
    }

    static void split_classes(Ids& classes, const Ids& at_start, const Ids& at_end) {
        std::map<std::pair<Id, Id>, Id> finer;
        for (std::size_t cell = 0; cell < classes.size(); ++cell) {
            if (classes[cell] != 0 || at_end[cell] != at_start[cell]) {
                const std::pair key(classes[cell], at_end[cell]);
                classes[cell] = finer.try_emplace(key, finer.size() + 1).first->second;
            }
        }
    }

    const Program& program_;
    const Cells& cells_;
    Assumptions& assumptions_;
    Expressions expressions_;
    Ids ids_;         // For each value that is no variable.
    Values leaders_;  // For each value, the first one in scope that has its number.
    State state_ = Ids();
    std::map<std::uint32_t, State> jumps_;  // What the jumps to each open label bring with them.
    std::map<const Statement*, std::uint32_t> sources_;  // The array that each load is to read.
    std::map<Id, Value> available_;
    Ids in_scope_;  // The keys of `available_`, in the order in which they were added.
    std::uint64_t merges_ = 0;
};

}  // namespace
}  // namespace value_numbering

void merge_equal_values(Program& program) {
    using namespace value_numbering;
    const Cells cells(program);
    Assumptions assumptions;
    for (int count = 0; count < max_rounds; ++count) {
        const Assumptions before = assumptions;
        const Round round(program, cells, assumptions);
        if (assumptions == before) {
            round.rewrite(program);
            return;
        }
    }
}

}  // namespace polyglaze::ir
