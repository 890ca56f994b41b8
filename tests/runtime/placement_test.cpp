// Where the scheduler puts work that it may put anywhere, and what it evicts.

#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "common/raises.hpp"
#include "common/scratch_folder.hpp"
#include "word_tasks.hpp"

namespace polyglaze::test {
namespace {

class Placement : public testing::Test {
protected:
    runtime::DeviceGroupPtr make_group(Policy policy = Policy::balanced) {
        return scheduler.make_device_group({{first, second}, policy}, kind, [](const auto&) {});
    }

    void set_throughput(const runtime::DevicePtr& device, double seconds_per_unit) {
        for (int sample = 0; sample < 10; ++sample) {
            scheduler.throughput().add_sample(
                runtime::ThroughputModel::key_for(device->info(), kind), seconds_per_unit, 1);
        }
    }

    /// Adds 1 to the first word, on a device that is given or that the device group chooses.
    runtime::Event increment(
        const runtime::BufferPtr& buffer, const runtime::DevicePtr& device,
        const runtime::DeviceGroupPtr& group = nullptr,
        const std::function<void(const runtime::DevicePtr&)>& before_running = {}) {
        const auto run = [before_running](const runtime::Resources& resources) {
            if (before_running) {
                before_running(resources.device);
            }
            return word_task(resources.device, [](const Operands& words) { ++words[0]->at(0); })
                .run(resources);
        };
        return scheduler.submit({"increment", device, run, group},
                                {{buffer, runtime::Mode::write}});
    }

    runtime::BufferPtr zeros(std::uint64_t bytes = sizeof(Words)) {
        auto buffer = std::make_shared<runtime::Buffer>(bytes);
        std::ranges::fill(
            runtime::HostAccess(scheduler, {buffer, runtime::Mode::overwrite}).bytes(),
            std::byte{});
        return buffer;
    }

    std::uint32_t first_word(const runtime::BufferPtr& buffer) {
        return words_of(runtime::HostAccess(scheduler, {buffer}))[0];
    }

