// Integers of 8, 16 and 64 bits, and halves, in portable kernels.

#include <bit>
#include <cmath>
#include <cstring>

#include "optional_features.hpp"

namespace polyglaze::test {
namespace {

class SizedTypes : public OptionalFeatureTest {};
POLYGLAZE_COMPUTE_SUITE(SizedTypes);

double rounded_to_half(double number) {
    return half_to_double(double_to_half(number));
}

TEST_P(SizedTypes, NeighboringBytesDoNotRaceAndAViewEndsAtAnyByte) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 64) in;
        layout(std430) buffer In { uint8_t source[]; };
        layout(std430) buffer Out { uint8_t result[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            result[i] = source[source.length() - 1 - i] * uint8_t(3) + uint8_t(i);
        })");
    for (const std::size_t count : {3, 1001}) {
        const auto source = random_integers<std::uint8_t>(count, 1);
        std::vector<std::uint8_t> expected(count + 32, 7);
        const Buffer result = Buffer::from(expected);
        launch(kernel, 17,
               {{"source", Buffer::from(source)}, {"result", result.crop(Axis::x, 16, count)}});
        for (std::size_t i = 0; i < count; ++i) {
            expected[16 + i] =
                static_cast<std::uint8_t>(std::size_t{3} * source[count - 1 - i] + i);
        }
        EXPECT_EQ(result.read<std::uint8_t>(), expected);
    }
    EXPECT_EQ(kernel.parameters()[0].type, ScalarType::u8);
}

TEST_P(SizedTypes, NarrowIntegersWrapAndKeepTheirSign) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 32) in;
        layout(std430) buffer A { i8vec4 bytes[]; };
        layout(std430) buffer B { i16vec2 shorts[]; };
        layout(std430) buffer Out { int result[][12]; };
        shared int8_t exchange[32];
        void main() {
            uint i = gl_GlobalInvocationID.x;
            i8vec4 b = bytes[i];
            i16vec2 s = shorts[i];
            exchange[uint8_t(gl_LocalInvocationID.x)] = b.w;
            barrier();
            int chosen = 0;
            switch (int(b.x >> 6)) { case -2: chosen = 5; break; case 1: chosen = 6; }
            result[i] = int[](
                int(b.x + b.y), int(s.x * s.y), int(b.x / (b.z | int8_t(1))), int(s.x >> 3u),
                int(uint16_t(s.y) >> uint8_t(9)), int(min(b.y, b.z)), int(abs(s.x)), pack32(b),
                int(unpack8(s.x).y), int(float(b.z) * 0.5), int(exchange[31 - i % 32]), chosen);
            bytes[i] = b.wzyx;
        })");
    const auto bytes = random_integers<std::int8_t>(256, 2);
    const auto shorts = random_integers<std::int16_t>(128, 3);
    const Buffer byte_buffer = Buffer::from(bytes);
    const Buffer result = Buffer::of<std::int32_t>(768);
    launch(kernel, 2,
           {{"bytes", byte_buffer}, {"shorts", Buffer::from(shorts)}, {"result", result}});

    Ints expected;
    std::vector<std::int8_t> reversed;
    for (std::size_t i = 0; i < 64; ++i) {
        const std::array b{bytes[4 * i], bytes[4 * i + 1], bytes[4 * i + 2], bytes[4 * i + 3]};
        const std::array s{shorts[2 * i], shorts[2 * i + 1]};
        const std::array<int, 4> cases{5, 0, 0, 6};
        expected.insert(
            expected.end(),
            {static_cast<std::int8_t>(b[0] + b[1]), static_cast<std::int16_t>(s[0] * s[1]),
             static_cast<std::int8_t>(b[0] / (b[2] | 1)), s[0] >> 3,
             static_cast<std::uint16_t>(s[1]) >> 9, std::min(b[1], b[2]),
             static_cast<std::int16_t>(std::abs(s[0])), std::bit_cast<std::int32_t>(b), s[0] >> 8,
             b[2] / 2, bytes[4 * (i ^ 31) + 3], cases.at((b[0] >> 6) + 2)});
        reversed.insert(reversed.end(), b.rbegin(), b.rend());
    }
    EXPECT_EQ(result.read<std::int32_t>(), expected);
    EXPECT_EQ(byte_buffer.read<std::int8_t>(), reversed);
}

