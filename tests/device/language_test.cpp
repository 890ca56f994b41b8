// GLSL's operators, types and statements, and the cases that it leaves undefined.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "expressions.hpp"

namespace polyglaze::test {
namespace {

using Language = ExpressionTest;
POLYGLAZE_DEVICE_SUITE(Language);

int triangle(int n) {
    return n * (n + 1) / 2;
}

int fibonacci(int n) {
    return static_cast<int>(std::lround(std::pow((1 + std::sqrt(5)) / 2, n) / std::sqrt(5)));
}

template <class Integer>
Integer saturate(double value) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

TEST_P(Language, OperatorsWrapAndConvert) {
    expect_integers({
        {"i + j", [](In x) { return x.u + x.v; }},
        {"i - j", [](In x) { return x.u - x.v; }},
        {"i * j", [](In x) { return x.u * x.v; }},
        {"-i", [](In x) { return 0U - x.u; }},
        {"greaterThan(i + 1, i)", [](In x) { return x.u != 0x7FFF'FFFFU; }},
        {"i * 2 / 2", [](In x) { return static_cast<std::int32_t>(x.u * 2) / 2; }},
        {"i / (m + 1)", [](In x) { return x.i / (x.m + 1); }},
        {"i % (m + 2)", [](In x) { return x.i % (x.m + 2); }},
        {"u / (v | 1u)", [](In x) { return x.u / (x.v | 1U); }},
        {"u % (v | 1u)", [](In x) { return x.u % (x.v | 1U); }},
        {"i & j | ~i ^ m", [](In x) { return (x.i & x.j) | (~x.i ^ x.m); }},
        {"i << m + n", [](In x) { return x.u << (x.m + x.n); }},
        {"i >> (v & 31u)", [](In x) { return x.i >> (x.v & 31U); }},
        {"u >> (j & 31)", [](In x) { return x.u >> (x.v & 31U); }},
        {"m < 8 ^^ n < 8", [](In x) { return (x.m < 8) != (x.n < 8); }},
        {"ivec2(m, 3) == ivec2(n, 3)", [](In x) { return x.m == x.n; }},
        {"mat2(m) != mat2(n)", [](In x) { return x.m != x.n; }},
        {"m < n ? i : j", [](In x) { return x.m < x.n ? x.i : x.j; }},
        {"ivec4(3.0 * a)", [](In x) { return static_cast<int>(3 * x.a); }},
        {"bvec4(a)", [](In x) { return x.a != 0; }},
        {"floatBitsToInt(vec4(i))",
         [](In x) { return std::bit_cast<int>(static_cast<float>(x.i)); }},
        {"floatBitsToInt(vec4(u))",
         [](In x) { return std::bit_cast<int>(static_cast<float>(x.u)); }},
        {"i.wzyx", [](In x) { return x.components[3 - x.component].i; }},
        {"(m += n, m *= 3, m ^= 5, m--)", [](In x) { return ((x.m + x.n) * 3) ^ 5; }},
    });
}

constexpr std::string_view aggregates = R"(
    struct Item { int key; ivec2 pair; bool marks[2]; };
    const int primes[8] = int[](2, 3, 5, 7, 11, 13, 17, 19);
    const Item stock[2] = Item[](Item(1, ivec2(2, 3), bool[](true, false)),
                                 Item(4, ivec2(5, 6), bool[](false, true)));
    int remembered[4];

    Item item(int key) { return Item(key, ivec2(key, -key), bool[](key > 3, true)); }
    ivec4 write_swizzle(ivec4 v, ivec4 w) { v.wx = w.xw; v.zy += v.yz; return v; }
    ivec4 write_component(ivec4 v, int at) { v[at] = 99; return v; }
    ivec4 write_entry(int column, int row) {
        mat4 matrix = mat4(0);
        matrix[column][row] = 5.0;
        return ivec4(matrix * vec4(1, 2, 3, 4));
    }
    int write_element(int at, int read) {
        int squares[16];
        for (int k = 0; k < squares.length(); ++k) squares[k] = k * k;
        squares[at] = -1;
        return squares[read];
    }
    int write_grid(int at, int read) {
        int grid[2][2] = int[2][2](int[](0, 1), int[](2, 3));
        grid[at / 2][at % 2] += 10;
        return grid[read / 2][read % 2];
    }
    int write_member(int at, int read) {
        Item items[3] = Item[](item(0), item(1), item(2));
        items[at].pair[at % 2] += 100;
        Item found = items[read];
        return found.key + found.pair.x + found.pair.y;
    }
    int copy_is_separate(int at) {
        int first[4] = int[](1, 2, 3, 4);
        int second[4] = first;
        first[at] = 0;
        return second[at] + (first == second ? 100 : 0);
    }
    int[2] reversed(int pair[2]) { return int[](pair[1], pair[0]); }
    void remember(int value) { for (int k = 0; k < 4; ++k) remembered[k] = value + k; }
)";

TEST_P(Language, VectorsMatricesArraysAndStructs) {
    const auto swizzled = [](In x) {
        return x.component % 3 == 0 ? x.v : x.components[1].u + x.components[2].u;
    };
    expect_integers(
        {
            {"write_swizzle(i, j.wyzx)", swizzled},
            {"i[m % 4]", [](In x) { return x.components[x.m % 4].i; }},
            {"bvec4(i)[m % 4]", [](In x) { return x.components[x.m % 4].i != 0; }},
            {"write_component(i, m % 4)", [](In x) { return x.component == x.m % 4 ? 99 : x.i; }},
            {"ivec4(16.0 * mat2x4(a, b)[m % 2])",
             [](In x) { return static_cast<int>(16 * (x.m % 2 == 0 ? x.a : x.b)); }},
            {"write_entry(m % 4, n % 4)",
             [](In x) { return x.component == x.n % 4 ? 5 * (x.m % 4 + 1) : 0; }},
            {"write_element(m, n)", [](In x) { return x.m == x.n ? -1 : x.n * x.n; }},
            {"write_grid(m % 4, n % 4)",
             [](In x) { return x.n % 4 + (x.m % 4 == x.n % 4 ? 10 : 0); }},
            {"write_member(m % 3, n % 3)",
             [](In x) { return x.n % 3 + (x.m % 3 == x.n % 3 ? 100 : 0); }},
            {"primes[m % 8]", [](In x) { return std::array{2, 3, 5, 7, 11, 13, 17, 19}[x.m % 8]; }},
            {"stock[m % 2].pair[n % 2]", [](In x) { return 2 + 3 * (x.m % 2) + x.n % 2; }},
            {"stock[m % 2].marks[n % 2]", [](In x) { return x.m % 2 == x.n % 2; }},
            {"item(m) == item(n)", [](In x) { return x.m == x.n; }},
            {"(m < n ? item(m) : item(n)).key", [](In x) { return std::min(x.m, x.n); }},
            {"int[](m, n) != reversed(int[](m, n))", [](In x) { return x.m != x.n; }},
            {"copy_is_separate(m % 4)", [](In x) { return x.m % 4 + 1; }},
            {"(remember(m), remembered[n % 4])", [](In x) { return x.m + x.n % 4; }},
        },
        aggregates);
}

constexpr std::string_view loops = R"(
    int sum_skipping(int last, int skip) {
        int sum = 0;
        for (int k = 0;; ++k) {
            if (k > last) break;
            if (k == skip) continue;
            sum += k;
        }
        return sum;
    }
    int gcd(int x, int y) {
        while (y != 0) { int rest = x % y; x = y; y = rest; }
        return x;
    }
    int odd_numbers_to(int last) {
        int k = 0, count = 0;
        do {
            if (++k % 2 == 0) continue;
            ++count;
        } while (k < last);
        return count;
    }
    int fibonacci(int steps) {
        int now = 0, next = 1;
        for (int k = 0; k < steps; ++k) { int sum = now + next; now = next; next = sum; }
        return now;
    }
    int swapped(int first, int second, int times) {
        for (int k = 0; k < times; ++k) { int held = first; first = second; second = held; }
        return first;
    }
    int value_before_last(int last) {
        int k = 0, previous;
        do { previous = k++; } while (k <= last);
        return previous;
    }
    int inner_break(int rows, int stop) {
        int count = 0;
        for (int y = 0; y < rows; ++y) {
            for (int x = 0; x < 16; ++x) { if (x == stop) break; ++count; }
            count += 100;
        }
        return count;
    }
    int place_of(int wanted) {
        for (int y = 0; y < 3; ++y) {
            for (int x = 0; x < 4; ++x) { if (4 * y + x == wanted) return 10 * y + x; }
        }
        return -1;
    }
)";

TEST_P(Language, Loops) {
    expect_integers(
        {
            {"sum_skipping(m, n)", [](In x) { return triangle(x.m) - (x.n <= x.m ? x.n : 0); }},
            {"gcd(m, n)", [](In x) { return std::gcd(x.m, x.n); }},
            {"odd_numbers_to(m)", [](In x) { return std::max(1, (x.m + 1) / 2); }},
            {"fibonacci(m + n)", [](In x) { return fibonacci(x.m + x.n); }},
            {"swapped(m, n, m)", [](In x) { return x.m % 2 == 0 ? x.m : x.n; }},
            {"swapped(m, n, 2 * p.y + 1)", [](In x) { return x.n; }},
            {"value_before_last(m)", [](In x) { return x.m; }},
            {"inner_break(n, m)", [](In x) { return x.n * (x.m + 100); }},
            {"place_of(m)", [](In x) { return x.m < 12 ? x.m / 4 * 10 + x.m % 4 : -1; }},
        },
        loops);
}

constexpr std::string_view branches = R"(
    #define SQUARE(x) ((x) * (x))
    #define JOIN(first, second) first##second
    #if defined(SQUARE) && __VERSION__ == 450
    const int chosen = 1;
    #else
    const int chosen = 2;
    #endif

