#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "bitmap.hpp"
#include "common/raises.hpp"
#include "common/scratch_folder.hpp"
#include "polyglaze/polyglaze.hpp"
#include "reference.hpp"

namespace polyglaze {

/// GoogleTest finds these by name.
void PrintTo(const Device& device, std::ostream* stream);
void PrintTo(const PixelFormat& format, std::ostream* stream);

namespace test {

/// The devices of the selection in POLYGLAZE_DEVICE (by default, all) whose id and name match the
/// regular expression in POLYGLAZE_TEST_DEVICES.
std::vector<Device> devices_under_test();

/// A test that runs once on each device. Every render checks that this device did the work.
class DeviceTest : public testing::TestWithParam<Device> {
protected:
    static RenderOptions on_device(RenderOptions options = {});

    void render_into(const Image& image, const ImageView& destination, RenderOptions options = {});
    Bitmap render(const Image& image, const PixelFormat& format, const RenderOptions& options = {});

    /// The report of the latest render.
    const RenderReport& report() const { return report_; }

private:
    RenderReport report_;
};

#define POLYGLAZE_DEVICE_SUITE(suite) \
    INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(devices_under_test()))

/// Whether every sample is within 1/255 of the reference at 8 bits, and closer at greater depths.
testing::AssertionResult matches(const Bitmap& actual, const Picture& expected);

/// Whether the statistics are those of the bitmap's samples, which must be finite.
testing::AssertionResult matches(const std::vector<ChannelStatistics>& actual,
                                 const Bitmap& samples, int bins);

/// Whether the bytes are equal, including the padding.
testing::AssertionResult same_bytes(const Bitmap& actual, const Bitmap& expected);

}  // namespace test
}  // namespace polyglaze
