#include "self_test.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/fail.hpp"
#include "polyglaze/polyglaze.hpp"

namespace polyglaze::probe {
namespace {

// No size is a multiple of a work group's or a vector's.
constexpr int width = 37;
constexpr int height = 11;
constexpr int channels = 4;
constexpr double weight = 0.25;

/// The filter uses a parameter, a loop, neighboring pixels, and shared memory where the device has
/// any.
constexpr const char* filter_source = R"(
    #pragma input(src, 2, 0)
    uniform float weight;
    vec4 mainPixel(ivec2 p) {
        vec4 sum = vec4(0);
        for (int x = -2; x <= 1; ++x) {
            sum += weight * src(p + ivec2(x, 0));
        }
        return sum;
    })";

std::uint8_t known_sample(int x, int y, int channel) {
    return static_cast<std::uint8_t>(std::clamp(x, 0, width - 1) * 29 + y * 53 + channel * 71);
}

double expected_sample(int x, int y, int channel) {
    double sum = 0;
    for (int tap = -2; tap <= 1; ++tap) {
        sum += weight * known_sample(x + tap, y, channel);
    }
    return sum;
}

/// Calls `visit` with each sample's index, in rows of `pitch` bytes, and with its x, y and channel.
template <class Visit>
void for_each_sample(int pitch, const Visit& visit) {
    for (int y = 0; y < height; ++y) {
        for (int index = 0; index < width * channels; ++index) {
            visit(y * pitch + index, index / channels, y, index % channels);
        }
    }
}

bool renders_wrongly(const Device& device, int pitch) {
    std::vector<std::uint8_t> input(static_cast<std::size_t>(pitch) * height);
    std::vector<std::uint8_t> output(input.size());
    for_each_sample(pitch, [&](int index, int x, int y, int channel) {
        input[index] = known_sample(x, y, channel);
    });
    PixelFormat format = rgba8;
    format.encoding = Encoding{Curve::data};
    Image({input.data(), width, height, format, {.row = pitch}})
        .apply(Filter::from_source(filter_source), {{"weight", weight}})
        .render({output.data(), width, height, format, {.row = pitch}}, {.devices = {device}});

    bool is_wrong = false;
    for_each_sample(pitch, [&](int index, int x, int y, int channel) {
        is_wrong |= std::abs(output[index] - expected_sample(x, y, channel)) > 1;
    });
    return is_wrong;
}

}  // namespace

/// Both tight and padded rows are tested, since a CPU works in place on the first and on a copy of
/// the second.
Result self_test(const Device& device) {
    Result result = Result::harmless;
    for (const int padding : {0, channels}) {
        try {
            if (renders_wrongly(device, width * channels + padding)) {
                return Result::wrong;
            }
        } catch (const Error& error) {
            if (!base::is_permanent(error.code())) {
                result = Result::failed;
            }
        }
    }
    return result;
}

}  // namespace polyglaze::probe
