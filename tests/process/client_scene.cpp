#include "client_scene.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace polyglaze::test {
namespace {

Image graph_of(const Scene& scene, const Levels& input) {
    const Filter scale = Filter::from_source(fmt::format(
        "vec4 mainColor(vec4 c) {{ return vec4(c.rgb * {:.4f}, c.a); }}\n", scene.gain));
    return Image({input.data(), scene.width, scene.height, linear_grey})
        .apply("blur", {{"sigma", scene.sigma}})
        .apply(scale)
        .apply("exposure", {{"stops", scene.stops}});
}

void check(const Scene& scene, const Levels& input, const Levels& output) {
    const auto across = blur_rows({input.begin(), input.end()}, scene.width, scene.sigma);
    std::vector<double> expected = blur_rows(across, scene.height, scene.sigma);
    for (double& level : expected) {
        level = std::min(level * scene.gain * std::exp2(scene.stops), 255.0);
    }
    check_levels(output, expected);
}

}  // namespace

void require(bool condition, const std::string& complaint) {
    if (!condition) {
        throw std::logic_error(complaint);
    }
}

Levels pattern(int width, int height) {
    Levels levels(static_cast<std::size_t>(width) * height);
    for (std::size_t i = 0; i < levels.size(); ++i) {
        levels[i] = static_cast<std::uint8_t>(i * i % 251);
    }
    return levels;
}

std::vector<double> blur_rows(const std::vector<double>& image, int width, double sigma) {
    const int height = static_cast<int>(image.size()) / width;
    const int radius = static_cast<int>(std::ceil(3 * sigma));
    std::vector<double> blurred;
    for (int x = 0; x < width; ++x) {
        for (int y = 0; y < height; ++y) {
            double sum = 0;
            double weights = 0;
            for (int offset = -radius; offset <= radius; ++offset) {
                const double weight = std::exp(-0.5 * offset * offset / (sigma * sigma));
                sum += weight * image[y * width + std::clamp(x + offset, 0, width - 1)];
                weights += weight;
            }
            blurred.push_back(sum / weights);
        }
    }
    return blurred;
}

void check_levels(const Levels& found, const std::vector<double>& expected) {
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (std::abs(found[i] - expected[i]) > 1) {
            throw std::logic_error(fmt::format("pixel {} is {}, not {}", i, found[i], expected[i]));
        }
    }
}

double resident_mebibytes() {
    malloc_trim(0);
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * getpagesize() / (1 << 20);
}

Rendering render_and_check(const Scene& scene) {
    const Levels input = pattern(scene.width, scene.height);
    Levels output(input.size());
    Rendering rendering;
    graph_of(scene, input)
        .render({output.data(), scene.width, scene.height, linear_grey},
                {.report = &rendering.report});
    check(scene, input, output);
    const std::string_view bytes(reinterpret_cast<const char*>(output.data()), output.size());
    rendering.pixel_hash = std::hash<std::string_view>()(bytes);
    return rendering;
}

Image start_rendering(const Scene& scene) {
    return graph_of(scene, pattern(scene.width, scene.height)).render_to_device(linear_grey);
}

}  // namespace polyglaze::test
