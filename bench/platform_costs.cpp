// The sections of platform_bench that measure overheads: launch time, idle CPU time and memory.

#include <unistd.h>

#include <ctime>
#include <fstream>
#include <span>
#include <thread>

#include "platform_sections.hpp"

namespace bench {
namespace {

enum class Style { queued, with_event, with_wait };

struct NamedStyle {
    Style style;
    std::string_view name;
};

constexpr std::array<NamedStyle, 3> styles{{{Style::queued, "queued"},
                                            {Style::with_event, "with an event"},
                                            {Style::with_wait, "with a wait"}}};

/// Launches of a kernel that adds its argument to a sum. The sum shows that every launch ran, and
/// with its own argument.
class TinyLaunches {
public:
    static constexpr cl_uint burst_length = 2000;

    explicit TinyLaunches(cl_device_id device)
        : context_(make_context(device)), cl_(context_.get(), device, source) {
        cl_.write<cl_uint>(sum_, {0});  // SOCL loses the contents given at creation.
        cl_.set(0, sum_);
        burst(Style::queued);
    }

    void burst(Style style) {
        for (cl_uint amount = 0; amount < burst_length; ++amount) {
            cl_.set(1, amount);
            expected_ += amount;
            if (style == Style::with_event) {
                cl_.launch_with_event({1, 1}, {1, 1});
            } else {
                cl_.launch({1, 1}, {1, 1});
            }
            if (style == Style::with_wait) {
                cl_.wait();
            }
        }
        cl_.wait();
    }

    Action action(Style style) {
        return [this, style] { burst(style); };
    }

    void verify() const { require(cl_.read<cl_uint>(sum_, 1)[0] == expected_, "a sum is wrong"); }

private:
    static constexpr const char* source =
        "kernel void run(global uint* sum, uint amount) { *sum += amount; }";

    Owned<cl_context> context_;
    RawOpenCl cl_;
    Owned<cl_mem> sum_ = cl_.buffer<cl_uint>({0});
    cl_uint expected_ = 0;
};

std::vector<double> microseconds_per_launch(const std::vector<Action>& bursts, int rounds) {
    std::vector<double> times = interleaved_medians(bursts, rounds);
    for (double& time : times) {
        time *= 1e6 / TinyLaunches::burst_length;
    }
    return times;
}

std::vector<double> time_each_style(cl_device_id device) {
    TinyLaunches launches(device);
    std::vector<Action> bursts;
    bursts.reserve(styles.size());
    for (const NamedStyle& named : styles) {
        bursts.push_back(launches.action(named.style));
    }
    std::vector<double> times = microseconds_per_launch(bursts, 5);
    launches.verify();
    return times;
}

long resident_kib() {
    long all_pages = 0;
    long resident_pages = 0;
    std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
    require(resident_pages > 0, "cannot read the process's size");
    return resident_pages * sysconf(_SC_PAGESIZE) / 1024;
}

/// Returns how much resident memory grows while `action` is repeated. A warm-up of a fifth as many
/// repeats first fills pools and the allocator's arenas.
long growth_in_kib(const Action& action, unsigned repeats) {
    for (unsigned count = 0; count < repeats / 5; ++count) {
        action();
    }
    const long before = resident_kib();
    for (unsigned count = 0; count < repeats; ++count) {
        action();
    }
    return resident_kib() - before;
}

void use_a_new_context(cl_device_id device) {
    const Owned<cl_context> context = make_context(device);
    const Owned<cl_command_queue> queue(clCreateCommandQueue(context.get(), device, 0, nullptr),
                                        clReleaseCommandQueue);
    std::array<cl_uint, 256> sent{};
    std::array<cl_uint, 256> received{};
    sent.fill(7);
    const Owned<cl_mem> buffer(clCreateBuffer(context.get(), 0, sizeof sent, nullptr, nullptr),
                               clReleaseMemObject);
    check(clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, sizeof sent, sent.data(), 0,
                               nullptr, nullptr));
    check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, sizeof received,
                              received.data(), 0, nullptr, nullptr));
    require(received == sent, "a transfer is wrong");
}

}  // namespace

void measure_launches(const OurPlatform& platform) {
    cl_device_id first = platform.real_devices.front();
    TinyLaunches vendor(vendors_own(first));
    TinyLaunches real(first);
    TinyLaunches scheduled(platform.virtual_device);
    for (const auto& [style, name] : styles) {
        const std::vector<double> times = microseconds_per_launch(
            {vendor.action(style), real.action(style), scheduled.action(style)}, 15);
        fmt::print(
            "A launch, {}: the vendor {:.2f} us, our real device {:.2f} us ({:.2f} x), "
            "our virtual device {:.2f} us ({:.2f} x)\n",
            name, times[0], times[1], times[1] / times[0], times[2], times[2] / times[0]);
    }
    vendor.verify();
    real.verify();
    scheduled.verify();
}

void measure_idling(const OurPlatform& platform) {
    const TinyLaunches launches(platform.virtual_device);
    launches.verify();
    const std::clock_t start = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    fmt::print("An idle second, with a live context and queue: {:.2f} ms of CPU time\n",
               1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

void measure_memory(const OurPlatform& platform) {
    constexpr unsigned launch_count = 100'000;
    constexpr unsigned context_count = 10'000;
    TinyLaunches launches(platform.virtual_device);
    for (const auto& [style, name] : std::span(styles).first(2)) {
        fmt::print(
            "Resident memory over {} launches, {}: {:+} KiB\n", launch_count, name,
            growth_in_kib(launches.action(style), launch_count / TinyLaunches::burst_length));
    }
    launches.verify();
    fmt::print("Resident memory over {} contexts: {:+} KiB\n", context_count,
               growth_in_kib([&] { use_a_new_context(platform.virtual_device); }, context_count));
}

/// Times the vendor first and SOCL afterward. They cannot take turns, because SOCL keeps a core
/// busy from the first request for its devices.
void measure_socl(const OurPlatform& platform) {
    const std::vector<double> vendor = time_each_style(vendors_own(platform.real_devices.front()));
    const std::vector<cl_device_id> devices = devices_of_socl();
    if (devices.empty()) {
        fmt::print("SOCL is absent, or has no device.\n");
        return;
    }
    fmt::print("SOCL's device: {}\n", name_of(devices.front()));
    const std::vector<double> socl = time_each_style(devices.front());
    for (std::size_t index = 0; index < styles.size(); ++index) {
        fmt::print("A launch, {}: the vendor {:.2f} us, SOCL {:.2f} us ({:.2f} x)\n",
                   styles[index].name, vendor[index], socl[index], socl[index] / vendor[index]);
    }
}

}  // namespace bench
