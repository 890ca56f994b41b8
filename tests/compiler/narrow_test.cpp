// Value numbering, narrow lanes, tables of bytes and sums of integers: what they remove, and that
// the interpreter gives the same bits before and after each.

#include <gtest/gtest.h>

#include <random>

#include "compiler/dsl/math.hpp"
#include "compiler/dsl/statements.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/loop_invariants.hpp"
#include "compiler/passes/narrow/byte_moves.hpp"
#include "compiler/passes/narrow/byte_tables.hpp"
#include "compiler/passes/narrow/integer_sums.hpp"
#include "compiler/passes/narrow/narrow_lanes.hpp"
#include "compiler/passes/narrow/packed_lanes.hpp"
#include "compiler/passes/simplify/contract.hpp"
#include "compiler/passes/simplify/fold.hpp"
#include "compiler/passes/trivial_phis.hpp"
#include "compiler/passes/value_numbering/value_numbering.hpp"

namespace polyglaze::ir::narrow_test {
namespace {

using Stage = std::function<Numbers(Number x)>;

/// A program that computes a row of pixels in stages, as a pass on a CPU does.
class RowProgram {
public:
    static constexpr std::int64_t width = 24;

    Builder& builder() { return builder_; }
    Number gain() const { return reals_[0]; }
    Number radius() const { return integers_[0]; }

    /// A channel of random codes, among which are the least and the greatest.
    std::function<Number(Number)> channel(int bits) {
        const Scalar type = bits == 8 ? Scalar::i8 : Scalar::i16;
        std::vector<Bits> codes{0, truncate(type, ~Bits{0})};
        while (codes.size() < width) {
            codes.push_back(truncate(type, random_()));
        }
        const ArrayRef array(builder_, {Space::constant, "codes", type, width, codes});
        return [array, bits](Number x) {
            return from_unorm_code(array[x].to(Scalar::i32, Op::convert_unsigned), bits);
        };
    }

    /// Stores a stage's row in a line buffer, and returns the stage that reads it.
    Stage buffered(const Stage& stage) {
        std::vector<ArrayRef> arrays;
        for_each_pixel([&](Number x) {
            for (const Number sample : stage(x)) {
                arrays.emplace_back(builder_, Array{Space::shared, "ring", Scalar::f32, width});
                arrays.back().store(x, {sample});
            }
        });
        return [arrays](Number x) {
            Numbers samples;
            for (const ArrayRef& array : arrays) {
                samples.push_back(array[clamp(x, 0, width - 1)]);
            }
            return samples;
        };
    }

    /// Stores the stage's samples with so many bits, where 32 stands for floats.
    Program finish(const Stage& stage, int bits) {
        const Scalar code_type = bits == 8 ? Scalar::i8 : Scalar::i16;
        const ArrayRef output(builder_, {Space::buffer, "", bits == 32 ? Scalar::f32 : code_type});
        for_each_pixel([&](Number x) {
            Number index = x * 4;
            for (const Number sample : stage(x)) {
                const auto code = [&] { return unorm_code(sample, bits); };
                output.store(index,
                             {bits == 32 ? sample : code().to(code_type, Op::convert_unsigned)});
                index = index + 1;
            }
        });
        return builder_.program();
    }

private:
    void for_each_pixel(const std::function<void(Number)>& body) {
        parallel_for(integer(builder_, 0), integer(builder_, width), body);
    }

