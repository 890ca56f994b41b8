#include "runtime/memory/staging.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <random>
#include <stdexcept>
#include <vector>

#include "fake_driver.hpp"
#include "runtime/scheduling/scheduler.hpp"

namespace polyglaze::test {
namespace {

using runtime::Direction;
using runtime::Rectangle;

/// Elements of four bytes, on a fake GPU and on the host.
class Staging : public testing::Test {
protected:
    static constexpr std::size_t element_size = 4;
    static constexpr std::size_t elements = 1 << 20;  // Four chunks.

    Staging() { std::ranges::generate(host, std::mt19937(1)); }

    static void copy(std::byte* to, const std::byte* from, const Rectangle& rectangle) {
        const hal::RowCopy rows = rectangle.in_bytes(element_size);
        for (std::uint64_t row = 0; row < rows.rows; ++row) {
            std::memcpy(to + rows.to.offset + row * rows.to.pitch,
                        from + rows.from.offset + row * rows.from.pitch, rows.row_bytes);
        }
    }

    static std::byte* bytes_of(std::vector<std::uint32_t>& words) {
        return reinterpret_cast<std::byte*>(words.data());
    }

    runtime::StagedTransfer transfer_with(std::vector<std::uint32_t>& words, Direction direction) {
        const auto host_copy = [&words, direction](std::byte* staging, Rectangle part, bool) {
            if (direction == Direction::upload) {
                copy(staging, bytes_of(words), part);
            } else {
                std::swap(part.to, part.from);
                copy(bytes_of(words), staging, part);
            }
        };
        const auto on_queued = [this](const hal::FencePtr& fence) {
            const std::scoped_lock lock(mutex);
            queued.push_back(fence);
        };
        return {scheduler, device, *memory, element_size, host_copy, bytes_of(words), on_queued};
    }

    /// The fake driver does not keep its commands in order.
    void finish() {
        for (const hal::FencePtr& fence : queued) {
            fence->wait();
        }
    }

    void use_a_cpu() {
        device = fake_device(fake_adapter("Fake", DeviceKind::cpu));
        memory = device->driver().allocate(elements * element_size);
    }

    int staging_blocks() const { return driver_of(device).counts().pinned_allocations; }

    runtime::DevicePtr device = fake_device();
    std::unique_ptr<hal::Memory> memory = device->driver().allocate(elements * element_size);
    std::vector<std::uint32_t> host = std::vector<std::uint32_t>(elements);
    std::mutex mutex;
    std::vector<hal::FencePtr> queued;
    runtime::Scheduler scheduler{2};
};

TEST_F(Staging, RectanglesGoThereAndBackAndTheirGapsStay) {
    // One row that is longer than a chunk, then rows with gaps, which share a chunk with its end.
    const std::vector<Rectangle> rectangles{{{7}, {3}, 300'000},
                                            {{300'100, 1010}, {300'050, 1003}, 1000, 700}};
    std::vector<std::uint32_t> expected_on_device(elements);
    std::vector<std::uint32_t> expected_back(elements);
    for (const Rectangle& rectangle : rectangles) {
        copy(bytes_of(expected_on_device), bytes_of(host), rectangle);
        copy(bytes_of(expected_back), bytes_of(host),
             {rectangle.from, rectangle.from, rectangle.length, rectangle.rows});
    }
    std::memset(address_of(*memory), 0, elements * element_size);

    transfer_with(host, Direction::upload).upload(rectangles);
    std::ranges::fill(host, 0);  // The upload is done with it.
    finish();
    transfer_with(host, Direction::download).download(rectangles);

    EXPECT_EQ(std::memcmp(address_of(*memory), expected_on_device.data(), elements * element_size),
              0);
    EXPECT_TRUE(host == expected_back);
    EXPECT_EQ(device->pinned_memory().leased_bytes(), 0);
}

TEST_F(Staging, ALargeTransferTakesNoMoreBlocksThanThreads) {
    transfer_with(host, Direction::upload).upload(std::array{Rectangle{.length = elements}});
    finish();

    EXPECT_EQ(driver_of(device).counts().uploads, 4);
    EXPECT_LE(staging_blocks(), 2);
    EXPECT_EQ(std::memcmp(address_of(*memory), host.data(), elements * element_size), 0);
}

TEST_F(Staging, ACpuStagesOnlySmallUploads) {
    use_a_cpu();

    transfer_with(host, Direction::upload).upload(std::array{Rectangle{.length = elements}});
    transfer_with(host, Direction::download).download(std::array{Rectangle{.length = 16}});
    EXPECT_EQ(staging_blocks(), 0);

    transfer_with(host, Direction::upload).upload(std::array{Rectangle{.length = 16}});
    EXPECT_EQ(staging_blocks(), 1);
    finish();  // The upload must end before the device's memory is freed.
}

TEST_F(Staging, AWorkersErrorReachesTheCallerAndItsBlockReturns) {
    runtime::StagedTransfer transfer = transfer_with(host, Direction::upload);
    transfer.host_copy = [](std::byte*, const Rectangle&, bool) { throw std::range_error("copy"); };

    EXPECT_THROW(transfer.upload(std::array{Rectangle{.length = elements}}), std::range_error);
    EXPECT_EQ(device->pinned_memory().leased_bytes(), 0);
}

}  // namespace
}  // namespace polyglaze::test
