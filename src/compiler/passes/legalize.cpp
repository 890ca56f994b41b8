#include "compiler/passes/legalize.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "base/fail.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/emitter.hpp"
#include "compiler/passes/trivial_phis.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

TypeSet types_used_by(const Program& program) {
    TypeSet types;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        for (const Values* values : {&statement.results, &statement.operands}) {
            for (const Value value : *values) {
                types = types | TypeSet{program.values[value].type};
            }
        }
    });
    return types;
}

/// Emits the 32-bit arithmetic that makes a promoted value behave as its narrow type does.
class NarrowArithmetic {
public:
    NarrowArithmetic(Emitter& emit, bool has_bit_operations)
        : emit_(emit), has_bit_operations_(has_bit_operations) {}

    /// Drops the bits that do not fit `type`.
    Value wrap(Value word, Scalar type) const {
        const std::uint32_t modulus = 1U << bit_width(type);
        if (has_bit_operations_) {
            return apply(Op::bit_and, word, modulus - 1);
        }
        const Value remainder = apply(Op::srem, word, modulus);
        const Value is_negative = apply(Op::sless, remainder, 0);
        return emit_.compute(Op::select,
                             {is_negative, apply(Op::iadd, remainder, modulus), remainder});
    }

    Value sign_extend(Value word, Scalar type) const {
        const std::uint32_t modulus = 1U << bit_width(type);
        const Value is_positive = apply(Op::sless, word, modulus / 2);
        return emit_.compute(Op::select, {is_positive, word, apply(Op::isub, word, modulus)});
    }

    /// Converts a floating-point number to `type`, as `to_signed` or `to_unsigned` does.
    Value saturate(Value number, Scalar type, bool is_signed) const {
        const std::uint32_t modulus = 1U << bit_width(type);
        const std::uint32_t least = is_signed ? 0 - modulus / 2 : 0;
        const Value word = emit_.convert(Op::to_signed, Scalar::i32, {number});
        const Value clamped = apply(Op::smin, apply(Op::smax, word, least), least + modulus - 1);
        return is_signed ? wrap(clamped, type) : clamped;
    }

    Value round_to_half(Value number) const {
        if (has_bit_operations_) {
            return emit_.compute(Op::from_half_bits, {emit_.compute(Op::to_half_bits, {number})});
        }
        // A half has 11 significant bits, and none of them is below 2^-24.
        const Value exponent = emit_.convert(Op::exponent, Scalar::i32, {number});
        const Value last_bit = apply(Op::smax, apply(Op::isub, exponent, 11), -24);
        const Value scale = emit_.compute(Op::isub, {emit_.integer(0), last_bit});
        const Value steps =
            emit_.compute(Op::round_even, {emit_.compute(Op::ldexp, {number, scale})});
        const Value rounded = emit_.compute(Op::ldexp, {steps, last_bit});

        constexpr float least_overflow = 65520;
        const Value fits =
            emit_.compute(Op::less, {emit_.compute(Op::abs, {number}), real(least_overflow)});
        const Value infinity = real(std::numeric_limits<float>::infinity());
        return emit_.compute(Op::select,
                             {fits, rounded, emit_.compute(Op::mul, {number, infinity})});
    }

    /// The operation to apply to zero-extended operands. The signed one gives the same result for
    /// them, and exists on every device.
    Op for_zero_extended(Op op) const {
        if (has_bit_operations_) {
            return op;
        }
        switch (op) {
            case Op::udiv: return Op::sdiv;
            case Op::urem: return Op::srem;
            case Op::from_unsigned: return Op::from_signed;
            default: return op;
        }
    }

    Value apply(Op op, Value word, std::int64_t constant) const {
        return emit_.compute(op, {word, emit_.integer(static_cast<std::uint32_t>(constant))});
    }

private:
    Value real(float number) const { return emit_.add_value({Scalar::f32, bits_of(number)}); }