    int fall_through(int key) {
        int sum = 0;
        switch (key) {
            case 0: sum += 1;
            case 1: sum += 2; break;
            case 2:
            case 3: sum += 4;
            default: sum += 8;
            case 4: sum += 16; break;
            case 5: return -1;
        }
        return sum;
    }
    int switch_in_loop(int rounds) {
        int sum = 0;
        for (int k = 0; k < rounds; ++k) {
            switch (uint(k % 3)) {
                case 0u: continue;
                case 1u: if (k > 0) break;
                default: sum += 100;
            }
            ++sum;
        }
        return sum;
    }
    int calls = 0;
    bool counted(bool value) { ++calls; return value; }
    void divide(int value, out int quotient, inout int total) {
        quotient = value / 4;
        if (value % 4 == 0) return;
        total += value % 4;
        value = 0;
    }
    int divided(int value, int total) {
        ivec2 parts = ivec2(0, total);
        divide(value, parts.x, parts[1]);
        return 10000 * value + 100 * parts.x + parts.y;
    }
    int changes_a_copy(inout int copy) { copy += 5; return calls; }
    // Ordinary names in GLSL, but not in the languages that it is translated to.
    int kernel(int global, int constant) { int local = global, float4 = constant; return local - float4; }
)";

TEST_P(Language, BranchesCallsAndMacros) {
    const auto fallen = [](In x) { return x.m > 5 ? 24 : std::array{3, 2, 28, 28, 16, -1}[x.m]; };
    expect_integers(
        {
            {"fall_through(m)", fallen},
            {"switch_in_loop(m)", [](In x) { return (x.m + 1) / 3 + 101 * (x.m / 3); }},
            {"(counted(m < 8) && counted(n < 8), calls)", [](In x) { return x.m < 8 ? 2 : 1; }},
            {"(counted(m < 8) || counted(n < 8), calls)", [](In x) { return x.m < 8 ? 1 : 2; }},
            {"(m < n ? calls++ : calls--, calls)", [](In x) { return x.m < x.n ? 1 : -1; }},
            {"divided(m, n)", [](In x) { return 10000 * x.m + 100 * (x.m / 4) + x.n + x.m % 4; }},
            {"(calls = m, n = changes_a_copy(calls), 100 * n + calls)",
             [](In x) { return 101 * x.m + 5; }},
            {"JOIN(SQU, ARE)(m + chosen)", [](In x) { return (x.m + 1) * (x.m + 1); }},
            {"kernel(m, n)", [](In x) { return x.m - x.n; }},
        },
        branches);
}

// Drivers allow few levels of nesting, and some go wrong silently past them.
TEST_P(Language, ASwitchMayHaveHundredsOfCases) {
    std::string declarations = "int squared(int key) { switch (key) {";
    for (int key = 0; key < 256; ++key) {
        declarations += fmt::format("case {}: return {};\n", key, key * key);
    }
    expect_integers(
        {{"squared(16 * m + n)", [](In x) { return (16 * x.m + x.n) * (16 * x.m + x.n); }}},
        declarations + "} return -1; }");
}

TEST_P(Language, DeepNestingIsRightOrDeclined) {
    std::string declarations = "int doubled(int key) { int result = -1;";
    for (int key = 0; key < 100; ++key) {
        declarations += fmt::format("if (key == {}) result = {}; else\n", key, 2 * key);
    }
    const auto check = [&] {
        expect_integers({{"doubled(5 * m + n)", [](In x) { return 10 * x.m + 2 * x.n; }}},
                        declarations + "{} return result; }");
    };
    const DeviceInfo& device = GetParam().info();
    if (!device.api.starts_with("gl") &&
        !(device.api == "vulkan" && device.name.starts_with("llvmpipe"))) {
        check();
    } else {
        EXPECT_TRUE(raises(check, {ErrorCode::limit_exceeded}, {"nested"}));
    }
}

// Software GL stops a shader's loops after 65535 iterations in all, so indexing must not take a
// loop.
TEST_P(Language, AnArrayMayBeIndexedThousandsOfTimes) {
    expect_integers({{"count_of(m, n)", [](In x) { return 50 + (x.m == x.n ? 1 : 0); }}}, R"(
        int count_of(int first, int bin) {
            int bins[40];
            for (int k = 0; k <= 2000; ++k) ++bins[(first + k) % 40];
            return bins[bin];
        })");
}

constexpr std::string_view wild_indices = R"(
    uniform int given[3] = int[](7, 7, 7);
    const int table[3] = int[](4, 5, 6);
    bool within(int value, int low, int high) { return value >= low && value <= high; }
    int sum_after_write(int at) {
        int cells[5] = int[](0, 0, 0, 0, 0);
        ivec3 vector = ivec3(0);
        cells[at] = 1;
        vector[at] = 10;
        return cells[0] + cells[1] + cells[2] + cells[3] + cells[4] + vector.x + vector.y + vector.z;
    }
)";

