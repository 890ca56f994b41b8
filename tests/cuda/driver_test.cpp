// What the CUDA driver asks of libcuda, as the mock counts it.

#include <cstdint>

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
