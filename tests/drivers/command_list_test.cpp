// Command lists on every real device: each driver's own, and the generic one.

#include "common/allocation_counter.hpp"
#include "common/raises.hpp"
#include "driver_case.hpp"

namespace polyglaze::test {
namespace {

template <class Value>
hal::Argument value_of(const Value& value) {
    return std::as_bytes(std::span(&value, 1));
}

/// The driver's list and the generic list, with the same commands.
std::array<std::unique_ptr<hal::CommandList>, 2> both_lists(
    hal::Device& device, const std::vector<hal::Command>& commands) {
    return {device.record(commands), std::make_unique<hal::CommandList>(device, commands)};
}

/// Counts on all threads, since a GL context of our own has a thread.
std::uint64_t allocations_once_warm(const std::function<void()>& action) {
    const auto repeat = [&] {
        for (int round = 0; round < 20; ++round) {
            action();
        }
    };
    repeat();
    const std::uint64_t before = allocations_on_all_threads();
    repeat();
    return allocations_on_all_threads() - before;
}

class Computing : public DriverCase {
protected:
    /// Uploads `input`, runs the kernel on it twice, and downloads a copy to `output`.
    std::vector<hal::Command> round_trip() {
        const hal::Launch launch{program.get(), {first.get(), value_of(value)}, {{8, 1, 1}}};
        return {hal::Upload{first.get(), bytes_of(input), all_words}, launch, launch,
                hal::Copy{second.get(), first.get(), {.row_bytes = sizeof(Words)}},
                hal::Download{bytes_of(output), second.get(), all_words}};
    }

    std::unique_ptr<hal::Program> program = build_double_and_add();
    std::unique_ptr<hal::Memory> first = buffer_with(counting);
    std::unique_ptr<hal::Memory> second = buffer_with(counting);
    std::uint32_t value = 1;
    Words input = counting;
    Words output{};
};

TEST_P(Computing, AListRunsInOrderAndOneFenceCoversIt) {
    for (const auto& list : both_lists(*device, round_trip())) {
        for (const bool awaited : {true, false}) {
            output = {};
            list->replay({}, {.awaited = awaited})->wait();
            EXPECT_EQ(output, (Words{3, 7, 11, 15, 19, 23, 27, 31}));
        }
    }
}

TEST_P(Computing, AReplayTakesNewValuesMemoryGridsAndHostPointers) {
    const auto third = buffer_with(counting);
    const Words tens{10, 10, 10, 10, 10, 10, 10, 10};
    for (const auto& list : both_lists(*device, round_trip())) {
        value = 1;
        list->replay()->wait();

        Words other_output{};
        value = 5;
        list->at<hal::Upload>(0).from = bytes_of(tens);
        list->at<hal::Launch>(1).grid.groups = {3, 1, 1};
        list->at<hal::Launch>(2).arguments[0] = third.get();
        list->at<hal::Download>(4).to = bytes_of(other_output);
        list->replay()->wait();
        EXPECT_EQ(other_output, (Words{25, 25, 25, 10, 10, 10, 10, 10}));
    }
    EXPECT_EQ(contents_of(*third), (Words{15, 19, 23, 27, 31, 35, 39, 43}));
}

TEST_P(Computing, AListMayChangeWhileItsEarlierReplaysAreQueued) {
    const auto list = device->record({hal::Launch{program.get(), {first.get(), value_of(value)}}});
    std::uint32_t expected = 0;
    hal::FencePtr last;
    for (value = 0; value < 200; ++value) {
        last = list->replay(last ? hal::After(&last, 1) : hal::After(), {.awaited = false});
        expected = 2 * expected + value;
    }
    EXPECT_EQ(contents_of(*first, {&last, 1})[0], expected);
}

TEST_P(Computing, ATimedReplayTellsWhenItRan) {
    const auto before = base::Clock::now();
    const base::Interval interval =
        device->record(round_trip())->replay({}, {.timed = true})->timing();
    EXPECT_TRUE(before <= interval.start);
    EXPECT_TRUE(interval.start < interval.end);
    EXPECT_TRUE(interval.end <= base::Clock::now() + std::chrono::seconds(1));
}

TEST_P(Computing, ArgumentsThatDoNotFitTheLayoutAreRefused) {
    for (const std::vector<hal::Argument>& arguments :
         {std::vector<hal::Argument>{first.get()}, {value_of(value), first.get()}}) {
        EXPECT_TRUE(raises(
            [&] {
                device->record({hal::Launch{program.get(), arguments}});
            },
            {ErrorCode::internal}, {"layout"}));
    }
}

TEST_P(Computing, ABinaryKeepsTheLayoutThatItIsGiven) {
    const auto loaded = device->build(
        {hal::CodeFormat::driver_binary, program->binary(), program->layout(), "run"});
    EXPECT_EQ(loaded->layout(), program->layout());

    const hal::FencePtr done =
        device->record({hal::Launch{loaded.get(), {first.get(), value_of(value)}}})->replay();
    EXPECT_EQ(contents_of(*first, {&done, 1})[0], 1);
}

TEST_P(Computing, TheDriverFindsTheLayoutOfANativeKernel) {
    if (info.is_host || info.code.format == hal::CodeFormat::spirv) {
        GTEST_SKIP() << "the device has no language of its own";
    }
    if (info.code.format == hal::CodeFormat::ptx) {
        GTEST_SKIP() << "a layout from PTX also has the sizes of values; tests/embedding checks it";
    }
    const std::string glsl = std::string(info.code.es ? "#version 310 es" : "#version 430") + R"(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer a { uint words[]; };
        uniform uint b;
        void main() { words[0] = b; })";
    const std::string opencl_c = "kernel void run(global uint* a, uint b) { a[0] = b; }";
    const auto native =
        device->build({.format = info.code.format,
                       .bytes = info.code.format == hal::CodeFormat::glsl ? glsl : opencl_c,
                       .entry_point = "run",
                       .is_native = true});

