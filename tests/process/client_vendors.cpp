// Scenarios for the limits and habits of other vendors' OpenCL drivers.

#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <numeric>

#include "client_job.hpp"
#include "client_scenarios.hpp"

namespace polyglaze::test {
namespace {

template <class Number>
std::vector<Number> counting_from(Number first, std::size_t count) {
    std::vector<Number> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

/// Mounts a small, empty disk that only this process sees. Returns false if the system forbids it.
bool mount_small_disk(const std::string& folder) {
    const std::string user = fmt::format("0 {} 1", getuid());
    const std::string group = fmt::format("0 {} 1", getgid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
        return false;
    }
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user;
    std::ofstream("/proc/self/gid_map") << group;
    return mount("small", folder.c_str(), "tmpfs", 0, "size=64k") == 0;
}

/// Renders a new filter on the device that is preferred, and on OpenCL by name.
void render_with_and_without_choice(const Scene& scene) {
    fmt::print("finisher {}\n", render_and_check(scene).report.devices.back().info().api);
    print_refusal_of(
        [] { Job{.steps = {Job::Step::dim}}.run({.devices = {Device::find("opencl")}}); });
}

}  // namespace

void launch_one_wide_group(const Scene& scene) {
    const Kernel reverse = Kernel::from_glsl(fmt::format(R"(#version 450
        layout(local_size_x = {0}) in;
        layout(std430) buffer Data {{ int data[]; }};
        shared int cells[{0}];
        void main() {{
            cells[gl_LocalInvocationIndex] = data[gl_LocalInvocationIndex];
            barrier();
            data[gl_LocalInvocationIndex] = cells[{0} - 1 - gl_LocalInvocationIndex];
        }})",
                                                         scene.width));
    const std::vector<int> numbers = counting_from(0, scene.width);
    const Buffer data = Buffer::from(numbers);
    reverse.launch(1, {{"Data", data}});
    require(data.read<int>() == std::vector(numbers.rbegin(), numbers.rend()), "a wrong order");
    fmt::print("limit {}\n", Device::find("auto").info().limits.max_group_size);
}

void take_remainders_of_multiples(const Scene& /*scene*/) {
    const Kernel remainder = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(std430) buffer Data { float data[]; };
        void main() { data[gl_WorkGroupID.x] = mod(data[gl_WorkGroupID.x], 41.0); })");
    constexpr int count = 2000;
    constexpr int first = -10 * 41;
    const Buffer data = Buffer::from(counting_from<float>(first, count));
    remainder.launch(count, {{"Data", data}});
    const std::vector<float> found = data.read<float>();
    for (int index = 0; index < count; ++index) {
        require(found[index] == static_cast<float>(index % 41),
                fmt::format("mod({}, 41.0) is {}", first + index, found[index]));
    }
}

/// Each work group writes a number, and the last one to end adds them up.
void sum_across_groups(const Scene& /*scene*/) {
    const Kernel sum = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(std430) coherent buffer Data { uint ended; uint total; uint parts[]; };
        void main() {
            parts[gl_WorkGroupID.x] = gl_WorkGroupID.x;
            memoryBarrier();
            if (atomicAdd(ended, 1u) + 1u == gl_NumWorkGroups.x) {
                memoryBarrier();
                for (uint i = 0u; i < gl_NumWorkGroups.x; ++i) total += parts[i];
            }
        })");
    constexpr std::size_t groups = 100;
    const Buffer data = Buffer::from(std::vector<std::uint32_t>(2 + groups));
    sum.launch(groups, {{"Data", data}});
    fmt::print("total {}\n", data.read<std::uint32_t>().at(1));
}

