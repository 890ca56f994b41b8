#include "harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace polyglaze {

void PrintTo(const Device& device, std::ostream* stream) {
    *stream << device.info().id << " (" << device.info().name << ")";
}

void PrintTo(const PixelFormat& format, std::ostream* stream) {
    constexpr std::array types{"u8", "u16", "f16", "f32", "i8", "i16", "i32", "u32", "f64"};
    constexpr std::array curves{" sRGB curve", " linear", " data", " BT.709", " PQ", " HLG", ""};
    *stream << format.channels << " x " << types.at(static_cast<std::size_t>(format.type))
            << (format.order == ChannelOrder::bgr ? " BGR" : "");
    if (const auto& encoding = format.encoding) {
        *stream << curves.at(static_cast<std::size_t>(encoding->curve))
                << (encoding->primaries == Primaries::display_p3 ? " P3" : "")
                << (encoding->alpha == Alpha::premultiplied ? " premultiplied" : "");
    }
}

namespace test {
namespace {

std::string setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing changes it.
    return value != nullptr && *value != '\0' ? value : otherwise;
}

std::vector<Device> select_devices() {
    std::vector<Device> devices = Device::select(setting("POLYGLAZE_DEVICE", "all"));
    const testing::Matcher<const std::string&> wanted =
        testing::ContainsRegex(setting("POLYGLAZE_TEST_DEVICES", "."));
    std::erase_if(devices, [&](const Device& device) {
        return !wanted.Matches(testing::PrintToString(device));
    });
    return devices;
}

double tolerance(SampleType type, double expected) {
    if (type == SampleType::u8) {
        return 1.0 / 255;
    }
    return (type == SampleType::f16 ? 1e-3 : 1e-4) * std::max(1.0, std::abs(expected));
}

testing::AssertionResult failure(const std::string& message) {
    return testing::AssertionFailure() << message;
}

// With no device the other suites are empty, which must not look like success.
TEST(Devices, AreFound) {
    const std::vector<Device> devices = select_devices();
    EXPECT_FALSE(devices.empty());
    for (const Device& device : devices) {
        fmt::print("Testing {}, {}\n", testing::PrintToString(device), device.info().driver);
    }
}

}  // namespace

std::vector<Device> devices_under_test() {
    try {
        return select_devices();
    } catch (const Error&) {
        return {};  // Devices.AreFound fails with the reason.
    }
}

RenderOptions DeviceTest::on_device(RenderOptions options) {
    options.devices = {GetParam()};
    return options;
}

void DeviceTest::render_into(const Image& image, const ImageView& destination,
                             RenderOptions options) {
    report_ = {};
    options.report = &report_;
    image.render(destination, on_device(std::move(options)));
    EXPECT_EQ(report_.devices, std::vector{GetParam()});
}

Bitmap DeviceTest::render(const Image& image, const PixelFormat& format,
                          const RenderOptions& options) {
    Bitmap result({static_cast<int>(image.width()), static_cast<int>(image.height())}, format);
    render_into(image, result.view(), options);
    return result;
}

testing::AssertionResult matches(const Bitmap& actual, const Picture& expected) {
    const auto [width, height] = actual.size();
    if (width != expected.size().width || height != expected.size().height) {
        return failure(fmt::format("the size is {}x{}, not {}x{}", width, height,
                                   expected.size().width, expected.size().height));
    }
    const PixelFormat& format = actual.format();
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const std::vector<double> samples = reference::encode(expected.at(x, y), format);
            for (int channel = 0; channel < format.channels; ++channel) {
                const double found = actual.get(x, y, channel);
                const double wanted = samples[channel];
                if (std::abs(found - wanted) <= tolerance(format.type, wanted)) {
                    continue;
                }
                return failure(fmt::format("channel {} at ({}, {}) of {}x{}, {}, is {}, not {}",
                                           channel, x, y, width, height,
                                           testing::PrintToString(format), found, wanted));
            }
        }
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult matches(const std::vector<ChannelStatistics>& actual,
                                 const Bitmap& samples, int bins) {
    if (std::ssize(actual) != samples.format().channels) {
        return failure(fmt::format("there are {} channels", actual.size()));
    }
    for (int channel = 0; channel < samples.format().channels; ++channel) {
        const ChannelStatistics& found = actual[channel];
        const ChannelStatistics wanted = reference::statistics(samples, channel, bins);
        if (found.minimum != wanted.minimum || found.maximum != wanted.maximum ||
            !(std::abs(found.mean - wanted.mean) < 1e-6) || found.histogram != wanted.histogram) {
            return failure(fmt::format(
                "channel {} of {} in {} bins has {} to {} with the mean {}, not {} to {} with {}; "
                "or other counts",
                channel, testing::PrintToString(samples.format()), bins, found.minimum,
                found.maximum, found.mean, wanted.minimum, wanted.maximum, wanted.mean));
        }
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult same_bytes(const Bitmap& actual, const Bitmap& expected) {
    if (actual.bytes() == expected.bytes()) {
        return testing::AssertionSuccess();
    }
    const auto difference = std::ranges::mismatch(actual.bytes(), expected.bytes());
    return failure(fmt::format("{}x{}, {}, first differs at byte {} of {}", actual.size().width,
                               actual.size().height, testing::PrintToString(actual.format()),
                               difference.in1 - actual.bytes().begin(), actual.bytes().size()));
}

}  // namespace test
}  // namespace polyglaze
