// Scenarios for the native device: its threads, its memory, forks, and other drivers beside it.

#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>
#include <utility>

#include "client_job.hpp"
#include "client_scenarios.hpp"

namespace polyglaze::test {
namespace {

/// A blur of a pattern, with its reference.
class Blur {
public:
    Blur(int width, int height, double sigma = 1.5)
        : width_(width), height_(height), sigma_(sigma), input_(pattern(width, height)) {}

    Image image() const {
        return Image({input_.data(), width_, height_, linear_grey})
            .apply("blur", {{"sigma", sigma_}});
    }

    /// `render` is given the destination.
    Levels result_of(const std::function<void(const ImageView&)>& render) const {
        Levels output(input_.size());
        render({output.data(), width_, height_, linear_grey});
        return output;
    }

    Levels render(const RenderOptions& options = {}) const {
        return result_of([&](const ImageView& output) { image().render(output, options); });
    }

    void check(const Levels& output) const {
        const auto across = blur_rows({input_.begin(), input_.end()}, width_, sigma_);
        check_levels(output, blur_rows(across, height_, sigma_));
    }

private:
    int width_;
    int height_;
    double sigma_;
    Levels input_;
};

/// The compiler's threads may take a moment to leave the list after they have been joined.
void print_threads_after(const char* label) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const std::filesystem::directory_iterator threads("/proc/self/task");
    fmt::print("{} {}\n", label, std::ranges::distance(threads));
}

/// Enough work for the pool to start its threads. The bytes must not depend on their number.
void render_large_images() {
    const Blur large(1500, 1000);
    static const Levels first = large.render();
    for (int round = 0; round < 40; ++round) {
        require(large.render() == first, "the bytes have changed");
    }
}

/// Allows so much more address space than the process has now.
rlimit leave_room(std::uint64_t bytes) {
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * getpagesize() + bytes, RLIM_INFINITY};
    require(setrlimit(RLIMIT_AS, &limit) == 0, "there is no limit on memory");
    return limit;
}

/// Whether the render succeeds with that room.
bool renders_with_room(const Blur& blur, std::uint64_t bytes) {
    rlimit limit = leave_room(bytes);
    Levels result;
    try {
        result = blur.render({.fuse = false});
    } catch (const Error& error) {
        require(error.code() == ErrorCode::out_of_memory, error.what());
    } catch (const std::bad_alloc&) {
        // The host's own lack of memory may be reported so.
    }
    limit.rlim_cur = RLIM_INFINITY;
    setrlimit(RLIMIT_AS, &limit);
    blur.check(result);
    return !result.empty();
}

std::size_t count_in(const std::string& text, std::string_view word) {
    std::size_t count = 0;
    for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
        ++count;
    }
    return count;
}

void print_copies_of(const char* label, const std::function<void()>& render) {
    const std::filesystem::path file = cache_info().directory / "trace.json";
    start_trace();
    render();
    finish_trace(file);
    std::ostringstream trace;
    trace << std::ifstream(file).rdbuf();
    fmt::print("{} {} reads, {} uploads\n", label, count_in(trace.str(), R"("name":"read tile")"),
               count_in(trace.str(), R"("name":"upload")"));
}

}  // namespace

void count_threads(const Scene& /*scene*/) {
    const Blur small(16, 16);
    small.check(small.render());
    print_threads_after("small");
    render_large_images();
    print_threads_after("large");
    Device::set_threads(4);
    render_large_images();
    print_threads_after("raised");
}

void count_threads_on_one_core(const Scene& scene) {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    require(sched_setaffinity(0, sizeof one, &one) == 0, "the affinity cannot be set");
    count_threads(scene);
}

/// No system can give a thread the default stack that this sets.
void render_without_threads(const Scene& /*scene*/) {
    pthread_attr_t huge_stack;
    require(pthread_attr_init(&huge_stack) == 0 &&
                pthread_attr_setstacksize(&huge_stack, std::size_t{1} << 60) == 0 &&
                pthread_setattr_default_np(&huge_stack) == 0,
            "the stack's size cannot be set");
    render_large_images();
    print_threads_after("large");
}

/// Each attempt is a child's, so that it starts without the compiler, the threads or any pool.
void render_with_little_memory(const Scene& /*scene*/) {
    const Blur blur(600, 500);
    blur.image();
    Device::find("native");
    for (const std::uint64_t mebibytes : {0, 1, 4, 16, 70, 100, 120, 150, 200, 2000}) {
        in_a_child([&] {
            fmt::print("outcome {}\n",
                       renders_with_room(blur, mebibytes << 20) ? "right" : "refused");
            blur.check(blur.render({.fuse = false}));
        });
    }
}

