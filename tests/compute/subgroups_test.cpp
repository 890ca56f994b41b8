// Subgroup operations. Each invocation reports its subgroup and its lane, and the reference works
// from those, since a device may assign them as it likes.

#include <bit>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "divergent_program.hpp"
#include "optional_features.hpp"

namespace polyglaze::test {
namespace {

using Word = std::uint32_t;

/// An invocation: its lane, its input, and what it has stored with `put`.
struct Lane {
    Word id = 0;
    Word x = 0;
    std::vector<Word> results;
};

using Lanes = std::vector<Lane>;

constexpr Word unwritten = 0xdeadbeef;

Lanes where(Lanes lanes, const std::function<bool(const Lane&)>& holds) {
    std::erase_if(lanes, std::not_fn(holds));
    return lanes;
}

/// What an invocation sees of its subgroup.
struct Neighborhood {
    Lanes active;
    Lane self;

    Lanes before() const {
        return where(active, [&](const Lane& lane) { return lane.id < self.id; });
    }
    Lanes up_to_self() const {
        return where(active, [&](const Lane& lane) { return lane.id <= self.id; });
    }

    /// Nothing if that lane is not active, since the result is then undefined.
    std::optional<Word> x_of(Word id) const {
        const auto found = std::ranges::find(active, id, &Lane::id);
        return found != active.end() ? std::optional(found->x) : std::nullopt;
    }
};

template <class T>
T fold(const Lanes& lanes, T start, const auto& step) {
    for (const Lane& lane : lanes) {
        start = static_cast<T>(step(start, lane.x));
    }
    return start;
}

Word sum(const Lanes& lanes) {
    return fold(lanes, 0U, std::plus());
}

Word count_odd(const Lanes& lanes) {
    return fold(lanes, 0U, [](Word count, Word x) { return count + x % 2; });
}

/// An expression of `x` and `lane`, and its value on the host.
struct Case {
    std::string glsl;
    std::function<std::optional<Word>(const Neighborhood&)> expected;
};

using Cases = std::vector<Case>;
using N = const Neighborhood&;

Cases votes_and_shuffles(Word size) {
    return {
        {"subgroupElect()", [](N n) { return n.before().empty(); }},
        {"subgroupAll(x % 16 != 4)",
         [](N n) {
             return fold(n.active, true, [](bool all, Word x) { return all && x % 16 != 4; });
         }},
        {"subgroupAny(x % 32 == 8)",
         [](N n) {
             return fold(n.active, false, [](bool any, Word x) { return any || x % 32 == 8; });
         }},
        {"subgroupAllEqual(vec2(1, x & 2))",
         [](N n) {
             return fold(n.active, true,
                         [&](bool all, Word x) { return all && (x & 2) == (n.self.x & 2); });
         }},
        {"subgroupBallotBitCount(odd)", [](N n) { return count_odd(n.active); }},
        {"subgroupBallotExclusiveBitCount(odd)", [](N n) { return count_odd(n.before()); }},
        {"subgroupBallotInclusiveBitCount(odd)", [](N n) { return count_odd(n.up_to_self()); }},
        {"subgroupInverseBallot(odd)", [](N n) { return n.self.x % 2; }},
        {"subgroupBallotBitExtract(odd, 2)", [](N n) { return n.x_of(2).value_or(0) % 2; }},
        {"subgroupBallotFindLSB(subgroupBallot(true))", [](N n) { return n.active.front().id; }},
        {"subgroupBallotFindMSB(subgroupBallot(true))", [](N n) { return n.active.back().id; }},
        {"subgroupBallotFindLSB(gl_SubgroupEqMask)", [](N n) { return n.self.id; }},
        {"subgroupBallotBitCount(gl_SubgroupLtMask)", [](N n) { return n.self.id; }},
        {"subgroupBallotBitCount(gl_SubgroupLeMask)", [](N n) { return n.self.id + 1; }},
        {"subgroupBallotBitCount(gl_SubgroupGeMask)", [=](N n) { return size - n.self.id; }},
        {"subgroupBallotBitCount(gl_SubgroupGtMask)", [=](N n) { return size - n.self.id - 1; }},
        {"subgroupBroadcastFirst(x)", [](N n) { return n.active.front().x; }},
        {"subgroupBroadcast(x, 3)", [](N n) { return n.x_of(3); }},
        {"subgroupShuffle(x, (x >> 8) % gl_SubgroupSize)",
         [=](N n) { return n.x_of((n.self.x >> 8) % size); }},
        {"subgroupShuffleXor(x, 3)", [](N n) { return n.x_of(n.self.id ^ 3); }},
        {"subgroupShuffleUp(x, 2)", [](N n) { return n.x_of(n.self.id - 2); }},
        {"pack32(subgroupShuffleDown(unpack8(x), 1))", [](N n) { return n.x_of(n.self.id + 1); }},
        {"subgroupQuadBroadcast(x, 1)", [](N n) { return n.x_of(n.self.id / 4 * 4 + 1); }},
        {"subgroupQuadSwapVertical(x)", [](N n) { return n.x_of(n.self.id ^ 2); }},
    };
}

Cases arithmetic() {
    const auto add_low_bits = [](Word total, Word x) { return total + x % 16; };
    return {
        {"subgroupAdd(x)", [](N n) { return sum(n.active); }},
        {"subgroupExclusiveAdd(x)", [](N n) { return sum(n.before()); }},
        {"subgroupInclusiveMul(x | 1)",
         [](N n) {
             return fold(n.up_to_self(), 1U, [](Word all, Word x) { return all * (x | 1); });
         }},
        {"subgroupMin(int(x))",
         [](N n) {
             return fold(n.active, INT32_MAX,
                         [](int least, Word x) { return std::min(least, static_cast<int>(x)); });
         }},
        {"subgroupExclusiveAnd(x)", [](N n) { return fold(n.before(), ~0U, std::bit_and()); }},
        {"subgroupInclusiveXor(x % 2 == 1)", [](N n) { return count_odd(n.up_to_self()) % 2; }},
        {"subgroupInclusiveAdd(float(x % 16))",
         [=](N n) { return fold(n.up_to_self(), 0U, add_low_bits); }},
        {"subgroupMax(float(x >> 8))",
         [](N n) {
             return fold(n.active, 0U, [](Word most, Word x) { return std::max(most, x >> 8); });
         }},
        {"subgroupAdd(float16_t(x % 16))", [=](N n) { return fold(n.active, 0U, add_low_bits); }},
        {"int(subgroupExclusiveMin(int8_t(x)))",
         [](N n) {
             return fold(n.before(), 127, [](int least, Word x) {
                 return std::min<int>(least, static_cast<std::int8_t>(x));
             });
         }},
        {"subgroupClusteredAdd(x, 4)",
         [](N n) {
             return sum(
                 where(n.active, [&](const Lane& lane) { return lane.id / 4 == n.self.id / 4; }));
         }},
    };
}

class Subgroups : public OptionalFeatureTest {
protected:
    static Word size() { return GetParam().info().limits.subgroup_size; }

