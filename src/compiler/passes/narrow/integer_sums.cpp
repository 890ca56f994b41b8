#include "compiler/passes/narrow/integer_sums.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "compiler/passes/clone.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace integer_sums {
namespace {

using Kind = Statement::Kind;

/// Adding this rounds a float to a whole number, and leaves that in its low bits.
constexpr float rounding_addend = 3 << 22;

/// The relative error of one operation on floats.
constexpr double float_rounding = 0x1p-24;

/// A longer loop is not worth compiling twice.
constexpr std::uint64_t max_summing_instructions = 400;

/// Says that a float is `(count ± error) * unit`, provided that the uniform `condition` holds.
struct Sum {
    Value count;
    Value condition;
    double unit = 1;
    double bound = 0;  ///< On the magnitude of `count`.
    double error = 0;
    bool adds_samples = false;  ///< If not, floats do as well, or a table does better.
};

using MaybeSum = std::optional<Sum>;

/// Adds to the body of a parallel loop the integers that its floats stand for, and rounds no float
/// to a sample that has one.
class SumRewriter {
public:
    SumRewriter(Emitter& emit, const Statement& loop) : emit_(emit), varying_(Effects(loop).set) {
        for_each_statement(loop.body, [this](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                ++definition_counts_[result];
                type_ = emit_.type(result) == Scalar::i16 ? Scalar::i32 : type_;
            }
        });
    }

    Statements rewritten(const Statements& statements) {
        return emit_.nested([&] {
            for (const Statement& statement : statements) {
                add(statement);
            }
        });
    }

    /// When the rewritten body is right. Nothing if it gains nothing.
    std::optional<Value> condition() const { return condition_; }

    /// The statements that compute the condition, which belong before the loop.
    Statements take_preamble() { return std::move(preamble_); }

private:
    // Conditions, which depend on uniforms alone.

    Value hoisted(Op op, const Values& operands) {
        const Value result = emit_.variable(Scalar::boolean);
        preamble_.push_back({Kind::compute, op, 0, {result}, operands});
        return result;
    }

    Value both(Value a, Value b) {
        if (emit_.known(a) || emit_.known(b)) {
            return emit_.logical_and(a, b);
        }
        return hoisted(Op::bit_and, {a, b});
    }

    Value negated(Value a) {
        return emit_.known(a) ? emit_.boolean(emit_.known(a) == 0)
                              : hoisted(Op::bit_xor, {a, always_});
    }

    Value either(Value a, Value b) { return negated(both(negated(a), negated(b))); }

    /// Whether some iteration may find that `condition` has that truth value.
    Value may_be(Value condition, bool truth) {
        if (varying_.contains(condition)) {
            return always_;
        }
        return truth ? condition : negated(condition);
    }

    // Statements.

    void add(const Statement& statement) {
        if (statement.kind == Kind::branch) {
            add_branch(statement);
        } else if (statement.kind == Kind::block) {
            emit_.append({.kind = Kind::block,
                          .target = statement.target,
                          .body = rewritten(statement.body)});
            reached_ = either(reached_, reached_by_jumps(statement.target));
        } else if (statement.kind == Kind::jump) {
            emit_.append(statement);
            reached_by_jumps(statement.target) =
                either(reached_by_jumps(statement.target), std::exchange(reached_, never_));
        } else if (statement.kind == Kind::compute) {
            add_computation(statement);
        } else {
            emit_.append(statement);
        }
    }

    Value& reached_by_jumps(std::uint32_t label) {
        return jumps_.try_emplace(label, never_).first->second;
    }

    void add_branch(const Statement& branch) {
        const Value before = reached_;
        reached_ = both(before, may_be(branch.operands[0], true));
        Statements body = rewritten(branch.body);
        const Value after_body =
            std::exchange(reached_, both(before, may_be(branch.operands[0], false)));
        emit_.branch(branch.operands[0], std::move(body), rewritten(branch.otherwise));
        reached_ = either(reached_, after_body);
    }

    void add_computation(const Statement& statement) {
        const Value result = statement.results[0];
        if (const MaybeSum sum = sample_rounded_by(statement)) {
            emit_.set(result, Op::convert_unsigned, {sum->count});
            condition_ = both(condition_.value_or(always_), sum->condition);
            return;
        }
        emit_.append(statement);
        if (definition_counts_[result] == 1) {
            definitions_[result] = &statement;
        }
        if (emit_.type(result) != Scalar::f32) {
            return;
        }
        if (definition_counts_[result] > 1) {
            assign(result, sum_of(statement.operands[0]));
        } else if (const MaybeSum sum = computed(statement); sum && fits(*sum)) {
            sums_.emplace(result, *sum);
        }
    }

    bool fits(const Sum& sum) const {
        return sum.bound < (type_ == Scalar::i16 ? 0x1p15 : 0x1p22) && sum.error < 0.25 &&
               sum.unit > 0x1p-40 && sum.unit < 0x1p40 && emit_.known(sum.condition) != 0;
    }

