// Fades a video in, with three frames in flight, and checks that each is brighter than the last.

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <future>
#include <iostream>
#include <vector>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

int main() try {
    constexpr int frames = 12;
    int last_level = 0;
    int brighter = 0;
    const auto decode_into = [](const pg::ImageView& view) {
        std::memset(view.data, 200, view.strides.row * view.height);
    };
    const auto show = [&](const pg::ImageView& view) {
        const int level = *static_cast<const std::uint8_t*>(view.data);
        brighter += level > last_level ? 1 : 0;
        last_level = level;
    };

    const pg::Device device = pg::Device::find("auto");
    struct Frame {
        pg::PinnedImage in, out;
        std::future<void> done;
    };
    std::vector<Frame> in_flight;
    while (in_flight.size() < 3) {
        in_flight.push_back({{device, 1920, 1080}, {device, 1920, 1080}});
    }
    for (int frame = 0; frame < frames + 3; ++frame) {
        auto& [in, out, done] = in_flight[frame % 3];
        if (done.valid()) {
            done.get();
            show(out.view());
        }
        if (frame < frames) {
            decode_into(in.view());
            done = pg::Image(in.view())
                       .apply("exposure", {{"stops", 0.25 * (frame - frames)}})
                       .render_async(out.view(), {.devices = {device}});
        }
    }

    std::cout << brighter << " frames were brighter than the one before.\n";
    return brighter == frames ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const pg::Error& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