    Emitter& emit_;
    bool has_bit_operations_;
};

/// Promotes the values in place, so they keep their numbers.
class Legalizer {
public:
    Legalizer(Program& program, const Features& features)
        : program_(program),
          features_(features),
          original_values_(program.values),
          emit_(program),
          arithmetic_(emit_, features.has_bit_operations) {}

    void legalize() {
        for (ValueInfo& value : program_.values) {
            if (value.constant) {
                value.constant = promoted(value.type, *value.constant);
            }
            value.type = promoted(value.type);
        }
        for (Array& array : program_.arrays) {
            promote(array);
        }
        add(std::exchange(program_.body, {}));
    }

private:
    Scalar original_type(Value value) const { return original_values_[value].type; }

    bool is_emulated(Scalar type) const {
        return narrow_types.contains(type) && !features_.native_types.contains(type);
    }

    Scalar promoted(Scalar type) const {
        if (!is_emulated(type)) {
            return type;
        }
        return is_real(type) ? Scalar::f32 : Scalar::i32;
    }

    Bits promoted(Scalar type, Bits bits) const {
        return is_real(type) && is_emulated(type) ? real_bits(Scalar::f32, real_of(type, bits))
                                                  : bits;
    }

    void promote(Array& array) const {
        for (Bits& bits : array.contents) {
            bits = promoted(array.type, bits);
        }
        if (array.space != Space::buffer) {
            array.type = promoted(array.type);
        } else if (is_real(array.type) && is_emulated(array.type)) {
            array.type = Scalar::i16;
        }
    }

    bool has_emulated(const Values& values) const {
        return std::ranges::any_of(
            values, [this](Value value) { return is_emulated(original_type(value)); });
    }

    void add(Statements statements) {
        for (Statement& statement : statements) {
            const bool is_affected =
                has_emulated(statement.operands) || has_emulated(statement.results);
            if (is_affected && statement.kind == Kind::compute && !is_copy(statement)) {
                emit_.set(statement.results[0], Op::copy, {emulate(statement)});
            } else if (is_affected && is_access(statement) &&
                       program_.arrays[statement.target].space == Space::buffer) {
                add_buffer_access(statement);
            } else {
                emit_.append_rewritten(std::move(statement),
                                       [&](Statements list) { add(std::move(list)); });
            }
        }
    }

    /// Converts an integer or a floating-point number to another size, if the size differs.
    Value resize(Op op, Scalar type, Value value) {
        return emit_.type(value) == type ? value : emit_.convert(op, type, {value});
    }

    /// From the bits of a half to its promoted value.
    Value decode_half(Value bits) {
        return emit_.compute(Op::from_half_bits, {resize(Op::convert_unsigned, Scalar::i32, bits)});
    }

    /// Splits a run into single elements, and converts each.
    void add_buffer_access(const Statement& access) {
        const Scalar stored_type = program_.arrays[access.target].type;
        const std::span data =
            is_load(access) ? std::span(access.results) : std::span(access.operands).subspan(1);
        const bool holds_halves = original_type(data[0]) == Scalar::f16;
        const Value first = data.size() == 1
                                ? access.operands[0]
                                : arithmetic_.apply(Op::imul, access.operands[0], std::ssize(data));
        for (std::uint32_t i = 0; i < data.size(); ++i) {
            const Value index = i == 0 ? first : arithmetic_.apply(Op::iadd, first, i);
            if (is_load(access)) {
                const Value element = emit_.add_value({stored_type});
                emit_.append({Kind::load, Op::copy, access.target, {element}, {index}});
                const Value word = resize(Op::convert_unsigned, Scalar::i32, element);
                emit_.set(data[i], holds_halves ? Op::from_half_bits : Op::copy, {word});
            } else {
                const Value word =
                    holds_halves ? emit_.compute(Op::to_half_bits, {data[i]}) : data[i];
                const Value element = resize(Op::convert_unsigned, stored_type, word);
                emit_.append({Kind::store, Op::copy, access.target, {}, {index, element}});
            }
        }
    }

