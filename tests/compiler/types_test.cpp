// Arithmetic in narrow integers, 64-bit integers and halves on each device, whether it is native
// there or legalized, against `ir::evaluate`. The cases come from the table of operations.

#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <random>

#include "api/internals.hpp"
#include "compiler/backends/registry.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/evaluate.hpp"
#include "device/harness.hpp"
#include "drivers/native/driver.hpp"
#include "run_on_device.hpp"

namespace polyglaze::test {
namespace {

using ir::Bits;
using ir::Op;
using ir::OpInfo;
using ir::Scalar;
using ir::Space;
using ir::Value;
using enum ir::Scalar;

constexpr std::uint32_t invocations = 128;
constexpr std::array every_type{boolean, i8, i16, i32, i64, f16, f32, f64};

/// An operation with the types of its result and operands.
struct Case {
    Op op;
    Scalar result;
    std::vector<Scalar> operands;

    /// Whether devices may compute it to within a few units in the last place of a float.
    bool is_approximate() const {
        return op == Op::div || op == Op::reciprocal || (op >= Op::sqrt && op <= Op::atanh);
    }

    bool needs_bit_operations() const {
        constexpr std::array bitwise{Op::bitcast,   Op::bit_and,      Op::bit_or,
                                     Op::bit_xor,   Op::bit_count,    Op::smul_high,
                                     Op::umul_high, Op::leading_zeros};
        return std::ranges::count(bitwise, op) > 0 || ir::info(op).has(OpInfo::shifts) ||
               (op == Op::from_unsigned && operands[0] == i32) ||
               (op == Op::to_unsigned && result == i32);
    }
};

/// The case in which all types that the table leaves open are `operand`, apart from the result's.
std::optional<Case> case_of(const OpInfo& operation, Scalar operand, Scalar result) {
    Case found{operation.op, result};
    for (const ir::TypeRule& rule :
         std::span(operation.types.operands).first(operation.types.operand_count)) {
        found.operands.push_back(rule.allowed.contains(operand) ? operand : rule.allowed.front());
        if (rule.is_tied && operation.types.result.is_tied && found.operands.back() != result) {
            return std::nullopt;
        }
    }
    const bool is_valid =
        !operation.has(OpInfo::cpu_only) && !operation.has(OpInfo::optional) &&
        operation.types.result.allowed.contains(result) &&
        found.operands.at(operation.op == Op::select ? 1 : 0) == operand &&
        (!operation.has(OpInfo::keeps_size) || ir::size_of(operand) == ir::size_of(result));
    return is_valid ? std::optional(found) : std::nullopt;
}

/// All that takes or gives `type`, and that a device with these features can run.
std::vector<Case> cases_with(Scalar type, const ir::Features& features) {
    const ir::TypeSet usable = features.native_types | ir::narrow_types;
    std::vector<Case> cases;
    for (const OpInfo& operation : ir::operations()) {
        for (std::size_t pair = 0; pair < every_type.size() * every_type.size(); ++pair) {
            const Scalar operand = every_type.at(pair / every_type.size());
            const Scalar result = every_type.at(pair % every_type.size());
            if ((operand != type && result != type) || !usable.contains(operand) ||
                !usable.contains(result) || operation.types.operand_count == 0) {
                continue;
            }
            const std::optional<Case> found = case_of(operation, operand, result);
            if (found && (features.has_bit_operations || !found->needs_bit_operations())) {
                cases.push_back(*found);
            }
        }
    }
    return cases;
}

/// Seeded operands, of which half lie at the ends of their ranges.
class OperandSource {
public:
    Bits next(const Case& tested, Scalar type) {
        if (!ir::is_real(type)) {
            return tested.op == Op::ldexp ? ir::truncate(type, pick(61) - 30)
                                          : integer(tested, type);
        }
        if (tested.is_approximate()) {
            const double fraction = static_cast<double>(100 + pick(800)) / 1000;
            return ir::real_bits(type, fraction + (tested.op == Op::acosh ? 1 : 0));
        }
        // GLSL leaves these open for infinities and NaN.
        const bool must_be_finite = tested.op == Op::min || tested.op == Op::max ||
                                    tested.op == Op::abs || tested.op == Op::exponent ||
                                    tested.op == Op::bitcast;
        Bits bits = real(type);
        while (must_be_finite && !std::isfinite(ir::real_of(type, bits))) {
            bits = real(type);
        }
        return bits;
    }

private:
    std::uint64_t pick(std::uint64_t count) { return random_() % count; }