    Builder builder_;
    ArrayRef reals_{builder_, {Space::uniform, "gain", Scalar::f32, 1}};
    ArrayRef integers_{builder_, {Space::uniform, "radius", Scalar::i32, 1}};
    std::mt19937 random_{1};
};

/// Combines each channel over the taps, starting from `initial` if that is given.
Stage over_taps(RowProgram& row, const Stage& source,
                const std::function<Number(Number, Number)>& combine,
                std::optional<double> initial = {}) {
    return [&row, source, combine, initial](Number x) {
        std::vector<Variable> totals;
        for (const Number sample : source(x)) {
            totals.emplace_back(initial ? sample.literal(*initial) : sample);
        }
        for_range(-row.radius(), row.radius() + 1, 1, [&](Number offset) {
            const Numbers tap = source(x + offset);
            for (std::size_t channel = 0; channel < tap.size(); ++channel) {
                totals[channel].set(combine(totals[channel].get(), tap[channel]));
            }
        });
        Numbers results;
        std::ranges::transform(totals, std::back_inserter(results), &Variable::get);
        return results;
    };
}

Number least(Number a, Number b) {
    return min(a, b);
}

std::vector<Bits> results_of(const Program& program) {
    std::vector<Bits> results;
    for (const auto& [gain, radius] : {std::pair(0.8F, 2U), std::pair(1.0F, 1U)}) {
        const std::array<std::uint32_t, 2> words{std::bit_cast<std::uint32_t>(gain), radius};
        const auto uniforms = [&](const std::string& name) {
            return std::span(words).subspan(name == "gain" ? 0 : 1, 1);
        };
        std::ranges::copy(interpret(program, uniforms), std::back_inserter(results));
    }
    return results;
}

/// A GPU goes on from narrowing by packing the lanes.
void expect_packing_to_keep(Program program, const std::vector<Bits>& expected) {
    simplify(program);
    for (const PairOperations pairs : {PairOperations::halves, PairOperations::integers}) {
        const Features features{.has_byte_permutation = pairs == PairOperations::integers,
                                .pairs = pairs};
        Program packed = program;
        pack_lanes(packed, features);
        combine_byte_moves(packed, features);
        verify(packed, "packing");
        EXPECT_EQ(results_of(packed), expected) << "after packing";
    }
}

/// Runs the passes, and checks the results after each.
Program optimized(Program program) {
    const std::vector<Bits> expected = results_of(program);
    const auto run = [&](const char* name, const auto& pass, const auto&... arguments) {
        pass(program, arguments...);
        remove_trivial_phis(program);
        remove_dead_code(program);
        verify(program, name);
        EXPECT_EQ(results_of(program), expected) << "after " << name;
    };
    run("value numbering", merge_equal_values);
    run("narrow lanes", narrow_lanes);
    expect_packing_to_keep(program, expected);
    run("tables", tabulate_byte_functions, VectorRegisters{16, 32});
    run("value numbering", merge_equal_values);
    run("hoisting", hoist_loop_invariants, Hoisting::whole_nests);
    run("sums", sum_samples_as_integers);
    return program;
}

/// What the statements of a program use.
struct Census {
    explicit Census(const Program& program) {
        for_each_statement(program.body, [&](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                has_floats |= is_real(program.values[result].type);
            }
            if (statement.kind == Statement::Kind::compute) {
                ++operations[statement.op];
            } else if (is_load(statement) &&
                       program.arrays[statement.target].space == Space::shared) {
                const Array& array = program.arrays[statement.target];
                (array.name == "ring" ? rings : tables)[statement.target] = array.type;
            }
        });
    }

