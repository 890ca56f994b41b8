// The native device's threads, and the limits that decide their number.

#include "drivers/native/thread_pool.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <map>
#include <thread>

#include "common/scratch_folder.hpp"
#include "os/resource_limits.hpp"

namespace polyglaze::test {
namespace {

using native::ThreadPool;

/// Each cell is to be visited once.
class Visits final : public ThreadPool::Work {
public:
    void help() noexcept override {
        for (std::size_t cell = next_++; cell < counts.size(); cell = next_++) {
            ++counts[cell];
        }
    }

    std::vector<int> counts = std::vector<int>(2000);

private:
    std::atomic<std::size_t> next_ = 0;
};

TEST(ThreadPool, SeveralThreadsGetAllOfTheirWorkDoneOnce) {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
        caller = std::jthread([] {
            for (unsigned round = 0; round < 100; ++round) {
                Visits visits;
                {
                    const ThreadPool::Invitation invitation(ThreadPool::of_process(), visits,
                                                            1 + round % 3);
                    visits.help();
                }
                ASSERT_EQ(visits.counts, std::vector(visits.counts.size(), 1));
            }
        });
    }
}

TEST(ThreadPool, EveryHelperThatIsInvitedComesEvenFromItsSleep) {
    struct Meeting final : ThreadPool::Work {
        void help() noexcept override {
            ++arrivals;
            everybody.arrive_and_wait();
        }

        std::latch everybody{4};
        std::atomic<int> arrivals = 0;
    };
    for (int round = 0; round < 3; ++round) {
        Meeting meeting;
        {
            const ThreadPool::Invitation invitation(ThreadPool::of_process(), meeting, 3);
            meeting.help();
        }
        EXPECT_EQ(meeting.arrivals, 4);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

TEST(ThreadPool, WorkGetsNoMoreThreadsThanItsTimeItsPartsAndTheLimitAllow) {
    ThreadPool pool;
    pool.set_thread_limit(8);
    EXPECT_EQ(pool.threads_for(1, 100), 8);
    EXPECT_EQ(pool.threads_for(1, 3), 3);
    EXPECT_EQ(pool.threads_for(500e-6, 100), 1);  // It is not worth starting any.

    pool.note_lone_work(10e-3);
    EXPECT_EQ(pool.threads_for(500e-6, 100), 8);
    EXPECT_EQ(pool.threads_for(5e-6, 100), 1);
}

using Files = std::map<std::string, std::string>;

/// Asks about a machine that has these files.
auto answer_with(const Files& files, const auto& ask) {
    const ScratchFolder root;
    for (const auto& [name, text] : files) {
        std::filesystem::create_directories((root.path() / name).parent_path());
        root.write(name, text);
    }
    return ask(root.path());
}

std::optional<unsigned> quota_with(const Files& files) {
    return answer_with(files, os::cores_in_quota);
}

TEST(AvailableMemory, IsTheLeastThatAnyGroupsLimitLeavesWithoutCountingCachedFiles) {
    const Files version_2{
        {"proc/self/cgroup", "0::/pod/job\n"},
        {"sys/fs/cgroup/pod/memory.max", "9000000\n"},
        {"sys/fs/cgroup/pod/memory.stat", "anon 5000000\nfile 2000000\nshmem 1000000\n"},
        {"sys/fs/cgroup/pod/job/memory.max", "5000000\n"},
        {"sys/fs/cgroup/pod/job/memory.stat", "anon 1000000\nfile 0\n"}};
    EXPECT_EQ(answer_with(version_2, os::available_memory_under), 3'000'000);
    const Files version_1{
        {"proc/self/cgroup", "4:memory:/job\n"},
        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
        {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000000\n"},
        {"sys/fs/cgroup/memory/job/memory.stat", "cache 900\nrss 5\ntotal_rss 1000000\n"}};
    EXPECT_EQ(answer_with(version_1, os::available_memory_under), 4'000'000);
}

TEST(CpuQuota, InVersion2ItIsTheLeastOfAGroupAndItsAncestorsRoundedUp) {
    EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/job\n"},
                          {"sys/fs/cgroup/cpu.max", "800000 100000\n"},
                          {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                          {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"}}),
              3);
    EXPECT_EQ(
        quota_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
        std::nullopt);
}

// A container sees its own group at the top, while /proc names it by the host's path.
TEST(CpuQuota, InVersion1ItIsThatOfTheCpuController) {
    const auto with_quota = [](const char* quota) {
        return quota_with({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1\n"},
                           {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                           {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n"}});
    };
    EXPECT_EQ(with_quota("100000\n"), 2);
    EXPECT_EQ(with_quota("1000\n"), 1);
    EXPECT_EQ(with_quota("-1\n"), std::nullopt);
    EXPECT_EQ(quota_with({}), std::nullopt);
}

}  // namespace
}  // namespace polyglaze::test
