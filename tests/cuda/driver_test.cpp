// What the CUDA driver asks of libcuda, as the mock counts it.

#include <cstdint>
#include <cstring>

#include "device/harness.hpp"
#include "mock/controls.hpp"
#include "process/mock_faults.hpp"

namespace polyglaze::test {
namespace {

/// Tells how much one of the mock's numbers has grown since it was made.
class Growth {
public:
    explicit Growth(const char* name) : name_(name), start_(mock_cuda_count(name)) {}

    std::int64_t operator()() const { return mock_cuda_count(name_) - start_; }

private:
    const char* name_;
    std::int64_t start_;
};

class CudaDriver : public testing::Test {
protected:
    Device first = Device::find("cuda:0");
    Device second = Device::find("cuda:1");
    Bitmap photo = Bitmap::noise({37, 21}, rgba8);
    Bitmap result{photo.size(), rgba8};
};

TEST_F(CudaDriver, AnImageGoesFromCardToCardWithoutTheHost) {
    const Image on_first =
        photo.image().apply("invert").render_to_device(rgba8, {.devices = {first}});
    const Growth peer_copies("peer copies");
    const Growth downloads("downloads");
    const Image on_second = on_first.apply("invert").render_to_device(rgba8, {.devices = {second}});
    EXPECT_GT(peer_copies(), 0);
    EXPECT_EQ(downloads(), 0);

    on_second.render(result.view(), {.devices = {second}});
    EXPECT_TRUE(matches(result, reference::decode(photo)));
}

TEST_F(CudaDriver, APipelineOfSeveralPassesReplaysAsOneGraph) {
    const Image input = Image::placeholder(photo.size().width, photo.size().height, rgba8);
    Pipeline pipeline(input.apply("blur", {{"sigma", 2}}), {.devices = {first}, .fuse = false});
    pipeline.set(input, photo.view());
    pipeline.run(Bitmap(result).view());

    const Growth graph_launches("graph launches");
    const Growth launches("launches");
    pipeline.run(result.view());
    EXPECT_EQ(graph_launches(), 1);
    EXPECT_EQ(launches(), 0);
    EXPECT_TRUE(matches(result, reference::blur(reference::decode(photo), 2)));
}

TEST_F(CudaDriver, ARepeatedRenderOfPinnedMemoryUploadsAndComputesEachRowOnce) {
    Bitmap tall = Bitmap::noise({9, 32}, rgba8);
    constexpr std::size_t bytes = sizeof(std::uint32_t) * 9 * 32;
    const PinnedImage in(first, 9, 32, rgba8);
    const PinnedImage out(first, 9, 32, rgba8);
    std::memcpy(in.view().data, tall.view().data, bytes);
    const Image blurred = Image(in.view()).apply("blur", {{"sigma", 5}});
    const RenderOptions options{.devices = {first}, .max_tile_edge = 8};
    blurred.render(out.view(), options);
    std::memset(out.view().data, 0, bytes);

    const Growth uploads("uploads");
    const Growth downloads("downloads");
    blurred.render(out.view(), options);
    EXPECT_EQ(downloads(), 4);
    EXPECT_EQ(uploads(), 3);  // With a reach of 15, the third strip needs the last row.
    Bitmap copy(tall.size(), rgba8);
    std::memcpy(copy.view().data, out.view().data, bytes);
    EXPECT_TRUE(matches(copy, reference::blur(reference::decode(tall), 5)));
}

TEST_F(CudaDriver, ATileThatSeveralThreadsCopyArrivesWhole) {
    const Bitmap large = Bitmap::noise({256, 257}, data32f);
    Bitmap copy(large.size(), data32f);
    RenderReport report;
    large.image().render(copy.view(), {.devices = {first}, .report = &report});
    EXPECT_EQ(report.tiles, 1);
    EXPECT_TRUE(same_bytes(copy, large));
}

TEST_F(CudaDriver, AFailureInARepeatedRenderIsReported) {
    const Image inverted = photo.image().apply("invert");
    inverted.render(result.view(), {.devices = {first}});
    mock_faults()->arm(MockFaults::Call::launch, MockFaults::Manner::refusal, 1);
    EXPECT_TRUE(raises([&] { inverted.render(result.view(), {.devices = {first}}); },
                       {ErrorCode::device_failed}));
    EXPECT_TRUE(mock_faults()->disarm());
}

// This comes last, since a context stays lost for as long as anything refers to it.
TEST_F(CudaDriver, AfterTheLossOfAContextEveryRenderGoesOnAnotherCard) {
    const PinnedImage keeps_context(first, 1, 1, rgba8);
    mock_faults()->arm(MockFaults::Call::launch, MockFaults::Manner::late, 1);
    for (int round = 0; round < 3; ++round) {
        RenderReport report;
        Bitmap blurred(photo.size(), rgba8);
        photo.image()
            .apply("blur", {{"sigma", 2}})
            .render(blurred.view(),
                    {.devices = {first, second}, .report = &report, .policy = Policy::in_turn});
        EXPECT_TRUE(matches(blurred, reference::blur(reference::decode(photo), 2)));
        EXPECT_EQ(report.devices.back().info().id, "cuda:1");
    }
    EXPECT_TRUE(mock_faults()->disarm());
}

}  // namespace
}  // namespace polyglaze::test
