// The scheduler on the fake driver: coherence, ordering, failures and threads.

#include "runtime/scheduling/scheduler.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "common/raises.hpp"
#include "word_tasks.hpp"

namespace polyglaze::test {
namespace {

using runtime::BufferPtr;
using runtime::DevicePtr;
using runtime::Event;
using runtime::HostAccess;
using runtime::Mode;

using Coherence = WordTaskTest;

TEST_F(Coherence, BytesMoveOnlyWhenTheyAreStale) {
    fill(host, a, first_words);
    copy(gpu, a, b);
    copy(gpu, a, b);
    increment(gpu, b);

    EXPECT_EQ(read(b), (Words{2, 2, 3, 4}));
    EXPECT_EQ(read(b), (Words{2, 2, 3, 4}));
    EXPECT_EQ(read(a), first_words);
    EXPECT_EQ(transfers(gpu), std::pair(1, 1));
}

TEST_F(Coherence, OverwritingFetchesNothing) {
    fill(host, a, first_words);
    fill(gpu, a, first_words);
    fill(host, a, other_words);

    EXPECT_EQ(read(a), other_words);
    EXPECT_EQ(transfers(gpu), std::pair(0, 0));
}

TEST_F(Coherence, ANewBufferHasNothingToFetch) {
    increment(gpu, a).wait();

    EXPECT_EQ(transfers(gpu), std::pair(0, 0));
}

TEST_F(Coherence, APartialWriteKeepsTheRest) {
    fill(host, a, first_words);
    increment(gpu, a, 0);
    increment(second_gpu, a, 1);
    increment(host, a, 2);

    EXPECT_EQ(read(a), (Words{2, 3, 4, 4}));
}

TEST_F(Coherence, TwoDevicesAndTheHostShareOneDownload) {
    fill(gpu, a, first_words);
    copy(second_gpu, a, b);

    EXPECT_EQ(read(b), first_words);
    EXPECT_EQ(read(a), first_words);
    EXPECT_EQ(transfers(gpu), std::pair(0, 1));
    EXPECT_EQ(transfers(second_gpu), std::pair(1, 1));
}

TEST_F(Coherence, AWriteMakesTheOtherDevicesCopyStale) {
    fill(gpu, a, first_words);
    copy(second_gpu, a, b);
    fill(gpu, a, other_words);
    copy(second_gpu, a, b);

    EXPECT_EQ(read(b), other_words);
}

using Ordering = WordTaskTest;

TEST_F(Ordering, ATaskFollowsItsPredecessorsOnAnyDevice) {
    for (const DevicePtr& device : {gpu, second_gpu, host}) {
        std::vector<int> order;
        const Event first =
            scheduler.submit(word_task(gpu, [&](const Operands&) { order.push_back(1); }), {});
        runtime::Task second = word_task(device, [&](const Operands&) { order.push_back(2); });
        second.after = {first};
        scheduler.submit(std::move(second), {}).wait();
        EXPECT_EQ(order, (std::vector{1, 2}));
    }
}

TEST_F(Ordering, AJoinTaskEndsWithAllThatItJoins) {
    const Event one = fill(gpu, a, first_words);
    const Event other = fill(second_gpu, b, other_words);
    scheduler.join({one, other}).wait_until_ended();
    EXPECT_TRUE(one.has_ended());
    EXPECT_TRUE(other.has_ended());
}

TEST_F(Ordering, TheEndOfABuffersWorkCoversItsReaders) {
    fill(gpu, a, first_words);
    const Event reader = copy(second_gpu, a, b);
    scheduler.end_of_work_on(a).wait_until_ended();
    EXPECT_TRUE(reader.has_ended());
}

TEST_F(Ordering, ARefusalThatIsRaisedPoisonsNothing) {
    fill(gpu, a, first_words).wait();
    EXPECT_THROW(scheduler.submit_or_raise(refused_task(gpu), {{a, Mode::write}}), Error);
    EXPECT_EQ(read(a), first_words);
}

TEST_F(Ordering, AChainOfKernelsIsQueuedWithoutWaiting) {
    int kernels_run = 0;
    const Body count = [&](const Operands&) { ++kernels_run; };
    scheduler.submit(word_task(gpu, count), {{a, Mode::overwrite}});
    const Event last = scheduler.submit(word_task(gpu, count), {{a, Mode::write}});

    last.wait_until_issued();
    EXPECT_EQ(kernels_run, 0);
    last.wait();
    EXPECT_EQ(kernels_run, 2);
}

TEST_F(Ordering, AWriterFollowsEveryReader) {
    fill(gpu, a, first_words);
    std::vector<BufferPtr> copies(40);
    for (BufferPtr& to : copies) {
        to = word_buffer();
        copy(gpu, a, to);
    }
    fill(gpu, a, other_words).wait();

    for (const BufferPtr& to : copies) {
        EXPECT_EQ(read(to), first_words);
    }
}

TEST_F(Ordering, TheHostWaitsForAnUploadBeforeItOverwritesTheSource) {
    fill(host, a, first_words);
    copy(gpu, a, b);
    fill(host, a, other_words).wait();

    EXPECT_EQ(read(b), first_words);
}

TEST_F(Ordering, ReadersOfOneBufferRunAtOnce) {
    fill(host, a, first_words);
    std::latch both_running(2);
    const Body meet_and_copy = [&](const Operands& operands) {
        both_running.arrive_and_wait();
        *operands[1] = *operands[0];
    };
    const BufferPtr c = word_buffer();
    scheduler.submit(word_task(host, meet_and_copy), {{a, Mode::read}, {b, Mode::overwrite}});
    scheduler.submit(word_task(host, meet_and_copy), {{a, Mode::read}, {c, Mode::overwrite}});

    EXPECT_EQ(read(b), first_words);
    EXPECT_EQ(read(c), first_words);
}

TEST_F(Ordering, ATaskMayNameOneBufferTwice) {
    fill(host, a, first_words);
    copy(gpu, a, a);

    EXPECT_EQ(read(a), first_words);
}

TEST_F(Ordering, ReusedMemoryFollowsItsLastUser) {
    fill(gpu, a, first_words);
    copy(gpu, a, b);
    a = word_buffer();
    fill(gpu, a, other_words).wait();

    EXPECT_EQ(driver_of(gpu).counts().allocations, 2);
    EXPECT_EQ(read(b), first_words);
}

TEST_F(Ordering, ReusedPinnedMemoryFollowsItsLastUpload) {
    a = word_buffer(gpu);
    fill(host, a, first_words);
    copy(gpu, a, b).wait_until_issued();
    a = word_buffer(gpu);
    fill(host, a, other_words).wait();

    EXPECT_EQ(driver_of(gpu).counts().pinned_allocations, 1);
    EXPECT_EQ(read(b), first_words);
}

TEST_F(Ordering, OnlyDeviceWorkTakesDeviceTime) {
    EXPECT_EQ(fill(gpu, a, first_words).device_seconds(), 1.0);
    EXPECT_EQ(fill(host, a, first_words).device_seconds(), 0.0);
}

TEST_F(Ordering, DrainingIssuesAllThatWaitedForWorkers) {
    fill(host, a, first_words);
    for (int step = 0; step < 100; ++step) {
        increment(host, a);
    }
    copy(gpu, a, b);

    scheduler.drain(base::Clock::now() + std::chrono::minutes(1));
    EXPECT_EQ(transfers(gpu), std::pair(1, 0));
}

TEST_F(Ordering, IssuingNowWaitsForEarlierTasksAndStaysOnThisThread) {
    fill(host, a, first_words);
    std::thread::id issuer;
    runtime::Task task = word_task(gpu, [](const Operands& operands) { ++operands[0]->at(0); });
    task.on_issued = [&](bool) { issuer = std::this_thread::get_id(); };
    scheduler.issue_now(std::move(task), {{a, Mode::write}});

    EXPECT_EQ(issuer, std::this_thread::get_id());
    EXPECT_EQ(read(a), (Words{2, 2, 3, 4}));
}

using Failure = WordTaskTest;

TEST_F(Failure, ARefusalReachesAllThatDependOnIt) {
    const Event refused = scheduler.submit(refused_task(gpu), {{a, Mode::overwrite}});
    const Event dependent = copy(second_gpu, a, b);

    EXPECT_TRUE(raises([&] { refused.wait(); }, {ErrorCode::out_of_memory}, {"refused"}));
    EXPECT_TRUE(raises([&] { dependent.wait(); }, {ErrorCode::out_of_memory}, {"refused"}));
    EXPECT_TRUE(raises([&] { read(b); }, {ErrorCode::out_of_memory}, {"refused"}));
}

TEST_F(Failure, ARefusalLeavesItsInputsAlone) {
    fill(host, a, first_words);
    scheduler.submit(refused_task(gpu), {{a, Mode::read}, {b, Mode::overwrite}});

    EXPECT_EQ(read(a), first_words);
}

TEST_F(Failure, OnlyAWholeOverwriteClearsARefusal) {
    scheduler.submit(refused_task(host), {{a, Mode::overwrite}});

    increment(gpu, a);
    EXPECT_TRUE(raises([&] { read(a); }, {ErrorCode::out_of_memory}, {"refused"}));
    fill(gpu, a, other_words);
    EXPECT_EQ(read(a), other_words);
}

TEST_F(Failure, AFaultReachesAllThatDependOnIt) {
    fault({a, Mode::overwrite});
    const Event same_device = copy(gpu, a, b);
    const Event other_device = copy(second_gpu, b, word_buffer());

    EXPECT_TRUE(raises([&] { same_device.wait(); }, {ErrorCode::device_failed}, {"fault"}));
    EXPECT_TRUE(raises([&] { other_device.wait(); }, {ErrorCode::device_failed}, {"fault"}));
    EXPECT_TRUE(raises([&] { read(b); }, {ErrorCode::device_failed}, {"fault"}));
}

TEST_F(Failure, AnOverwriteClearsAFault) {
    for (const DevicePtr& device : {host, gpu, second_gpu}) {
        fault({a, Mode::overwrite});
        ASSERT_TRUE(raises([&] { read(a); }, {ErrorCode::device_failed}, {"fault"}));

        fill(device, a, other_words);
        copy(gpu, a, b);
        EXPECT_EQ(read(b), other_words);
    }
}

TEST_F(Failure, AFaultInAReaderSparesTheNextWriter) {
    fill(gpu, a, first_words);
    ASSERT_TRUE(raises(
        [&] {
            fault({a, Mode::read}).wait();
        },
        {ErrorCode::device_failed}, {"fault"}));

    increment(gpu, a);
    EXPECT_EQ(read(a), (Words{2, 2, 3, 4}));
}

TEST_F(Failure, AFaultDoesNotComeBackWithReusedMemory) {
    ASSERT_TRUE(raises(
        [&] {
            fault({a, Mode::write}).wait();
        },
        {ErrorCode::device_failed}, {"fault"}));
    a.reset();

    EXPECT_NO_THROW(increment(gpu, b).wait());
    EXPECT_EQ(driver_of(gpu).counts().allocations, 1);
}

TEST_F(Failure, ABufferBeyondTheDevicesLimitIsAnErrorOfItsTask) {
    const auto huge = std::make_shared<runtime::Buffer>(gpu->info().limits.max_allocation + 1);
    const Event event = fill(gpu, huge, first_words);

    EXPECT_TRUE(raises([&] { event.wait(); }, {ErrorCode::limit_exceeded}, {"16 MiB"}));
}

using HostAccesses = WordTaskTest;

TEST_F(HostAccesses, AWriterHoldsBackLaterTasks) {
    {
        const HostAccess access(scheduler, {a, Mode::overwrite});
        copy(gpu, a, b);
        EXPECT_EQ(transfers(gpu), std::pair(0, 0));
        EXPECT_EQ(access.bytes().size(), sizeof(Words));
        words_of(access) = first_words;
    }
    EXPECT_EQ(read(b), first_words);
}

TEST_F(HostAccesses, AReaderHoldsBackOnlyWriters) {
    fill(gpu, a, first_words);
    {
        const HostAccess access(scheduler, {a, Mode::read});
        copy(gpu, a, b);
        fill(host, a, other_words);
        EXPECT_EQ(read(b), first_words);
        EXPECT_EQ(words_of(access), first_words);
    }
    EXPECT_EQ(read(a), other_words);
}

TEST_F(HostAccesses, ALongBacklogDoesNotOverflowTheStack) {
    constexpr std::uint32_t backlog = 50'000;
    {
        const HostAccess access(scheduler, {a, Mode::overwrite});
        words_of(access) = {};
        for (std::uint32_t task = 0; task < backlog; ++task) {
            increment(host, a);
        }
    }
    EXPECT_EQ(read(a)[0], backlog);
}

using Threads = WordTaskTest;

TEST_F(Threads, NoIncrementIsLost) {
    constexpr std::uint32_t rounds = 200;
    const std::vector<DevicePtr> devices{host, gpu, second_gpu, host, gpu, second_gpu};
    fill(host, a, {});
    {
        std::vector<std::jthread> threads;
        threads.reserve(devices.size());
        for (const DevicePtr& device : devices) {
            threads.emplace_back([&] {
                for (std::uint32_t round = 0; round < rounds; ++round) {
                    increment(device, a, 0);
                    ++words_of(HostAccess(scheduler, {a, Mode::write}))[1];
                }
            });
        }
    }
    const auto total = static_cast<std::uint32_t>(rounds * devices.size());
    EXPECT_EQ(read(a), (Words{total, total, 0, 0}));
}

TEST_F(Threads, ManyReadersShareOneUpload) {
    fill(host, a, first_words);
    std::vector<Words> seen(8);
    {
        std::vector<std::jthread> threads;
        threads.reserve(seen.size());
        for (Words& words : seen) {
            threads.emplace_back([&] {
                const BufferPtr own = word_buffer();
                copy(gpu, a, own);
                words = read(own);
            });
        }
    }
    EXPECT_EQ(seen, std::vector<Words>(8, first_words));
    EXPECT_EQ(transfers(gpu), std::pair(1, 8));
}

}  // namespace
}  // namespace polyglaze::test
