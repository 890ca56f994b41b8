#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <stop_token>
#include <vector>

#include "base/fail.hpp"
#include "image/pixels/geometry.hpp"
#include "runtime/scheduling/task.hpp"

// A tile on its way through a device, and what its tasks share with the rendering thread.

namespace polyglaze::image {

/// A tile's way to the caller's memory. It closes when the tile has been delivered or the render
/// ends, so the tasks of a device that was overtaken can be left behind. Safe from any thread.
class DeliveryLatch {
public:
    /// Raises `cancelled` if it has closed, which spares the device the kernels.
    template <class Read>
    void read(const Read& read) {
        const std::shared_lock lock(mutex_);
        if (is_closed_) {
            base::fail(ErrorCode::cancelled, "the tile is no longer needed");
        }
        read();
    }

    /// Only the first that succeeds does anything.
    template <class Write>
    void deliver(const Write& write) {
        const std::scoped_lock lock(mutex_);
        if (!is_closed_) {
            write();
            is_closed_ = was_delivered_ = true;
        }
    }

    /// Waits for those who are passing. Returns whether the tile has been delivered.
    bool close() {
        const std::scoped_lock lock(mutex_);
        is_closed_ = true;
        return was_delivered_;
    }

private:
    std::shared_mutex mutex_;
    bool is_closed_ = false;
    bool was_delivered_ = false;
};

/// Wakes the rendering thread. Safe from any thread.
class AutoResetEvent {
public:
    using Seconds = std::chrono::duration<double>;

    void ring() {
        const std::scoped_lock lock(mutex_);
        has_rung_ = true;
        rung_.notify_one();
    }

    /// Returns at once if it has rung since the last wait.
    void wait(const std::stop_token& stop, const std::optional<Seconds>& at_most) {
        std::unique_lock lock(mutex_);
        const auto has_rung = [this] { return has_rung_; };
        if (at_most) {
            rung_.wait_for(lock, stop, *at_most, has_rung);
        } else {
            rung_.wait(lock, stop, has_rung);
        }
        has_rung_ = false;
    }

private:
    std::mutex mutex_;
    std::condition_variable_any rung_;
    bool has_rung_ = false;
};

struct Tile {
    Rect area;
    DeliveryLatch gate;
    bool is_done = false;  ///< For the rendering thread.
};

/// One device's attempt at a tile.
struct TileAttempt {
    std::shared_ptr<Tile> tile;
    std::size_t member = 0;

    /// Kept out of the pool while it is in flight. To let go of one that lies in the caller's
    /// memory is to wait for the work that uses it.
    std::vector<runtime::BufferPtr> staging;
    std::vector<std::pair<std::size_t, runtime::Event>> kernels;  ///< Each with its pass.

    /// The task that takes it to the host, unless it stays on the device.
    std::optional<runtime::Event> delivery;
    std::shared_ptr<std::atomic<bool>> has_ended = std::make_shared<std::atomic<bool>>(false);

    bool writes_in_place = false;
    std::exception_ptr error;  ///< If its tasks could not all be submitted.

    void wait_until_queued() const {
        for (const auto& [pass, event] : kernels) {
            event.wait_until_issued();
        }
        if (delivery && writes_in_place) {
            delivery->wait_until_issued();
        }
    }

    void outlast_kernels() const {
        for (const auto& [pass, event] : kernels) {
            try {
                event.wait();
            } catch (...) {
                // One that failed has ended too.
            }
        }
    }
};

}  // namespace polyglaze::image
