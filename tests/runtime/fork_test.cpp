// A fork while other threads are in a compiler, or hold a lock.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <latch>
#include <thread>

#include "os/fork_guard.hpp"

namespace polyglaze::test {
namespace {

using namespace std::chrono_literals;

TEST(Forks, WaitForBlockersButNotForAnEndlessChainOfThem) {
    constexpr int rounds = 200;
    std::atomic<int> begun = 0;
    std::atomic<int> ended = 0;
    std::latch all_are_blocking(4);
    const auto keep_blocking = [&](const std::stop_token& stop, int milliseconds) {
        for (int round = 0; round < rounds && !stop.stop_requested(); ++round) {
            const os::ForkBlocker blocker;
            ++begun;
            if (round == 0) {
                all_are_blocking.arrive_and_wait();
            }
            std::this_thread::sleep_for(milliseconds * 1ms);
            ++ended;
        }
    };
    const std::array threads{std::jthread(keep_blocking, 11), std::jthread(keep_blocking, 13),
                             std::jthread(keep_blocking, 17), std::jthread(keep_blocking, 19)};
    all_are_blocking.wait();

    const pid_t child = fork();
    if (child == 0) {
        _exit(begun == ended && begun < rounds ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

/// Returns the status of a child, which is 0 if it finds the mutex free.
int fork_and_try(os::ForkSafeMutex& mutex) {
    const pid_t child = fork();
    if (child == 0) {
        _exit(mutex.try_lock() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

TEST(Forks, WaitForASafeMutexUntilItIsToldOtherwise) {
    os::ForkSafeMutex mutex;
    std::latch is_held(1);
    const std::jthread holder([&] {
        const std::scoped_lock lock(mutex);
        is_held.count_down();
        std::this_thread::sleep_for(50ms);
    });
    is_held.wait();
    EXPECT_EQ(fork_and_try(mutex), 0);

    mutex.stop_delaying_forks();
    const std::scoped_lock lock(mutex);
    EXPECT_NE(fork_and_try(mutex), 0);
}

}  // namespace
}  // namespace polyglaze::test