    /// A variable is a sum unless one of the assignments is reached that give it something else.
    void assign(Value variable, const MaybeSum& source) {
        if (!sums_.contains(variable)) {
            sums_.emplace(variable, Sum{emit_.variable(type_), always_, 0});
        }
        Sum& sum = sums_.at(variable);
        const bool is_alike = source && (sum.unit == 0 || sum.unit == source->unit);
        emit_.set(sum.count, Op::copy, {is_alike ? source->count : emit_.constant(type_, 0)});
        sum.condition =
            both(sum.condition, either(negated(reached_), is_alike ? source->condition : never_));
        if (is_alike) {
            sum = either_of(*source, sum, sum.count, sum.condition);
        }
    }

    /// The statement that sets a value, if it applies that operation. Else null.
    const Statement* made_by(Op op, Value value) const {
        const auto found = definitions_.find(value);
        return found != definitions_.end() && found->second->op == op ? found->second : nullptr;
    }

    /// The sum that a statement gives as a sample, if it takes the low bits of a rounded float.
    MaybeSum sample_rounded_by(const Statement& statement) {
        const Scalar type = emit_.type(statement.results[0]);
        const bool truncates = statement.op == Op::convert_unsigned && size_of(type) <= 2;
        const Statement* masking =
            truncates ? made_by(Op::bit_and, statement.operands[0]) : nullptr;
        if (masking == nullptr || emit_.known(masking->operands[1]) != truncate(type, ~Bits{0})) {
            return std::nullopt;
        }
        const Statement* cast = made_by(Op::bitcast, masking->operands[0]);
        const MaybeSum sum = cast != nullptr ? rounded_in(cast->operands[0]) : std::nullopt;
        const bool is_whole = sum && sum->error + sum->bound * std::abs(sum->unit - 1) < 0.25;
        return is_whole && fits(*sum) && sum->adds_samples ? sum : std::nullopt;
    }

    /// The `x` of `x + rounding_addend`.
    MaybeSum rounded_in(Value value) {
        const Statement* fused = made_by(Op::multiply_add, value);
        const Statement* addition = fused != nullptr ? fused : made_by(Op::add, value);
        if (addition == nullptr ||
            emit_.known(addition->operands.back()) != bits_of(rounding_addend)) {
            return std::nullopt;
        }
        const Values& operands = addition->operands;
        return fused != nullptr ? product(operands[0], operands[1]) : sum_of(operands[0]);
    }

    // Arithmetic on sums.

    MaybeSum sum_of(Value value) const {
        const auto found = sums_.find(value);
        return found != sums_.end() && found->second.unit != 0 ? MaybeSum(found->second)
                                                               : std::nullopt;
    }

    std::optional<double> number_in(Value value) const {
        const std::optional<Bits> bits = emit_.known(value);
        return bits ? std::optional(real_of(Scalar::f32, *bits)) : std::nullopt;
    }

    Value count_constant(double count) { return emit_.constant(type_, std::llround(count)); }

    /// A sum or a constant, in the unit of another sum.
    MaybeSum in_unit_of(const MaybeSum& other, Value value) {
        const std::optional<double> number = number_in(value);
        if (!other || !number) {
            const MaybeSum sum = sum_of(value);
            return other && sum && sum->unit == other->unit ? sum : std::nullopt;
        }
        const double count = std::round(*number / other->unit);
        const Sum sum{0, always_, other->unit, std::abs(count),
                      std::abs(*number / other->unit - count)};
        return fits(sum) ? MaybeSum(either_of(sum, sum, count_constant(count), always_))
                         : std::nullopt;
    }

    /// What is known of a value that is one of two sums.
    static Sum either_of(const Sum& a, const Sum& b, Value count, Value condition) {
        return {count,
                condition,
                a.unit,
                std::max(a.bound, b.bound),
                std::max(a.error, b.error),
                a.adds_samples || b.adds_samples};
    }

    /// Assumes that a uniform has a neutral value. That is tried only for a finished sum: others
    /// are weighted on purpose.
    MaybeSum assuming(MaybeSum sum, Value uniform, float neutral) {
        if (!sum || !sum->adds_samples || varying_.contains(uniform)) {
            return std::nullopt;
        }
        const Value number = emit_.constant(Scalar::f32, bits_of(neutral));
        sum->condition = both(sum->condition, hoisted(Op::equal, {uniform, number}));
        return sum;
    }

    /// A whole factor multiplies the count, unless it turns fractions into levels.
    MaybeSum product(Value a, Value b) {
        if (!sum_of(a)) {
            std::swap(a, b);
        }
        MaybeSum sum = sum_of(a);
        const std::optional<double> factor = number_in(b);
        if (!sum || !factor) {
            return assuming(sum, b, 1);
        }
        if (*factor == std::round(*factor) && std::abs(*factor) < 255) {
            sum->count = emit_.compute(Op::imul, {sum->count, count_constant(*factor)});
            sum->bound *= std::abs(*factor);
            sum->error *= std::abs(*factor);
        } else {
            sum->unit *= *factor;
        }
        sum->error += (sum->bound + 1) * float_rounding;
        return sum;
    }