    /// The operands of a computation, as its operation reads them.
    Values extended_operands(const Statement& statement) const {
        const OpInfo& operation = info(statement.op);
        Values operands = statement.operands;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const Scalar type = original_type(operands[i]);
            if (i == 1 && operation.has(OpInfo::shifts)) {
                operands[i] = arithmetic_.apply(Op::bit_and, operands[i], bit_width(type) - 1);
            } else if (operation.has(OpInfo::reads_signed) && is_emulated(type)) {
                operands[i] = arithmetic_.sign_extend(operands[i], type);
            }
        }
        return operands;
    }

    /// Between a half and an `i16`, either of which may be native.
    Value emulate_bitcast(Value operand, Scalar from, Scalar to) {
        if (from == to) {
            return operand;
        }
        if (!is_emulated(Scalar::f16)) {
            const Value narrow =
                is_real(from) ? operand : resize(Op::convert_unsigned, Scalar::i16, operand);
            const Value cast = emit_.convert(Op::bitcast, to, {narrow});
            return resize(Op::convert_unsigned, promoted(to), cast);
        }
        if (is_real(to)) {
            return decode_half(operand);
        }
        const Value word = emit_.compute(Op::to_half_bits, {operand});
        return resize(Op::convert_unsigned, promoted(to), word);
    }

    /// The result in the promoted type, before it is wrapped or rounded.
    Value compute_promoted(const Statement& statement) {
        const Op op = statement.op;
        const Scalar from = original_type(statement.operands[0]);
        const Scalar to = original_type(statement.results[0]);
        const Values operands = extended_operands(statement);
        switch (op) {
            case Op::bitcast: return emulate_bitcast(operands[0], from, to);
            case Op::smul_high:
            case Op::umul_high:
                return arithmetic_.apply(Op::shift_right_logical, emit_.compute(Op::imul, operands),
                                         bit_width(to));
            case Op::leading_zeros:
                return arithmetic_.apply(Op::isub, emit_.compute(op, operands), 32 - bit_width(to));
            case Op::convert_float:
            case Op::convert_signed:
            case Op::convert_unsigned: return resize(op, promoted(to), operands[0]);
            default:
                return emit_.convert(is_emulated(from) ? arithmetic_.for_zero_extended(op) : op,
                                     promoted(to), operands);
        }
    }

    Value emulate(const Statement& statement) {
        const Op op = statement.op;
        const Scalar type = original_type(statement.results[0]);
        if (is_emulated(type) && (op == Op::to_signed || op == Op::to_unsigned)) {
            return arithmetic_.saturate(statement.operands[0], type, op == Op::to_signed);
        }
        const Value result = compute_promoted(statement);
        const bool may_not_fit = info(op).has(OpInfo::rounds) || info(op).has(OpInfo::reads_signed);
        if (!is_emulated(type) || !may_not_fit) {
            return result;
        }
        return is_real(type) ? arithmetic_.round_to_half(result) : arithmetic_.wrap(result, type);
    }

    Program& program_;
    const Features& features_;
    std::vector<ValueInfo> original_values_;
    Emitter emit_;
    NarrowArithmetic arithmetic_;
};

}  // namespace

void legalize_types(Program& program, const Features& features) {
    const TypeSet missing = types_used_by(program) - features.native_types;
    if (missing.contains(Scalar::f64)) {
        base::fail(ErrorCode::unsupported, "the device has no 'double'; use 'float'");
    }
    if (missing.contains(Scalar::i64)) {
        base::fail(ErrorCode::unsupported, "the device has no 64-bit integers");
    }
    if (missing.size() > 0) {
        Legalizer(program, features).legalize();
        remove_trivial_phis(program);  // It bypasses the copies that set the promoted results.
        remove_dead_code(program);
    }
}

}  // namespace polyglaze::ir
