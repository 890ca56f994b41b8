// Which windows slide on each kind of device, and which passes that gives.

#include <gtest/gtest.h>

#include "common/raises.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

using Names = std::vector<std::string>;

hal::Description drawing_device() {
    hal::Description device = gpu(0);
    device.has_buffers = false;
    device.texture_types = {true, true, true, true};
    return device;
}

/// For each pass, whether a window slides in it.
std::vector<bool> sliding_passes(const ImageValue& image, const hal::Description& device) {
    std::vector<bool> slides;
    for (const Pass& pass : Planned(image, device).plan.passes) {
        slides.push_back(pass.window.has_value());
    }
    return slides;
}

TEST(SlidingWindows, TakeOnePassForBothAxes) {
    const ImageValue image = with(with(source(), "box", "radius", 20), "exposure", "stops", 1);
    for (const hal::Description& device : {cpu(), gpu()}) {
        EXPECT_EQ(Planned(image, device).pass_names(), Names{"box.across + box.down + exposure"});
        EXPECT_EQ(sliding_passes(image, device), std::vector{true});
    }
}

TEST(SlidingWindows, TakeTheAxesApartWhereAWorkGroupIsTooNarrow) {
    const auto passes = [](double radius, std::uint64_t max_group_size) {
        hal::Description device = gpu();
        device.limits.max_group_size = max_group_size;
        return sliding_passes(with(source(), "dilate", "radius", radius), device);
    };
    EXPECT_EQ(passes(128, 1024), std::vector{true});
    EXPECT_EQ(passes(129, 1024), (std::vector{true, true}));
    EXPECT_EQ(passes(128, 128), (std::vector{true, true}));

    // The stages of the window along the rows come first.
    const std::vector<bool> longest = passes(1000, 128);
    EXPECT_EQ(std::ranges::count(longest, true), 1);
    EXPECT_TRUE(longest.back());
}

TEST(SlidingWindows, LeaveShortOnesToTheirStages) {
    const ImageValue bytes = source(60, 40, as_plain_data(rgba8));
    for (const hal::Description& device : {cpu(), gpu()}) {
        EXPECT_EQ(sliding_passes(with(source(), "erode", "radius", 4), device), std::vector{false});
        EXPECT_EQ(sliding_passes(with(bytes, "median", "radius", 3), device), std::vector{true});
        EXPECT_EQ(sliding_passes(with(source(), "median", "radius", 3), device), std::vector{true});
    }
    EXPECT_EQ(sliding_passes(with(source(), "erode", "radius", 8), gpu()), std::vector{false});
    EXPECT_EQ(sliding_passes(with(source(), "erode", "radius", 9), gpu()), std::vector{true});
}

TEST(SlidingWindows, RankByBitPlanesWhileThoseFitTheSharedMemory) {
    using enum WindowGroup::Algorithm;
    const auto algorithm = [](const PixelFormat& format, double radius,
                              std::uint64_t shared_memory) {
        const ImageValue image = with(source(60, 40, format), "median", "radius", radius);
        const Planned planned(image, gpu(shared_memory));
        return planned.plan.passes.back().window.value().group.algorithm;
    };
    EXPECT_EQ(algorithm(rgba8, 15, 16 << 10), bit_planes);
    EXPECT_EQ(algorithm(rgba8, 16, 48 << 10), radix_runs);
    EXPECT_EQ(algorithm(rgba32f, 15, 48 << 10), bit_planes);
    EXPECT_EQ(algorithm(rgba32f, 15, 16 << 10), radix_runs);
}

TEST(SlidingWindows, NeedNoneOfTheBlocksThatADrawingDeviceComputes) {
    const ImageValue image = with(source(600, 400, as_plain_data(rgba8)), "dilate", "radius", 100);
    EXPECT_EQ(Planned(image, gpu()).pass_names(), Names(2, "dilate.window"));
    EXPECT_EQ(Planned(image, drawing_device()).pass_names(),
              (Names{"dilate.blocks", "dilate.middles", "dilate.window", "dilate.blocks",
                     "dilate.middles", "dilate.window"}));

    const Planned planned(image, cpu());
    const Rect tile{200, 150, 300, 160};
    EXPECT_EQ(planned.areas_for(tile).front(), tile.grown({100, 100}));
}

TEST(SlidingWindows, HaveOneProgramForEveryRadiusOnACpu) {
    const auto programs = [](const char* filter, double radius) {
        return Planned(with(source(), filter, "radius", radius), cpu()).programs();
    };
    EXPECT_EQ(programs("box", 5), programs("box", 1000));
    EXPECT_EQ(programs("median", 3), programs("median", 1000));
}

TEST(SlidingWindows, HaveOneProgramForAClassOfRadiiOnAGpu) {
    const auto programs = [](const char* filter, double radius) {
        return Planned(with(source(), filter, "radius", radius), gpu()).programs();
    };
    EXPECT_EQ(programs("box", 9), programs("box", 32));
    EXPECT_EQ(programs("box", 33), programs("box", 64));
    EXPECT_EQ(programs("median", 8), programs("median", 11));
}

TEST(SlidingWindows, ShareNoPassWithAStageThatGathers) {
    const ImageValue soft = with(source(), "blur", "sigma", 1);
    const ImageValue image = with(with(soft, "median", "radius", 5), "blur", "sigma", 1);
    const hal::Description device = cpu();
    EXPECT_EQ(sliding_passes(image, device), (std::vector{false, true, false}));

    const GraphShape shape = with_sliding_windows(Planned(image, device).shape, device);
    const Schedule schedule = default_schedule(shape, device);
    validate(schedule, shape, device);
    for (const NodeId node : shape.around_windows) {
        Schedule fused = schedule;
        fused.nodes[node].is_stored = false;
        EXPECT_TRUE(polyglaze::test::raises([&] { validate(fused, shape, device); },
                                            {ErrorCode::invalid_argument}, {"slides"}));
    }
}

}  // namespace
}  // namespace polyglaze::image::test
