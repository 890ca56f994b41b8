// What the OpenCL platform costs and gains, as an ordinary OpenCL program sees it.
//
//   OCL_ICD_VENDORS=FOLDER platform_bench [launch] [idle] [memory] [scaling] [socl]
//
// The folder has .icd files for our platform and the real vendors, and perhaps for SOCL. `make
// bench` makes one. With no argument, every section runs.

#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <span>
#include <thread>

#include "raw_opencl.hpp"

#include "polyglaze/cl_polyglaze.h"

namespace {

using bench::check;
using bench::Owned;
using bench::RawOpenCl;
using bench::require;

constexpr std::string_view our_name = "Polyglaze";
constexpr std::string_view socl_name = "SOCL Platform";

template <class Query, class Handle>
std::string text_of(Query query, Handle handle, cl_uint what) {
    std::array<char, 1024> text{};
    check(query(handle, what, text.size() - 1, text.data(), nullptr));
    return text.data();
}

std::string name_of(cl_platform_id platform) {
    return text_of(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

std::string name_of(cl_device_id device) {
    return text_of(clGetDeviceInfo, device, CL_DEVICE_NAME);
}

std::vector<cl_platform_id> platforms() {
    cl_uint count = 0;
    check(clGetPlatformIDs(0, nullptr, &count));
    std::vector<cl_platform_id> all(count);
    check(clGetPlatformIDs(count, all.data(), nullptr));
    return all;
}

cl_platform_id find_platform(std::string_view name) {
    for (cl_platform_id platform : platforms()) {
        if (name_of(platform) == name) {
            return platform;
        }
    }
    return nullptr;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
    cl_uint count = 0;
    if (!platform ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
        return {};
    }
    std::vector<cl_device_id> all(count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, all.data(), nullptr));
    return all;
}

cl_device_id vendors_own(cl_device_id ours) {
    for (cl_platform_id platform : platforms()) {
        if (name_of(platform) == our_name || name_of(platform) == socl_name) {
            continue;
        }
        for (cl_device_id device : devices_of(platform)) {
            if (name_of(device) == name_of(ours)) {
                return device;
            }
        }
    }
    throw std::runtime_error("no vendor's own platform shows " + name_of(ours));
}

struct OurPlatform {
    cl_platform_id id = nullptr;
    cl_device_id virtual_device = nullptr;
    std::vector<cl_device_id> real_devices;
};

OurPlatform find_our_platform() {
    cl_platform_id id = find_platform(our_name);
    require(id != nullptr, "OCL_ICD_VENDORS does not show the Polyglaze platform");
    const std::vector<cl_device_id> devices = devices_of(id);
    require(!devices.empty(), "the Polyglaze platform has no device");
    return {id, devices.front(), {devices.begin() + 1, devices.end()}};
}

Owned<cl_context> make_context(cl_device_id device) {
    cl_int status = CL_SUCCESS;
    Owned<cl_context> context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status),
                              clReleaseContext);
    check(status);
    return context;
}

enum class Style { queued, with_event, with_wait };

struct NamedStyle {
    Style style;
    std::string_view name;
};

constexpr std::array<NamedStyle, 3> styles{{{Style::queued, "queued"},
                                            {Style::with_event, "with an event"},
                                            {Style::with_wait, "with a wait"}}};

/// Launches that do next to nothing, but whose sum shows that each ran with its own argument.
class TinyLaunches {
public:
    static constexpr cl_uint burst_length = 2000;

