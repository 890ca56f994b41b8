#include "compiler/backends/llvm/operand.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace polyglaze::compiler::llvm {
namespace {

/// LLVM reads a decimal literal as a double, which must be exact for the type.
std::string literal(Scalar scalar, ir::Bits bits) {
    if (scalar == Scalar::boolean) {
        return bits != 0 ? "true" : "false";
    }
    if (ir::is_integer(scalar)) {
        return fmt::to_string(ir::signed_of(scalar, bits));
    }
    if (const double number = ir::real_of(scalar, bits); std::isfinite(number)) {
        return fmt::format("{:#}", number);
    }
    const Operand word = constant_bits({integer_of_size(ir::size_of(scalar))}, bits);
    return fmt::format("bitcast ({} to {})", word, Type{scalar});
}

}  // namespace

std::string Type::text() const {
    constexpr std::array names{"i1", "i8", "i16", "i32", "i64", "half", "float", "double"};
    const char* name = names.at(static_cast<std::size_t>(scalar));
    return lanes == 1 ? name : fmt::format("<{} x {}>", lanes, name);
}

std::string Type::suffix() const {
    const std::string name =
        fmt::format("{}{}", ir::is_real(scalar) ? "f" : "i", bit_width(scalar));
    return lanes == 1 ? name : fmt::format("v{}{}", lanes, name);
}

Operand constant_bits(Type type, ir::Bits bits) {
    bits = ir::truncate(type.scalar, bits);
    if (type.lanes == 1) {
        return {type, literal(type.scalar, bits), bits};
    }
    if (bits == 0) {
        return {type, "zeroinitializer", bits};
    }
    // `splat` would say the same, but only from LLVM 18 on.
    return {
        type,
        fmt::format("shufflevector (<1 x {0}> <{0} {1}>, <1 x {0}> poison, {2})", Type{type.scalar},
                    literal(type.scalar, bits), constant_bits({Scalar::i32, type.lanes}, 0)),
        bits};
}

Operand constant(Type type, double number) {
    return constant_bits(type, ir::is_real(type.scalar)
                                   ? ir::real_bits(type.scalar, number)
                                   : static_cast<ir::Bits>(static_cast<std::int64_t>(number)));
}

Operand constant_vector(Scalar scalar, const std::vector<ir::Bits>& lanes) {
    Operands elements;
    for (const ir::Bits bits : lanes) {
        elements.push_back(constant_bits({scalar}, bits));
    }
    return {{scalar, static_cast<std::uint32_t>(lanes.size())},
            fmt::format("<{}>", fmt::join(elements, ", "))};
}

Operand ramp(std::uint32_t lanes, std::uint32_t step) {
    std::vector<ir::Bits> numbers(lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        numbers[lane] = lane * step;
    }
    return constant_vector(Scalar::i32, numbers);
}

}  // namespace polyglaze::compiler::llvm
