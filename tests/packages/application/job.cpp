// The same as job.c.

#include <algorithm>
#include <array>
#include <iostream>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

int main() try {
    std::array<char, std::size_t{67} * 45 * 3> pixels{};
    const pg::ImageView view{pixels.data(), 67, 45, pg::rgb8};
    std::cin.read(pixels.data(), pixels.size());
    pg::Image(view)
        .apply("unsharp", {{"sigma", 2}, {"amount", 0.8}})
        .apply("exposure", {{"stops", 0.3}})
        .apply("saturation", {{"amount", 1.2}})
        .render(view);
    std::cout.write(pixels.data(), pixels.size());
    const auto is_unprobed = [](const pg::Device& device) {
        return device.info().api == "opencl" && !device.info().was_probed;
    };
    return std::ranges::any_of(pg::Device::all(), is_unprobed) ? 1 : 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