    base::Digest kind = base::digest("work");
    runtime::DevicePtr first = fake_device(fake_adapter("First"));
    runtime::DevicePtr second = fake_device(fake_adapter("Second"));
    runtime::Scheduler scheduler{4};
};

TEST(FinishTime, ASlowDeviceTakesPartOnlyWhileItWouldEndInTime) {
    const std::array<runtime::FinishEstimate, 2> estimates{
        {{.wait = 2, .run = 1, .can_take_more = false}, {.run = 10}}};
    EXPECT_EQ(runtime::earliest_finisher(estimates, 100), 1U);
    EXPECT_EQ(runtime::earliest_finisher(estimates, 5), std::nullopt);
}

TEST_F(Placement, TheFasterDeviceIsChosen) {
    set_throughput(first, 5);
    set_throughput(second, 1);
    EXPECT_EQ(increment(zeros(), nullptr, make_group()).device(), second);
}

TEST_F(Placement, AmongEqualsWorkGoesWhereItsDataIs) {
    second = fake_device(fake_adapter("First"));  // Devices of one model share their throughput.
    for (const runtime::DevicePtr& holder : {second, first}) {
        const runtime::BufferPtr buffer = zeros();
        increment(buffer, holder).wait();
        const runtime::Event placed = increment(buffer, nullptr, make_group());
        EXPECT_EQ(placed.device(), holder);
        EXPECT_EQ(first_word(buffer), 2U);
        scheduler.drain(base::Clock::time_point::max());
    }
}

TEST_F(Placement, AnIdleDeviceTakesWhatWaitsBehindAStuckOne) {
    std::latch unstuck(1);
    std::latch most_are_done(18);
    std::atomic<int> done = 0;
    const auto stick_on_first = [&](const runtime::DevicePtr& device) {
        if (device == first) {
            unstuck.wait();
        } else if (++done <= 18) {
            most_are_done.count_down();
        }
    };
    const runtime::DeviceGroupPtr both = make_group();
    std::vector<runtime::BufferPtr> buffers;
    while (buffers.size() < 20) {
        increment(buffers.emplace_back(zeros()), nullptr, both, stick_on_first);
    }
    most_are_done.wait();
    unstuck.count_down();
    for (const runtime::BufferPtr& buffer : buffers) {
        EXPECT_EQ(first_word(buffer), 1U);
    }
}

TEST_F(Placement, AFreeDeviceTakesFirstWhatIsAlreadyThere) {
    const std::array buffers{zeros(), zeros(), zeros()};
    increment(buffers[0], first).wait();
    increment(buffers[1], second).wait();
    increment(buffers[2], second).wait();
    std::latch first_is_free(1);
    std::latch second_is_free(1);
    const runtime::DeviceGroupPtr both = make_group(Policy::greedy);
    for (int task = 0; task < 4; ++task) {
        increment(zeros(), nullptr, both, [&](const runtime::DevicePtr& device) {
            (device == first ? first_is_free : second_is_free).wait();
        });
    }
    std::latch two_have_started(2);
    std::latch may_end(1);
    std::atomic<int> started = 0;
    std::vector<runtime::Event> events;
    events.reserve(buffers.size());
    for (const runtime::BufferPtr& buffer : buffers) {
        events.push_back(increment(buffer, nullptr, both, [&](const runtime::DevicePtr&) {
            two_have_started.count_down(++started <= 2 ? 1 : 0);
            may_end.wait();
        }));
    }
    second_is_free.count_down();
    two_have_started.wait();
    first_is_free.count_down();
    may_end.count_down();
    EXPECT_EQ(events[1].device(), second);
    EXPECT_EQ(events[2].device(), second);
    scheduler.drain(base::Clock::time_point::max());
}

TEST_F(Placement, ManyThreadsShareADeviceGroupAndItsBuffers) {
    const std::array buffers{zeros(), zeros(), zeros()};
    for (const Policy policy : {Policy::balanced, Policy::greedy, Policy::in_turn}) {
        const runtime::DeviceGroupPtr both = make_group(policy);
        std::array<std::jthread, 4> threads;
        for (std::jthread& thread : threads) {
            thread = std::jthread([&] {
                for (std::size_t step = 0; step < 60; ++step) {
                    increment(buffers.at(step % 3), nullptr, both);
                }
            });
        }
    }
    for (const runtime::BufferPtr& buffer : buffers) {
        EXPECT_EQ(first_word(buffer), 3U * 4 * 20);
    }
}

TEST_F(Placement, ASlowerDeviceIsNotStartedForAShortJob) {
    const runtime::DevicePtr cpu = fake_device(fake_adapter("Processor", DeviceKind::cpu));
    std::atomic<bool> was_started = false;
    const runtime::DeviceGroupPtr both = scheduler.make_device_group(
        {{cpu, first}}, kind,
        [&](const auto& device) { was_started = was_started || device == cpu; });
    set_throughput(first, 1e-3);
    EXPECT_EQ(both->contributors(100), std::vector<std::size_t>{1});
    scheduler.drain(base::Clock::time_point::max());
    EXPECT_FALSE(was_started);

    both->contributors(1e5);
    scheduler.drain(base::Clock::time_point::max());
    EXPECT_EQ(both->contributors(1e5).size(), 2U);
}

TEST_F(Placement, AStopEndsTheWaitWhileThePreparationGoesOn) {
    std::stop_source stop;
    std::latch may_finish(1);
    std::atomic<bool> has_finished = false;
    const auto slow_build = [&](const runtime::DevicePtr&) {
        stop.request_stop();
        may_finish.wait();
        has_finished = true;
    };
    EXPECT_TRUE(raises(
        [&] { scheduler.make_device_group({{first}}, kind, slow_build, {stop.get_token()}); },
        {ErrorCode::cancelled}));
    EXPECT_FALSE(has_finished);

    may_finish.count_down();
    scheduler.drain(base::Clock::time_point::max());
    EXPECT_TRUE(has_finished);
}

TEST_F(Placement, OnlyAPreparationThatCanBeStoppedLeavesTheCallingThread) {
    const auto stays_here = [&](const runtime::DeviceGroup::WaitOptions& options) {
        std::thread::id preparer;
        scheduler.make_device_group(
            {{first}}, kind, [&](const auto&) { preparer = std::this_thread::get_id(); }, options);
        return preparer == std::this_thread::get_id();
    };
    const std::stop_source stop;
    EXPECT_TRUE(stays_here({}));
    EXPECT_FALSE(stays_here({stop.get_token()}));
    EXPECT_TRUE(stays_here({stop.get_token(), [](const auto&) { return true; }}));
}

TEST_F(Placement, AFallbackDeviceIsPreparedWhenTheOthersDecline) {
    const auto prepare = [&](const runtime::DevicePtr& device) {
        if (device == first) {
            throw Error(ErrorCode::unsupported, "declined");
        }
    };
    const runtime::Candidates candidates{.devices = {first},
                                         .fallback_devices = [&] { return std::vector{second}; }};
    const std::stop_source stop;
    const runtime::DeviceGroupPtr group =
        scheduler.make_device_group(candidates, kind, prepare, {stop.get_token()});
    EXPECT_EQ(group->device(group->primary()), second);
    EXPECT_FALSE(group->is_shared());
}

TEST_F(Placement, ThroughputIsRememberedBetweenRuns) {
    const ScratchFolder folder;
    const base::Digest key = runtime::ThroughputModel::key_for(first->info(), kind);
    runtime::ThroughputModel earlier({folder.path(), 1 << 20});
    for (int sample = 0; sample < 3; ++sample) {
        earlier.add_sample(key, 6, 3);
    }
    earlier.save();
    runtime::ThroughputModel later({folder.path(), 1 << 20});
    EXPECT_DOUBLE_EQ(later.estimate(key).value().seconds_per_unit, 2);
    EXPECT_FALSE(later.estimate(runtime::ThroughputModel::key_for(second->info(), kind)));
}

TEST_F(Placement, TheLongestIdleBufferIsEvictedWhenADeviceFills) {
    constexpr std::uint64_t size = 1 << 16;
    first->set_memory_limit(2 * size);
    const std::array buffers{zeros(size), zeros(size), zeros(size)};
    for (const std::size_t index : {0, 1, 0, 2, 0}) {
        increment(buffers.at(index), first).wait();
        EXPECT_LE(first->device_memory().leased_bytes(), 2 * size);
    }
    EXPECT_EQ(driver_of(first).counts().downloads, 1);
    EXPECT_EQ(buffers[1]->last_device(), nullptr);
    EXPECT_EQ(first_word(buffers[0]), 3U);
    EXPECT_EQ(first_word(buffers[1]), 1U);
}

}  // namespace
}  // namespace polyglaze::test
