// Prepares a pipeline once, moves its sigma as a slider would, and checks that the edge in the
// image gets softer with each step.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

int main() try {
    constexpr int width = 64;
    constexpr int height = 48;
    constexpr int first_white = width * height / 2;
    std::vector<std::uint8_t> pixels(first_white, 0);
    pixels.resize(2 * pixels.size(), 255);
    std::vector<std::uint8_t> result(pixels.size());
    std::vector<int> levels_above_edge;
    const auto show = [&](const std::vector<std::uint8_t>& frame) {
        levels_above_edge.push_back(frame[first_white - width]);
    };

    const pg::Image input = pg::Image::placeholder(width, height, pg::grey8);
    const pg::Variable sigma = pg::Variable::in_range(1, 0, 4);
    pg::Pipeline soften(input.apply("blur", {{"sigma", sigma}}));
    soften.prepare(pg::grey8);

    for (const double position : {0.5, 1.0, 4.0}) {
        soften.set(input, pg::ConstImageView{pixels.data(), width, height, pg::grey8});
        soften.set(sigma, position);
        soften.run({result.data(), width, height, pg::grey8});
        show(result);
    }

    const bool got_softer =
        levels_above_edge[0] < levels_above_edge[1] && levels_above_edge[1] < levels_above_edge[2];
    std::cout << "The edge " << (got_softer ? "got" : "did not get") << " softer.\n";
    return got_softer ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const pg::Error& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