    /// A kernel whose `body` has the input `x`, and stores that many results with `put`.
    static Kernel reporting_kernel(const std::string& body, std::size_t results,
                                   const std::string& functions = "") {
        return extended_glsl(functions + "const uint results = " + std::to_string(results) + R"(;
            layout(local_size_x_id = 0, local_size_y_id = 1) in;
            layout(std430) buffer Rows { uint rows[]; };
            uniform uint skip;
            #define put(column, value) rows[row + 5 + column] = uint(value)
            void main() {
                uint group = gl_WorkGroupID.x * gl_WorkGroupSize.x * gl_WorkGroupSize.y;
                uint row = (group + gl_LocalInvocationIndex) * (5 + results);
                uint x = rows[row];
                rows[row + 1] = gl_SubgroupID;
                rows[row + 2] = gl_SubgroupInvocationID;
                rows[row + 3] = gl_NumSubgroups;
                rows[row + 4] = gl_SubgroupSize;
                )" + body + "}");
    }

    /// Runs two work groups, and returns their subgroups. There are none if the device has
    /// declined.
    static std::vector<Lanes> run(const Kernel& general, std::size_t results, Word width,
                                  Word height, Word skip = 0, bool needs_64_bits = false) {
        const Kernel kernel = general.specialize({{"constant0", width}, {"constant1", height}});
        const std::size_t group_size = std::size_t{width} * height;
        std::vector<Word> rows;
        for (const Word x : random_integers<Word>(2 * group_size, width + skip)) {
            rows.push_back(x);
            rows.resize(rows.size() + 4 + results, unwritten);
        }
        const Buffer buffer = Buffer::from(rows);
        const std::vector<KernelArgument> arguments{{"rows", buffer}, {"skip", skip}};
        if (size() == 0) {
            EXPECT_TRUE(raises([&] { launch(kernel, 2, arguments); }, {ErrorCode::unsupported},
                               {"subgroup operations"}));
            return {};
        }
        if (!needs_64_bits) {
            launch(kernel, 2, arguments);
        } else if (!launch_with_64_bits(kernel, 2, arguments, "64-bit integers")) {
            return {};
        }
        return subgroups_in(buffer.read<Word>(), 5 + results, group_size);
    }

