#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <gmock/gmock.h>
#include <CL/opencl.hpp>

#include <future>
#include <numeric>
#include <vector>

#include "polyglaze/cl_polyglaze.h"

namespace platform_test {

using Words = std::vector<cl_uint>;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::size_t word = sizeof(cl_uint);

inline constexpr const char* common_source = R"(
kernel void step_up(global uint* words, uint addend) {
    const size_t i = get_global_id(0);
    words[i] = words[i] * 3 + addend;
}
kernel void add(global const uint* in, global uint* out) {
    out[get_global_id(0)] += in[get_global_id(0)];
}
kernel void write_odd(global uint* out) {
    out[2 * get_global_id(0) + 1] = 7;
}
kernel void grind(global uint* words, uint rounds) {
    uint value = words[get_global_id(0)];
    for (uint round = 0; round < rounds; ++round) value = (value ^ (value >> 3)) * 5 + 1;
    words[get_global_id(0)] = value;
})";

inline Words stepped_up(Words words, cl_uint addend) {
    for (cl_uint& value : words) {
        value = value * 3 + addend;
    }
    return words;
}

inline Words ground(Words words, cl_uint rounds) {
    for (cl_uint& value : words) {
        for (cl_uint round = 0; round < rounds; ++round) {
            value = (value ^ (value >> 3)) * 5 + 1;
        }
    }
    return words;
}

inline Words counting(std::size_t count, cl_uint first = 0) {
    Words words(count);
    std::iota(words.begin(), words.end(), first);
    return words;
}

/// The virtual device is first.
inline std::vector<cl::Device> all_devices() {
    std::vector<cl::Device> devices;
    cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    return devices;
}

inline std::vector<cl::Device> real_devices() {
    const std::vector<cl::Device> all = all_devices();
    return {all.begin() + 1, all.end()};
}

/// The code with which a call of the C++ bindings fails.
template <class Call>
cl_int error_of(const Call& call) {
    try {
        call();
        return CL_SUCCESS;
    } catch (const cl::Error& error) {
        return error.err();
    }
}

#define EXPECT_REFUSED(code, ...) EXPECT_EQ(error_of([&] { __VA_ARGS__; }), code)

inline std::vector<cl::Device> devices_that_ran(const cl::Event& event) {
    event.wait();
    std::vector<cl::Device> devices;
    event.getInfo(CL_EVENT_DEVICES_POLYGLAZE, &devices);
    return devices;
}

inline cl_int status_of(const cl::Event& event) {
    return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

template <class Value>
Value soon(std::promise<Value>& promise) {
    std::future<Value> future = promise.get_future();
    if (future.wait_for(std::chrono::minutes(1)) != std::future_status::ready) {
        throw std::runtime_error("a callback never came");
    }
    return future.get();
}

/// A context and a queue, with helpers for the usual calls.
class Workbench {
public:
    explicit Workbench(const std::vector<cl::Device>& devices,
                       cl_context_properties policy = CL_POLICY_IN_TURN_POLYGLAZE)
        : context(devices,
                  std::array<cl_context_properties, 3>{CL_CONTEXT_POLICY_POLYGLAZE, policy}.data()),
          queue(context, devices.front()) {}

    cl::Buffer buffer_of(Words words, cl_mem_flags flags = 0) const {
        return {context, flags | CL_MEM_COPY_HOST_PTR, words.size() * word, words.data()};
    }

    cl::Buffer plain_buffer_of(const Words& words) const {
        cl::Buffer buffer(context, CL_MEM_READ_WRITE, words.size() * word);
        queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, words.size() * word, words.data());
        return buffer;
    }

    Words read(const cl::Buffer& buffer) const {
        Words words(buffer.getInfo<CL_MEM_SIZE>() / word);
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, words.size() * word, words.data());
        return words;
    }

    cl::Program built(const std::string& source, const char* options = "") const {
        cl::Program program(context, source);
        program.build(options);
        return program;
    }

    template <class... Arguments>
    static cl::Kernel kernel_of(const cl::Program& program, const char* name,
                                const Arguments&... arguments) {
        cl::Kernel kernel(program, name);
        cl_uint index = 0;
        (kernel.setArg(index++, arguments), ...);
        return kernel;
    }

    /// A kernel of `common_source`.
    template <class... Arguments>
    cl::Kernel kernel(const char* name, const Arguments&... arguments) const {
        return kernel_of(built(common_source), name, arguments...);
    }

    static cl::Event launch_on(const cl::CommandQueue& on, const cl::Kernel& kernel,
                               const cl::NDRange& items, const std::vector<cl::Event>& waits = {}) {
        cl::Event event;
        on.enqueueNDRangeKernel(kernel, cl::NullRange, items, cl::NullRange, &waits, &event);
        return event;
    }

    cl::Event launch(const cl::Kernel& kernel, const cl::NDRange& items,
                     const std::vector<cl::Event>& waits = {}) const {
        return launch_on(queue, kernel, items, waits);
    }

    cl::Context context;
    cl::CommandQueue queue;
};

/// For a suite that runs on each of the platform's devices.
class OnEachDevice : public testing::TestWithParam<std::size_t>, public Workbench {
public:
    OnEachDevice() : Workbench({all_devices().at(GetParam())}) {}

    const cl::Device device = all_devices().at(GetParam());
};

#define RUN_ON_EACH_DEVICE(suite) \
    INSTANTIATE_TEST_SUITE_P(Device, suite, testing::Range<std::size_t>(0, all_devices().size()))

}  // namespace platform_test
