// Every operation, in every type, against `ir::evaluate`.

#include <fmt/ranges.h>

#include <cmath>
#include <limits>
#include <random>

#include "compiler/ir/evaluate.hpp"
#include "cpu_kernel.hpp"
#include "vector_program.hpp"

namespace polyglaze::test {
namespace {

using ir::Bits;
using ir::Op;
using ir::Scalar;

constexpr std::uint32_t sample_count = 1024;

/// An operation with its types, and its operands for each sample.
struct Sampled {
    Op op;
    Scalar result;
    std::vector<Scalar> types;
    std::array<std::vector<Bits>, 3> operands;

    std::array<Bits, 3> sample(std::size_t index) const {
        return {operands[0][index], operands[1][index], operands[2][index]};
    }
};

bool is_approximated(Op op) {
    return op >= Op::inverse_sqrt && op <= Op::atanh;
}

class RandomOperands {
public:
    Bits next(Op op, Scalar type) {
        if (ir::is_real(type)) {
            // Doubles get only the precision and range of floats.
            const double number = real();
            return ir::real_bits(type, is_approximated(op) ? static_cast<float>(number) : number);
        }
        const Bits sign = Bits{1} << (ir::bit_width(type) - 1);
        const std::array<Bits, 5> ends{0, 1, sign - 1, sign, ~Bits{0}};
        const Bits bits = pick(4) == 0 ? ends.at(pick(ends.size())) : random_() >> pick(64);
        return ir::truncate(type, pick(4) == 0 ? 0 - bits : bits);
    }

private:
    std::uint64_t pick(std::uint64_t count) { return random_() % count; }

    double real() {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        const std::array ends{0.0,    0.5,    1.0,    1.5,    2.5,      255.0,       65520.0,
                              0x1p23, 0x1p31, 0x1p32, 0x1p63, infinity, std::nan("")};
        const double fraction = std::uniform_real_distribution<>(0, 1)(random_);
        const std::array choices{ends.at(pick(ends.size())), fraction, 1 + fraction * fraction * 90,
                                 std::ldexp(fraction, static_cast<int>(pick(56)) - 28)};
        return choices.at(pick(choices.size())) * (pick(2) == 0 ? 1 : -1);
    }

