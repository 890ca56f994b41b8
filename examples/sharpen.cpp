// The code of README.md and docs/library.md, with checks of what it computes.

#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

namespace {

constexpr int width = 64;
constexpr int height = 48;
using Pixels = std::vector<std::uint8_t>;

Pixels sharpen(const Pixels& pixels) {
    Pixels result(pixels.size());

    const pg::Image photo({pixels.data(), width, height, pg::rgba8});
    photo.apply("unsharp", {{"sigma", 2}, {"amount", 0.8}})
        .apply("exposure", {{"stops", 0.3}})
        .render({result.data(), width, height, pg::rgba8});

    return result;
}

Pixels tint_through_mask(const pg::Image& photo, const pg::Image& mask) {
    Pixels result(std::size_t{width} * height * 3);

    const pg::Filter tint = pg::Filter::from_source(R"(
        #pragma data(mask)
        uniform vec3 color = vec3(1);
        vec4 mainColor(vec4 c, vec4 mask) { return mix(c, c * vec4(color, 1), mask.r); }
    )");
    const pg::Image soft = photo.apply("blur", {{"sigma", 3}}).render_to_device();
    soft.apply(tint, {{"color", {1, 0.5, 0}}, {"mask", mask}})
        .render({result.data(), width, height, pg::bgr8}, {.max_tile_edge = 32});

    return result;
}

double average_red(const pg::Image& photo) {
    const pg::Image reduced = photo.apply("resize", {{"scale", 0.5}, {"method", "area"}});
    const double mean_red = reduced.statistics(pg::rgba8)[0].mean;
    return 255 * mean_red;
}

}  // namespace

int main() try {
    const Pixels grey(std::size_t{width} * height * 4, 128);
    const Pixels white(std::size_t{width} * height, 255);
    const pg::Image photo({grey.data(), width, height, pg::rgba8});
    const pg::Image mask({white.data(), width, height, pg::grey8});

    // In sRGB, 0.3 stops take 128 to 141, and halving the light takes it to 92.
    const Pixels sharp = sharpen(grey);
    const Pixels tinted = tint_through_mask(photo, mask);
    const bool right = sharp[0] == 141 && tinted[0] == 0 && tinted[1] == 92 && tinted[2] == 128 &&
                       std::lround(average_red(photo)) == 128;
    std::cout << (right ? "Right" : "Wrong") << " on " << pg::Device::find("auto").info().name
              << '\n';
    return right ? 0 : 1;
} catch (const pg::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
