// `launch_bench DEVICE` times the launch of a tiny kernel through Polyglaze, and through the
// device's own API.

#include "drivers/gl/egl.hpp"
#include "raw_cuda.hpp"
#include "raw_opencl.hpp"
#include "raw_vulkan.hpp"

namespace {

using namespace polyglaze;

constexpr int launches = 2000;
constexpr int rounds = 21;
constexpr std::uint32_t step = 3;

constexpr const char* source = R"(#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Sum { uint data[]; } sum;
layout(location = 0) uniform uint step;
void main() { sum.data[0] += step; }
)";

/// Plain GL. The program and the buffer stay bound, so a launch only sets a uniform, dispatches
/// and issues a barrier.
class RawGl {
public:
    explicit RawGl(const Device& device) {
        bench::require(device.info().name.starts_with(gl_.text(GL_RENDERER)), "the devices differ");
        const GLuint shader = gl_.CreateShader(GL_COMPUTE_SHADER);
        gl_.ShaderSource(shader, 1, &source, nullptr);
        gl_.CompileShader(shader);
        const GLuint program = gl_.CreateProgram();
        gl_.AttachShader(program, shader);
        gl_.LinkProgram(program);
        gl_.UseProgram(program);
        GLuint buffer = 0;
        const std::uint32_t zero = 0;
        gl_.GenBuffers(1, &buffer);
        gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
        gl_.BufferData(GL_SHADER_STORAGE_BUFFER, sizeof zero, &zero, GL_STATIC_COPY);
    }

    void launch() const {
        gl_.Uniform1uiv(0, 1, &step);
        gl_.DispatchCompute(1, 1, 1);
        gl_.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    }

    void wait() const { gl_.Finish(); }

    std::uint32_t sum() const {
        gl_.MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
        return *static_cast<std::uint32_t*>(
            gl_.MapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, 4, GL_MAP_READ_BIT));
    }

private:
    std::shared_ptr<const gl::Egl> egl_ = std::make_shared<gl::Egl>();
    gl::CurrentContext context_{{egl_, egl_->device_displays().at(0)}};
    gl::Api gl_{egl_->loader()};
};

/// Plain OpenCL. A launch sets one argument and enqueues the kernel.
class RawCl {
public:
    explicit RawCl(const Device& device)
        : cl_(device, "kernel void run(global uint* sum, uint step) { *sum += step; }") {
        cl_.set(0, sum_);
    }

    void launch() const {
        cl_.set(1, step);
        cl_.launch({1, 1}, {1, 1});
    }

    void wait() const { cl_.wait(); }
    std::uint32_t sum() const { return cl_.read<std::uint32_t>(sum_, 1)[0]; }

private:
    bench::RawOpenCl cl_;
    bench::Owned<cl_mem> sum_ = cl_.buffer<std::uint32_t>({0});
};

struct RawCudaWithStep : bench::RawCuda {
    explicit RawCudaWithStep(const Device& device) : RawCuda(device, step) {}
};

struct RawVulkan : vulkan::RawLauncher {
    explicit RawVulkan(const Device& device) : RawLauncher(device, step, launches) {}
};

/// Polyglaze's `Kernel::launch`, which also looks up arguments by name, keeps buffers coherent
/// between devices, and goes through the scheduler.
class Ours {
public:
    explicit Ours(const Device& device) : options_{{device}} {}

    void launch() { last_ = kernel_.launch(1, {{"sum", sum_}, {"step", step}}, options_); }
    void wait() const { last_.wait(); }
    std::uint32_t sum() const { return sum_.read<std::uint32_t>()[0]; }

private:
    LaunchOptions options_;
    Kernel kernel_ = Kernel::from_glsl(source);
    Buffer sum_ = Buffer::from(std::array<std::uint32_t, 1>{});
    Event last_;
};

template <class Launcher>
bench::Action burst(Launcher& launcher, bool waits) {
    return [&launcher, waits] {
        for (int i = 1; i <= launches; ++i) {
            launcher.launch();
            if (waits || i == launches) {
                launcher.wait();
            }
        }
    };
}

template <class Raw>
void compare(const Device& device) {
    Ours ours(device);
    const Raw raw(device);
    fmt::print("{} ({})\n", device.info().id, device.info().name);
    for (const bool waits : {false, true}) {
        const std::vector<double> times =
            bench::interleaved_medians({burst(ours, waits), burst(raw, waits)}, rounds);
        fmt::print("A launch, {}: Polyglaze {:.2f} us, raw {:.2f} us, {:.2f} x\n",
                   waits ? "with a wait" : "queued", 1e6 * times[0] / launches,
                   1e6 * times[1] / launches, times[0] / times[1]);
    }
    constexpr std::uint32_t expected = 2 * rounds * launches * step;
    bench::require(ours.sum() == expected && raw.sum() == expected, "a sum is wrong");
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        bench::require(arguments.size() == 1, "give a device, such as opencl or gl-compute");
        const Device device = Device::find(arguments[0]);
        if (device.info().api == "cuda") {
            compare<RawCudaWithStep>(device);
        } else if (device.info().api == "opencl") {
            compare<RawCl>(device);
        } else if (device.info().api == "vulkan") {
            compare<RawVulkan>(device);
        } else {
            compare<RawGl>(device);
        }
    });
}