    bool has_floats = false;
    std::map<Op, int> operations;
    std::map<std::uint32_t, Scalar> rings;
    std::map<std::uint32_t, Scalar> tables;
};

/// The census of a program that applies a function to one channel of bytes.
Census census_of(const std::function<Number(RowProgram&, Number)>& function) {
    RowProgram row;
    const auto channel = row.channel(8);
    return Census(
        optimized(row.finish([&](Number x) { return Numbers{function(row, channel(x))}; }, 8)));
}

TEST(NarrowLanes, TakeMinimaThroughLineBuffersWithoutAFloat) {
    for (const int bits : {8, 16}) {
        RowProgram row;
        const auto channel = row.channel(bits);
        const Stage source = row.buffered([&](Number x) { return Numbers{channel(x)}; });
        const Stage once = row.buffered(over_taps(row, source, least, 1.0));
        const Census census(optimized(row.finish(over_taps(row, once, least), bits)));
        EXPECT_FALSE(census.has_floats);
        ASSERT_EQ(census.rings.size(), 2);
        EXPECT_EQ(bit_width(census.rings.begin()->second), bits);
    }
}

TEST(NarrowLanes, ExchangeMinimumAndMaximumUnderAFallingCurve) {
    RowProgram row;
    const auto channel = row.channel(8);
    const Stage inverse = row.buffered([&](Number x) { return Numbers{1 - channel(x)}; });
    const Census census(optimized(row.finish(over_taps(row, inverse, least), 8)));
    EXPECT_FALSE(census.has_floats);
    EXPECT_TRUE(census.operations.contains(Op::umax));
}

TEST(NarrowLanes, LeaveInFloatsTheLineBufferThatIsSummed) {
    RowProgram row;
    const auto channel = row.channel(8);
    const Stage source = row.buffered([&](Number x) { return Numbers{channel(x)}; });
    const Stage eroded = row.buffered(over_taps(row, source, least));
    const Census census(optimized(row.finish(over_taps(row, eroded, std::plus()), 32)));
    ASSERT_EQ(census.rings.size(), 2);
    EXPECT_EQ(census.rings.begin()->second, Scalar::i8);
    EXPECT_EQ(census.rings.rbegin()->second, Scalar::f32);
}

TEST(NarrowLanes, NeedNoFloatForANegativeOrAThreshold) {
    EXPECT_FALSE(census_of([](RowProgram&, Number x) { return 1 - x; }).has_floats);
    EXPECT_FALSE(census_of([](RowProgram&, Number x) {
                     return select(x < 0.3, x.literal(0.2), 1);
                 }).has_floats);
}

/// The census of a program that combines two channels.
Census census_of(int bits, const std::function<Number(RowProgram&, Number, Number)>& function) {
    RowProgram row;
    const std::array channels{row.channel(bits), row.channel(bits)};
    Program program = row.finish(
        [&](Number x) {
            const Number first = arithmetic_fence(channels[0](x));
            return Numbers{function(row, first, arithmetic_fence(channels[1](x)))};
        },
        bits);
    contract(program, true);
    return Census(optimized(program));
}

TEST(IntegerSums, ReplaceFloatsUnlessAResultCouldLieHalfwayBetweenLevels) {
    for (const int bits : {8, 16}) {
        EXPECT_FALSE(census_of(bits, [](RowProgram&, Number a, Number b) {
                         return abs(3 * a - b) - 0.2;
                     }).has_floats);
        EXPECT_TRUE(census_of(bits, [](RowProgram&, Number a, Number b) {
                        return (a + b) * 0.5;
                    }).has_floats);
    }
}

TEST(IntegerSums, GetAVersionOfTheLoopForTheUniformsThatAllowThem) {
    const Census census = census_of(8, [](RowProgram& row, Number a, Number b) {
        Variable result(a - b);
        only_if(row.radius() > 1, [&] { result.set(a * b); });
        return result.get() * row.gain();
    });
    EXPECT_TRUE(census.has_floats);
    EXPECT_TRUE(census.operations.contains(Op::isub));
}

TEST(ValueNumbering, ComputesEqualChannelsOnceAndConstantOnesNever) {
    RowProgram row;
    const auto channel = row.channel(8);
    const Stage grey = row.buffered([&](Number x) {
        return Numbers{channel(x), channel(x), channel(x), real(row.builder(), 1)};
    });
    const Stage eroded = row.buffered(over_taps(row, grey, least));
    const Census census(optimized(row.finish(over_taps(row, eroded, std::plus()), 32)));
    EXPECT_EQ(census.rings.size(), 2);
    EXPECT_EQ(census.operations.at(Op::umin), 1);
    EXPECT_EQ(census.operations.at(Op::add), 2);  // For the grey, and for the sum of the ones.
}

TEST(ByteTables, ServeAllChannelsThatTakeTheSameLoop) {
    RowProgram row;
    const std::array channels{row.channel(8), row.channel(8)};
    const auto curved = [&](Number x) {
        const Numbers color{channels[0](x), channels[1](x)};
        const auto step = [&](Number sum, Number sample) { return sum * sample + row.gain(); };
        return over_taps(
            row, [&](Number) { return Numbers(color); }, step)(x);
    };
    const Census census(optimized(row.finish(curved, 8)));
    EXPECT_EQ(census.tables.size(), 1);
    EXPECT_EQ(census.operations.at(Op::from_unsigned), 1);
}

/// Its table would have an entry for 0, although the loop is not run for that.
TEST(ByteTables, AreNotFilledByALoopThatMightNotEnd) {
    const Census census = census_of([](RowProgram& row, Number x) {
        Variable scaled(x);
        only_if(x > 0, [&] {
            repeat_until(row.builder(), [&] {
                scaled.set(scaled.get() * 2);
                return scaled.get() > 0.5;
            });
        });
        return scaled.get();
    });
    EXPECT_TRUE(census.tables.empty());
}

/// The census of a sum whose terms follow from one byte, each by `step` from the one before, and
/// are weighted by another byte.
Census census_of_series(int terms, const std::function<Number(Number)>& step) {
    return census_of(8, [&](RowProgram&, Number term, Number weight) {
        Number sum = weight;
        for (int count = 0; count < terms; ++count) {
            term = step(term);
            sum = sum * weight + term;
        }
        return sum;
    });
}

TEST(ByteTables, AreNotMadeForWhatIsCheapToComputeFromAnother) {
    const Census census = census_of_series(40, [](Number term) { return term * 0.9 + 0.1; });
    EXPECT_EQ(census.tables.size(), 1);
}

TEST(ByteTables, AreLimitedInNumber) {
    const Census census =
        census_of_series(100, [](Number term) { return (term + 0.1).apply(Op::sin); });
    EXPECT_EQ(census.tables.size(), 64);
}

/// Writes stages that mostly treat all channels alike, as filters do.
class RandomStages {
public:
    RandomStages(RowProgram& row, std::uint32_t seed) : row_(row), random_(seed) {}