TEST_P(SizedTypes, HalvesRoundAfterEachOperation) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 32) in;
        layout(std430) buffer In { f16vec2 pairs[]; };
        layout(std430) buffer Out { float16_t result[][5]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            f16vec2 p = pairs[i];
            result[i][0] = p.x + p.y;
            result[i][1] = p.x * p.y;
            result[i][2] = float16_t(int16_t(p.x));
            result[i][3] = unpackFloat2x16(packFloat2x16(p) >> 16).x;
            result[i][4] = length(p * 16.0hf);  // Its squares overflow a half.
        })");
    auto pairs = random_integers<std::uint16_t>(128, 4);
    for (std::uint16_t& bits : pairs) {
        bits = (bits & 0x8fff) | 0x4000;  // From 2 to 32, of either sign.
    }
    const Buffer buffer = Buffer::of<std::uint16_t>(320);
    launch(kernel, 2, {{"pairs", Buffer::from(pairs)}, {"result", buffer}});

    const auto result = buffer.read<std::uint16_t>();
    for (std::size_t i = 0; i < 64; ++i) {
        const double x = half_to_double(pairs[2 * i]);
        const double y = half_to_double(pairs[2 * i + 1]);
        EXPECT_EQ(half_to_double(result[5 * i]), rounded_to_half(x + y));
        EXPECT_EQ(half_to_double(result[5 * i + 1]), rounded_to_half(x * y));
        EXPECT_EQ(half_to_double(result[5 * i + 2]), std::trunc(x));
        EXPECT_EQ(half_to_double(result[5 * i + 3]), y);
        EXPECT_NEAR(half_to_double(result[5 * i + 4]), 16 * std::hypot(x, y), 0.5);
    }
    EXPECT_EQ(kernel.parameters()[0].type, ScalarType::f16);
}

TEST_P(SizedTypes, AStructMixesSizesAndKeepsItsPadding) {
    struct Record {
        std::uint8_t tag;
        std::uint8_t padding;
        std::int16_t level;
        float weight;
        std::array<std::uint8_t, 3> color;
        std::uint8_t untouched;

        bool operator==(const Record& other) const = default;
    };
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 16) in;
        struct Record { uint8_t tag; int16_t level; float weight; u8vec3 color; };
        layout(scalar) buffer Records { Record records[]; };
        void main() {
            Record r = records[gl_GlobalInvocationID.x];
            records[gl_GlobalInvocationID.x] =
                Record(r.color.z, -r.level, r.weight + float(r.tag), r.color.yzx);
        })");
    std::vector<Record> records;
    std::vector<Record> expected;
    for (std::uint8_t i = 0; i < 21; ++i) {
        const auto level = static_cast<std::int16_t>(300 * i);
        const auto weight = static_cast<float>(i);
        records.push_back({i, 99, level, 0.5F, {1, i, 200}, 77});
        expected.push_back(
            {200, 99, static_cast<std::int16_t>(-level), weight + 0.5F, {i, 200, 1}, 77});
    }
    const Buffer buffer = Buffer::from(records);
    launch(kernel, 2, {{"records", buffer}});
    EXPECT_EQ(buffer.read<Record>(), expected);
}

