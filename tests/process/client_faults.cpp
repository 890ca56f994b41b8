// Scenarios in which the mock's first device fails.

#include <dlfcn.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <future>
#include <span>
#include <thread>

#include "client_job.hpp"
#include "client_scenarios.hpp"
#include "mock_faults.hpp"
#include "os/environment.hpp"

namespace polyglaze::test {
namespace {

using Call = MockFaults::Call;
using Manner = MockFaults::Manner;

constexpr std::array<std::pair<Call, Manner>, 8> kinds_of_fault{{
    {Call::allocation, Manner::refusal},
    {Call::build, Manner::refusal},
    {Call::launch, Manner::refusal},
    {Call::launch, Manner::late},
    {Call::write, Manner::refusal},
    {Call::read, Manner::refusal},
    {Call::read, Manner::late},
    {Call::any, Manner::loss},
}};

constexpr std::array selections{"auto", "opencl:0,opencl:1", "opencl:0"};

/// A loss in an allocation or a build also strikes while the device is being opened.
constexpr std::array<std::pair<Call, Manner>, 13> kinds_of_gl_fault{{
    {Call::allocation, Manner::refusal},
    {Call::allocation, Manner::loss},
    {Call::build, Manner::refusal},
    {Call::build, Manner::loss},
    {Call::launch, Manner::refusal},
    {Call::launch, Manner::late},
    {Call::write, Manner::refusal},
    {Call::write, Manner::late},
    {Call::read, Manner::refusal},
    {Call::read, Manner::late},
    {Call::wait, Manner::refusal},
    {Call::any, Manner::loss},
    {Call::any, Manner::silent_loss},
}};

/// Copies and kernels share their calls, which count as those of a launch.
constexpr std::array<std::pair<Call, Manner>, 6> kinds_of_vulkan_fault{{
    {Call::allocation, Manner::refusal},
    {Call::build, Manner::refusal},
    {Call::launch, Manner::refusal},
    {Call::wait, Manner::refusal},
    {Call::any, Manner::loss},
    {Call::any, Manner::silent_loss},
}};

/// A late failure also loses the context, and so does a failure of a wait.
constexpr std::array<std::pair<Call, Manner>, 7> kinds_of_cuda_fault{{
    {Call::allocation, Manner::refusal},
    {Call::build, Manner::refusal},
    {Call::launch, Manner::late},
    {Call::write, Manner::late},
    {Call::read, Manner::late},
    {Call::any, Manner::refusal},
    {Call::any, Manner::loss},
}};

/// The driver whose first device fails.
struct FaultyDriver {
    std::string api;
    const char* library;
    std::span<const std::pair<Call, Manner>> faults;
};

FaultyDriver faulty_driver() {
    if (const std::optional<std::string> api = os::environment("MOCK_GL_FAULTS")) {
        return {*api, MOCK_EGL, kinds_of_gl_fault};
    }
    if (os::environment("MOCK_VULKAN_FAULTS")) {
        return {"vulkan", MOCK_VULKAN, kinds_of_vulkan_fault};
    }
    if (os::environment("MOCK_CUDA_FAULTS")) {
        return {"cuda", MOCK_CUDA, kinds_of_cuda_fault};
    }
    return {"opencl", MOCK_DRIVER, kinds_of_fault};
}

std::string faulty_id() {
    return faulty_driver().api + ":0";
}

MockFaults& faults() {
    Device::find(faulty_id());
    void* const mock = dlopen(faulty_driver().library, RTLD_LAZY | RTLD_NOLOAD);
    require(mock != nullptr, "the mock is not loaded");
    return *reinterpret_cast<decltype(&mock_faults)>(dlsym(mock, "mock_faults"))();
}

std::vector<std::string> selections_to_sweep() {
    if (const std::string api = faulty_driver().api; api != "opencl") {
        return {fmt::format("{0}:0,{0}:1", api), faulty_id()};
    }
    return {selections.begin(), selections.end()};
}

/// A mock may then look for leaks.
void release_devices() {
    std::ranges::for_each(Device::select(fmt::format("{0}:0,{0}:1", faulty_driver().api)),
                          &Device::release);
}

struct Counts {
    std::atomic<int> jobs = 0;
    std::atomic<int> failovers = 0;
    std::atomic<int> errors = 0;