    std::uint32_t below(std::uint32_t count) { return random_() % count; }

    Stage source(int bits) {
        const std::array channels{row_.channel(bits), row_.channel(bits)};
        const std::size_t second = below(2);
        const bool has_constant = below(2) == 0;
        return [=](Number x) {
            const Number first = channels[0](x);
            return Numbers{first, channels.at(second)(x), has_constant ? first.literal(1) : first};
        };
    }

    Stage after(const Stage& source, bool may_read_around) {
        const std::uint32_t choice = below(operation_count);
        const auto combine = [this, choice](Number a, Number b) { return combined(choice, a, b); };
        const std::uint32_t partner = below(4);
        if (may_read_around && partner < 3) {
            return over_taps(row_, source, combine,
                             partner == 0 ? std::optional(0.5 * below(3)) : std::nullopt);
        }
        return [=](Number x) {
            const Numbers color = source(x);
            Numbers other = color;
            std::ranges::rotate(other, other.begin() + (partner == 3 ? 1 : 0));
            return map_components({color, other},
                                  [&](const Numbers& pair) { return combine(pair[0], pair[1]); });
        };
    }

private:
    static constexpr std::uint32_t operation_count = 17;

    Number combined(std::uint32_t choice, Number a, Number b) const {
        Variable result(a);
        switch (choice) {
            case 0: return max(a, b);
            case 1: return select(a <= b, b, a);
            case 2: return select(a.equals(b), 1, a);
            case 3: return select(b < row_.gain(), 0, a);
            case 4: return select(a < b, a.literal(0.25), 1);
            case 5: return 1 - b;
            case 6: return a * 0.5 + b * row_.gain() * 0.5;
            case 7: return exp2(a * b) - 1;
            case 8: only_if(a < b, [&] { result.set(b); }); return result.get();
            case 9: only_if(row_.radius() > 1, [&] { result.set(a * b); }); return result.get();
            case 10:
                for_range(row_.radius().literal(0), row_.radius(), 1, [&](Number index) {
                    result.set(result.get() * b / (to_float(index) + 1));
                });
                return result.get();
            case 11: return (a + b) * row_.gain();
            case 12: return abs(a - 2 * b);
            case 13: return select(row_.radius() > 1, a * b, a - b);
            default: return min(a, b);
        }
    }

    RowProgram& row_;
    std::mt19937 random_;
};

TEST(NarrowLanes, KeepTheBitsOfRandomPrograms) {
    int narrow_rings = 0;
    int tables = 0;
    for (std::uint32_t seed = 0; seed < 250 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        RowProgram row;
        RandomStages stages(row, seed);
        const int bits = seed % 50 == 0 ? 16 : 8;
        Stage stage = stages.source(bits);
        for (std::uint32_t count = 1 + stages.below(4); count > 0; --count) {
            const bool is_buffered = stages.below(2) == 0;
            stage = stages.after(is_buffered ? row.buffered(stage) : stage, is_buffered);
        }
        const Census census(optimized(row.finish(stage, stages.below(4) == 0 ? 32 : bits)));
        for (const auto& [array, type] : census.rings) {
            narrow_rings += type == Scalar::f32 ? 0 : 1;
        }
        tables += static_cast<int>(census.tables.size());
    }
    EXPECT_GT(narrow_rings, 30);
    EXPECT_GT(tables, 10);
}

}  // namespace
}  // namespace polyglaze::ir::narrow_test
