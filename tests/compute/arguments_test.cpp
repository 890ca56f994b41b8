// Reflection of a kernel's parameters, and the checks of arguments that depend on it.

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Arguments = ComputeTest;
POLYGLAZE_COMPUTE_SUITE(Arguments);

Kernel scaling() {
    return glsl(R"(
        layout(local_size_x = 2) in;
        layout(std430) buffer From { ivec2 from[]; };
        layout(std430) buffer To { ivec2 header; ivec2 values[]; } to;
        uniform ivec2 factor;
        void main() { to.values[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x] * factor; })");
}

TEST(Reflection, TellsWhatIsWrittenWhateverTheQualifiersSay) {
    using Kind = KernelParameter::Kind;
    const std::vector<KernelParameter> expected{{"from", Kind::buffer, false, ScalarType::i32},
                                                {"to", Kind::buffer, true, ScalarType::i32},
                                                {"factor", Kind::value, false, ScalarType::i32, 2}};
    std::vector<KernelParameter> found = scaling().parameters();
    std::vector<std::string> aliases;
    for (KernelParameter& parameter : found) {
        std::ranges::copy(std::exchange(parameter.aliases, {}), std::back_inserter(aliases));
    }
    EXPECT_TRUE(std::ranges::is_permutation(found, expected));
    EXPECT_EQ(std::ranges::count(aliases, "From"), 1);
}

TEST(Reflection, AnErrorInTheSourceNamesItsLine) {
    EXPECT_TRUE(
        raises([] { Kernel::from_glsl("#version 450\n\nvoid main() { nothing; }", "mine"); },
               {ErrorCode::invalid_filter}, {"mine:3", "nothing"}));
}

TEST_P(Arguments, InvalidArgumentsAreRefusedAtTheLaunch) {
    const Kernel kernel = scaling();
    const Buffer data = Buffer::from(counting(6));
    const auto is_refused = [&](std::vector<KernelArgument> arguments,
                                const std::vector<std::string>& words) {
        arguments.emplace_back("from", data);
        return raises([&] { launch(kernel, 1, arguments); }, {ErrorCode::invalid_argument}, words);
    };
    EXPECT_TRUE(is_refused({{"to", data}}, {"factor", "missing"}));
    EXPECT_TRUE(is_refused({{"to", data}, {"facter", {1, 2}}}, {"facter", "factor"}));
    EXPECT_TRUE(is_refused({{"to", data}, {"factor", 1}}, {"factor", "2 numbers"}));
    EXPECT_TRUE(is_refused({{"to", data}, {"factor", {1, 2.5}}}, {"factor", "2.5"}));
    EXPECT_TRUE(is_refused({{"to", 1}, {"factor", {1, 2}}}, {"to", "Buffer"}));
    EXPECT_TRUE(is_refused({{"to", data}, {"to", data}}, {"to", "twice"}));
    EXPECT_TRUE(
        is_refused({{"to", data.crop(Axis::x, 0, 1)}, {"factor", {1, 2}}}, {"to", "8 bytes"}));
    EXPECT_EQ(data.read<std::int32_t>(), counting(6));
}

TEST_P(Arguments, WhatIsBeyondTheDeviceIsRefusedAtTheLaunch) {
    const Buffer data = Buffer::from(counting(6));
    const Kernel greedy = glsl(R"(
        layout(local_size_x = 2) in;
        layout(std430) buffer Data { int data[]; };
        shared int cells[1 << 20];
        void main() { cells[data[gl_LocalInvocationID.x]] = 1; barrier(); data[2] = cells[data[3]]; })");
    EXPECT_TRUE(raises(
        [&] {
            launch(greedy, 1, {{"data", data}});
        },
        {ErrorCode::limit_exceeded}, {"shared"}));
}

TEST_P(Arguments, LocalArraysDoNotOverflowTheStackOfACpu) {
    const Kernel deep = glsl(R"(
        layout(local_size_x = 128) in;
        layout(std430) buffer Data { int data[]; };
        void main() {
            int cells[16384];
            for (int i = 0; i <= data[0]; ++i) cells[i] = i + 1;
            data[1] = cells[data[0]];
        })");
    if (is_opencl() && GetParam().info().kind == DeviceKind::cpu) {
        EXPECT_TRUE(
            raises([&] { deep.build(GetParam()); }, {ErrorCode::limit_exceeded}, {"local"}));
    } else if (is_native_device()) {
        const Buffer data = Buffer::from(Ints{16383, 0});
        launch(deep, 1, {{"Data", data}});
        EXPECT_EQ(data.read<std::int32_t>(), (Ints{16383, 16384}));
    } else {
        GTEST_SKIP() << "the device is no CPU";
    }
}

TEST_P(Arguments, ASplitMustCoverWhatIsWritten) {
    const auto in_elements = [] {
        launch(scaling(), 3,
               {{"from", Buffer::of<std::int32_t>(6)},
                {"to", Buffer::of<std::int32_t>(6)},
                {"factor", {2, 2}}},
               {.split = Split{.parts = {{"to", 2}}}});
    };
    EXPECT_TRUE(raises(in_elements, {ErrorCode::invalid_argument}, {"6 of the 24 bytes"}));
}

TEST_P(Arguments, NoWorkGroupsMeansNoWork) {
    const Buffer data = Buffer::from(counting(6));
    scaling().launch(0, {{"from", data}, {"to", data}, {"factor", {2, 2}}}, {{GetParam()}}).wait();
    EXPECT_EQ(data.read<std::int32_t>(), counting(6));
}

}  // namespace
}  // namespace polyglaze::test
