// Scenarios about the process itself: forks, its exit, and its memory and disk.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <optional>
#include <thread>

#include "client_job.hpp"
#include "client_scenarios.hpp"

namespace polyglaze::test {
namespace {

constexpr const char* counting_kernel = R"(#version 450
    layout(local_size_x = 1) in;
    layout(std430) buffer Count { uint count[]; };
    void main() { count[0] += 1u; })";

/// The first tenth of the calls fills pools and caches.
void print_growth_over(const char* label, int calls, const std::function<void()>& call) {
    double before = 0;
    for (int index = 0; index < calls; ++index) {
        if (index == calls / 10) {
            before = resident_mebibytes();
        }
        call();
    }
    fmt::print("growth {:.2f} MiB over {} {}\n", resident_mebibytes() - before, calls, label);
}

/// Made before any driver is loaded, so destroyed after the drivers' own globals.
struct Unfinished {
    Levels input;
    Levels output;
    std::optional<Image> image;
    std::optional<Buffer> buffer;
    std::optional<PinnedImage> pinned;
    std::future<void> render;
} unfinished;

}  // namespace

void in_a_child(const std::function<void()>& work) {
    static_cast<void>(std::fflush(stdout));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        work();
        std::exit(0);  // NOLINT(concurrency-mt-unsafe): that is what is tested
    }
    int status = -1;
    waitpid(child, &status, 0);
    require(status == 0, fmt::format("the child has ended with the status {}", status));
}

void print_refusal_of(const std::function<void()>& call) {
    try {
        call();
    } catch (const Error& error) {
        fmt::print("refused {}\n", error.what());
    }
}

void fork_before_and_after(const Scene& scene) {
    const Kernel kernel = Kernel::from_glsl(counting_kernel);
    in_a_child([&] { fmt::print("child {:016x}\n", render_and_check(scene).pixel_hash); });

    const Device device = render_and_check(scene).report.devices.at(0);
    unfinished.pinned.emplace(device, 64, 64, linear_grey);
    unfinished.buffer.emplace(Extent(1), 4);
    const Event launch = kernel.launch(1, {{"Count", *unfinished.buffer}});
    unfinished.image = start_rendering(scene);
    in_a_child([&] {
        print_refusal_of([&] { render_and_check(scene); });
        print_refusal_of([&] { unfinished.image->wait(); });
        print_refusal_of([&] { kernel.launch(1, {{"Count", *unfinished.buffer}}); });
        print_refusal_of([&] { launch.wait(); });
        print_refusal_of([&] { const Mapping mapping = unfinished.buffer->map(MapMode::read); });
        print_refusal_of([&] { device.release(); });
        print_refusal_of([&] { Device::find(device.info().id); });
        print_refusal_of([&] { adopt_opencl_context(nullptr); });
        for (const Device& left : Device::all()) {
            Job{.steps = {Job::Step::dim}}.run({.devices = Device::select("auto")});
            fmt::print("left {}\n", left.info().id);
        }
    });
    fmt::print("parent {:016x}\n", render_and_check(scene).pixel_hash);
}

/// The render has not even loaded a driver when `main` returns.
void leave_renders_running(const Scene& scene) {
    unfinished.input = unfinished.output = pattern(scene.width, scene.height);
    const auto tell = [](double share) { fmt::print("progress {}\n", share); };
    unfinished.render =
        Image({unfinished.input.data(), scene.width, scene.height, linear_grey})
            .apply("blur", {{"sigma", scene.sigma}})
            .render_async({unfinished.output.data(), scene.width, scene.height, linear_grey},
                          {.max_tile_edge = 16, .progress = tell});
}

void repeat_without_leaking(const Scene& /*scene*/) {
    const Job job{.steps = {Job::Step::dim}};
    print_growth_over("threads", 2000,
                      [&] { std::async(std::launch::async, [&] { job.run({}); }).get(); });

    const Kernel kernel = Kernel::from_glsl(counting_kernel);
    const Buffer count(Extent(1), 4);
    std::uint32_t launches = 0;
    count.write(&launches, sizeof launches);
    print_growth_over("launches", 100'000, [&] {
        const Event launch = kernel.launch(1, {{"Count", count}});
        if (++launches % 1000 == 0) {
            launch.wait();
        }
    });
    count.read(&launches, sizeof launches);
    fmt::print("launches {}\n", launches);

    int failures = 0;
    fmt::print("failing now\n");
    print_growth_over("failures", 10'000, [&] {
        for (const auto& build : std::vector<std::function<void()>>{
                 [] { Filter::from_source("vec4 mainColor(vec4 c) { return d; }"); },
                 [] { Kernel::from_opencl("kernel void k() { d; }", "k").launch(1, {}); }}) {
            try {
                build();
            } catch (const Error&) {
                ++failures;
            }
        }
    });
    fmt::print("failures {}\n", failures);
}

/// A limit on the size of files stands in for a full disk. SIGXFSZ keeps its default action, so a
/// write past the limit would end the process.
void render_on_a_full_disk(const Scene& scene) {
    Device::find("auto");
    const rlimit nothing{};
    require(setrlimit(RLIMIT_FSIZE, &nothing) == 0, "there is no limit on files");
    render_and_check(scene);
    print_refusal_of([] {
        Job{Job::Source::callback, {Job::Step::turn}, Job::Sink::host, 2000, 1000, 0}.run(
            {.memory_limit = 1 << 20});
    });
    start_trace();
    print_refusal_of([] { finish_trace(cache_info().directory / "trace.json"); });
}

}  // namespace polyglaze::test