    /// Also checks the built-in variables.
    static std::vector<Lanes> subgroups_in(const std::vector<Word>& rows, std::size_t columns,
                                           std::size_t group_size) {
        std::map<std::pair<std::size_t, Word>, std::map<Word, Lane>> found;
        for (std::size_t i = 0; i < 2 * group_size; ++i) {
            const auto row = std::span(rows).subspan(i * columns, columns);
            const Lane lane{row[2], row[0], {row.begin() + 5, row.end()}};
            EXPECT_TRUE((found[{i / group_size, row[1]}].emplace(lane.id, lane).second));
            EXPECT_LT(row[1], row[3]);
            EXPECT_LT(lane.id, size());
            EXPECT_EQ(row[4], size());
        }
        EXPECT_EQ(found.size(), 2 * rows[3]);
        std::vector<Lanes> subgroups;
        for (const auto& [key, lanes] : found) {
            Lanes& subgroup = subgroups.emplace_back();
            for (const auto& [id, lane] : lanes) {
                subgroup.push_back(lane);
            }
        }
        return subgroups;
    }

    /// Tries the cases in full and in partial subgroups, with all lanes active and with some.
    static void expect_cases(const Cases& cases, bool needs_64_bits = false) {
        std::string body = "if ((x & skip) != 0) return; uvec4 odd = subgroupBallot(x % 2 == 1);";
        for (std::size_t i = 0; i < cases.size(); ++i) {
            body += "put(" + std::to_string(i) + ", " + cases[i].glsl + ");\n";
        }
        const Kernel kernel = reporting_kernel(body, cases.size());
        for (const Word skip : {0, 2, 0x7000}) {
            for (const Lanes& lanes : run(kernel, cases.size(), 15, 5, skip, needs_64_bits)) {
                const Lanes active =
                    where(lanes, [&](const Lane& lane) { return (lane.x & skip) == 0; });
                for (const Lane& self : lanes) {
                    for (std::size_t i = 0; i < cases.size(); ++i) {
                        const std::optional<Word> expected =
                            (self.x & skip) == 0 ? cases[i].expected({active, self}) : unwritten;
                        ASSERT_EQ(self.results[i], expected.value_or(self.results[i]))
                            << cases[i].glsl << " in lane " << self.id << ", skipping " << skip;
                    }
                }
            }
        }
    }
};

POLYGLAZE_COMPUTE_SUITE(Subgroups);

TEST_P(Subgroups, VoteAndShuffle) {
    EXPECT_TRUE(size() == 32 || !(is_native_device() || GetParam().info().api == "cuda"));
    expect_cases(votes_and_shuffles(size()));
}

TEST_P(Subgroups, ReduceAndScan) {
    expect_cases(arithmetic());
}

TEST_P(Subgroups, Take64Bits) {
    const auto add = [](std::uint64_t total, Word x) { return total + x; };
    expect_cases({{"subgroupInclusiveAdd(uint64_t(x)) >> 16",
                   [=](N n) {
                       return static_cast<Word>(fold(n.up_to_self(), std::uint64_t{0}, add) >> 16);
                   }},
                  {"subgroupShuffleXor(uint64_t(x) << 16, 1) >> 16",
                   [](N n) { return n.x_of(n.self.id ^ 1); }}},
                 true);
}

// POLYGLAZE_TEST_PROGRAMS asks for more programs.
TEST_P(Subgroups, LanesPartAndMeetAgainInRandomControlFlow) {
    const char* wanted = std::getenv("POLYGLAZE_TEST_PROGRAMS");  // NOLINT(*-mt-unsafe)
    for (unsigned seed = 1; seed <= std::stoul(wanted != nullptr ? wanted : "4"); ++seed) {
        const DivergentProgram program(seed);
        SCOPED_TRACE(program.source());
        const Kernel kernel = reporting_kernel("put(0, diverge(x));", 1, program.source());
        for (const Lanes& lanes : run(kernel, 1, seed % 2 == 0 ? 64 : 21, 2)) {
            std::vector<Word> inputs;
            std::vector<Word> results;
            for (const Lane& lane : lanes) {
                inputs.push_back(lane.x);
                results.push_back(lane.results[0]);
            }
            ASSERT_EQ(results, program.evaluate(inputs));
        }
    }
}

TEST_P(Subgroups, WorkWithBarriersAtomicsAndCoherentBuffers) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 100) in;
        layout(std430) buffer In { int numbers[]; };
        layout(std430) coherent buffer Out { uint count; int kept[]; };
        layout(std430) buffer Total { float total; };
        shared int partial[100];
        void main() {
            int number = numbers[gl_GlobalInvocationID.x];
            if (number > 0) {
                uvec4 keeping = subgroupBallot(true);
                uint first = 0;
                if (subgroupElect()) first = atomicAdd(count, subgroupBallotBitCount(keeping));
                kept[subgroupBroadcastFirst(first) + subgroupBallotExclusiveBitCount(keeping)] = number;
            }
            if (subgroupElect()) partial[gl_SubgroupID] = 0;
            subgroupBarrier();
            atomicAdd(partial[gl_SubgroupID], number >> 24);
            barrier();
            if (gl_LocalInvocationIndex < gl_NumSubgroups) {
                float sum = subgroupAdd(float(partial[gl_LocalInvocationIndex]));
                if (subgroupElect()) atomicAdd(total, sum);
            }
        })");
    Ints numbers = random_integers<std::int32_t>(600, 1);
    const Buffer out = Buffer::from(Ints(601));
    const Buffer total = Buffer::from(Floats{0});
    const auto run = [&] {
        launch(kernel, 6, {{"numbers", Buffer::from(numbers)}, {"Out", out}, {"total", total}});
    };
    if (size() == 0) {
        EXPECT_TRUE(raises(run, {ErrorCode::unsupported}, {"subgroup operations"}));
        return;
    }
    run();
    EXPECT_EQ(total.read<float>()[0],
              std::accumulate(numbers.begin(), numbers.end(), 0,
                              [](int all, int x) { return all + (x >> 24); }));
    std::erase_if(numbers, [](int number) { return number <= 0; });
    const Ints found = out.read<std::int32_t>();
    ASSERT_EQ(found[0], std::ssize(numbers));
    EXPECT_TRUE(std::is_permutation(numbers.begin(), numbers.end(), found.begin() + 1));
}

