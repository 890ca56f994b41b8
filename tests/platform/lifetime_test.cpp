#include "platform_case.hpp"

namespace platform_test {
namespace {

class Lifetime : public OnEachDevice {};
RUN_ON_EACH_DEVICE(Lifetime);

TEST_P(Lifetime, WorkOutlivesEveryObjectThatItUses) {
    for (const bool is_held_back : {false, true}) {
        Words result(256);
        cl::Event done;
        cl::UserEvent gate;
        {
            const Workbench passing({device});
            gate = cl::UserEvent(passing.context);
            const cl::Buffer buffer = passing.buffer_of(counting(256));
            const auto waits =
                is_held_back ? std::vector<cl::Event>{gate} : std::vector<cl::Event>{};
            passing.launch(passing.kernel("grind", buffer, 20000U), 256, waits);
            passing.queue.enqueueReadBuffer(buffer, CL_FALSE, 0, 256 * word, result.data(), nullptr,
                                            &done);
        }
        gate.setStatus(CL_COMPLETE);
        done.wait();
        EXPECT_EQ(result, ground(counting(256), 20000));
    }
}

TEST_P(Lifetime, DestructorCallbacksComeLastToFirstOnceTheWorkIsDone) {
    struct Watch {
        Words words = counting(256);
        cl::Event work;
        std::vector<int> order;
        std::promise<cl_int> status;
    } watch;
    cl::UserEvent gate(context);
    {
        cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, 256 * word, watch.words.data());
        buffer.setDestructorCallback(
            [](cl_mem, void* data) {
                auto& own = *static_cast<Watch*>(data);
                own.order.push_back(1);
                own.status.set_value(status_of(own.work));
            },
            &watch);
        buffer.setDestructorCallback(
            [](cl_mem, void* data) { static_cast<Watch*>(data)->order.push_back(2); }, &watch);
        watch.work = launch(kernel("grind", buffer, 20000U), 256, {gate});
    }
    EXPECT_TRUE(watch.order.empty());
    gate.setStatus(CL_COMPLETE);
    EXPECT_EQ(soon(watch.status), CL_COMPLETE);
    EXPECT_THAT(watch.order, ElementsAre(2, 1));
}

TEST_P(Lifetime, AMappingStaysAsItIsForTheWritesThatComeBeforeItsUnmapping) {
    constexpr std::size_t count = 1 << 16;
    for (const cl_mem_flags kind : {0, CL_MEM_ALLOC_HOST_PTR}) {
        for (const cl_map_flags use : {CL_MAP_READ, CL_MAP_WRITE}) {
            const cl::Buffer target = plain_buffer_of(Words(count));
            {
                const cl::Buffer staging = buffer_of(counting(count), kind);
                void* mapped = queue.enqueueMapBuffer(staging, CL_TRUE, use, 0, count * word);
                launch(kernel("grind", target, 20000U), 256);
                queue.enqueueWriteBuffer(target, CL_FALSE, 0, count * word, mapped);
                queue.enqueueUnmapMemObject(staging, mapped);
                if (kind != 0) {
                    launch(kernel("step_up", staging, 1U), count);
                }
            }
            EXPECT_EQ(read(target), counting(count));
        }
    }
}

TEST_P(Lifetime, ManyOverlappingSubBuffersGoInAnyOrder) {
    constexpr std::size_t step = 1024;
    constexpr std::size_t parts = 80;
    Words expected((parts + 2) * step);
    cl::Buffer whole = plain_buffer_of(expected);
    for (std::size_t part = 0; part < parts; ++part) {
        const cl_buffer_region region{part * step * word, 3 * step * word};
        const cl::Buffer window = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
        launch(kernel("step_up", window, 1U), 1);
        expected[part * step] = 1;
    }
    EXPECT_EQ(read(whole), expected);
}

TEST_P(Lifetime, WhatWaitsForAnAbandonedUserEventFails) {
    const cl::Buffer buffer = buffer_of({1});
    const cl::Event stranded = launch(kernel("step_up", buffer, 1U), 1, {cl::UserEvent(context)});
    queue.finish();
    EXPECT_LT(status_of(stranded), 0);
}

TEST_P(Lifetime, EightThreadsShareAContextAQueueAndABuffer) {
    constexpr cl_uint rounds = 25;
    const cl::Buffer ones = buffer_of(Words(64, 1), CL_MEM_READ_ONLY);
    const cl::Buffer total = buffer_of(Words(64));
    const cl::Kernel count_up = kernel("add", ones, total);
    const auto work = [&](cl_uint thread) {
        const cl::CommandQueue own(context, device);
        Words expected = counting(64, thread);
        for (cl_uint round = 0; round < rounds; ++round) {
            const cl::Buffer buffer = buffer_of(expected);
            const cl::Event stepped = launch_on(own, kernel("step_up", buffer, round), 64);
            launch(count_up, 64, {stepped});
            expected = stepped_up(expected, round);
            EXPECT_EQ(read(buffer), expected);
        }
    };
    std::vector<std::future<void>> threads;
    threads.reserve(8);
    for (cl_uint thread = 0; thread < 8; ++thread) {
        threads.push_back(std::async(std::launch::async, work, thread));
    }
    std::ranges::for_each(threads, &std::future<void>::get);
    EXPECT_EQ(read(total), Words(64, 8 * rounds));
}

}  // namespace
}  // namespace platform_test
