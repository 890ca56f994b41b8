#include "compiler/backends/opencl/vectors.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "compiler/backends/opencl/syntax.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;

constexpr std::size_t lanes = 16;

/// As `opencl_pattern`, with {4} for the first operand's type.
std::string_view wide_pattern(Op op) {
    switch (op) {
        case Op::sdiv: return "as_uint16(as_int16({0}) / pgz_signed_divisor16({0}, {1}))";
        case Op::srem: return "as_uint16(as_int16({0}) % pgz_signed_divisor16({0}, {1}))";
        case Op::udiv: return "{0} / PGZ_MAX({1}, (uint16)1)";
        case Op::urem: return "{0} % PGZ_MAX({1}, (uint16)1)";
        case Op::smul_high: return "as_uint16(mul_hi(as_int16({0}), as_int16({1})))";
        case Op::smin: return "as_uint16(PGZ_MIN(as_int16({0}), as_int16({1})))";
        case Op::smax: return "as_uint16(PGZ_MAX(as_int16({0}), as_int16({1})))";
        case Op::umin: return "PGZ_MIN({0}, {1})";
        case Op::umax: return "PGZ_MAX({0}, {1})";
        case Op::shift_right_arithmetic: return "as_uint16(as_int16({0}) >> as_int16({1}))";
        case Op::sless: return "as_int16({0}) < as_int16({1})";
        case Op::equal: return "PGZ_CONVERT({0} == {1}, int16)";
        case Op::less: return "PGZ_CONVERT({0} < {1}, int16)";
        case Op::less_equal: return "PGZ_CONVERT({0} <= {1}, int16)";
        case Op::min: return "pgz_min_{3}({0}, {1})";
        case Op::max: return "pgz_max_{3}({0}, {1})";
        case Op::exp2: return "pgz_exp2_wide({0})";
        case Op::log2: return "pgz_log2_wide({0})";
        case Op::ldexp: return "ldexp({0}, as_int16({1}))";
        case Op::exponent: return "as_uint16((ilogb({0}) + 1) & PGZ_CONVERT({0} != 0, int16))";
        case Op::from_signed: return "PGZ_CONVERT(as_int16({0}), {3})";
        case Op::from_unsigned:
        case Op::convert_float:
        case Op::convert_unsigned: return "PGZ_CONVERT({0}, {3})";
        case Op::to_signed: return "pgz_to_int_{4}({0})";
        case Op::to_unsigned: return "PGZ_CONVERT({0} > 0, int16) ? convert_uint16_sat({0}) : 0u";
        case Op::to_half_bits: return "pgz_to_half_bits16({0})";
        case Op::from_half_bits: return "pgz_from_half_bits16({0})";
        case Op::double_from_words: return "as_double16(upsample({1}, {0}))";
        case Op::low_word: return "convert_uint16(as_ulong16({0}))";
        case Op::high_word: return "convert_uint16(as_ulong16({0}) >> 32)";
        default: return opencl_pattern(op);
    }
}

/// A vector of the components `pick(0)` to `pick(15)`, counted through the vectors r0, r1, ...
std::string shuffled(std::string_view type, const std::function<std::size_t(std::size_t)>& pick) {
    std::vector<std::string> components;
    components.reserve(lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        components.push_back(fmt::format("r{}.s{:x}", pick(lane) / lanes, pick(lane) % lanes));
    }
    return fmt::format("({})({})", type, fmt::join(components, ", "));
}

}  // namespace

std::string OpenClVectors::type(Scalar scalar) {
    return fmt::format("{}16", scalar == Scalar::boolean ? "int" : opencl_type(scalar));
}

std::string OpenClVectors::wide(ir::Value value) const {
    const ir::ValueInfo& info = program_.values[value];
    if (info.is_vector) {
        return name_(value);
    }
    const std::string cast =
        info.type == Scalar::boolean ? "-(int)" : fmt::format("({})", opencl_type(info.type));
    return fmt::format("(({})({}{}))", type(info.type), cast, name_(value));
}

/// A vector chooses only among vectors whose components have the size of its own.
std::string OpenClVectors::selection(const ir::Statement& statement) const {
    constexpr std::array masks{"int16",  "char16",  "short16", "int16",
                               "long16", "short16", "int16",   "long16"};
    const ir::Values& operands = statement.operands;
    const auto chosen = static_cast<std::size_t>(program_.values[statement.results[0]].type);
    const std::string condition =
        program_.values[operands[0]].is_vector
            ? fmt::format("PGZ_CONVERT({}, {})", name_(operands[0]), masks.at(chosen))
            : name_(operands[0]);
    return fmt::format("{} ? {} : {}", condition, wide(operands[1]), wide(operands[2]));
}

std::string OpenClVectors::expression(const ir::Statement& statement) const {
    if (statement.op == Op::select) {
        return selection(statement);
    }
    std::array<std::string, 3> operands;
    std::ranges::transform(statement.operands, operands.begin(),
                           [this](ir::Value value) { return wide(value); });
    const ir::Value result = statement.results[0];
    const ir::Value first = statement.operands.empty() ? result : statement.operands[0];
    return fmt::format(fmt::runtime(wide_pattern(statement.op)), operands[0], operands[1],
                       operands[2], type(program_.values[result].type),
                       type(program_.values[first].type));
}

std::string OpenClVectors::load(const ir::Statement& statement, std::string_view memory,
                                std::string_view space) const {
    const ir::Values& results = statement.results;
    const std::string index = name_(statement.operands[0]);
    const std::string vector = type(program_.values[results[0]].type);
    const bool gathers = program_.values[statement.operands[0]].is_vector;
    std::string line = "{";
    for (std::size_t i = 0; i < results.size() && !gathers; ++i) {
        line += fmt::format(" {0} r{1} = (({2} const pgz_{0}*)({3} + {4}))[{1}];", vector, i, space,
                            memory, index);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
        std::string value = "r0";
        if (gathers) {
            value = fmt::format("PGZ_GATHER({}, ({} + {}), {})", vector, memory, i, index);
        } else if (results.size() > 1) {
            value = shuffled(vector, [&](std::size_t lane) { return lane * results.size() + i; });
        }
        line += fmt::format(" {} = {};", name_(results[i]), value);
    }
    return line + " }";
}

std::string OpenClVectors::store(const ir::Statement& statement, std::string_view memory,
                                 std::string_view space) const {
    const auto scalars = std::span(statement.operands).subspan(2);
    const std::string index = name_(statement.operands[0]);
    const Scalar scalar = program_.values[scalars[0]].type;
    const std::string vector = type(scalar);
    std::string line = "{";
    for (std::size_t i = 0; i < scalars.size(); ++i) {
        line += fmt::format(" {} r{} = {};", vector, i, wide(scalars[i]));
    }
    for (std::size_t i = 0; i < scalars.size(); ++i) {
        if (program_.values[statement.operands[0]].is_vector) {
            line += fmt::format(" PGZ_SCATTER({} + {}, {}, {}, r{});", memory, i, index,
                                wide(statement.operands[1]), i);
            continue;
        }
        const auto interleave = [&](std::size_t lane) {
            const std::size_t place = i * lanes + lane;
            return place % scalars.size() * lanes + place / scalars.size();
        };
        line += fmt::format(" (({} pgz_{}*)({} + {}))[{}] = {};", space, vector, memory, index, i,
                            scalars.size() == 1 ? "r0" : shuffled(vector, interleave));
    }
    return line + " }";
}

}  // namespace polyglaze::compiler