TEST_P(Language, UndefinedCasesAreHarmless) {
    const auto always = [](In) { return true; };
    expect_integers(
        {
            // These divide by 0, and the smallest integer by -1, but ignore the results.
            {"mix(i / j, ivec4(0), lessThan(j, ivec4(1)))",
             [](In x) { return x.j < 1 ? 0 : x.i / x.j; }},
            {"mix(i % j, ivec4(0), lessThan(j, ivec4(1)))",
             [](In x) { return x.j < 1 ? 0 : x.i % x.j; }},
            {"u / v * v + u % v & -uvec4(bvec4(v))", [](In x) { return x.v == 0 ? 0 : x.u; }},
            {"(m - 8) % (-1 - n)", [](In x) { return (x.m - 8) % (-1 - x.n); }},
            {"(m - 8) % 4", [](In x) { return (x.m - 8) % 4; }},
            {"within(table[i.x], 4, 6)", always},
            {"given[i.x] == 7", always},
            {"within(ivec3(m, m + 1, m + 2)[i.x], m, m + 2)", always},
            {"within(int(mat3(m + 1)[i.x][j.x]), 0, m + 1)", always},
            {"sum_after_write(i.x)", [](In) { return 11; }},
            {"ivec4(a * 4294967296.0)", [](In x) { return saturate<std::int32_t>(x.a * 0x1p32); }},
            {"uvec4(a * 4294967296.0)", [](In x) { return saturate<std::uint32_t>(x.a * 0x1p32); }},
            {"ivec4(sqrt(-c))", [](In) { return 0; }},
            {"uvec4(sqrt(-c))", [](In) { return 0; }},
            {"isnan(pow(-c, b))", always},
            {"isnan(pow(-c.x, 2.0)) || pow(-c.x, 2.0) == c.x * c.x", always},
        },
        wild_indices);
}

