// Brightens a photograph that has an ICC profile, and stores it in its own space and in sRGB.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

int main() try {
    // In an application, a decoder would supply the profile and the pixels.
    const auto icc_profile = pg::ColorSpace::of(pg::Curve::srgb, pg::Primaries::display_p3).icc();
    const std::array<std::uint8_t, 3> pixels{140, 60, 40};
    constexpr std::int64_t width = 1;
    constexpr std::int64_t height = 1;
    std::array<std::uint8_t, 3> own{};
    std::array<std::uint8_t, 3> for_the_web{};

    pg::PixelFormat format = pg::rgb8;
    format.encoding = pg::Encoding{.space = pg::ColorSpace::from_icc(icc_profile)};
    const pg::Image photo({pixels.data(), width, height, format});
    const pg::Image brighter = photo.apply("exposure", {{"stops", 1}});
    brighter.render({own.data(), width, height, brighter.format()});
    brighter.render({for_the_web.data(), width, height, pg::rgb8});

    std::cout << "Red is " << +own[0] << " in Display P3, and " << +for_the_web[0] << " in sRGB.\n";
    return own[0] == 192 && for_the_web[0] > own[0] ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const pg::Error& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