    Bits integer(const Case& tested, Scalar type) {
        const Bits sign = Bits{1} << (ir::bit_width(type) - 1);
        const std::array<Bits, 6> ends{0, 1, sign - 1, sign, sign, ~Bits{0}};
        const Bits bits = pick(2) == 0 ? ends.at(pick(ends.size())) : random_() >> pick(64);
        // The payload of a NaN need not survive as a half, and a denormal may be flushed.
        const bool becomes_real = tested.op == Op::bitcast && ir::is_real(tested.result);
        return ir::truncate(type, becomes_real ? (bits & ~(sign >> 1)) | sign >> 2 : bits);
    }

    Bits real(Scalar type) {
        constexpr std::array ends{0.0,    0.5,    1.5,     2.5,     127.5, 256.0,   32768.0,
                                  2049.0, 2051.0, 65504.0, 65520.0, 1e19,  0x1p-24, 0x1.8p-24};
        double number =
            std::ldexp(static_cast<double>(pick(1 << 14)), static_cast<int>(pick(44)) - 38);
        if (pick(2) == 0) {
            number = pick(8) == 0 ? std::nan("") : ends.at(pick(ends.size()));
        }
        return ir::real_bits(type, pick(2) == 0 ? number : -number);
    }

    std::mt19937_64 random_{17};
};

/// Builds a program in which each invocation tries every case on operands of its own, and gives
/// the number of the last case whose result was wrong, or 0. Devices that only draw cannot return
/// much more than that. Operands and expected results arrive as uniforms.
class CaseChecker {
public:
    CaseChecker(const hal::Description& device, bool vectorize) : draws_(!device.has_buffers) {
        run_.kernel.options.vectorize = vectorize ? ir::Vectorize::always : ir::Vectorize::never;
        run_.buffers = {RawBytes(std::size_t{4} * invocations, 0xff)};
        const std::uint32_t position =
            draws_ ? builder_.add_array({Space::fragment_position, "", f32, 4})
                   : builder_.add_array({Space::invocation_id, "", i32, 3});
        id_ = builder_.load(position, builder_.integer(0), 1)[0];
        id_ = draws_ ? builder_.convert(Op::to_signed, i32, {id_}) : id_;
        builder_.program().group_size = {draws_ ? 1 : invocations, 1, 1};
    }

    void add(const Case& tested) {
        std::array<std::vector<Bits>, 3> operands;
        std::vector<Bits> expected;
        std::vector<std::string>& descriptions = descriptions_.emplace_back();
        for (std::uint32_t id = 0; id < invocations; ++id) {
            std::array<Bits, 3> bits{};
            for (std::size_t i = 0; i < tested.operands.size(); ++i) {
                bits.at(i) = operands.at(i).emplace_back(source_.next(tested, tested.operands[i]));
            }
            expected.push_back(ir::evaluate(tested.op, tested.result, tested.operands[0], bits));
            descriptions.push_back(fmt::format("{} from {} to {} of {:#x} should be {:#x}",
                                               ir::info(tested.op).name,
                                               name_of(tested.operands[0]), name_of(tested.result),
                                               fmt::join(bits, ", "), expected.back()));
        }
        ir::Values values;
        for (std::size_t i = 0; i < tested.operands.size(); ++i) {
            values.push_back(input(tested.operands[i], operands.at(i)));
        }
        const Value actual = builder_.convert(tested.op, tested.result, values);
        failure_ = builder_.select(agree(actual, input(tested.result, expected), tested), failure_,
                                   builder_.integer(descriptions_.size()));
    }

    /// Describes each failure.
    std::vector<std::string> run(const runtime::DevicePtr& device) {
        store_failure();
        run_.kernel.program = builder_.program();
        const RawBytes output = run_on(device, run_).at(0);
        std::vector<std::string> failures;
        for (std::size_t id = 0; id < invocations; ++id) {
            if (const std::uint8_t number = output[4 * id]; number != 0) {
                failures.push_back(descriptions_.at(number - 1).at(id));
            }
        }
        return failures;
    }

private:
    /// Loads this invocation's word from a new uniform array.
    Value uniform(Scalar type, const std::vector<Bits>& all,
                  const std::function<Bits(Bits)>& word) {
        const auto slot = static_cast<std::uint32_t>(run_.words.size());
        std::ranges::transform(all, std::back_inserter(run_.words), word);
        const std::uint32_t array = builder_.add_array(
            {.space = Space::uniform, .type = type, .length = invocations, .slot = slot});
        return builder_.load(array, id_, 1)[0];
    }