TEST_F(Together, AKernelWithSubgroupsGoesToADeviceThatHasThem) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 4) in;
        layout(std430) buffer Values { int values[]; };
        layout(std430) buffer Spare { int spare[]; };
        void main() {
            uint i = gl_LocalInvocationID.x;
            values[i] = subgroupInclusiveAdd(values[i]);
            if (gl_SubgroupSize == 32) spare[i] = 1;
        })");
    const Buffer values = Buffer::from(Ints(4));
    const Buffer spare = Buffer::from(Ints(4));
    glsl(
        "layout(local_size_x = 4) in; buffer B { int b[]; }; void main() { "
        "b[gl_LocalInvocationID.x] = 2; }")
        .launch(1, {{"b", values}}, {.devices = {Device::find("gl-compute")}})
        .wait();
    const Word size = kernel.launch(1, {{"values", values}, {"spare", spare}})
                          .devices()
                          .at(0)
                          .info()
                          .limits.subgroup_size;
    EXPECT_GT(size, 0);
    EXPECT_EQ(values.read<std::int32_t>(), (Ints{2, 4, 6, 8}));
    EXPECT_EQ(spare.read<std::int32_t>(), Ints(4, size == 32 ? 1 : 0));
}

}  // namespace
}  // namespace polyglaze::test