    std::mt19937_64 random_{18};
};

/// The types of the operands if those that the table leaves open are `type`.
std::optional<std::vector<Scalar>> operand_types(const ir::OpInfo& operation, Scalar type,
                                                 Scalar result) {
    std::vector<Scalar> types;
    for (const ir::TypeRule& rule :
         std::span(operation.types.operands).first(operation.types.operand_count)) {
        types.push_back(rule.allowed.contains(type) ? type : rule.allowed.front());
    }
    const bool is_valid =
        !operation.has(ir::OpInfo::cpu_only) && !operation.has(ir::OpInfo::optional) &&
        operation.types.result.allowed.contains(result) &&
        types.at(operation.op == Op::select ? 1 : 0) == type &&
        (!operation.types.result.is_tied || type == result) &&
        (!operation.has(ir::OpInfo::keeps_size) || size_of(type) == size_of(result));
    return is_valid ? std::optional(types) : std::nullopt;
}

std::vector<Sampled> sample_all_operations() {
    using enum Scalar;
    constexpr std::array types{boolean, i8, i16, i32, i64, f32, f64};
    RandomOperands random;
    std::vector<Sampled> all;
    for (const ir::OpInfo& operation : ir::operations()) {
        for (std::size_t pair = 0; pair < types.size() * types.size(); ++pair) {
            const Scalar result = types.at(pair % types.size());
            const auto found = operand_types(operation, types.at(pair / types.size()), result);
            if (!found) {
                continue;
            }
            Sampled& sampled = all.emplace_back(Sampled{operation.op, result, *found});
            for (std::size_t i = 0; i < sampled.operands.size() * sample_count; ++i) {
                const std::size_t operand = std::min(i / sample_count, found->size() - 1);
                sampled.operands.at(i / sample_count)
                    .push_back(random.next(operation.op, found->at(operand)));
            }
        }
    }
    return all;
}

/// Returns the results of each operation.
std::vector<std::vector<Bits>> compute_all(const std::vector<Sampled>& all, std::uint32_t lanes,
                                           hal::InstructionSet instructions) {
    VectorProgram built(lanes);
    std::vector<std::uint32_t> outputs;
    for (const Sampled& sampled : all) {
        ir::Values operands;
        for (const Scalar type : sampled.types) {
            operands.push_back(built.input(type, sampled.operands.at(operands.size())));
        }
        outputs.push_back(built.add_buffer(sampled.result, std::vector<Bits>(sample_count)));
        built.store(outputs.back(), built.first(),
                    {built.emit.convert(sampled.op, sampled.result, operands)});
        // A block that ends in a branch is compiled alone, which is quicker.
        built.emit.branch(built.emit.compute(Op::sless, {built.first(), built.emit.integer(0)}),
                          {{.kind = ir::Statement::Kind::fence, .target = 1}});
    }
    CpuKernel(built.program, instructions).run(built.buffers, sample_count / lanes);
    std::vector<std::vector<Bits>> results;
    results.reserve(outputs.size());
    for (const std::uint32_t output : outputs) {
        results.push_back(built.contents(output));
    }
    return results;
}

/// In units of a float's last place. Exponentials magnify the rounding of their operand.
double allowed_error(Op op, double operand) {
    if (op == Op::sinh || op == Op::cosh || op == Op::tanh) {
        return 6 + 2 * std::abs(operand);
    }
    return is_approximated(op) ? 6 : 0;
}

bool is_right(const Sampled& sampled, std::size_t index, Bits actual, bool has_fma) {
    const Scalar type = sampled.types[0];
    const std::array<Bits, 3> operands = sampled.sample(index);
    const Bits expected = ir::evaluate(sampled.op, sampled.result, type, operands);
    if (actual == expected || !ir::is_real(sampled.result)) {
        return actual == expected;
    }
    const double x = ir::is_real(type) ? ir::real_of(type, operands[0]) : 0;
    const double got = ir::real_of(sampled.result, actual);
    double wanted = ir::real_of(sampled.result, expected);
    if (sampled.op == Op::fma && type == Scalar::f64 && !has_fma) {
        const double product = x * ir::real_of(type, operands[1]);
        wanted = product + ir::real_of(type, operands[2]);
    }
    const bool is_float = sampled.result == Scalar::f32 || is_approximated(sampled.op);
    if (is_float && std::abs(wanted) > std::numeric_limits<float>::max()) {
        return std::isinf(got) || got == wanted;
    }
    if (sampled.op >= Op::sin && sampled.op <= Op::tan && std::isfinite(x) && std::abs(x) > 1e6) {
        return sampled.op == Op::tan || std::abs(got) <= 1;
    }
    const double least_normal =
        is_float ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
    if (std::isnan(wanted) || (wanted != 0 && std::abs(wanted) < least_normal)) {
        return std::isnan(wanted) ? std::isnan(got) : std::abs(got) < least_normal;
    }
    const bool keeps_zeros_sign = sampled.op >= Op::floor && sampled.op <= Op::round_even;
    return !keeps_zeros_sign &&
           std::abs(got - wanted) <= allowed_error(sampled.op, x) * 0x1p-23 * std::abs(wanted) / 2;
}

bool are_same(Scalar type, Bits a, Bits b) {
    const auto is_nan = [&](Bits x) { return ir::is_real(type) && std::isnan(real_of(type, x)); };
    return a == b || (is_nan(a) && is_nan(b));
}

using Arithmetic = InstructionSetTest;

TEST_P(Arithmetic, FollowsTheDefinitionWithTheSameBitsInScalarsAndVectors) {
    static const std::vector<Sampled> all = sample_all_operations();
    ASSERT_GT(all.size(), 200);
    const auto scalars = compute_all(all, 1, GetParam());
    const auto vectors = compute_all(all, 2 * hal::vector_width_of(GetParam()), GetParam());
    for (std::size_t i = 0; i < all.size(); ++i) {
        for (std::size_t k = 0; k < sample_count; ++k) {
            if (!is_right(all[i], k, scalars[i][k], GetParam() != hal::InstructionSet::sse2) ||
                !are_same(all[i].result, scalars[i][k], vectors[i][k])) {
                ADD_FAILURE() << fmt::format(
                    "{} from {} to {} of {:#x} gives {:#x}, and {:#x} in a vector",
                    ir::info(all[i].op).name, ir::name_of(all[i].types[0]),
                    ir::name_of(all[i].result), fmt::join(all[i].sample(k), ", "), scalars[i][k],
                    vectors[i][k]);
                break;
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, Arithmetic, Arithmetic::all(), Arithmetic::name_of);

}  // namespace
}  // namespace polyglaze::test
