// Times the launch of a tiny kernel on a gl-compute device, beside the same through raw GL.
// Kernels have no public API, so this links the library's layers, from `compute` down.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compute/built_shader.hpp"
#include "drivers/gl/egl.hpp"
#include "runtime/process.hpp"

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

/// Keeps its program and buffer bound, so a launch is a uniform, a dispatch and a barrier.
class RawGl {
public:
    RawGl() {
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

    std::string name() const { return gl_.text(GL_RENDERER); }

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

/// Arguments by name, coherence, the scheduler and the context's own thread.
class Ours {
public:
    Ours() {
        std::ranges::fill(runtime::HostAccess(scheduler_, {sum_, runtime::Mode::overwrite}).bytes(),
                          std::byte{});
    }

    std::string name() const { return device_->info().name; }
    void launch() { last_ = kernel_.launch(scheduler_, arguments_, {1, 1, 1}); }
    void wait() const { last_.wait(); }

    std::uint32_t sum() const {
        std::uint32_t value = 0;
        std::memcpy(&value, runtime::HostAccess(scheduler_, {sum_}).bytes().data(), sizeof value);
        return value;
    }

private:
    runtime::Scheduler& scheduler_ = runtime::scheduler();
    runtime::DevicePtr device_ = runtime::devices().find("gl-compute");
    compute::BuiltShader kernel_{runtime::cache(), device_, {source}, "add"};
    runtime::BufferPtr sum_ = std::make_shared<runtime::Buffer>(4);
    compute::ShaderArguments arguments_{{{"sum", sum_}}, {{"step", {step}}}};
    runtime::Event last_;
};

template <class Launcher>
double microseconds_each(Launcher& launcher, bool waits) {
    const auto start = base::Clock::now();
    for (int i = 1; i <= launches; ++i) {
        launcher.launch();
        if (waits || i == launches) {
            launcher.wait();
        }
    }
    return 1e6 * base::Interval{start, base::Clock::now()}.seconds() / launches;
}

double median(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

bool run() {
    Ours ours;
    const RawGl raw;
    fmt::print("Polyglaze on {}; raw GL on {}\n", ours.name(), raw.name());
    for (const bool waits : {false, true}) {
        std::vector<double> our_times;
        std::vector<double> raw_times;
        for (int round = 0; round < rounds; ++round) {
            our_times.push_back(microseconds_each(ours, waits));
            raw_times.push_back(microseconds_each(raw, waits));
        }
        fmt::print("A launch, {}: Polyglaze {:.2f} us, raw GL {:.2f} us, {:.2f} x\n",
                   waits ? "with a wait" : "queued", median(our_times), median(raw_times),
                   median(our_times) / median(raw_times));
    }
    constexpr std::uint32_t expected = 2 * rounds * launches * step;
    return ours.sum() == expected && raw.sum() == expected && ours.name().starts_with(raw.name());
}

}  // namespace

int main() {
    try {
        if (run()) {
            return 0;
        }
        fmt::print(stderr, "launch_bench: a sum is wrong, or the devices differ\n");
    } catch (const std::exception& error) {
        fmt::print(stderr, "launch_bench: {}\n", error.what());
    }
    return 1;
}
