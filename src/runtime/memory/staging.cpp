#include "runtime/memory/staging.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <vector>

#include "hal/lent_queue.hpp"
#include "runtime/scheduling/scheduler.hpp"

namespace polyglaze::runtime {
namespace {

/// Up to this size, copying an upload into a staging block takes less time than waiting for the
/// device to read the caller's memory, even on a device that needs no pinned memory.
constexpr std::uint64_t always_staged_bytes = 128 << 10;

/// The rectangles that go through one staging block, where they lie one after another with no gaps.
struct StagedChunk {
    std::vector<Rectangle> rectangles;
    std::uint64_t elements = 0;

    /// Calls `visit` with each rectangle and its position in the block.
    template <class Visit>
    void for_each(const Visit& visit) const {
        std::uint64_t offset = 0;
        for (const Rectangle& rectangle : rectangles) {
            visit(rectangle, {offset, rectangle.length});
            offset += rectangle.length * rectangle.rows;
        }
    }
};

std::uint64_t bytes_of_rectangles(std::span<const Rectangle> rectangles, std::size_t element_size) {
    std::uint64_t elements = 0;
    for (const Rectangle& rectangle : rectangles) {
        elements += rectangle.length * rectangle.rows;
    }
    return elements * element_size;
}

/// Larger chunks cost the driver less, as long as every thread gets some.
std::uint64_t chunk_bytes_for(std::uint64_t all_bytes) {
    constexpr std::uint64_t chunks_wanted = 24;
    return std::clamp<std::uint64_t>(std::bit_ceil(all_bytes / chunks_wanted), 1 << 20, 4 << 20);
}

std::vector<StagedChunk> cut_into_chunks(std::span<const Rectangle> rectangles,
                                         std::size_t element_size) {
    const std::uint64_t capacity =
        chunk_bytes_for(bytes_of_rectangles(rectangles, element_size)) / element_size;
    std::vector<StagedChunk> chunks;
    const auto add = [&](Rectangle part, std::uint64_t row, std::uint64_t column) {
        part.to.offset += row * part.to.pitch + column;
        part.from.offset += row * part.from.pitch + column;
        if (chunks.empty() || chunks.back().elements + part.length * part.rows > capacity) {
            chunks.emplace_back();
        }
        chunks.back().rectangles.push_back(part);
        chunks.back().elements += part.length * part.rows;
    };
    for (const auto& [to, from, length, rows] : rectangles) {
        const std::uint64_t rows_at_once = std::max<std::uint64_t>(capacity / length, 1);
        for (std::uint64_t row = 0; row < rows; row += rows_at_once) {
            for (std::uint64_t column = 0; column < length; column += capacity) {
                add({to, from, std::min(capacity, length - column),
                     std::min(rows_at_once, rows - row)},
                    row, column);
            }
        }
    }
    return chunks;
}

/// Carries out a `StagedTransfer` in one direction.
class ChunkMover {
public:
    ChunkMover(const StagedTransfer& request, Direction direction)
        : request_(request), direction_(direction) {}

    void move(std::span<const Rectangle> rectangles) const {
        if (skips_staging(rectangles)) {
            move_directly(rectangles);
        } else {
            move_chunks(cut_into_chunks(rectangles, request_.element_size));
        }
    }

private:
    bool skips_staging(std::span<const Rectangle> rectangles) const {
        const hal::Description& device = request_.device->info();
        const bool gains_from_pinning = device.kind != DeviceKind::cpu &&
                                        !device.limits.unified_memory &&
                                        !device.needs_callers_thread;
        const bool is_small_upload =
            direction_ == Direction::upload &&
            bytes_of_rectangles(rectangles, request_.element_size) <= always_staged_bytes;
        return request_.same_elements != nullptr && !gains_from_pinning && !is_small_upload;
    }

    Transfer transfer_of(const hal::RowCopy& rows) const {
        const hal::Region region{rows.to.offset, rows.row_bytes, rows.rows, rows.to.pitch,
                                 rows.from.pitch};
        return {direction_, request_.on_device, region};
    }

    void move_directly(std::span<const Rectangle> rectangles) const {
        QueuedWork latest;
        try {
            for (const Rectangle& rectangle : rectangles) {
                const hal::RowCopy rows = rectangle.in_bytes(request_.element_size);
                latest = queue_transfer(*request_.device, transfer_of(rows),
                                        request_.same_elements + rows.from.offset);
                request_.on_queued(latest.fence);
            }
        } catch (...) {
            wait_ignoring_errors(latest);
            throw;
        }
        if (latest.fence) {
            latest.fence->wait();
        }
    }

