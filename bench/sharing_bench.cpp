// `sharing_bench ONE SEVERAL` measures what several devices gain over one. It times the same jobs
// on both selections of devices, from host memory to host memory.

#include <cstdint>

#include "polyglaze/polyglaze.hpp"
#include "timing.hpp"

namespace {

namespace pg = polyglaze;
using Devices = std::vector<pg::Device>;
using Levels = std::vector<std::uint8_t>;
using Job = std::function<void(const Devices&, Levels&)>;

constexpr const char* compute_bound_filter = R"(
uniform int iterations;
vec4 mainColor(vec4 c) {
    for (int i = 0; i < iterations; ++i) c = 0.5 * c * c + 0.4 * c.yzwx + 0.05;
    return c;
})";

constexpr const char* compute_bound_kernel = R"(#version 450
layout(local_size_x = 64) in;
layout(std430) writeonly buffer Words { uint words[]; };
uniform int iterations;
void main() {
    uint word = gl_GlobalInvocationID.x;
    for (int i = 0; i < iterations; ++i) word = (word ^ (word >> 7)) * 2654435761u;
    words[gl_GlobalInvocationID.x] = word;
})";

class Comparison {
public:
    explicit Comparison(const bench::Arguments& selections)
        : one_(pg::Device::select(selections[0])), several_(pg::Device::select(selections[1])) {}

    bool has_gpu() const { return one_.front().info().kind == pg::DeviceKind::gpu; }

    void time(std::string_view name, std::size_t bytes, int tolerance, const Job& job) const {
        Levels alone(bytes);
        Levels shared(bytes);
        const std::vector<double> times = bench::interleaved_medians(
            {[&] { job(one_, alone); }, [&] { job(several_, shared); }}, has_gpu() ? 41 : 7);
        const auto agree = [&](int a, int b) { return std::abs(a - b) <= tolerance; };
        bench::require(std::ranges::equal(alone, shared, agree), "the results differ");
        fmt::print("{}: {:.2f} ms alone, {:.2f} ms together, {:.3f} times as fast\n", name,
                   1e3 * times[0], 1e3 * times[1], times[0] / times[1]);
    }

private:
    Devices one_;
    Devices several_;
};

void time_renders(const Comparison& comparison) {
    constexpr std::int64_t width = 6000;
    constexpr std::int64_t height = 4000;
    Levels pixels(width * height * 4);
    for (std::size_t index = 0; index < pixels.size(); ++index) {
        pixels[index] = index * index % 251;
    }
    const auto rendering = [&](const pg::Image& image) {
        return [=](const Devices& devices, Levels& result) {
            image.render({result.data(), width, height}, {devices});
        };
    };
    const pg::Image source({pixels.data(), width, height});
    const int iterations = comparison.has_gpu() ? 5000 : 400;
    comparison.time("A compute-bound filter", pixels.size(), 1,
                    rendering(source.apply(pg::Filter::from_source(compute_bound_filter),
                                           {{"iterations", iterations}})));
    comparison.time("The reference pipeline", pixels.size(), 1,
                    rendering(source.apply("unsharp", {{"sigma", 2}, {"amount", 0.8}})
                                  .apply("exposure", {{"stops", 0.3}})
                                  .apply("saturation", {{"amount", 1.2}})));
}

void time_launches(const Comparison& comparison) {
    constexpr std::uint64_t tasks = 16;
    const std::uint64_t groups = comparison.has_gpu() ? 1 << 16 : 1 << 10;
    const std::uint64_t bytes = groups * 64 * 4;
    const int iterations = comparison.has_gpu() ? 20'000 : 4000;
    const pg::Kernel kernel = pg::Kernel::from_glsl(compute_bound_kernel);
    const pg::Buffer words(bytes);
    comparison.time("One split launch", bytes, 0, [&](const Devices& devices, Levels& result) {
        const pg::Split split{.parts = {{"words", 64 * sizeof(std::uint32_t)}}};
        kernel.launch(groups, {{"words", words}, {"iterations", iterations}},
                      {.devices = devices, .split = split});
        words.read(result.data(), bytes);
    });
    std::vector<pg::Buffer> buffers;
    while (buffers.size() < tasks) {
        buffers.emplace_back(bytes / tasks);
    }
    comparison.time("Independent launches", bytes, 0, [&](const Devices& devices, Levels& result) {
        for (const pg::Buffer& buffer : buffers) {
            kernel.launch(groups / tasks, {{"words", buffer}, {"iterations", iterations}},
                          {devices});
        }
        for (std::uint64_t task = 0; task < tasks; ++task) {
            buffers[task].read(&result[task * bytes / tasks], bytes / tasks);
        }
    });
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        bench::require(arguments.size() == 2, "give two selections, such as opencl:0 and all");
        const Comparison comparison(arguments);
        time_renders(comparison);
        time_launches(comparison);
    });
}
