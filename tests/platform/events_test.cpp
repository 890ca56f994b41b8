#include "platform_case.hpp"

namespace platform_test {
namespace {

class Events : public OnEachDevice {
protected:
    cl::CommandQueue out_of_order() const {
        return {context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    }

    cl::UserEvent gate{context};
    const cl::Buffer buffer = buffer_of({1});
    const cl::Kernel step_up = kernel("step_up", buffer, 1U);
};
RUN_ON_EACH_DEVICE(Events);

TEST_P(Events, AUserEventHoldsBackAllThatFollowsAndNothingElse) {
    cl_uint late = 0;
    const std::vector<cl::Event> waits{gate};
    queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, word, &late, &waits);
    const cl::Event held = launch(step_up, 1);
    queue.flush();

    cl_uint meanwhile = 0;
    cl::CommandQueue(context, device).enqueueReadBuffer(buffer, CL_TRUE, 0, word, &meanwhile);
    EXPECT_EQ(meanwhile, 1);
    EXPECT_GT(status_of(held), CL_RUNNING);
    late = 10;
    gate.setStatus(CL_COMPLETE);
    EXPECT_THAT(read(buffer), ElementsAre(31));
    EXPECT_EQ(status_of(held), CL_COMPLETE);
    EXPECT_REFUSED(CL_INVALID_OPERATION, gate.setStatus(CL_COMPLETE));
}

TEST_P(Events, AFailedUserEventFailsItsWaitersAndTheQueueGoesOn) {
    const cl::Event first = launch(step_up, 1, {gate});
    const cl::Event second = launch(step_up, 1, {first});
    gate.setStatus(-100);
    EXPECT_REFUSED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, second.wait());
    EXPECT_LT(status_of(first), 0);
    launch(step_up, 1);
    EXPECT_THAT(read(buffer), ElementsAre(4));
}

TEST_P(Events, OutOfOrderCommandsPassOneThatWaitsUntilABarrier) {
    const cl::CommandQueue loose = out_of_order();
    const cl::Kernel doubler = kernel("add", buffer, buffer);
    launch_on(loose, step_up, 1, {gate});
    launch_on(loose, doubler, 1).wait();
    cl::Event marker;
    loose.enqueueMarkerWithWaitList(nullptr, &marker);
    launch_on(loose, doubler, 1).wait();
    loose.enqueueBarrierWithWaitList();
    const cl::Event behind_barrier = launch_on(loose, doubler, 1);
    loose.flush();
    EXPECT_NE(status_of(marker), CL_COMPLETE);
    EXPECT_NE(status_of(behind_barrier), CL_COMPLETE);
    gate.setStatus(CL_COMPLETE);
    loose.finish();
    EXPECT_EQ(status_of(marker), CL_COMPLETE);
    EXPECT_THAT(read(buffer), ElementsAre(26));
}

TEST_P(Events, AWriteTakesWhatAnEarlierReadLeftInHostMemory) {
    const Words start = counting(1024);
    const cl::Buffer slow = buffer_of(start);
    const cl::Buffer copy(context, CL_MEM_READ_WRITE, start.size() * word);
    Words between(start.size());
    launch(kernel("grind", slow, 20000U), start.size());
    queue.enqueueReadBuffer(slow, CL_FALSE, 0, start.size() * word, between.data());
    queue.enqueueWriteBuffer(copy, CL_FALSE, 0, start.size() * word, between.data());
    EXPECT_EQ(read(copy), ground(start, 20000));
}

TEST_P(Events, AnInOrderQueueCompletesInOrder) {
    const cl::Buffer slow = buffer_of(counting(1024));
    const cl::Event first = launch(kernel("grind", slow, 20000U), 1024);
    launch(step_up, 1).wait();
    EXPECT_EQ(status_of(first), CL_COMPLETE);
}

TEST_P(Events, CallbacksRunWithoutPollingAndMaySetUserEvents) {
    struct Relay {
        cl::UserEvent next;
        std::promise<cl_int> last;
    } relay{cl::UserEvent(context), {}};
    cl::Event first = launch(step_up, 1, {gate});
    cl::Event second = launch(step_up, 1, {relay.next});
    first.setCallback(
        CL_COMPLETE,
        [](cl_event, cl_int status, void* data) {
            static_cast<Relay*>(data)->next.setStatus(status);
        },
        &relay);
    second.setCallback(
        CL_COMPLETE,
        [](cl_event, cl_int status, void* data) {
            static_cast<Relay*>(data)->last.set_value(status);
        },
        &relay);
    gate.setStatus(CL_COMPLETE);
    EXPECT_EQ(soon(relay.last), CL_COMPLETE);
    EXPECT_THAT(read(buffer), ElementsAre(13));
}

TEST_P(Events, ProfilingTimesAscendThroughAQueue) {
    const cl::CommandQueue timed(context, device, CL_QUEUE_PROFILING_ENABLE);
    const cl::Buffer slow = buffer_of(counting(1024));
    const cl::Kernel grind = kernel("grind", slow, 2000U);
    std::vector<cl::Event> events{launch_on(timed, grind, 1024), {}, {}};
    cl_uint first = 0;
    timed.enqueueReadBuffer(slow, CL_FALSE, 0, word, &first, nullptr, &events[1]);
    timed.enqueueMarkerWithWaitList(nullptr, &events[2]);
    timed.finish();
    for (const cl::Event& event : events) {
        const std::array times{event.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_END>()};
        EXPECT_GT(times.front(), 0);
        EXPECT_TRUE(std::ranges::is_sorted(times));
    }
    EXPECT_LT(events[0].getProfilingInfo<CL_PROFILING_COMMAND_START>(),
              events[0].getProfilingInfo<CL_PROFILING_COMMAND_END>());
    const cl::Event untimed = launch(step_up, 1);
    untimed.wait();
    EXPECT_REFUSED(CL_PROFILING_INFO_NOT_AVAILABLE,
                   untimed.getProfilingInfo<CL_PROFILING_COMMAND_END>());
}

TEST_P(Events, AnyNumberOfCommandsCanBeDeferred) {
    const std::vector<cl::Event> waits{gate};
    queue.enqueueBarrierWithWaitList(&waits);
    Words expected{1};
    for (int count = 0; count < 2000; ++count) {
        queue.enqueueNDRangeKernel(step_up, cl::NullRange, 1);
        expected = stepped_up(expected, 1);
    }
    gate.setStatus(CL_COMPLETE);
    EXPECT_EQ(read(buffer), expected);
}

}  // namespace
}  // namespace platform_test
