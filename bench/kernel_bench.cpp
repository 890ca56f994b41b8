// `kernel_bench FOLDER` times the examples' reduction and matrix product, whose GLSL is in FOLDER,
// against the same algorithms in OpenCL C, launched through plain OpenCL on the same device.

#include <numeric>

#include "raw_opencl.hpp"

namespace {

namespace pg = polyglaze;
using Floats = std::vector<float>;
using Size = bench::RawOpenCl::Size;

constexpr int rounds = 15;
constexpr int launches = 10;

constexpr const char* reduction = R"(
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void run(global const float* restrict values, global float* restrict sums, uint count) {
    local float partial[256];
    uint id = get_local_id(0), stride = get_global_size(0);
    float sum = 0;
    for (uint i = get_global_id(0); i < count; i += stride) {
        sum += values[i];
    }
    partial[id] = sum;
    for (uint width = 128; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < width) {
            partial[id] += partial[id + width];
        }
    }
    if (id == 0) {
        sums[get_group_id(0)] = partial[0];
    }
})";

constexpr const char* matrix_product = R"(
__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void run(global const float* restrict a, global const float* restrict b,
                global float* restrict c, uint rows, uint inner, uint columns) {
    local float a_tile[16][16], b_tile[16][16];
    uint x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint start = 0; start < inner; start += 16) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        b_tile[y][x] = start + y < inner && column < columns ? b[(start + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 16; ++k) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns) {
        c[row * columns + column] = sum;
    }
})";

/// Returns small integers, whose sums are exact in any order.
Floats digits(std::size_t count) {
    Floats numbers(count);
    for (std::size_t index = 0; index < count; ++index) {
        numbers[index] = static_cast<float>(index * 2654435761U % 4294967291U % 4);
    }
    return numbers;
}

void compare(const std::string& name, const std::function<pg::Event()>& ours,
             const bench::RawOpenCl& raw, const Size& global, const Size& local) {
    const auto our_burst = [&] {
        pg::Event last;
        for (int launch = 0; launch < launches; ++launch) {
            last = ours();
        }
        last.wait();
    };
    const auto their_burst = [&] {
        for (int launch = 0; launch < launches; ++launch) {
            raw.launch(global, local);
        }
        raw.wait();
    };
    const std::vector<double> times = bench::interleaved_medians({our_burst, their_burst}, rounds);
    fmt::print("{}: GLSL {:.4f} ms, OpenCL C {:.4f} ms, {:.3f} x\n", name,
               1e3 * times[0] / launches, 1e3 * times[1] / launches, times[0] / times[1]);
}

void time_reduction(const pg::Device& device, const pg::Kernel& kernel, std::uint32_t count) {
    const std::size_t groups = 8 * device.info().limits.compute_units;
    const Floats numbers = digits(count);
    const pg::Buffer values = pg::Buffer::from(numbers);
    const pg::Buffer sums = pg::Buffer::of<float>(groups);

    const bench::RawOpenCl raw(device, reduction);
    const auto raw_values = raw.buffer(numbers);
    const auto raw_sums = raw.buffer(Floats(groups));
    raw.set(0, raw_values);
    raw.set(1, raw_sums);
    raw.set(2, count);

    const auto ours = [&] {
        return kernel.launch(groups, {{"values", values}, {"sums", sums}}, {{device}});
    };
    compare(fmt::format("Reduction of {} floats", count), ours, raw, {256 * groups, 1}, {256, 1});
    const Floats result = sums.read<float>();
    bench::require(result == raw.read<float>(raw_sums, groups) &&
                       std::accumulate(result.begin(), result.end(), 0.0) ==
                           std::accumulate(numbers.begin(), numbers.end(), 0.0),
                   "a sum is wrong");
}

void time_product(const pg::Device& device, const pg::Kernel& kernel, std::uint32_t edge) {
    const Floats numbers = digits(std::size_t{edge} * edge);
    const pg::Buffer a = pg::Buffer::from(numbers);
    const pg::Buffer b = pg::Buffer::from(numbers);
    const pg::Buffer c = pg::Buffer::of<float>(numbers.size());
    const std::vector<pg::KernelArgument> arguments{
        {"a", a}, {"b", b}, {"c", c}, {"rows", edge}, {"inner", edge}, {"columns", edge}};

    const bench::RawOpenCl raw(device, matrix_product);
    const std::array matrices{raw.buffer(numbers), raw.buffer(numbers), raw.buffer(numbers)};
    for (cl_uint index = 0; index < 3; ++index) {
        raw.set(index, matrices.at(index));
        raw.set(3 + index, edge);
    }

    const auto ours = [&] { return kernel.launch({edge / 16, edge / 16}, arguments, {{device}}); };
    compare(fmt::format("Product of {0}x{0} matrices", edge), ours, raw, {edge, edge}, {16, 16});
    float corner = 0;
    for (std::size_t k = 0; k < edge; ++k) {
        corner += numbers[k] * numbers[k * edge];
    }
    const Floats result = c.read<float>();
    bench::require(result[0] == corner && result == raw.read<float>(matrices[2], numbers.size()),
                   "a product is wrong");
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        bench::require(arguments.size() == 1, "give the folder of the examples' kernels");
        const pg::Device device = pg::Device::find("opencl");
        const bool is_cpu = device.info().kind == pg::DeviceKind::cpu;
        fmt::print("{} ({})\n", device.info().id, device.info().name);
        time_reduction(device, pg::Kernel::from_file(arguments[0] + "/reduction.comp"),
                       is_cpu ? 1 << 22 : 1 << 28);
        time_product(device, pg::Kernel::from_file(arguments[0] + "/matrix_product.comp"),
                     is_cpu ? 256 : 4096);
    });
}