    /// One thread cannot fill the bus, and while some threads wait for the device, others copy.
    void move_chunks(const std::vector<StagedChunk>& chunks) const {
        std::atomic<std::size_t> next = 0;
        const auto move_some = [&](const Resources& /*resources*/) {
            for (std::size_t index = next++; index < chunks.size(); index = next++) {
                move_chunk(chunks[index], chunks.size() > 1);
            }
            return hal::FencePtr();
        };
        const DevicePtr& device = request_.device;
        if (chunks.size() <= 1 || device->info().needs_callers_thread) {
            move_some({device});
            return;
        }
        Scheduler& scheduler = request_.scheduler;
        std::vector<Event> tasks(std::min(chunks.size(), scheduler.host_threads()));
        for (Event& task : tasks) {
            task = scheduler.submit({.name = "stage", .run = move_some, .serves = device}, {});
        }
        // All of them use this stack frame, so all must have ended before an error is raised.
        std::ranges::for_each(tasks, &Event::wait_until_ended);
        std::ranges::for_each(tasks, &Event::wait);
    }

    void move_chunk(const StagedChunk& chunk, bool is_bulk) const {
        const MemoryPool::Lease block =
            request_.device->pinned_memory().take(chunk.elements * request_.element_size);
        block->drain();
        if (direction_ == Direction::upload) {
            copy_on_host(chunk, *block, is_bulk);
            queue_chunk(chunk, *block);
        } else {
            queue_chunk(chunk, *block)->wait();
            copy_on_host(chunk, *block, is_bulk);
        }
    }

    void copy_on_host(const StagedChunk& chunk, const Allocation& block, bool is_bulk) const {
        chunk.for_each([&](const Rectangle& rectangle, const Rectangle::Side& staged) {
            request_.host_copy(block.memory().host_address(),
                               {staged, rectangle.from, rectangle.length, rectangle.rows}, is_bulk);
        });
    }

    /// Returns the fence of the last transfer.
    hal::FencePtr queue_chunk(const StagedChunk& chunk, Allocation& block) const {
        hal::FencePtr latest;
        chunk.for_each([&](const Rectangle& rectangle, const Rectangle::Side& staged) {
            const hal::RowCopy rows =
                Rectangle{rectangle.to, staged, rectangle.length, rectangle.rows}.in_bytes(
                    request_.element_size);
            const Range bytes{rows.from.offset, rows.from.offset + rows.row_bytes * rows.rows};
            latest = queue_transfer(*request_.device, transfer_of(rows), block, bytes).fence;
            request_.on_queued(latest);
        });
        return latest;
    }

    const StagedTransfer& request_;
    Direction direction_;
};

}  // namespace

QueuedWork queue_transfer(Device& device, const Transfer& transfer, std::byte* first) {
    const auto& [direction, memory, region, after] = transfer;
    hal::Device& driver = device.driver();
    if (direction == Direction::upload) {
        return device.queued(driver.upload(memory, first, region, after), "uploads", "upload");
    }
    return device.queued(driver.download(first, memory, region, after), "downloads", "download");
}

QueuedWork queue_transfer(Device& device, const Transfer& transfer, Allocation& block,
                          const Range& bytes) {
    const auto& [direction, memory, region, after] = transfer;
    std::byte* const first = block.memory().host_address() + bytes.begin;
    if (direction == Direction::upload) {
        // The block's next user, or its destructor, must not wait for the application.
        if (hal::LentQueue* const queue = hal::held_up_queue_of(device.driver())) {
            return device.queued(queue->upload_snapshot(memory, first, region, after), "uploads",
                                 "upload");
        }
    }
    QueuedWork work = queue_transfer(device, transfer, first);
    block.record(direction == Direction::download, work, bytes);
    return work;
}

void StagedTransfer::upload(std::span<const Rectangle> rectangles) const {
    ChunkMover(*this, Direction::upload).move(rectangles);
}

void StagedTransfer::download(std::span<const Rectangle> rectangles) const {
    ChunkMover(*this, Direction::download).move(rectangles);
}

}  // namespace polyglaze::runtime
