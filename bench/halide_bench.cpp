// Times one Halide pipeline on the OpenCL runtime module that the program is linked with: Halide's
// or ours. halide_modules.py runs both builds. The output is the module's name, a line
// "MICROSECONDS NAME" for each measurement, and the device's name.

#include <HalideBuffer.h>
#include <HalideRuntimeOpenCL.h>

#include <random>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "polyglaze/halide.h"
#include "timing.hpp"

extern "C" {
int cpu_sharpen(halide_buffer_t*, halide_buffer_t*);
int opencl_sharpen(halide_buffer_t*, halide_buffer_t*);
int halide_acquire_cl_context(void*, cl_context*, cl_command_queue*, bool);
int halide_release_cl_context(void*);
}

namespace {

using Pixels = Halide::Runtime::Buffer<std::uint8_t>;

std::string device_name() {
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    halide_acquire_cl_context(nullptr, &context, &queue, true);
    std::array<cl_device_id, 1> device{};
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, device.data(), nullptr);
    halide_release_cl_context(nullptr);
    std::array<char, 256> name{};
    clGetDeviceInfo(device[0], CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
    return name.data();
}

/// An input, an output and the expected result of the pipeline, at one size.
class Images {
public:
    Images(int width, int height)
        : input_(Pixels::make_interleaved(width, height, 4)),
          output_(Pixels::make_with_shape_of(input_)),
          expected_(Pixels::make_with_shape_of(input_)) {
        std::ranges::generate(input_,
                              [random = std::minstd_rand()]() mutable { return random() >> 8; });
        cpu_sharpen(input_, expected_);
        input_.set_host_dirty();
    }

    void queue() { opencl_sharpen(input_, output_); }
    void sync() { output_.device_sync(); }

    void from_host_to_host() {
        input_.set_host_dirty();
        queue();
        output_.copy_to_host();
    }

    void free_on_device() {
        input_.device_free();
        output_.device_free();
    }

    void measure(const char* name, int calls, int rounds, const bench::Action& call) {
        const bench::Action round = [&] {
            for (int index = 0; index < calls; ++index) {
                call();
            }
            output_.device_sync();
        };
        std::ranges::fill(output_, 0);
        const double seconds = bench::interleaved_medians({round}, rounds).front();
        output_.copy_to_host();
        bench::require(std::ranges::equal(output_, expected_), "the pixels are wrong");
        fmt::print("{:.2f} {}\n", 1e6 * seconds / calls, name);
    }

private:
    Pixels input_;
    Pixels output_;
    Pixels expected_;
};

void benchmark(const bench::Arguments& /*arguments*/) {
    const bool is_ours = polyglaze_halide_is_active(halide_opencl_device_interface()) != 0;
    fmt::print("{}\n", is_ours ? "Polyglaze" : "Halide");

    Images tiny(8, 8);
    tiny.measure("The first call", 1, 1, [&] { tiny.from_host_to_host(); });
    tiny.measure("8x8, queued", 1000, 21, [&] { tiny.queue(); });
    tiny.measure("8x8, with a sync", 200, 21, [&] {
        tiny.queue();
        tiny.sync();
    });
    tiny.measure("8x8, from host to host", 200, 21, [&] { tiny.from_host_to_host(); });

    Images large(6000, 4000);
    large.measure("24 MP, from host to host", 1, 11, [&] { large.from_host_to_host(); });
    large.measure("24 MP, the same with new device buffers", 1, 11, [&] {
        large.free_on_device();
        large.from_host_to_host();
    });
    fmt::print("{}\n", device_name());
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, benchmark);
}
