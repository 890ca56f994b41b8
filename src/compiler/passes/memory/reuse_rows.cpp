#include "compiler/passes/memory/reuse_rows.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

/// Keeping more scalars than this for all rows together would take too many registers.
constexpr std::size_t max_kept_scalars = 32;

/// Identifies a computation apart from the row that it starts from. 0 is the row's number itself.
using FormulaId = std::uint64_t;

/// In which directions a value that follows from a row's number has been clamped.
struct Clamping {
    bool from_below = false;
    bool from_above = false;
};

/// The part of an iteration that depends on nothing that changes but one row's number.
struct RowWork {
    Value row = 0;
    std::size_t position = 0;                 ///< Of the statement that sets `row`.
    std::vector<std::size_t> statements;      ///< By their positions.
    std::multimap<FormulaId, Value> results;  ///< The values that other statements read.
    bool loads_any_row = true;  ///< Whether its loads stay inside their arrays, whatever the row.

    std::vector<FormulaId> formulas() const {
        std::vector<FormulaId> ids;
        ids.reserve(results.size());
        for (const auto& [id, value] : results) {
            ids.push_back(id);
        }
        return ids;
    }
};

/// Finds the `RowWork` in the body of one loop. It looks only beyond the last statement that may
/// jump, so all that it finds runs together.
class RowWorkFinder {
public:
    RowWorkFinder(const Program& program, const DefUse& def_use, const Statement& loop)
        : program_(program), def_use_(def_use), body_(loop.body), effects_(loop) {
        for (std::size_t at = 0; at < body_.size(); ++at) {
            if (!Effects(body_[at]).exits.empty()) {
                pure_.clear();
            } else if (is_pure(body_[at])) {
                pure_.insert(at);
            }
        }
        for (const std::size_t at : pure_) {
            for (const Value result : body_[at].results) {
                definitions_[result] = &body_[at];
            }
        }
    }

    /// In the order in which the rows' numbers are computed.
    std::vector<RowWork> find() {
        const std::set<Value> rows = find_rows();
        for (const std::size_t at : pure_) {
            const Statement& statement = body_[at];
            if (const std::optional<std::size_t> owner = owner_of(statement)) {
                join(*owner, at);
            } else if (rows.contains(statement.results[0])) {
                members_[statement.results[0]] = {works_.size(), 0};
                works_.push_back({.row = statement.results[0], .position = at});
            }
        }
        for (const auto& [value, member] : members_) {
            if (member.formula != 0 && def_use_.use_count(value) > member.inner_uses) {
                works_[member.work].results.emplace(member.formula, value);
            }
        }
        std::erase_if(works_, [](const RowWork& work) { return !work.loads_any_row; });
        return std::move(works_);
    }

private:
    /// A value of a `RowWork`.
    struct Member {
        std::size_t work = 0;
        FormulaId formula = 0;
        Clamping clamping;
        std::size_t inner_uses = 0;
    };

    bool is_pure(const Statement& statement) const {
        const auto is_variable = [this](Value value) { return def_use_.is_variable(value); };
        const bool loads_fixed_data = statement.kind == Statement::Kind::load &&
                                      !effects_.synchronizes &&
                                      !effects_.stored.contains(statement.target) &&
                                      program_.arrays[statement.target].sharing == Sharing::none;
        return (statement.kind == Statement::Kind::compute || loads_fixed_data) &&
               std::ranges::none_of(statement.operands, is_variable) &&
               std::ranges::none_of(statement.results, is_variable);
    }

    std::set<Value> changing_operands(const Statement& statement) const {
        std::set<Value> changing;
        for (const Value operand : statement.operands) {
            if (effects_.set.contains(operand)) {
                changing.insert(operand);
            }
        }
        return changing;
    }

    /// A load's row is the earliest integer from which its address follows, with only invariants.
    std::set<Value> find_rows() const {
        std::set<Value> rows;
        for (const std::size_t at : pure_) {
            const Statement* step = &body_[at];
            if (!is_load(*step) || program_.arrays[step->target].space != Space::buffer) {
                continue;
            }
            while (const Statement* earlier = only_source_of(*step)) {
                step = earlier;
            }
            if (!is_load(*step)) {
                rows.insert(step->results[0]);
            }
        }
        return rows;
    }

    /// The computation of the statement's only changing operand, if that is an integer.
    const Statement* only_source_of(const Statement& statement) const {
        const std::set<Value> changing = changing_operands(statement);
        if (changing.size() != 1 || program_.values[*changing.begin()].type != Scalar::i32) {
            return nullptr;
        }
        const auto source = definitions_.find(*changing.begin());
        return source != definitions_.end() && !is_load(*source->second) ? source->second : nullptr;
    }

    /// The work to which all the changing operands belong.
    std::optional<std::size_t> owner_of(const Statement& statement) const {
        std::optional<std::size_t> owner;
        for (const Value operand : changing_operands(statement)) {
            const auto member = members_.find(operand);
            if (member == members_.end() || (owner && owner != member->second.work)) {
                return std::nullopt;
            }
            owner = member->second.work;
        }
        return owner;
    }