    using Kind = hal::ArgumentLayout::Kind;
    const hal::ProgramLayout expected{{{Kind::buffer, hal::Access::read_write}, {Kind::value}}};
    EXPECT_EQ(native->layout(), expected);
}

TEST_P(Computing, LaunchingReplayingAndWaitingAllocateNothingOnceWarm) {
    const std::array<hal::Argument, 2> arguments{first.get(), value_of(value)};
    const auto launch = [&] { device->launch(*program, arguments, {}, {})->wait(); };
    EXPECT_EQ(allocations_once_warm(launch), 0);

    for (const auto& list : both_lists(*device, round_trip())) {
        for (const bool awaited : {true, false}) {
            const auto replay = [&] { list->replay({}, {.awaited = awaited})->wait(); };
            EXPECT_EQ(allocations_once_warm(replay), 0);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(On, Computing, testing::ValuesIn(devices_where([](const auto& device) {
                             return device.adapter.info.has_buffers;
                         })));

class Drawing : public DriverCase {
protected:
    /// Three channels, which ES has to repack.
    static constexpr hal::Texture shape{2, 1, SampleType::u8, 3};
    static constexpr hal::Region texels{.row_bytes = 6, .device_pitch = 6, .host_pitch = 6};
    using Texels = std::array<std::uint8_t, 6>;

    /// Builds a shader that adds a value to a texture. The oldest dialects serve every context.
    std::unique_ptr<hal::Program> build_brighten() const {
        const std::string header =
            info.code.es ? "#version 100\nprecision highp float;" : "#version 120\n";
        return device->build({hal::CodeFormat::glsl,
                              header + R"(
            uniform sampler2D argument0;
            uniform vec2 argument0_texel;
            uniform float argument1;
            varying vec2 pgz_position;
            void main() {
                gl_FragColor = texture2D(argument0, pgz_position * argument0_texel) + argument1 / 255.0;
            })",
                              {.targets = 1}});
    }

    std::vector<hal::Command> round_trip() {
        return {
            hal::Upload{source.get(), reinterpret_cast<std::byte*>(input.data()), texels},
            hal::Draw{program.get(), {source.get(), value_of(value)}, {target.get()}, {0, 0, 2, 1}},
            hal::Download{reinterpret_cast<std::byte*>(output.data()), target.get(), texels}};
    }

    std::unique_ptr<hal::Program> program = build_brighten();
    std::unique_ptr<hal::Memory> source = device->allocate_texture(shape);
    std::unique_ptr<hal::Memory> target = device->allocate_texture(shape);
    float value = 0;
    Texels input{1, 2, 3, 4, 5, 6};
    Texels output{};
};

TEST_P(Drawing, AReplayTakesNewValuesAndViewports) {
    for (const auto& list : both_lists(*device, round_trip())) {
        value = 10;
        list->replay()->wait();
        EXPECT_EQ(output, (Texels{11, 12, 13, 14, 15, 16}));

        value = 20;
        list->at<hal::Draw>(1).viewport = {1, 0, 1, 1};
        list->replay()->wait();
        EXPECT_EQ(output, (Texels{11, 12, 13, 24, 25, 26}));
    }
}

TEST_P(Drawing, ReplayingAllocatesNothingOnceWarm) {
    for (const auto& list : both_lists(*device, round_trip())) {
        EXPECT_EQ(allocations_once_warm([&] { list->replay()->wait(); }), 0);
    }
}

INSTANTIATE_TEST_SUITE_P(On, Drawing, testing::ValuesIn(devices_where([](const auto& device) {
                             return !device.adapter.info.has_buffers;
                         })));

}  // namespace
}  // namespace polyglaze::test
