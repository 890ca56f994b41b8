#include "transfer.hpp"

#include <bit>

#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

using compute::Rectangle;

/// Up to here, copying for a device that needs no pinned memory takes less than waiting for it.
constexpr std::uint64_t quickly_copied_bytes = 128 << 10;

/// What goes through one block of pinned memory.
struct Load {
    Rectangles rectangles;
    std::uint64_t cells = 0;
};

/// Larger loads cost the driver less, as long as every thread gets some.
std::uint64_t load_bytes_for(std::uint64_t all_bytes) {
    constexpr std::uint64_t loads_wanted = 24;
    return std::clamp<std::uint64_t>(std::bit_ceil(all_bytes / loads_wanted), 1 << 20, 4 << 20);
}

std::vector<Load> cut_into_loads(const Rectangles& rectangles, std::size_t cell_size) {
    std::uint64_t cells = 0;
    for (const Rectangle& rectangle : rectangles) {
        cells += rectangle.length * rectangle.rows;
    }
    const std::uint64_t capacity = load_bytes_for(cells * cell_size) / cell_size;
    std::vector<Load> loads;
    const auto add = [&](Rectangle part, std::uint64_t row, std::uint64_t column) {
        part.to.offset += row * part.to.pitch + column;
        part.from.offset += row * part.from.pitch + column;
        if (loads.empty() || loads.back().cells + part.length * part.rows > capacity) {
            loads.emplace_back();
        }
        loads.back().rectangles.push_back(part);
        loads.back().cells += part.length * part.rows;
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
    return loads;
}

/// One thread cannot fill the bus, and while some wait for the device, the others copy.
template <class Carry>
void for_each_load(Place& place, const std::vector<Load>& loads, const Carry& carry) {
    std::atomic<std::size_t> next = 0;
    const auto carry_some = [&](const runtime::Resources& /*resources*/) {
        for (std::size_t index = next++; index < loads.size(); index = next++) {
            carry(loads[index]);
        }
        return hal::FencePtr();
    };
    runtime::Scheduler& scheduler = runtime::scheduler();
    if (loads.size() <= 1 || place.info().needs_callers_thread) {
        carry_some({place.device()});
        return;
    }
    std::vector<runtime::Event> threads(std::min(loads.size(), scheduler.host_threads()));
    for (runtime::Event& thread : threads) {
        thread =
            scheduler.submit({.name = "stage", .run = carry_some, .serves = place.device()}, {});
    }
    std::ranges::for_each(threads, &runtime::Event::wait_until_ended);
    std::ranges::for_each(threads, &runtime::Event::wait);
}

enum class Direction { up, down };

/// The device's part in a transfer.
class Mover {
public:
    Mover(Place& place, Storage& storage, Direction direction)
        : place_(place), storage_(storage), direction_(direction) {}

    runtime::QueuedWork queue(std::byte* host, const Rectangle& rectangle) const {
        const auto [device, on_host, row_bytes, rows] = rectangle.in_bytes(storage_.cell_size());
        const hal::Region region{device.offset, row_bytes, rows, device.pitch, on_host.pitch};
        std::byte* const first = host + on_host.offset;
        hal::Device& driver = place_.driver();
        if (direction_ == Direction::up) {
            return place_.queued(driver.upload(storage_.memory(), first, region, {}), "uploads",
                                 "upload");
        }
        return place_.queued(driver.download(first, storage_.memory(), region, {}), "downloads",
                             "download");
    }

    void move_in_place(const Cells& host, const Rectangles& rectangles) const {
        runtime::QueuedWork latest;
        try {
            for (const Rectangle& rectangle : rectangles) {
                latest = queue(host.data, rectangle);
            }
        } catch (...) {
            runtime::wait_ignoring_errors(latest);
            throw;
        }
        if (latest.fence) {
            latest.fence->wait();
        }
    }

    /// Whether the driver does as well with the application's own memory.
    bool needs_no_staging(const Cells& host) const {
        const hal::Description& device = place_.info();
        return host.size == storage_.cell_size() &&
               (device.kind == DeviceKind::cpu || device.limits.unified_memory ||
                device.needs_callers_thread);
    }

private:
    Place& place_;
    Storage& storage_;
    Direction direction_;
};

/// A load's rectangles, one after another with no gaps in a block of pinned memory.
class Stage {
public:
    Stage(Place& place, const Load& load, std::size_t cell_size)
        : load_(load),
          block_(place.device()->pinned_memory().take(load.cells * cell_size)),
          cells_{block_->memory().host_address(), cell_size} {
        block_->drain();
    }

    void fill(const Cells& host, Bulk bulk) const {
        for_each([&](const Rectangle& real, const Rectangle::Side& staged) {
            copy_cells(cells_, host, {staged, real.from, real.length, real.rows}, bulk);
        });
    }

    void drain(const Cells& host, Bulk bulk) const {
        for_each([&](const Rectangle& real, const Rectangle::Side& staged) {
            copy_cells(host, cells_, {real.from, staged, real.length, real.rows}, bulk);
        });
    }

    /// The block's next user waits for this.
    hal::FencePtr queue(const Mover& mover) const {
        runtime::QueuedWork latest;
        for_each([&](const Rectangle& real, const Rectangle::Side& staged) {
            latest = mover.queue(cells_.data, {real.to, staged, real.length, real.rows});
            block_->record(true, latest);
        });
        return latest.fence;
    }

private:
    template <class Visit>
    void for_each(const Visit& visit) const {
        std::uint64_t offset = 0;
        for (const Rectangle& rectangle : load_.rectangles) {
            visit(rectangle, {offset, rectangle.length});
            offset += rectangle.length * rectangle.rows;
        }
    }

    const Load& load_;
    runtime::MemoryPool::Lease block_;
    Cells cells_;
};

Bulk bulk_of(const std::vector<Load>& loads) {
    return loads.size() > 1 ? Bulk::yes : Bulk::no;
}

}  // namespace

void upload_rectangles(Place& place, Storage& to, const Cells& from, const Rectangles& rectangles) {
    const Mover mover(place, to, Direction::up);
    const std::vector<Load> loads = cut_into_loads(rectangles, to.cell_size());
    const bool is_small =
        loads.size() == 1 && loads.front().cells * to.cell_size() <= quickly_copied_bytes;
    if (mover.needs_no_staging(from) && !is_small) {
        mover.move_in_place(from, rectangles);
        return;
    }
    for_each_load(place, loads, [&](const Load& load) {
        const Stage stage(place, load, to.cell_size());
        stage.fill(from, bulk_of(loads));
        stage.queue(mover);
    });
}

void download_rectangles(Place& place, const Cells& to, Storage& from,
                         const Rectangles& rectangles) {
    const Mover mover(place, from, Direction::down);
    if (mover.needs_no_staging(to)) {
        mover.move_in_place(to, rectangles);
        return;
    }
    const std::vector<Load> loads = cut_into_loads(rectangles, from.cell_size());
    for_each_load(place, loads, [&](const Load& load) {
        const Stage stage(place, load, from.cell_size());
        stage.queue(mover)->wait();
        stage.drain(to, bulk_of(loads));
    });
}

}  // namespace polyglaze::halide