TEST_P(Language, DoublesWorkWhereTheDeviceHasThem) {
    // The digits that a float does not have, magnified.
    const auto digits = [](double value) { return (value - static_cast<float>(value)) * 1e9; };
    constexpr std::string_view declarations = R"(
        #define A dvec4(a)
        #define C dvec4(c)
        vec4 digits(dvec4 x) { return vec4((x - dvec4(vec4(x))) * 1e9lf); })";
    const std::vector<Expression<double>> table{
        {"((A + 1e-12lf) - A) * 1e12lf", [](In x) { return ((x.a + 1e-12) - x.a) * 1e12; }},
        {"digits(A / C)", [=](In x) { return digits(x.a / x.c); }},
        {"digits(sqrt(C))", [=](In x) { return digits(std::sqrt(x.c)); }},
        {"digits(inversesqrt(C))", [=](In x) { return digits(1 / std::sqrt(x.c)); }},
        {"digits(mix(A, C, 0.1lf))", [=](In x) { return digits(std::lerp(x.a, x.c, 0.1)); }},
        {"fract(dvec4(u) / 16.0lf)", [](In x) { return x.u % 16 / 16.0; }},
        {"equal(ivec4(dvec4(i)), i)", [](In) { return true; }},
        {"clamp(floor(A), -C, abs(C))",
         [](In x) { return std::clamp(std::floor(x.a), -x.c, x.c); }},
        {"inverse(dmat4(C.x)) * A", [](In x) { return x.a / x.components[0].c; }},
        {"packDouble2x32(uvec2(0, 0x3FF00000 + (m << 16)))", [](In x) { return 1 + x.m / 16.0; }},
        {"unpackDouble2x32(1.0lf + m / 16.0lf).y - 0x3FF00000u", [](In x) { return x.m << 16; }},
    };
    if (GetParam().info().limits.doubles) {
        expect_reals(table, declarations);
    } else {
        EXPECT_TRUE(raises([&] { expect_reals(table, declarations); }, {ErrorCode::unsupported},
                           {"double"}));
    }
}

}  // namespace
}  // namespace polyglaze::test