TEST_P(SizedTypes, UniformsAndConstantsTakeNarrowNumbers) {
    const Kernel general = extended_glsl(R"(
        layout(local_size_x = 1) in;
        layout(constant_id = 0) const int8_t small = int8_t(1);
        layout(constant_id = 1) const float16_t factor = 1.0hf;
        const int twice = 2 * int(small);
        layout(push_constant) uniform Pushed { float16_t scale; int8_t bias; u8vec2 pair; };
        layout(std140, binding = 1) uniform Table { int16_t table[3]; };
        layout(std430, binding = 0) buffer Out { float result[]; };
        void main() {
            result[0] = float(scale * factor);
            result[1] = float(bias) + float(twice);
            result[2] = float(table[int(pair.y)]);
        })");
    const Kernel kernel = general.specialize({{"small", -100}, {"factor", 0.25}});
    const Buffer result = Buffer::of<float>(3);
    const auto run = [&](double scale, int bias) {
        launch(kernel, 1,
               {{"result", result},
                {"scale", scale},
                {"bias", bias},
                {"pair", {0, 2}},
                {"table", {1, 2, -300}}});
    };
    run(0.1, -128);
    EXPECT_EQ(result.read<float>(),
              (Floats{static_cast<float>(rounded_to_half(0.1) / 4), -328, -300}));
    EXPECT_TRUE(
        raises([&] { run(70'000, 0); }, {ErrorCode::invalid_argument}, {"'scale' cannot hold"}));
    EXPECT_TRUE(
        raises([&] { run(1, 128); }, {ErrorCode::invalid_argument}, {"'bias' cannot hold"}));
}

TEST_P(SizedTypes, IntegersOf64BitsWorkOrAreDeclined) {
    const Kernel general = glsl(R"(
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 32) in;
        layout(constant_id = 0) const uint64_t prime = 1ul;
        const uint64_t successor = prime + 1ul;
        uniform int64_t divisor;
        layout(std430) buffer In { uint64_t source[]; };
        layout(std430) buffer Out { uint64_t result[][8]; };
        void main() {
            uint64_t i = gl_GlobalInvocationID.x;
            uint64_t x = source[uint(i)];
            result[uint(i)] = uint64_t[](
                x * successor, uint64_t(int64_t(x) / divisor), ~x >> 37,
                uint64_t(int64_t(int(x)) < 5 ? int64_t(int(x)) - 1 : 0),
                packUint2x32(unpackUint2x32(x).yx), uint64_t(abs(int64_t(x) >> 1)),
                uint64_t(float(x >> 44 << 20)), min(x, prime << 23));
        })");
    constexpr std::uint64_t prime = 0x100000001b3;
    constexpr std::int64_t divisor = -(std::int64_t{1} << 33) - 1;
    const auto source = random_integers<std::uint64_t>(64, 5);
    const Buffer result = Buffer::of<std::uint64_t>(512);
    if (!launch_with_64_bits(
            general.specialize({{"prime", prime}}), 2,
            {{"source", Buffer::from(source)}, {"result", result}, {"divisor", divisor}},
            "64-bit integers")) {
        return;
    }
    std::vector<std::uint64_t> expected;
    for (const std::uint64_t x : source) {
        const std::int64_t low = static_cast<std::int32_t>(x);
        const auto as_signed = static_cast<std::int64_t>(x);
        expected.insert(expected.end(),
                        {x * (prime + 1), static_cast<std::uint64_t>(as_signed / divisor), ~x >> 37,
                         static_cast<std::uint64_t>(low < 5 ? low - 1 : 0), std::rotl(x, 32),
                         static_cast<std::uint64_t>(std::abs(as_signed >> 1)), x >> 44 << 20,
                         std::min(x, prime << 23)});
    }
    EXPECT_EQ(result.read<std::uint64_t>(), expected);
}

TEST(SizedTypesInFilters, AreRefusedByName) {
    const auto refuses = [](const std::string& source, const std::string& words) {
        const std::string extension =
            "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
        return raises([&] { Filter::from_source(extension + source); }, {ErrorCode::unsupported},
                      {words});
    };
    EXPECT_TRUE(refuses("vec4 mainColor(vec4 c) { return vec4(f16vec4(c)); }", "16-bit floats"));
    EXPECT_TRUE(refuses("uniform int8_t k; vec4 mainColor(vec4 c) { return c * k; }", "32 bits"));
}

}  // namespace
}  // namespace polyglaze::test
