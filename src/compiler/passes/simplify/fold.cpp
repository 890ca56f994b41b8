#include "compiler/passes/simplify/fold.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/ir/exact_evaluation.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/simplify/linear_form.hpp"
#include "compiler/passes/trivial_phis.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

class Folder {
public:
    explicit Folder(Program& program)
        : program_(program),
          def_use_(program),
          emit_(program),
          forms_(program),
          is_written_(program.arrays.size()) {
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            if (is_access(statement) && !is_load(statement)) {
                is_written_[statement.target] = true;
            }
        });
    }

    /// Returns whether a branch was removed, which may leave trivial phis.
    bool fold() {
        add(std::exchange(program_.body, {}));
        return removed_branch_;
    }

private:
    /// Identifies a computation or a load by its kind, operation, array, the type, lanes and number
    /// of its results, and its operands.
    using Expression = std::vector<std::uint64_t>;

    Value constant(Scalar type, Bits bits) {
        const auto [entry, is_new] = constants_.try_emplace({type, truncate(type, bits)});
        if (is_new) {
            entry->second = emit_.constant(type, bits);
        }
        return entry->second;
    }

    Value resolve(Value value) {
        if (const std::optional<Bits> bits = emit_.known(value)) {
            return constant(emit_.type(value), *bits);
        }
        const auto found = replacements_.find(value);
        return found != replacements_.end() ? found->second : value;
    }

    bool has_variable(const Values& values) const {
        return std::ranges::any_of(values, [this](Value v) { return def_use_.is_variable(v); });
    }

    /// Like the other `add` functions, it returns whether control can reach the end.
    bool add(Statements statements) {
        return std::ranges::all_of(statements, [this](Statement& next) { return add(next); });
    }

    bool add(Statement& statement) {
        for (Value& operand : statement.operands) {
            operand = resolve(operand);
        }
        if (statement.kind == Kind::branch) {
            return add_branch(statement);
        }
        if (has_label(statement) || is_loop(statement)) {
            return add_construct(statement);
        }
        const bool jumps = statement.kind == Kind::jump;
        if (jumps) {
            jump_targets_.insert(statement.target);
        }
        if (is_copy(statement)) {
            add_copy(statement.results[0], statement.operands[0]);
        } else if (statement.kind == Kind::compute || is_load(statement)) {
            add_expression(statement);
        } else {
            memory_version_ += jumps ? 0 : 1;
            emit_.append(std::move(statement));
        }
        return !jumps;
    }

    bool add_nested(Statements& statements) {
        bool reaches_end = false;
        available_.emplace_back();
        statements = emit_.nested([&] { reaches_end = add(std::move(statements)); });
        available_.pop_back();
        contents_.clear();
        return reaches_end;
    }

    bool add_branch(Statement& branch) {
        if (const std::optional<Bits> truth = emit_.known(branch.operands[0])) {
            removed_branch_ = true;
            return add(std::move(*truth != 0 ? branch.body : branch.otherwise));
        }
        if (const std::optional<Value> opposite = negated_by(branch.operands[0]);
            opposite && !branch.otherwise.empty()) {
            branch.operands[0] = *opposite;
            std::swap(branch.body, branch.otherwise);
        }
        const bool body_ends = add_nested(branch.body);
        const bool otherwise_ends = add_nested(branch.otherwise);
        emit_.append(std::move(branch));
        return body_ends || otherwise_ends;
    }

    bool add_construct(Statement& construct) {
        if (is_loop(construct)) {
            contents_.clear();
            ++memory_version_;
        }
        const bool reaches_end = add_nested(construct.body);
        const bool is_left = construct.kind == Kind::parallel_loop ||
                             (construct.kind == Kind::block &&
                              (reaches_end || jump_targets_.contains(construct.target)));
        emit_.append(std::move(construct));
        return is_left;
    }

    void add_copy(Value result, Value source) {
        if (const auto content = contents_.find(source); content != contents_.end()) {
            source = content->second;
        }
        const bool is_same = !def_use_.is_variable(source) &&
                             program_.values[source].lanes == program_.values[result].lanes;
        if (is_same && !def_use_.is_variable(result)) {
            replacements_[result] = source;
            return;
        }
        if (is_same) {
            contents_[result] = source;
        } else {
            contents_.erase(result);
        }
        emit_.set(result, Op::copy, {source});
    }

    void add_expression(Statement& statement) {
        for (const Value result : statement.results) {
            contents_.erase(result);
        }
        if (has_variable(statement.operands) || has_variable(statement.results)) {
            emit_.append(std::move(statement));
            return;
        }
        if (const std::optional<Value> simpler = simplified(statement)) {
            add_copy(statement.results[0], *simpler);
            return;
        }
        Expression expression = expression_of(statement);
        if (const Values* earlier = find_available(expression)) {
            for (std::size_t i = 0; i < earlier->size(); ++i) {
                replacements_[statement.results[i]] = (*earlier)[i];
            }
            return;
        }
        if (statement.op == Op::bit_xor && is_number(statement.operands[1], 1) &&
            emit_.type(statement.results[0]) == Scalar::boolean) {
            negations_[statement.results[0]] = statement.operands[0];
        }
        available_.back().emplace(std::move(expression), statement.results);
        emit_.append(std::move(statement));
    }

    const Values* find_available(const Expression& expression) const {
        for (const auto& scope : available_) {
            if (const auto found = scope.find(expression); found != scope.end()) {
                return &found->second;
            }
        }
        return nullptr;
    }

    Expression expression_of(const Statement& statement) {
        const ValueInfo& result = program_.values[statement.results[0]];
        Expression expression(statement.operands.begin(), statement.operands.end());
        if (is_load(statement)) {
            const Sharing sharing = program_.arrays[statement.target].sharing;
            memory_version_ += sharing == Sharing::coherent ? 1 : 0;
            const bool may_change = is_written_[statement.target] || sharing != Sharing::none;
            expression.insert(expression.end(), {statement.target, statement.results.size(),
                                                 may_change ? memory_version_ : 0});
        } else if (info(statement.op).has(OpInfo::commutative)) {
            std::ranges::sort(expression);
        }
        expression.insert(
            expression.end(),
            {static_cast<std::uint64_t>(statement.kind), static_cast<std::uint64_t>(statement.op),
             static_cast<std::uint64_t>(result.type), result.lanes});
        return expression;
    }

    bool is_number(Value value, int number) const {
        const Scalar type = emit_.type(value);
        return emit_.known(value) ==
               (is_real(type) ? real_bits(type, number) : truncate(type, number));
    }

    std::optional<Value> negated_by(Value condition) const {
        const auto found = negations_.find(condition);
        return found != negations_.end() ? std::optional(found->second) : std::nullopt;
    }

    /// Returns a value that equals the statement's result, or else may make the statement simpler.
    std::optional<Value> simplified(Statement& statement) {
        if (statement.kind == Kind::compute) {
            canonicalize(statement);
            join_offsets(statement);
        }
        forms_.note(statement);
        if (statement.kind != Kind::compute || statement.operands.empty()) {
            return std::nullopt;
        }
        if (const std::optional<Value> folded = evaluated(statement)) {
            return folded;
        }
        if (const std::optional<Value> operand = unchanged_operand(statement)) {
            return operand;
        }
        if (statement.op == Op::iequal && statement.operands[0] == statement.operands[1]) {
            return constant(Scalar::boolean, 1);
        }
        return with_terms_cancelled(statement);
    }

    /// Puts a constant last, and drops negations of conditions and factors of 1.
    void canonicalize(Statement& statement) const {
        Values& operands = statement.operands;
        const bool has_factors = statement.op == Op::multiply_add;
        if ((has_factors || info(statement.op).has(OpInfo::commutative)) &&
            emit_.known(operands[0]) && !is_number(operands[1], 1)) {
            std::swap(operands[0], operands[1]);
        }
        if (has_factors && is_number(operands[1], 1)) {
            statement.op = Op::add;
            operands = {operands[0], operands[2]};
        } else if (statement.op == Op::select && negated_by(operands[0])) {
            operands = {*negated_by(operands[0]), operands[2], operands[1]};
        }
    }

    /// Turns `(x + 2) + -1` into `x + 1`, so that neighboring pixels find the taps that they share.
    void join_offsets(Statement& sum) {
        if (sum.op != Op::iadd || !emit_.known(sum.operands[1])) {
            return;
        }
        if (const auto inner = offsets_.find(sum.operands[0]); inner != offsets_.end()) {
            const auto [base, offset] = inner->second;
            const Bits total = offset + emit_.known(sum.operands[1]).value();
            sum.operands = {base, constant(emit_.type(base), total)};
        }
        offsets_[sum.results[0]] = {sum.operands[0], emit_.known(sum.operands[1]).value()};
    }

    std::optional<Value> evaluated(const Statement& statement) {
        std::array<Bits, 3> bits{};
        for (std::size_t i = 0; i < statement.operands.size(); ++i) {
            const std::optional<Bits> known = emit_.known(statement.operands[i]);
            if (!known) {
                return std::nullopt;
            }
            bits.at(i) = *known;
        }
        const Scalar type = emit_.type(statement.results[0]);
        const std::optional<Bits> result =
            evaluate_exactly(statement.op, type, emit_.type(statement.operands[0]), bits);
        return result ? std::optional(constant(type, *result)) : std::nullopt;
    }

    /// The operand that is also the result, as in `x * 1` or `x & 0`.
    std::optional<Value> unchanged_operand(const Statement& statement) const {
        const Value first = statement.operands.front();
        const Value last = statement.operands.back();
        const auto provided = [](bool holds, Value value) {
            return holds ? std::optional(value) : std::nullopt;
        };
        switch (statement.op) {
            case Op::select:
                return provided(emit_.known(first) || statement.operands[1] == last,
                                emit_.known(first) == 1 ? statement.operands[1] : last);
            case Op::bit_and:
            case Op::bit_or: {
                const int neutral = statement.op == Op::bit_and ? -1 : 0;
                return is_number(last, neutral)
                           ? first
                           : provided(first == last || is_number(last, ~neutral), last);
            }
            case Op::bit_xor:
                return is_number(last, 1) ? negated_by(first) : provided(is_number(last, 0), first);
            case Op::imul: return is_number(last, 0) ? last : provided(is_number(last, 1), first);
            case Op::mul:
            case Op::div:
            case Op::reciprocal: return provided(is_number(last, 1), first);
            case Op::smin:
            case Op::smax: return provided(first == last, first);
            default: {
                const bool adds = statement.op == Op::iadd || statement.op == Op::isub;
                const bool shifts = info(statement.op).has(OpInfo::shifts);
                return provided((adds || shifts) && is_number(last, 0), first);
            }
        }
    }

    /// Computes a sum anew if its operands have a term that it lacks, as in `(p + offset) - p`.
    std::optional<Value> with_terms_cancelled(const Statement& statement) {
        const Value result = statement.results[0];
        if ((statement.op != Op::iadd && statement.op != Op::isub) ||
            emit_.type(result) != Scalar::i32) {
            return std::nullopt;
        }
        const LinearForm sum = forms_.of(result);
        const auto is_kept = [&](const auto& term) { return sum.terms.contains(term.first); };
        if (sum.terms.contains(result) ||
            std::ranges::all_of(forms_.of(statement.operands[1]).terms, is_kept)) {
            return std::nullopt;
        }
        Value simpler = 0;
        add(emit_.nested([&] { simpler = forms_.emit_sum(emit_, sum); }));
        return resolve(simpler);
    }

    Program& program_;
    DefUse def_use_;
    Emitter emit_;
    LinearForms forms_;
    std::vector<bool> is_written_;  // For each array.
    std::map<std::pair<Scalar, Bits>, Value> constants_;
    std::map<Value, Value> replacements_;
    std::map<Value, Value> contents_;   // What variables were last set to, in straight code.
    std::map<Value, Value> negations_;  // For each result of a logical not, its operand.
    std::map<Value, std::pair<Value, Bits>> offsets_;  // For each sum with a constant, its terms.
    std::vector<std::map<Expression, Values>> available_{1};  // One for each open statement list.
    std::set<std::uint32_t> jump_targets_;
    std::uint64_t memory_version_ = 1;  // It grows wherever memory may change.
    bool removed_branch_ = false;
};

}  // namespace

void fold(Program& program) {
    Folder(program).fold();
}

void simplify(Program& program) {
    constexpr int max_rounds = 4;
    bool may_find_more = true;
    for (int round = 0; may_find_more && round < max_rounds; ++round) {
        remove_trivial_phis(program);
        may_find_more = Folder(program).fold();
        remove_dead_code(program);
    }
}

}  // namespace polyglaze::ir
