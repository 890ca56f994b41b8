// Histograms, extremes and means.

#include <cmath>
#include <limits>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

class Statistics : public DeviceTest {
protected:
    static std::vector<ChannelStatistics> measure(const Image& image, const PixelFormat& format,
                                                  int bins, std::int64_t tile = 0) {
        RenderReport report;
        auto channels =
            image.statistics(format, bins, on_device({.max_tile_edge = tile, .report = &report}));
        EXPECT_EQ(report.devices, std::vector{GetParam()});
        return channels;
    }
};
POLYGLAZE_DEVICE_SUITE(Statistics);

TEST_P(Statistics, MatchACountOfTheStoredSamples) {
    const std::array formats{rgba8, PixelFormat{SampleType::u16, 3, ChannelOrder::bgr},
                             PixelFormat{SampleType::f16, 2}};
    for (const PixelFormat& format : formats) {
        for (const Size size : {Size{1, 1}, Size{259, 67}}) {
            const Bitmap source = Bitmap::noise(size, format);
            for (const auto& [bins, tile] : {std::pair{256, 0}, {1024, 50}, {1, 0}, {10, 33}}) {
                EXPECT_TRUE(matches(measure(source.image(), format, bins, tile), source, bins));
            }
        }
    }
}

TEST_P(Statistics, AreOfAFiltersResultAsItWouldBeStored) {
    const Bitmap source = Bitmap::noise({131, 67}, rgba8);
    const Image darker = source.image().apply("exposure", {{"stops", -1}});
    EXPECT_TRUE(matches(measure(darker, rgba8, 256, 40), render(darker, rgba8), 256));
    const Image blurred = source.image().apply("blur");
    EXPECT_TRUE(matches(measure(blurred, rgba8, 256, 40), render(blurred, rgba8), 256));
}

TEST_P(Statistics, LeaveNanOutAndCountWhatIsBeyondInTheEndBins) {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const std::array<float, 12> samples{-3, nan, -2, 0.5, nan, nan, -1, infinity, 9, nan, -6, 0};
    const auto channels = measure(Image({samples.data(), 3, 1, data32f}), data32f, 2);
    EXPECT_EQ((std::array{channels[0].minimum, channels[0].maximum, channels[0].mean}),
              (std::array{-3.0, 9.0, 3.0}));
    EXPECT_EQ(channels[0].histogram, (std::vector<std::uint64_t>{1, 1}));
    EXPECT_TRUE(std::isnan(channels[1].minimum) && std::isnan(channels[1].mean));
    EXPECT_EQ(channels[1].histogram, (std::vector<std::uint64_t>{0, 0}));
    EXPECT_EQ(channels[2].maximum, -1);
    EXPECT_EQ(channels[3].maximum, infinity);
    EXPECT_EQ(channels[3].histogram, (std::vector<std::uint64_t>{1, 2}));
}

TEST(StatisticsErrors, AWrongNumberOfBinsIsRefused) {
    const Bitmap source({1, 1}, rgba8);
    for (const int bins : {0, 1025}) {
        EXPECT_TRUE(raises([&] { static_cast<void>(source.image().statistics(rgba8, bins)); },
                           {ErrorCode::invalid_argument}, {"1 to 1024 bins"}));
    }
}

}  // namespace
}  // namespace polyglaze::test
