// Blurs stripes that are never whole in memory, on every device, and counts the rows that blend.

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

int main() try {
    const auto draw = [](const pg::Region& region, const pg::ImageView& view) {
        for (std::int64_t row = 0; row < region.height; ++row) {
            auto* const start = static_cast<std::uint8_t*>(view.data) + row * view.strides.row;
            std::memset(start, (region.y + row) / 1000 % 2 == 0 ? 50 : 200, region.width);
        }
    };
    std::int64_t blended_rows = 0;
    const auto count = [&](const pg::Region& region, const pg::ConstImageView& view) {
        for (std::int64_t row = 0; row < region.height; ++row) {
            const int level = static_cast<const std::uint8_t*>(view.data)[row * view.strides.row];
            blended_rows += level > 90 && level < 190 ? 1 : 0;
        }
    };

    pg::Image::from_callback(600, 4000, pg::grey8, draw)
        .apply("blur", {{"sigma", 1}})
        .render_to_callback(pg::grey8, count, {.devices = pg::Device::select("all")});

    std::cout << blended_rows << " rows lie between the stripes.\n";
    return blended_rows == 6 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const pg::Error& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
