// The same as job.c.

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
    return pg::Device::find("auto").info().was_probed ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