    MaybeSum plus(Op op, const MaybeSum& a, const MaybeSum& b) {
        if (!a || !b) {
            return std::nullopt;
        }
        const double bound = a->bound + b->bound;
        const bool has_constant = emit_.known(a->count) || emit_.known(b->count);
        return Sum{emit_.compute(op, {a->count, b->count}),
                   both(a->condition, b->condition),
                   a->unit,
                   bound,
                   a->error + b->error + (bound + 1) * float_rounding,
                   a->adds_samples || b->adds_samples || !has_constant};
    }

    MaybeSum extreme(Op op, const MaybeSum& a, const MaybeSum& b) {
        if (!a || !b) {
            return std::nullopt;
        }
        return either_of(*a, *b, emit_.compute(op, {a->count, b->count}),
                         both(a->condition, b->condition));
    }

    /// A side that is no sum must not be chosen.
    MaybeSum chosen(Value condition, MaybeSum if_true, MaybeSum if_false) {
        const auto allows = [&](const MaybeSum& side, bool truth) {
            return either(negated(may_be(condition, truth)), side ? side->condition : never_);
        };
        const Value holds = both(allows(if_true, true), allows(if_false, false));
        const Sum a = if_true ? *if_true : *if_false;
        const Sum b = if_false.value_or(a);
        return either_of(a, b, emit_.compute(Op::select, {condition, a.count, b.count}), holds);
    }

    MaybeSum decoded(Value integer) {
        const Statement* widening = made_by(Op::convert_unsigned, integer);
        const Value sample = widening != nullptr ? widening->operands[0] : integer;
        const double bound = std::exp2(bit_width(emit_.type(sample))) - 1;
        return Sum{emit_.convert(Op::convert_unsigned, type_, {sample}), always_, 1, bound};
    }

    MaybeSum computed(const Statement& statement) {
        const Values& operands = statement.operands;
        const Value first = operands[statement.op == Op::select ? 1 : 0];
        const Value last = operands.back();
        if (statement.op == Op::from_unsigned) {
            return decoded(first);
        }
        if (statement.op == Op::mul || statement.op == Op::multiply_add) {
            const MaybeSum sum = product(first, operands[1]);
            if (statement.op == Op::mul) {
                return sum;
            }
            const MaybeSum addend = in_unit_of(sum, last);
            return addend ? plus(Op::iadd, sum, addend) : assuming(sum, last, 0);
        }
        const MaybeSum model = sum_of(first) ? sum_of(first) : sum_of(last);
        return model ? combined(statement, in_unit_of(model, first), in_unit_of(model, last))
                     : std::nullopt;
    }

    /// At least one of the two operands is a sum. A unary operation has it twice.
    MaybeSum combined(const Statement& statement, MaybeSum a, const MaybeSum& b) {
        const auto negative = [this](Sum sum) {
            sum.count = emit_.compute(Op::isub, {count_constant(0), sum.count});
            return sum;
        };
        switch (statement.op) {
            case Op::copy:
                return either_of(*a, *a, emit_.compute(Op::copy, {a->count}), a->condition);
            case Op::negate: return negative(*a);
            case Op::abs: return extreme(Op::smax, a, negative(*a));
            case Op::add: return b ? plus(Op::iadd, a, b) : assuming(a, statement.operands[1], 0);
            case Op::sub: return plus(Op::isub, a, b);
            case Op::min: return extreme(Op::smin, a, b);
            case Op::max: return extreme(Op::smax, a, b);
            case Op::select: return chosen(statement.operands[0], a, b);
            default: return std::nullopt;
        }
    }

    Emitter& emit_;
    std::set<Value> varying_;
    Scalar type_ = Scalar::i16;  // Of the counts.
    Value always_ = emit_.boolean(true);
    Value never_ = emit_.boolean(false);
    Value reached_ = always_;  // It holds if any iteration gets to the current statement.
    std::map<std::uint32_t, Value> jumps_;  // Likewise for the jumps to each label.
    std::optional<Value> condition_;
    Statements preamble_;
    std::map<Value, int> definition_counts_;
    std::map<Value, const Statement*> definitions_;
    std::map<Value, Sum> sums_;  // A variable's has a unit of 0 until it is given a sum.
};

void add_with_sums(Emitter& emit, Statements statements) {
    for (Statement& statement : statements) {
        if (statement.kind != Kind::parallel_loop) {
            statement.body = emit.nested([&] { add_with_sums(emit, std::move(statement.body)); });
            statement.otherwise =
                emit.nested([&] { add_with_sums(emit, std::move(statement.otherwise)); });
        } else if (!contains_loop(statement.body) &&
                   instruction_count(statement) <= max_summing_instructions) {
            SumRewriter rewriter(emit, statement);
            Statement summing = statement;
            summing.body = rewriter.rewritten(statement.body);
            if (const std::optional<Value> condition = rewriter.condition()) {
                emit.append_all(rewriter.take_preamble());
                emit.branch(*condition, {clone(emit, summing)}, {std::move(statement)});
                continue;
            }
        }
        emit.append(std::move(statement));
    }
}

}  // namespace
}  // namespace integer_sums

void sum_samples_as_integers(Program& program) {
    Emitter emit(program);
    integer_sums::add_with_sums(emit, std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