    Clamping clamping_of(const Statement& statement) const {
        Clamping clamping{true, true};
        bool has_invariant = false;
        for (const Value operand : statement.operands) {
            const auto member = members_.find(operand);
            if (member == members_.end()) {
                has_invariant = true;
                continue;
            }
            clamping.from_below &= member->second.clamping.from_below;
            clamping.from_above &= member->second.clamping.from_above;
        }
        const bool is_limit = !is_load(statement) && has_invariant;
        if (is_limit && statement.op == Op::smax) {
            return {true, clamping.from_above};
        }
        if (is_limit && statement.op == Op::smin) {
            return {clamping.from_below, true};
        }
        const bool is_clamped = clamping.from_below && clamping.from_above;
        return {is_clamped, is_clamped};
    }

    void join(std::size_t work, std::size_t at) {
        const Statement& statement = body_[at];
        const Clamping clamping = clamping_of(statement);
        if (is_load(statement) && !clamping.from_below) {
            works_[work].loads_any_row = false;
        }
        std::vector<std::uint64_t> formula;
        for (const Value operand : statement.operands) {
            if (const auto member = members_.find(operand); member != members_.end()) {
                ++member->second.inner_uses;
                formula.push_back(2 * member->second.formula + 1);
            } else {
                formula.push_back(std::uint64_t{2} * operand);
            }
        }
        if (!is_load(statement) && info(statement.op).has(OpInfo::commutative)) {
            std::ranges::sort(formula);
        }
        formula.insert(formula.end(), {static_cast<std::uint64_t>(statement.kind),
                                       static_cast<std::uint64_t>(statement.op), statement.target,
                                       statement.results.size()});
        for (const Value result : statement.results) {
            formula.push_back(static_cast<std::uint64_t>(program_.values[result].type));
            const FormulaId id = ids_.try_emplace(formula, ids_.size() + 1).first->second;
            members_[result] = {work, id, clamping};
        }
        works_[work].statements.push_back(at);
    }

    const Program& program_;
    const DefUse& def_use_;
    const Statements& body_;
    Effects effects_;
    std::set<std::size_t> pure_;  // The positions of the statements that may move.
    std::map<Value, const Statement*> definitions_;  // Of their results.
    std::vector<RowWork> works_;
    std::map<Value, Member> members_;
    std::map<std::vector<std::uint64_t>, FormulaId> ids_;
};

/// The variables that keep one `RowWork` from an iteration to the next.
struct KeptRow {
    RowWork work;
    Value row = 0;
    Values results;
    std::optional<std::size_t> next;  ///< The following one that computes the same function.

    /// The last of those loads a row ahead. These hold the results of its loads for `row + 1`.
    std::map<Value, Value> loaded_ahead;
};

class RowReuser {
public:
    explicit RowReuser(Program& program) : def_use_(program), emit_(program) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (statement.kind == Statement::Kind::loop && !contains_loop(statement.body)) {
                add_innermost_loop(std::move(statement));
            } else {
                emit_.append_rewritten(std::move(statement),
                                       [this](Statements list) { add(std::move(list)); });
            }
        }
    }

