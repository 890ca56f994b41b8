// The section of platform_bench that compares the virtual device with one real device.

#include "platform_sections.hpp"

#include "polyglaze/cl_polyglaze.h"

namespace bench {
namespace {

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
        // Use a new seed, so that `verify` cannot accept the result of an earlier round.
        cl_.set(1, ++seed_);
        for (const Owned<cl_mem>& result : results_) {
            cl_.set(0, result);
            cl_.launch({shape_.items, 1}, {64, 1});
        }
        cl_.wait();
    }

    Action action() {
        return [this] { run(); };
    }

    /// Checks a sample of the results. Recomputing all of them on the host would take too long.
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

/// Finds a number of steps for which a launch takes at least 10 ms, far more than its overheads.
cl_uint steps_for_10_ms(cl_device_id device, std::size_t items) {
    for (cl_uint steps = 64;; steps *= 4) {
        HeavyLaunches trial(device, {1, items, steps});
        if (interleaved_medians({trial.action()}, 3).front() >= 0.01) {
            return steps;
        }
    }
}

void compare_with_one_device(std::string_view name, HeavyLaunches& alone, HeavyLaunches& shared) {
    const std::vector<Action> both{alone.action(), shared.action()};
    interleaved_medians(both, 2);  // The devices compile, and the scheduler learns their speeds.
    const std::vector<double> times = interleaved_medians(both, 5);
    alone.verify();
    shared.verify();
    fmt::print("{}: the first device {:.1f} ms, the virtual one {:.1f} ms ({:.2f} x as fast)\n",
               name, 1e3 * times[0], 1e3 * times[1], times[0] / times[1]);
}

}  // namespace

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

}  // namespace bench