    void print() const {
        fmt::print("jobs {}\nfailovers {}\nerrors {}\n", jobs.load(), failovers.load(),
                   errors.load());
    }
};

/// Checks a job's outcome. An error is right only if no other device can take over, or if an image
/// was on the lost device.
void run_through_faults(const Job& job, std::string_view selection, Counts& counts) {
    const bool is_alone = selection == faulty_id();
    const auto note = [&](const Device& device, const Error& /*error*/) {
        require(device.info().id == faulty_id() && !is_alone,
                "a failover from " + device.info().id);
        ++counts.failovers;
    };
    ++counts.jobs;
    try {
        job.run(
            {.devices = Device::select(selection), .policy = Policy::in_turn, .on_failover = note});
    } catch (const Error& error) {
        const bool keeps_image = job.source == Job::Source::device || job.sink == Job::Sink::device;
        require(is_alone || (keeps_image && error.code() == ErrorCode::device_lost),
                fmt::format("{} on {}: {}", job.describe(), selection, error.what()));
        ++counts.errors;
    }
}

void sweep(const Job& job, std::string_view selection, Call call, Manner manner, Counts& counts) {
    const Device faulty = Device::find(faulty_id());
    for (int nth = 1;; ++nth) {
        if (call == Call::allocation || call == Call::build) {
            faulty.release();  // Otherwise the pool and the cache would skip those calls.
        }
        faults().arm(call, manner, nth);
        run_through_faults(job, selection, counts);
        if (!faults().disarm()) {
            return;
        }
        try {
            job.run({.devices = {faulty}});
        } catch (const Error& error) {
            require(false, fmt::format("after call {} had failed in {} on {}, the next job: {}",
                                       nth, job.describe(), selection, error.what()));
        }
    }
}

void work_until(const std::atomic<bool>& is_over, unsigned seed, int most_steps, Counts& counts) {
    std::mt19937 random(seed);
    while (!is_over) {
        run_through_faults(Job::at_random(random, most_steps),
                           selections.at(random() % selections.size()), counts);
    }
}

void make_trouble_for(std::chrono::duration<double> time, std::mt19937& random) {
    using Clock = std::chrono::steady_clock;
    MockFaults& mock = faults();
    for (const auto end = Clock::now() + time; Clock::now() < end;) {
        const auto [call, manner] = kinds_of_fault.at(random() % kinds_of_fault.size());
        mock.arm(call, manner, std::uniform_int_distribution(1, 20)(random));
        std::this_thread::sleep_for(std::chrono::milliseconds(random() % 100));
    }
    mock.disarm();
}

}  // namespace

void fail_each_call(const Scene& /*scene*/) {
    using enum Job::Step;
    const std::array jobs{Job{Job::Source::host, {blur}, Job::Sink::statistics},
                          Job{Job::Source::callback, {turn}, Job::Sink::callback},
                          Job{Job::Source::host, {blur}, Job::Sink::device, 40, 24, 0}};
    const FaultyDriver driver = faulty_driver();
    Counts counts;
    for (const Job& job : jobs) {
        for (const std::string& selection : selections_to_sweep()) {
            for (const auto& [call, manner] : driver.faults) {
                sweep(job, selection, call, manner, counts);
            }
        }
    }
    counts.print();
    release_devices();
}

/// The streams span several of the bands in which their rows are held.
void fail_one_launch(const Scene& /*scene*/) {
    using enum Job::Step;
    constexpr std::uint64_t spilling = 2 << 20;
    for (const auto& [step, memory_limit] :
         {std::pair<Job::Step, std::uint64_t>{blur, 0}, {turn, 0}, {turn, spilling}}) {
        RenderReport report;
        double progress = 0;
        const auto advance = [&](double share) {
            require(std::exchange(progress, share) < share, "the progress has gone back");
        };
        const auto tell = [](const Device& /*device*/, const Error& error) {
            fmt::print("failover {}\n", error.what());
        };
        faults().arm(Call::launch, Manner::refusal, 11);
        Job{Job::Source::callback, {step}, Job::Sink::callback, 1500, 1500, 400}.run(
            {.memory_limit = memory_limit,
             .progress = advance,
             .report = &report,
             .on_failover = tell});
        require(progress == 1, "the progress has not reached 1");
        fmt::print("finisher {}\n{}", report.devices.back().info().id, report.explanation);
    }
}

/// The stream is larger than the memory limit, so its rows are gone when a later phase fails.
void fail_in_a_split_render(const Scene& /*scene*/) {
    constexpr int edge = 1200;
    const Levels source = pattern(edge, edge);
    const auto supply = [&](const Region& rows, const ImageView& to) {
        std::copy_n(&source[rows.y * edge], rows.height * edge,
                    static_cast<std::uint8_t*>(to.data));
    };
    const auto result_with = [&](const RenderOptions& options) {
        Image image = Image::from_callback(edge, edge, linear_grey, supply);
        for (int time = 0; time < 6; ++time) {
            image = image.apply("rotate", {{"angle", 30}, {"expand", false}, {"outside", "edge"}});
        }
        Levels result(source.size());
        image.render({result.data(), edge, edge, linear_grey}, options);
        return result;
    };
    const Levels expected = result_with({});
    const auto tell = [](const Device& device, const Error& /*error*/) {
        fmt::print("failover {}\n", device.info().id);
    };
    faults().arm(Call::launch, Manner::refusal, 600);
    require(result_with({.memory_limit = 1 << 20, .on_failover = tell}) == expected,
            "the pixels differ");
}

void fail_each_call_of_a_pipeline(const Scene& scene) {
    const Levels source = pattern(scene.width, scene.height);
    const Image input = Image::placeholder(scene.width, scene.height, linear_grey);
    Pipeline pipeline(input.apply("blur", {{"sigma", scene.sigma}}));
    pipeline.set(input, ConstImageView{source.data(), scene.width, scene.height, linear_grey});
    const std::vector<double> rows =
        blur_rows({source.begin(), source.end()}, scene.width, scene.sigma);
    const std::vector<double> expected = blur_rows(rows, scene.height, scene.sigma);
    const auto run_and_check = [&] {
        Levels result(source.size());
        pipeline.run({result.data(), scene.width, scene.height, linear_grey});
        check_levels(result, expected);
    };
    const FaultyDriver driver = faulty_driver();
    int survived = 0;
    for (const auto& [call, manner] : driver.faults) {
        for (int nth = 1;; ++nth, ++survived) {
            run_and_check();
            faults().arm(call, manner, nth);
            try {
                run_and_check();
            } catch (const Error& error) {
                require(os::environment("POLYGLAZE_DEVICE") == faulty_id(), error.what());
            }
            if (!faults().disarm()) {
                break;
            }
        }
    }
    fmt::print("survived {}\n", survived);
    release_devices();
}

void stop_waiting_for_builds(const Scene& scene) {
    Levels pixels = pattern(scene.width, scene.height);
    const ImageView view{pixels.data(), scene.width, scene.height, linear_grey};
    const Image blurred = Image(view).apply("blur");
    const std::array<std::function<void(const RenderOptions&)>, 4> calls{
        [&](const RenderOptions& options) { blurred.render(view, options); },
        [&](const RenderOptions& options) { Pipeline(blurred, options).prepare(linear_grey); },
        [&](const RenderOptions& options) {
            Pipeline(blurred, options).prepare_async(linear_grey).get();
        },
        [&](const RenderOptions& options) { Pipeline(blurred, options).run(view); }};
    for (const auto& call : calls) {
        std::stop_source stop;
        const std::jthread stopper([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            stop.request_stop();
        });
        try {
            call({.stop = stop.get_token()});
        } catch (const Error& error) {
            fmt::print("ended {}\n", error_code_name(error.code()));
        }
    }
    try {
        blurred.render(view, {.poll = [] { throw Error(ErrorCode::io, "interrupted"); }});
    } catch (const Error& error) {
        fmt::print("ended {}\n", error.what());
    }
    std::fflush(stdout);
    std::_Exit(0);  // An orderly exit would wait for the builds.
}

/// A longer soak uses longer graphs, since it has the time to build them. Memory is measured in
/// pauses, since a running compiler would distort the figure.
void soak(const Scene& scene) {
    constexpr int periods = 10;
    constexpr int threads = 8;
    Counts counts;
    std::mt19937 random(1);
    for (int period = 0; period < periods; ++period) {
        std::atomic<bool> is_over = false;
        std::array<std::future<void>, threads> workers;
        for (std::future<void>& worker : workers) {
            worker = std::async(std::launch::async, work_until, std::cref(is_over), random(),
                                scene.seconds < 60 ? 1 : 3, std::ref(counts));
        }
        make_trouble_for(std::chrono::duration<double>(scene.seconds) / periods, random);
        is_over = true;
        std::ranges::for_each(workers, &std::future<void>::get);
        // The devices' pools and programs vary from period to period, within limits of their own.
        std::ranges::for_each(Device::select("opencl:0,opencl:1"), &Device::release);
        fmt::print("resident {:.1f} MiB\nheap {:.1f} MiB\n", resident_mebibytes(),
                   static_cast<double>(mallinfo2().uordblks) / (1 << 20));
    }
    counts.print();
}

}  // namespace polyglaze::test