private:
    Value zeroed_variable(Scalar type) {
        const Value variable = emit_.variable(type);
        emit_.set(variable, Op::copy, {emit_.constant(type, 0)});
        return variable;
    }

    /// The results of the work's loads from buffers, apart from those that follow from others.
    Values first_loads_of(const RowWork& work, const Statements& body) const {
        Values loaded;
        std::set<Value> later;
        for (const std::size_t at : work.statements) {
            const Statement& statement = body[at];
            const bool is_later = std::ranges::any_of(
                statement.operands, [&](Value operand) { return later.contains(operand); });
            const bool is_first = !is_later && is_load(statement) &&
                                  emit_.program().arrays[statement.target].space == Space::buffer;
            if (is_first) {
                loaded.insert(loaded.end(), statement.results.begin(), statement.results.end());
            }
            if (is_first || is_later) {
                later.insert(statement.results.begin(), statement.results.end());
            }
        }
        return loaded;
    }

    /// Declares the variables of each function that is computed for several rows.
    std::vector<KeptRow> keep_rows(const Statement& loop) {
        std::map<std::vector<FormulaId>, std::vector<RowWork>> by_function;
        for (RowWork& work : RowWorkFinder(emit_.program(), def_use_, loop).find()) {
            by_function[work.formulas()].push_back(std::move(work));
        }
        std::vector<KeptRow> kept;
        std::size_t scalars = 0;
        for (auto& [formulas, works] : by_function) {
            const std::size_t with_these = scalars + works.size() * formulas.size();
            if (works.size() < 2 || with_these > max_kept_scalars) {
                continue;
            }
            scalars = with_these;
            for (RowWork& work : works) {
                KeptRow row{std::move(work), zeroed_variable(Scalar::i32), {}, kept.size() + 1};
                for (const auto& [formula, result] : row.work.results) {
                    row.results.push_back(zeroed_variable(emit_.type(result)));
                }
                kept.push_back(std::move(row));
            }
            kept.back().next.reset();
            for (const Value loaded : first_loads_of(kept.back().work, loop.body)) {
                kept.back().loaded_ahead[loaded] = zeroed_variable(emit_.type(loaded));
            }
        }
        return kept;
    }

    void add_innermost_loop(Statement loop) {
        const std::vector<KeptRow> kept = keep_rows(loop);
        if (kept.empty()) {
            emit_.append(std::move(loop));
            return;
        }
        std::map<std::size_t, const KeptRow*> update_after;
        std::set<std::size_t> moved;
        for (const KeptRow& row : kept) {
            update_after[row.work.position] = &row;
            moved.insert(row.work.statements.begin(), row.work.statements.end());
        }
        const Value has_rows = zeroed_variable(Scalar::boolean);
        const Statements body = std::move(loop.body);
        loop.body = emit_.nested([&] {
            for (std::size_t at = 0; at < body.size(); ++at) {
                if (!moved.contains(at)) {
                    emit_.append(body[at]);
                }
                if (const auto update = update_after.find(at); update != update_after.end()) {
                    const KeptRow& row = *update->second;
                    add_update(row, row.next ? &kept[*row.next] : nullptr, has_rows, body);
                }
            }
            emit_.set(has_rows, Op::copy, {emit_.boolean(true)});
        });
        emit_.append(std::move(loop));
    }

    /// Makes the variables hold this iteration's row, and sets the work's results from them. `next`
    /// still has its row of the previous iteration.
    void add_update(const KeptRow& kept, const KeptRow* next, Value has_rows,
                    const Statements& body) {
        const auto is_beyond = [&](const KeptRow& holder, std::uint32_t distance) {
            const Value held = emit_.compute(Op::copy, {holder.row});
            const Value wanted = emit_.compute(Op::iadd, {held, emit_.integer(distance)});
            return emit_.logical_and(emit_.compute(Op::copy, {has_rows}),
                                     emit_.compute(Op::iequal, {wanted, kept.work.row}));
        };
        const Statements update = emit_.nested([&] {
            if (next != nullptr) {
                Statements take_over = emit_.nested([&] { assign(kept.results, next->results); });
                Statements compute = emit_.nested([&] { add_work(kept, body); });
                emit_.branch(is_beyond(*next, 0), std::move(take_over), std::move(compute));
                return;
            }
            emit_.branch(emit_.logical_not(is_beyond(kept, 1)),
                         emit_.nested([&] { add_loads(kept, kept.work.row, body); }));
            add_work(kept, body);
            add_loads(kept, emit_.compute(Op::iadd, {kept.work.row, emit_.integer(1)}), body);
        });
        emit_.branch(emit_.logical_not(is_beyond(kept, 0)), update);
        emit_.set(kept.row, Op::copy, {kept.work.row});
        auto variable = kept.results.begin();
        for (const auto& [formula, result] : kept.work.results) {
            emit_.set(result, Op::copy, {*variable++});
        }
    }

    /// Appends the work's statements with new results, except those whose results `renamed` has
    /// already. Returns the new value for each old one.
    std::map<Value, Value> add_copy(const RowWork& work, const Statements& body,
                                    std::map<Value, Value> renamed) {
        for (const std::size_t at : work.statements) {
            Statement statement = body[at];
            if (renamed.contains(statement.results[0])) {
                continue;
            }
            for (Value& operand : statement.operands) {
                operand = renamed.contains(operand) ? renamed.at(operand) : operand;
            }
            for (Value& result : statement.results) {
                const Value fresh = emit_.variable(emit_.type(result));
                renamed[std::exchange(result, fresh)] = fresh;
            }
            emit_.append(std::move(statement));
        }
        return renamed;
    }

    /// Fills `loaded_ahead` from a row. The rest of the work becomes dead code.
    void add_loads(const KeptRow& kept, Value row, const Statements& body) {
        const std::map<Value, Value> renamed = add_copy(kept.work, body, {{kept.work.row, row}});
        for (const auto& [loaded, variable] : kept.loaded_ahead) {
            emit_.set(variable, Op::copy, {renamed.at(loaded)});
        }
    }

    /// Appends the work, which leaves its results in the variables.
    void add_work(const KeptRow& kept, const Statements& body) {
        std::map<Value, Value> renamed;
        for (const auto& [loaded, variable] : kept.loaded_ahead) {
            renamed[loaded] = emit_.compute(Op::copy, {variable});
        }
        renamed = add_copy(kept.work, body, std::move(renamed));
        Values results;
        for (const auto& [formula, result] : kept.work.results) {
            results.push_back(renamed.at(result));
        }
        assign(kept.results, results);
    }

    void assign(const Values& variables, const Values& values) {
        for (std::size_t i = 0; i < variables.size(); ++i) {
            emit_.set(variables[i], Op::copy, {emit_.compute(Op::copy, {values[i]})});
        }
    }

    DefUse def_use_;
    Emitter emit_;
};

}  // namespace

void reuse_rows(Program& program) {
    RowReuser reuser(program);
    reuser.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
