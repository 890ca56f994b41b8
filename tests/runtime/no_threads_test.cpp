// What happens in a process that can start no more threads: an error, and no hang.

#include <gtest/gtest.h>
#include <pthread.h>

#include "common/raises.hpp"
#include "word_tasks.hpp"

namespace polyglaze::test {
namespace {

/// While it lives, new threads ask for a stack that no machine has.
class ThreadBan {
public:
    ThreadBan() {
        pthread_getattr_default_np(&original_);
        pthread_attr_t huge_stack;
        pthread_attr_init(&huge_stack);
        pthread_attr_setstacksize(&huge_stack, std::size_t{1} << 60);
        pthread_setattr_default_np(&huge_stack);
        pthread_attr_destroy(&huge_stack);
    }

    ~ThreadBan() {
        pthread_setattr_default_np(&original_);
        pthread_attr_destroy(&original_);
    }

    ThreadBan(const ThreadBan&) = delete;
    ThreadBan& operator=(const ThreadBan&) = delete;

private:
    pthread_attr_t original_{};
};

class NoThreads : public WordTaskTest {
protected:
    /// A fake driver starts its own thread when it opens.
    void SetUp() override {
        gpu->driver();
        second_gpu->driver();
    }

    static testing::AssertionResult lacks_a_thread(const std::function<void()>& action) {
        return raises(action, {ErrorCode::out_of_memory}, {"cannot start a worker thread"});
    }

    runtime::DeviceGroupPtr both_devices() {
        return scheduler.make_device_group({{gpu, second_gpu}}, {}, [](const auto&) {});
    }
};

TEST_F(NoThreads, AHostTaskFailsAndLaterOnesWork) {
    {
        const ThreadBan ban;
        const runtime::Event event = fill(host, a, first_words);
        copy(gpu, a, b);
        EXPECT_TRUE(lacks_a_thread([&] { event.wait(); }));
        EXPECT_TRUE(lacks_a_thread([&] { read(b); }));
    }
    fill(host, a, other_words);
    EXPECT_EQ(read(a), other_words);
}

TEST_F(NoThreads, DevicesCannotBePreparedSideBySide) {
    const ThreadBan ban;
    EXPECT_TRUE(lacks_a_thread([&] { both_devices(); }));
}

TEST_F(NoThreads, EveryPlacedTaskOfALongChainFails) {
    const runtime::DeviceGroupPtr group = both_devices();
    runtime::Scheduler without_workers(2);
    const ThreadBan ban;
    runtime::Event last;
    {
        const runtime::HostAccess blocker(without_workers, {a, runtime::Mode::overwrite});
        for (int index = 0; index < 2000; ++index) {
            runtime::Task task = word_task(nullptr, [](const Operands&) {});
            task.device_group = group;
            last = without_workers.submit(std::move(task), {{a, runtime::Mode::overwrite}});
        }
    }
    EXPECT_TRUE(lacks_a_thread([&] { last.wait(); }));
}

}  // namespace
}  // namespace polyglaze::test
