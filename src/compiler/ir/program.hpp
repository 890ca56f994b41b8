#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The scalar form of a shader: what is left of SPIR-V when vectors, matrices and structs have been
// split into scalars, and GLSL's functions into a few primitives. Writers for C-like languages, the
// interpreter and the analyses all start from it. Every operation is defined for all operands.

namespace polyglaze::ir {

/// Integers have no sign; operations do. The narrow ones are only loaded, stored and converted.
enum class Scalar : std::uint8_t { boolean, i8, i16, i32, f32, f64 };

/// A scalar's bit pattern, extended with zeros.
using Bits = std::uint64_t;

// clang-format off
enum class Op : std::uint8_t {
    // Any type.
    copy, select, bitcast,
    // Integers. Arithmetic wraps, and shifts take their count modulo 32.
    iadd, isub, imul, sdiv, udiv, srem, urem, smul_high, umul_high, smin, smax, umin, umax,
    shift_left, shift_right_logical, shift_right_arithmetic, leading_zeros, bit_count,
    sless, uless,
    // Integers and booleans.
    bit_and, bit_or, bit_xor, iequal,
    // Floats. Minimum and maximum prefer a number to NaN. Comparisons with NaN are false.
    add, sub, mul, div, reciprocal, negate, abs, min, max, fma, floor, ceil, trunc, round_even,
    sqrt, inverse_sqrt, exp2, log2, sin, cos, tan, asin, acos, atan, atan2,
    sinh, cosh, tanh, asinh, acosh, atanh, ldexp, exponent,
    equal, less, less_equal,
    // Conversions. Those from floats to integers saturate.
    from_signed, from_unsigned, to_signed, to_unsigned, convert_float, convert_unsigned,
    to_half_bits, from_half_bits, double_from_words, low_word, high_word,
    // Only in a widened program: whether any lane is true, the first lane, and 0, 1, 2 and so on.
    any_lane, first_lane, lane_numbers,
    // Likewise: a * b + c, in one instruction if the device has that.
    multiply_add,
    // Likewise: for floats that are not NaN, which a CPU compares in one instruction.
    finite_min, finite_max,
};
// clang-format on

/// An index into `Program::values`.
using Value = std::uint32_t;
using Values = std::vector<Value>;

struct ValueInfo {
    Scalar type;
    std::optional<Bits> constant;
    bool is_wide = false;  ///< Whether it has a scalar for each of `Program::width` lanes.
};

enum class Space : std::uint8_t {
    local,          ///< One invocation's own.
    constant,       ///< Holds `contents`.
    shared,         ///< A work group's.
    uniform,        ///< Given by name at the launch.
    buffer,         ///< Bound by name at the launch.
    group_id,       ///< Three numbers.
    invocation_id,  ///< Three numbers, within the work group.
    texture,        ///< Bound by name. A load takes x and y, and gives four floats.
    target,         ///< The four floats that a fragment shader gives, for a texture of that name.
    fragment_position,  ///< As `gl_FragCoord`.
};

/// Whether loading a scalar gives the same throughout an invocation, and costs little.
constexpr bool never_changes(Space space) {
    return space == Space::constant || space == Space::uniform || space == Space::group_id ||
           space == Space::invocation_id || space == Space::fragment_position;
}

/// What else may reach a buffer's memory while a kernel runs.
enum class Sharing : std::uint8_t {
    none,      ///< Each scalar that is written belongs to one invocation.
    aliased,   ///< Other arrays may be the same memory, and barriers may hand it on.
    coherent,  ///< Other work groups may write it at any time.
};

/// Memory: a row of scalars of one type.
struct Array {
    Space space;
    std::string name;
    Scalar type;
    std::uint64_t length = 0;  ///< 0 for a buffer.
    std::vector<Bits> contents;
    Sharing sharing = Sharing::none;

    /// Where a launch supplies the array. For a buffer, a texture or a target it is an index into
    /// the launch's buffers. For a uniform it is the offset of its first word in the launch's
    /// words.
    std::uint32_t slot = 0;
};

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
    enum class Kind : std::uint8_t {
        compute,  ///< results[0] = op(operands). Only where paths merge is a value set twice.
        load,     ///< results = the run of scalars number operands[0], of that many, in `target`.
        store,    ///< The same for operands[1...].
        /// A run for each lane. operands[0] counts scalars, not runs. If it is not wide, it is
        /// the first lane's, and the runs lie side by side.
        load_lanes,
        /// The same for operands[2...]. With a wide index, only for the lanes in operands[1].
        store_lanes,
        /// results[0] = the word operands[0] in `target`, which becomes op(that, operands[1]). With
        /// `select` it becomes operands[1] if it equals operands[2].
        atomic,
        barrier,  ///< Among the work group.
        fence,    ///< Orders accesses to shared memory, and to buffers unless `target` is 0.
        branch,   ///< `body` if operands[0], else `otherwise`.
        block,    ///< `body`. A jump to the label `target` leaves it.
        loop,     ///< `body`, for ever. A jump to the label `target` starts it again.
        jump,     ///< To the label `target`, of an enclosing block or loop.
    };

    Kind kind;
    Op op = Op::copy;
    std::uint32_t target = 0;
    Values results;
    Values operands;
    Statements body;
    Statements otherwise;
};

inline bool is_copy(const Statement& statement) {
    return statement.kind == Statement::Kind::compute && statement.op == Op::copy;
}

inline bool is_load(const Statement& statement) {
    return statement.kind == Statement::Kind::load || statement.kind == Statement::Kind::load_lanes;
}

inline bool is_store(const Statement& statement) {
    return statement.kind == Statement::Kind::store ||
           statement.kind == Statement::Kind::store_lanes;
}

inline bool is_access(const Statement& statement) {
    return is_load(statement) || is_store(statement) || statement.kind == Statement::Kind::atomic;
}

struct Program {
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::uint32_t width = 1;
    bool precise = false;  ///< Multiplications and additions must not be fused.
    std::vector<ValueInfo> values;
    std::vector<Array> arrays;
    Statements body;
};

/// Calls `visit(statement, inside_loop)` for every statement, outer ones first.
template <class Visitor>
void for_each_statement(const Statements& statements, const Visitor& visit, bool in_loop = false) {
    for (const Statement& statement : statements) {
        visit(statement, in_loop);
        const bool inner = in_loop || statement.kind == Statement::Kind::loop;
        for_each_statement(statement.body, visit, inner);
        for_each_statement(statement.otherwise, visit, inner);
    }
}

constexpr bool is_real(Scalar type) {
    return type == Scalar::f32 || type == Scalar::f64;
}

constexpr std::uint64_t size_of(Scalar type) {
    constexpr std::array<std::uint64_t, 6> sizes{1, 1, 2, 4, 4, 8};
    return sizes.at(static_cast<std::size_t>(type));
}

constexpr Bits bits_of(float number) {
    return std::bit_cast<std::uint32_t>(number);
}
constexpr Bits bits_of(double number) {
    return std::bit_cast<Bits>(number);
}

/// The number that a float or a double stands for.
constexpr double real_of(Scalar type, Bits bits) {
    return type == Scalar::f64 ? std::bit_cast<double>(bits)
                               : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

/// `number` as a float or a double.
constexpr Bits real_bits(Scalar type, double number) {
    return type == Scalar::f64 ? bits_of(number) : bits_of(static_cast<float>(number));
}

}  // namespace polyglaze::ir