    Value input(Scalar type, const std::vector<Bits>& all) {
        if (type == f16) {
            const auto as_float = [](Bits bits) {
                return ir::real_bits(f32, ir::real_of(f16, bits));
            };
            return builder_.convert(Op::convert_float, f16, {uniform(f32, all, as_float)});
        }
        if (type == boolean || ir::size_of(type) == 4) {
            return uniform(type, all, std::identity());
        }
        const Value low = uniform(i32, all, std::identity());
        if (ir::size_of(type) < 4) {
            return builder_.convert(Op::convert_unsigned, type, {low});
        }
        const Value high = uniform(i32, all, [](Bits bits) { return bits >> 32; });
        if (type == f64) {
            return builder_.compute(Op::double_from_words, {low, high});
        }
        const auto extend = [&](Value word) {
            return builder_.convert(Op::convert_unsigned, i64, {word});
        };
        const Value shifted =
            builder_.compute(Op::shift_left, {extend(high), builder_.constant(i64, 32)});
        return builder_.compute(Op::bit_or, {shifted, extend(low)});
    }

    Value agree(Value actual, Value expected, const Case& tested) {
        if (tested.result == boolean) {
            return builder_.logical_not(builder_.compute(Op::bit_xor, {actual, expected}));
        }
        if (ir::is_integer(tested.result)) {
            return builder_.compare(Op::iequal, actual, expected);
        }
        if (tested.is_approximate()) {
            // Rounding to a half may then go either way.
            const auto size_of = [&](Value value) { return builder_.compute(Op::abs, {value}); };
            const Value error = size_of(builder_.compute(Op::sub, {actual, expected}));
            const Value step = builder_.constant(f16, ir::real_bits(f16, 0x1p-10));
            return builder_.compare(Op::less_equal, error,
                                    builder_.compute(Op::mul, {size_of(expected), step}));
        }
        const auto is_nan = [&](Value value) {
            return builder_.logical_not(builder_.compare(Op::equal, value, value));
        };
        return builder_.select(is_nan(expected), is_nan(actual),
                               builder_.compare(Op::equal, actual, expected));
    }

    void store_failure() {
        if (!draws_) {
            builder_.store(builder_.add_array({Space::buffer, "", i32}), id_, {failure_});
            return;
        }
        const Value level =
            builder_.compute(Op::mul, {builder_.convert(Op::from_signed, f32, {failure_}),
                                       builder_.constant(f32, ir::bits_of(1.0F / 255))});
        builder_.store(builder_.add_array({Space::target, "", f32, 4}), builder_.integer(0),
                       ir::Values(4, level));
    }

