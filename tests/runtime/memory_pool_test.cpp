#include "runtime/memory/memory_pool.hpp"

#include <gtest/gtest.h>

#include "common/raises.hpp"
#include "fake_driver.hpp"

namespace polyglaze::test {
namespace {

using runtime::MemoryPool;

constexpr std::uint64_t kibibyte = 1024;

/// A block that counts toward the bytes in use for as long as it lives.
class CountedMemory final : public hal::Memory {
public:
    CountedMemory(std::uint64_t& in_use, std::uint64_t size) : in_use_(in_use), size_(size) {
        in_use_ += size_;
    }
    ~CountedMemory() override { in_use_ -= size_; }

private:
    std::uint64_t& in_use_;
    std::uint64_t size_;
};

class MemoryPoolTest : public testing::Test {
protected:
    static constexpr std::uint64_t capacity = 100 * kibibyte;
    static constexpr std::uint64_t idle_limit = 40 * kibibyte;
    static constexpr std::uint64_t largest_block = 90'001;

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) {
        ++requests;
        if (in_use + bytes > capacity) {
            throw Error(refusal, "pool is full");
        }
        return std::make_unique<CountedMemory>(in_use, bytes);
    }

    void take_and_return(std::uint64_t bytes) { pool.take(bytes).reset(); }

    int requests = 0;
    std::uint64_t in_use = 0;
    ErrorCode refusal = ErrorCode::out_of_memory;
    MemoryPool pool{[this](const auto& shape) { return allocate(shape.bytes); }, idle_limit,
                    largest_block};
};

TEST_F(MemoryPoolTest, ReusesABlockForASimilarSize) {
    take_and_return(10'000);
    take_and_return(10'100);
    EXPECT_EQ(requests, 1);

    take_and_return(5'000);
    EXPECT_EQ(requests, 2);
}

TEST_F(MemoryPoolTest, NeverLeasesABlockTwice) {
    take_and_return(kibibyte);
    const MemoryPool::Lease first = pool.take(kibibyte);
    const MemoryPool::Lease second = pool.take(kibibyte);

    EXPECT_NE(&first->memory(), &second->memory());
}

TEST_F(MemoryPoolTest, FreesTheLongestIdleBlockBeyondItsLimit) {
    take_and_return(16 * kibibyte);
    take_and_return(8 * kibibyte);
    take_and_return(32 * kibibyte);

    EXPECT_EQ(in_use, 40 * kibibyte);
}

TEST_F(MemoryPoolTest, ABlockTooLargeToKeepEvictsNothing) {
    take_and_return(8 * kibibyte);
    take_and_return(64 * kibibyte);

    EXPECT_EQ(in_use, 8 * kibibyte);
}

TEST_F(MemoryPoolTest, FreesIdleBlocksAndAsksAgainWhenMemoryRunsOut) {
    take_and_return(32 * kibibyte);
    const MemoryPool::Lease large = pool.take(80 * kibibyte);

    EXPECT_EQ(requests, 3);
    EXPECT_EQ(in_use, 80 * kibibyte);
}

TEST_F(MemoryPoolTest, AsksAgainOnlyOnce) {
    const MemoryPool::Lease held = pool.take(80 * kibibyte);

    EXPECT_TRUE(
        raises([&] { pool.take(32 * kibibyte); }, {ErrorCode::out_of_memory}, {"pool is full"}));
    EXPECT_EQ(requests, 3);
}

TEST_F(MemoryPoolTest, KeepsIdleBlocksAfterAnotherKindOfError) {
    refusal = ErrorCode::device_failed;
    take_and_return(32 * kibibyte);

    EXPECT_TRUE(
        raises([&] { pool.take(80 * kibibyte); }, {ErrorCode::device_failed}, {"pool is full"}));
    EXPECT_EQ(in_use, 32 * kibibyte);
}

TEST_F(MemoryPoolTest, ServesRequestsUpToTheLargestBlock) {
    EXPECT_EQ(pool.take(largest_block - 1)->shape().bytes, largest_block);
    EXPECT_TRUE(
        raises([&] { pool.take(largest_block + 1); }, {ErrorCode::limit_exceeded}, {"limit"}));
}

TEST_F(MemoryPoolTest, FreesABlockOnlyAfterItsQueuedWork) {
    FakeDriver driver;
    const hal::FencePtr reader = driver.queue([] {});
    pool.take(64 * kibibyte)->record(false, {.fence = reader});

    EXPECT_TRUE(reader->finished());
    EXPECT_EQ(in_use, 0);
}

TEST(SizeClass, FitsTheRequestAndWastesAnEighthAtMost) {
    for (std::uint64_t bytes = 0; bytes < std::uint64_t{1} << 40; bytes += bytes / 7 + 1) {
        const std::uint64_t size = MemoryPool::size_class(bytes);
        ASSERT_GE(size, std::max<std::uint64_t>(bytes, 1));
        ASSERT_LE(size - bytes, std::max<std::uint64_t>(bytes / 8, 256));
        ASSERT_EQ(MemoryPool::size_class(size), size);
    }
}

}  // namespace
}  // namespace polyglaze::test
