#pragma once

#include <vector>

#include "compiler/backends/spirv/builder.hpp"
#include "compiler/ir/operations.hpp"
#include "hal/description.hpp"

namespace polyglaze::compiler {

/// The operations that must be replaced by formulas, because Vulkan defines its own too loosely.
std::vector<ir::Op> operations_missing_in_spirv(const hal::Description& device);

/// Writes the operations of the IR. Where Vulkan leaves a result undefined, it adds what gives the
/// result of `ir::evaluate`.
class SpirvArithmetic {
public:
    /// With `is_precise`, the driver may not fuse or reorder arithmetic.
    SpirvArithmetic(SpirvBuilder& builder, const hal::Description& device, bool is_precise);

    SpirvValue compute(ir::Op op, ir::Scalar result_type, const SpirvValues& operands);

    /// Applies an integer operation to a value and a constant of its type.
    SpirvValue compute(ir::Op op, const SpirvValue& value, ir::Bits constant);

    /// Truncates an integer, or extends it with zeros.
    SpirvValue resize(const SpirvValue& integer, ir::Scalar type);

    /// Gives a value's bits another type. If one type is a half, the other may be any integer that
    /// has the half in its low bits.
    SpirvValue reinterpret(const SpirvValue& value, ir::Scalar type);

private:
    SpirvValue on_booleans(ir::Op op, const SpirvValues& operands);
    SpirvValue on_integers(ir::Op op, ir::Scalar result_type, const SpirvValues& operands);
    SpirvValue on_pairs(GLSLstd450 function, const SpirvValues& words);
    SpirvValue resize_signed(const SpirvValue& x, ir::Scalar type);
    SpirvValue on_reals(ir::Op op, ir::Scalar result_type, const SpirvValues& operands);
    SpirvValue in_floats(ir::Op op, ir::Scalar result_type, SpirvValues operands);

    SpirvValue select(const SpirvValue& condition, const SpirvValue& a, const SpirvValue& b);
    SpirvValue equals(const SpirvValue& integer, ir::Bits constant);
    SpirvValue real(ir::Scalar type, double number);
    SpirvValue with_rounding_kept(const SpirvValue& result);
    SpirvValue convert_real(const SpirvValue& number, ir::Scalar type);
    SpirvValue with_special_cases(ir::Op op, const SpirvValue& x, const SpirvValue& result);
    SpirvValue float_from_word(const SpirvValue& word);
    SpirvValue to_integer(const SpirvValue& number, ir::Scalar type, bool is_signed);
    SpirvValue divide(ir::Op op, const SpirvValue& dividend, const SpirvValue& divisor);
    SpirvValue safe_divisor(const SpirvValue& dividend, const SpirvValue& divisor, bool is_signed);
    SpirvValue high_product(const SpirvValues& factors, bool is_signed);
    SpirvValue count_bits(const SpirvValue& integer);
    SpirvValue count_leading_zeros(const SpirvValue& integer);
    SpirvValues words_of(const SpirvValue& wide);

    SpirvBuilder& builder_;
    bool has_rough_functions_;
    bool is_precise_;
};

}  // namespace polyglaze::compiler