/// The median of a ramp is that ramp. The first render builds the kernel.
void rank_with_little_memory(const Scene& /*scene*/) {
    constexpr int width = 1024;
    Levels ramp(width);
    for (int x = 0; x < width; ++x) {
        ramp[x] = static_cast<std::uint8_t>(x / 4);
    }
    const auto median = [&](int radius) {
        Levels result(width);
        Image({ramp.data(), width, 1, linear_grey})
            .apply("median", {{"radius", radius}})
            .render({result.data(), width, 1, linear_grey});
        return result;
    };
    Device::set_threads(1);
    require(median(300) == ramp, "the median is wrong");
    leave_room(100 << 20);
    Device::set_threads(4);
    require(median(1000) == ramp, "the widest median is wrong");
    print_threads_after("threads");
}

/// The first forks come while the other threads find the device and compile.
void fork_while_rendering(const Scene& /*scene*/) {
    const Blur small(300, 200);
    const auto keep_rendering = [](const std::stop_token& stop, int tile_edge) {
        while (!stop.stop_requested()) {
            Job{Job::Source::callback, {Job::Step::blur}, Job::Sink::host, 90, 60, tile_edge}.run(
                {});
            Blur(1500, 1000).render();
        }
    };
    const std::jthread whole(keep_rendering, 0);
    const std::jthread tiled(keep_rendering, 20);
    for (int round = 0; round < 3; ++round) {
        in_a_child([&] { small.check(small.render()); });
    }

    const Device device = Device::find("native");
    const Image lazy = small.image();
    const Image kept = lazy.render_to_device(linear_grey);
    Pipeline pipeline(lazy, {.devices = {device}});
    const Levels expected = small.result_of([&](const ImageView& view) { pipeline.run(view); });
    small.check(expected);
    const std::array<std::function<void(const ImageView&)>, 4> ways{
        [&](const ImageView& view) { pipeline.run(view); },
        [&](const ImageView& view) { kept.render(view); },
        [&](const ImageView& view) {
            lazy.render(view, {.devices = {device}, .max_tile_edge = 70});
        },
        [&](const ImageView& view) { lazy.render_async(view).get(); }};
    for (int round = 0; round < 20; ++round) {
        in_a_child([&] {
            for (const auto& render : ways) {
                require(small.result_of(render) == expected, "the child's bytes differ");
            }
            Job{Job::Source::callback, {Job::Step::blur}, Job::Sink::callback}.run({});
            device.release();
        });
    }
    in_a_child([&] {
        render_large_images();
        print_threads_after("large");
    });
}

/// ORDER holds the APIs, separated by spaces. Each is used again after all have been loaded.
void use_drivers_in_order(const Scene& /*scene*/) {
    std::istringstream words(std::getenv("ORDER"));  // NOLINT(concurrency-mt-unsafe)
    const std::vector<std::string> apis(std::istream_iterator<std::string>(words), {});
    for (const Job::Step step : {Job::Step::dim, Job::Step::mirror}) {
        for (const std::string& api : apis) {
            RenderReport report;
            Job{.steps = {step}}.run({.devices = {Device::find(api)}, .report = &report});
            fmt::print("used {}\n", report.devices.at(0).info().api);
        }
    }
}

/// The source and the destination are crops of wider images.
void count_copies(const Scene& /*scene*/) {
    constexpr int width = 40;
    constexpr int height = 160;
    constexpr int stride = 47;
    Levels input = pattern(stride, height);
    Levels output(input.size(), 7);
    const Strides strides{stride, 1, 1};
    const Image image =
        Image({input.data() + 3, width, height, linear_grey, strides}).apply("flip");
    const ImageView view{output.data() + 5, width, height, linear_grey, strides};
    const Device native = Device::find("native");
    const auto check = [&] {
        for (int index = 0; index < stride * height; ++index) {
            const int x = index % stride - 5;
            const bool is_inside = x >= 0 && x < width;
            const int wanted = is_inside ? input[index / stride * stride + 3 + width - 1 - x] : 7;
            require(std::exchange(output[index], 7) == wanted, fmt::format("byte {}", index));
        }
    };
    print_copies_of("alone",
                    [&] { image.render(view, {.devices = {native}, .max_tile_edge = 17}); });
    check();
    print_copies_of("prepared", [&] { Pipeline(image, {.devices = {native}}).run(view); });
    check();
    RenderReport report;
    const RenderOptions shared{.devices = {Device::find("gl-compute"), native},
                               .max_tile_edge = width,
                               .report = &report,
                               .policy = Policy::in_turn};
    print_copies_of("shared", [&] { image.render(view, shared); });
    check();
    fmt::print("tiles {}\n", report.tiles);
}

}  // namespace polyglaze::test