    bool draws_;
    ir::Builder builder_;
    OperandSource source_;
    DeviceRun run_;
    Value id_ = 0;
    Value failure_ = builder_.integer(0);
    std::vector<std::vector<std::string>> descriptions_;  // By case and invocation.
};

ir::Features features_of(const runtime::Device& device) {
    return compiler::backend_for(device.info().code.format).features(device.info());
}

void expect_exact_arithmetic(const runtime::DevicePtr& device, Scalar type, bool vectorize) {
    const std::vector<Case> cases = cases_with(type, features_of(*device));
    ASSERT_GT(cases.size(), 20);
    CaseChecker checker(device->info(), vectorize);
    for (const Case& tested : cases) {
        checker.add(tested);
    }
    EXPECT_EQ(checker.run(device), std::vector<std::string>()) << "vectorize is " << vectorize;
}

/// Each invocation takes a pair of elements through every kind of memory, and stores the sum of the
/// pair and the product of the first with a constant in the mirrored position.
ir::Program moving_pairs(Scalar type, const std::vector<Bits>& factors) {
    ir::Builder builder;
    builder.program().group_size = {invocations, 1, 1};
    const std::uint32_t ids = builder.add_array({Space::invocation_id, "", i32, 3});
    const std::uint32_t in = builder.add_array({.space = Space::buffer, .type = type, .slot = 0});
    const std::uint32_t out = builder.add_array({.space = Space::buffer, .type = type, .slot = 1});
    const std::uint32_t shared =
        builder.add_array({Space::shared, "", type, std::uint64_t{2} * invocations});
    const std::uint32_t local = builder.add_array({Space::local, "", type, 2});
    const std::uint32_t table = builder.add_array({Space::constant, "", type, 2, factors});

    const Value id = builder.load(ids, builder.integer(0), 1)[0];
    const Value parity = builder.compute(Op::bit_and, {id, builder.integer(1)});
    builder.store(shared, id, builder.load(in, id, 2));
    builder.barrier();
    const ir::Values pair =
        builder.load(shared, builder.compute(Op::isub, {builder.integer(invocations - 1), id}), 2);
    builder.store(local, parity, {builder.load(table, parity, 1)[0]});
    const Value factor = builder.load(local, parity, 1)[0];
    const bool is_real = ir::is_real(type);
    builder.store(out, id,
                  {builder.compute(is_real ? Op::add : Op::iadd, pair),
                   builder.compute(is_real ? Op::mul : Op::imul, {pair[0], factor})});
    return std::move(builder.program());
}

void expect_memory_to_hold(const runtime::DevicePtr& device, Scalar type) {
    const bool is_real = ir::is_real(type);
    const auto number = [&](std::size_t n) {
        return is_real ? ir::real_bits(type, 0.37 * static_cast<double>(n))
                       : ir::truncate(type, 251 * n);
    };
    const auto append = [&](RawBytes& bytes, Bits bits) {
        for (std::size_t byte = 0; byte < ir::size_of(type); ++byte) {
            bytes.push_back(bits >> (8 * byte));
        }
    };
    const std::vector<Bits> factors{number(3), number(77)};
    RawBytes input;
    RawBytes expected;
    for (std::size_t id = 0; id < invocations; ++id) {
        append(input, number(2 * id));
        append(input, number(2 * id + 1));
        const std::size_t from = 2 * (invocations - 1 - id);
        append(expected, ir::evaluate(is_real ? Op::add : Op::iadd, type, type,
                                      {number(from), number(from + 1)}));
        append(expected, ir::evaluate(is_real ? Op::mul : Op::imul, type, type,
                                      {number(from), factors[id % 2]}));
    }
    const DeviceRun run{{moving_pairs(type, factors), {.vectorize = ir::Vectorize::always}},
                        {input, RawBytes(input.size(), 0xff)}};
    EXPECT_EQ(run_on(device, run).at(1), expected) << name_of(type);
}

class Types : public testing::TestWithParam<Device> {
protected:
    static const runtime::DevicePtr& device() { return Internals::of(GetParam()); }

    static void expect_exact(Scalar type) {
        expect_exact_arithmetic(device(), type, false);
        if (device()->info().vector_width > 1) {
            expect_exact_arithmetic(device(), type, true);
        }
    }
};

TEST_P(Types, BytesCompute) {
    expect_exact(i8);
}

TEST_P(Types, ShortsCompute) {
    expect_exact(i16);
}

TEST_P(Types, HalvesCompute) {
    expect_exact(f16);
}

TEST_P(Types, LongsComputeWhereTheyAreNative) {
    if (!features_of(*device()).native_types.contains(i64)) {
        GTEST_SKIP() << "the device has no 64-bit integers";
    }
    expect_exact(i64);
}

TEST_P(Types, EveryKindOfMemoryHoldsNarrowTypes) {
    if (!device()->info().has_buffers) {
        GTEST_SKIP() << "the device only draws";
    }
    for (const Scalar type : {i8, i16, f16}) {
        expect_memory_to_hold(device(), type);
    }
}

TEST_P(Types, NarrowerVectorsGiveTheSame) {
    if (device()->info().vector_width == 1) {
        GTEST_SKIP() << "the device gets no vectors";
    }
    hal::Adapter adapter = native::driver().discover({}, {}).adapters.at(0);
    for (const std::uint32_t width : {4, 8}) {
        adapter.info.vector_width = width;
        const auto narrower = std::make_shared<runtime::Device>(adapter);
        expect_exact_arithmetic(narrower, width == 4 ? i16 : f16, true);
        expect_memory_to_hold(narrower, i8);
    }
}

POLYGLAZE_DEVICE_SUITE(Types);

}  // namespace
}  // namespace polyglaze::test
