// `polyglaze_bench DEVICE STEP...` times the first result of a process, on any device.

#include "chain.hpp"
#include "timing.hpp"

namespace {

namespace pg = polyglaze;
using bench::Chain;
using bench::Words;

/// Times the first render of a process. The fill before it opens the device, but builds no program.
void time_start(const pg::Device& device, Words steps) {
    std::vector<std::uint32_t> pixels(std::size_t{256} * 256);
    pg::Buffer::of<std::uint32_t>(1).fill(pg::Bytes(0U), device).wait();
    const double seconds = bench::seconds_for([&] {
        const Chain chain(steps);
        const pg::Image image = chain(pg::Image({pixels.data(), 256, 256}));
        std::vector<std::uint32_t> result(static_cast<std::size_t>(image.width() * image.height()));
        image.render({result.data(), image.width(), image.height()}, {.devices = {device}});
    });
    fmt::print("first_result {}\n", seconds);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        const Words words(arguments);
        bench::require(words.size() > 1, "give a device and steps");
        const pg::Device device = pg::Device::find(words[0]);
        const bool is_cpu = device.info().kind == pg::DeviceKind::cpu;
        fmt::print("device {}\nis_cpu {:d}\n", device.info().name, is_cpu);
        time_start(device, words.subspan(1));
    });
}