/// The kernel has `width` buffers, and `height` uniforms of one word.
void pass_many_arguments(const Scene& scene) {
    std::string declarations;
    std::string statements;
    std::vector<KernelArgument> arguments;
    for (int index = 0; index < scene.height; ++index) {
        declarations += fmt::format("uniform float u{};\n", index);
        statements += fmt::format("sum += u{};\n", index);
        arguments.emplace_back(fmt::format("u{}", index), 1);
    }
    std::vector<Buffer> buffers;
    for (int index = 0; index < scene.width; ++index) {
        declarations += fmt::format("layout(std430) buffer B{0} {{ float b{0}; }};\n", index);
        statements += fmt::format("b{} = sum;\n", index);
        arguments.emplace_back(fmt::format("B{}", index), buffers.emplace_back(sizeof(float)));
    }
    Kernel::from_glsl(fmt::format(R"(#version 450
        layout(local_size_x = 1) in;
        {} void main() {{ float sum = 0.0; {} }})",
                                  declarations, statements))
        .launch(1, arguments);
    fmt::print("total {}\n", buffers.back().read<float>().at(0));
}

/// The filter has 400 bytes of parameters, which are not indexed at run time.
void pass_many_parameters(const Scene& scene) {
    constexpr int count = 100;
    std::string declarations;
    std::string sum = "0.0";
    for (int index = 0; index < count; ++index) {
        declarations += fmt::format("uniform float u{} = {};\n", index, 1.0 / count);
        sum += fmt::format(" + u{}", index);
    }
    const Filter scale = Filter::from_source(fmt::format(
        "{}vec4 mainColor(vec4 c) {{ return vec4(c.rgb * ({}), c.a); }}", declarations, sum));
    const Levels input = pattern(scene.width, scene.height);
    Levels output(input.size());
    Image({input.data(), scene.width, scene.height, linear_grey})
        .apply(scale)
        .render({output.data(), scene.width, scene.height, linear_grey});
    check_levels(output, {input.begin(), input.end()});
}

/// The first pass covers the whole source, and the later ones far fewer pixels.
void shrink_to_thumbnail(const Scene& scene) {
    const Levels input = pattern(scene.width, scene.height);
    const Image image = Image({input.data(), scene.width, scene.height, linear_grey})
                            .apply("exposure", {{"stops", scene.stops}})
                            .apply("resize", {{"width", scene.width / 8}});
    const auto rendered = [&](RenderOptions options) {
        Levels output(image.width() * image.height());
        options.fuse = false;
        image.render({output.data(), image.width(), image.height(), linear_grey}, options);
        return output;
    };
    // A report would have the render wait for each pass, so the first one asks for none.
    const Levels first = rendered({});
    require(first == rendered({.max_tile_edge = 4}), "the pixels differ from those of small tiles");
    Levels replayed(first.size());
    Pipeline(image, {.fuse = false})
        .run({replayed.data(), image.width(), image.height(), linear_grey});
    require(replayed == first, "a pipeline's pixels differ");
    RenderReport report;
    rendered({.report = &report});
    fmt::print("tiles {}\n", report.tiles);
}

void render_again_after_failure(const Scene& scene) {
    print_refusal_of([&] { render_and_check(scene); });
    fmt::print("tiles {}\n", render_and_check({.width = 8, .height = 8}).report.tiles);
}

void compile_on_a_small_disk(const Scene& scene) {
    if (mount_small_disk(cache_info().directory)) {
        render_with_and_without_choice(scene);
    } else {
        fmt::print("unmounted disk\n");
    }
}

/// The kernel is built while there is room, but PoCL compiles it again for each size of work group.
void compile_with_small_files(const Scene& scene) {
    const Kernel kernel = Kernel::from_opencl("kernel void k(global int* a) { *a = 1; }", "k");
    const Buffer data = Buffer::of<int>(1);
    kernel.launch(1, {{"a", data}}, {.group_size = 1}).wait();

    const rlimit small{1024, 1024};
    require(setrlimit(RLIMIT_FSIZE, &small) == 0, "there is no limit on files");
    kernel.launch(1, {{"a", data}}, {.group_size = 1}).wait();
    print_refusal_of([&] { kernel.launch(1, {{"a", data}}, {.group_size = 2}).wait(); });
    render_with_and_without_choice(scene);
}

}  // namespace polyglaze::test