    explicit TinyLaunches(cl_device_id device)
        : context_(make_context(device)), cl_(context_.get(), device, source) {
        cl_.write<cl_uint>(sum_, {0});  // SOCL loses a buffer's first contents.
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

    bench::Action action(Style style) {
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

std::vector<double> microseconds_per_launch(const std::vector<bench::Action>& bursts, int rounds) {
    std::vector<double> times = bench::race(bursts, rounds);
    for (double& time : times) {
        time *= 1e6 / TinyLaunches::burst_length;
    }
    return times;
}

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

std::vector<double> time_each_style(cl_device_id device) {
    TinyLaunches launches(device);
    std::vector<bench::Action> bursts;
    bursts.reserve(styles.size());
    for (const NamedStyle& named : styles) {
        bursts.push_back(launches.action(named.style));
    }
    std::vector<double> times = microseconds_per_launch(bursts, 5);
    launches.verify();
    return times;
}

/// SOCL spins a core from the first request for its devices, so it cannot take turns with others.
void measure_socl(const OurPlatform& platform) {
    const std::vector<double> vendor = time_each_style(vendors_own(platform.real_devices.front()));
    const std::vector<cl_device_id> devices = devices_of(find_platform(socl_name));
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

void measure_idling(const OurPlatform& platform) {
    const TinyLaunches launches(platform.virtual_device);
    launches.verify();
    const std::clock_t start = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    fmt::print("An idle second, with a live context and queue: {:.2f} ms of CPU time\n",
               1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

long resident_kib() {
    long all_pages = 0;
    long resident_pages = 0;
    std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
    require(resident_pages > 0, "cannot read the process's size");
    return resident_pages * sysconf(_SC_PAGESIZE) / 1024;
}

/// A fifth as many repeats come first, to fill pools and the allocator's arenas.
long growth_in_kib(const bench::Action& action, unsigned repeats) {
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

/// Compute-bound launches, each on a buffer of its own.
class HeavyLaunches {
public:
    struct Shape {
        std::size_t launches;
        std::size_t items;
        cl_uint steps;
    };

    HeavyLaunches(cl_device_id device, const Shape& shape,
                  cl_command_queue_properties queue_properties = 0)
        : shape_(shape),
          context_(make_context(device)),
          cl_(context_.get(), device, source, queue_properties) {
        for (std::size_t count = 0; count < shape.launches; ++count) {
            results_.push_back(cl_.buffer(std::vector<cl_uint>(shape.items)));
        }
        cl_.set(2, shape.steps);
    }

    void declare_splittable(cl_platform_id platform) const {
        const auto set_split = reinterpret_cast<clSetKernelSplitPOLYGLAZE_fn>(
            clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelSplitPOLYGLAZE"));
        require(set_split != nullptr, "the platform cannot split kernels");
        const cl_split_part_polyglaze part{.arg_index = 0, .bytes_per_item = sizeof(cl_uint)};
        check(set_split(cl_.kernel(), 0, 1, &part));
    }

    void run() {
        // A new seed, so that an earlier round's result cannot pass for this one's.
        cl_.set(1, ++seed_);
        for (const Owned<cl_mem>& result : results_) {
            cl_.set(0, result);
            cl_.launch({shape_.items, 1}, {64, 1});
        }
        cl_.wait();
    }

    bench::Action action() {
        return [this] { run(); };
    }

    /// Checks a sample: the host would take too long over all that a GPU does.
    void verify() const {
        const std::size_t stride = shape_.items / 32 - 1;
        for (const Owned<cl_mem>& result : results_) {
            const std::vector<cl_uint> values = cl_.read<cl_uint>(result, shape_.items);
            for (std::size_t item = 0; item < values.size(); item += stride) {
                require(values[item] == expected_at(item), "a result is wrong");
            }
        }
    }

private:
    static constexpr const char* source = R"(
kernel void run(global uint* result, uint seed, uint steps) {
    uint value = get_global_id(0) + seed;
    for (uint step = 0; step < steps; ++step) {
        value = (value ^ value >> 15) * 747796405u + 1;
    }
    result[get_global_id(0)] = value;
})";

    cl_uint expected_at(std::size_t item) const {
        cl_uint value = static_cast<cl_uint>(item) + seed_;
        for (cl_uint step = 0; step < shape_.steps; ++step) {
            value = (value ^ value >> 15) * 747796405U + 1;
        }
        return value;
    }

    Shape shape_;
    Owned<cl_context> context_;
    RawOpenCl cl_;
    std::vector<Owned<cl_mem>> results_;
    cl_uint seed_ = 0;
};

/// Enough steps that a launch outweighs its overheads, on a CPU or a GPU.
cl_uint steps_for_10_ms(cl_device_id device, std::size_t items) {
    for (cl_uint steps = 64;; steps *= 4) {
        HeavyLaunches trial(device, {1, items, steps});
        if (bench::race({trial.action()}, 3).front() >= 0.01) {
            return steps;
        }
    }
}

void compare_with_one_device(std::string_view name, HeavyLaunches& alone, HeavyLaunches& shared) {
    const std::vector<bench::Action> both{alone.action(), shared.action()};
    bench::race(both, 2);  // The devices compile, and the scheduler learns their speeds.
    const std::vector<double> times = bench::race(both, 5);
    alone.verify();
    shared.verify();
    fmt::print("{}: the first device {:.1f} ms, the virtual one {:.1f} ms ({:.2f} x as fast)\n",
               name, 1e3 * times[0], 1e3 * times[1], times[0] / times[1]);
}

void measure_scaling(const OurPlatform& platform) {
    if (platform.real_devices.size() < 2) {
        fmt::print("Scaling needs two real devices. Try POCL_DEVICES=\"basic basic\".\n");
        return;
    }
    constexpr std::size_t launches = 16;
    constexpr std::size_t items = 1 << 16;
    cl_device_id first = platform.real_devices.front();
    const cl_uint steps = steps_for_10_ms(first, items);

    const HeavyLaunches::Shape many{launches, items, steps};
    HeavyLaunches alone(first, many);
    HeavyLaunches in_order(platform.virtual_device, many);
    HeavyLaunches unordered(platform.virtual_device, many, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    compare_with_one_device("Independent launches, in-order queue", alone, in_order);
    compare_with_one_device("Independent launches, out-of-order queue", alone, unordered);

    const HeavyLaunches::Shape one{1, launches * items, steps};
    HeavyLaunches whole(first, one);
    HeavyLaunches split(platform.virtual_device, one);
    split.declare_splittable(platform.id);
    compare_with_one_device("One split launch", whole, split);
}

struct Section {
    std::string_view name;
    void (*measure)(const OurPlatform&);
};

// SOCL is last, as it never stops spinning.
constexpr std::array<Section, 5> sections{{{"launch", measure_launches},
                                           {"idle", measure_idling},
                                           {"memory", measure_memory},
                                           {"scaling", measure_scaling},
                                           {"socl", measure_socl}}};

void run_sections(const bench::Arguments& wanted) {
    for (const std::string& name : wanted) {
        require(std::ranges::count(sections, name, &Section::name) > 0,
                "the sections are launch, idle, memory, scaling and socl, not " + name);
    }
    // To sort the platforms, the loader would ask for their devices, and so start SOCL.
    setenv("OCL_ICD_PLATFORM_SORT", "none", 1);  // NOLINT(concurrency-mt-unsafe): no threads yet.
    const OurPlatform platform = find_our_platform();
    for (cl_device_id device : platform.real_devices) {
        fmt::print("Real device: {}\n", name_of(device));
    }
    for (const Section& section : sections) {
        if (wanted.empty() || std::ranges::count(wanted, section.name) > 0) {
            section.measure(platform);
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, run_sections);
}
