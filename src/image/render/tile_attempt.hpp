#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <stop_token>
#include <vector>

#include "base/fail.hpp"
#include "image/pixels/geometry.hpp"
#include "runtime/scheduling/scheduler.hpp"

// A tile on its way through a device, and what its tasks share with the rendering thread.

namespace polyglaze::image {

/// Guards a tile's accesses to the caller's memory. It closes when the tile has been delivered or
/// the render ends. So two devices can race for a tile, and the loser's tasks can be left running.
/// Safe from any thread.
class DeliveryLatch {
public:
    /// Calls `access` unless the latch has closed. Then it raises `cancelled`, which makes the
    /// tile's later tasks be skipped. Several such calls may run at once.
    template <class Access>
    void while_open(const Access& access) {
        const std::shared_lock lock(mutex_);
        if (is_closed_) {
            base::fail(ErrorCode::cancelled, "the tile is no longer needed");
        }
        access();
    }

    /// Calls `write` and closes the latch, unless it has closed already.
    template <class Write>
    void deliver(const Write& write) {
        const std::scoped_lock lock(mutex_);
        if (!is_closed_) {
            write();
            is_closed_ = was_delivered_ = true;
        }
    }

    /// Waits for any read or write in progress. Returns whether the tile has been delivered.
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

    void set() {
        const std::scoped_lock lock(mutex_);
        is_set_ = true;
        changed_.notify_one();
    }

    /// Waits until the event is set, a stop is requested or the time is up, and resets the event.
    void wait(const std::stop_token& stop, const std::optional<Seconds>& timeout) {
        std::unique_lock lock(mutex_);
        const auto is_set = [this] { return is_set_; };
        if (timeout) {
            changed_.wait_for(lock, stop, *timeout, is_set);
        } else {
            changed_.wait(lock, stop, is_set);
        }
        is_set_ = false;
    }

private:
    std::mutex mutex_;
    std::condition_variable_any changed_;
    bool is_set_ = false;
};

struct Tile {
    Rect area;
    DeliveryLatch latch;
    bool is_done = false;  ///< Only the rendering thread uses this.
};

/// One device's attempt at a tile.
struct TileAttempt {
    std::shared_ptr<Tile> tile;
    std::size_t member = 0;  ///< The device, in the render's group.

    /// The buffers that cross to the host, kept out of the pool while the tile is in flight.
    /// Releasing one that wraps the caller's memory waits for the work that uses it.
    std::vector<runtime::BufferPtr> host_buffers;
    std::vector<std::pair<std::size_t, runtime::Event>> kernels;  ///< Each with its pass.

    /// The task that takes the tile to the host, unless it stays on the device.
    std::optional<runtime::Event> delivery;
    std::shared_ptr<std::atomic<bool>> has_ended = std::make_shared<std::atomic<bool>>(false);

    bool is_race = false;  ///< Whether another device had the tile first.
    bool is_last = false;  ///< Whether no other tile was waiting when it began.
    base::Clock::time_point start = base::Clock::now();

    /// Whether kernels work on the caller's memory itself, so that they cannot be left running.
    bool works_in_place = false;

    bool writes_in_place = false;
    std::exception_ptr error;  ///< Set if its tasks could not all be submitted.

    mutable std::optional<std::stop_source> interruption = std::nullopt;

    /// For a launch that is to end early if the attempt is abandoned.
    std::stop_token interruption_token() {
        return (interruption ? *interruption : interruption.emplace()).get_token();
    }

    void interrupt() const {
        if (interruption) {
            interruption->request_stop();
        }
    }

    /// Cuts the attempt off from the caller's memory, and interrupts the launches that allow it.
    void cut_off() const {
        tile->latch.close();
        interrupt();
    }

    /// Waits until the kernels are in the device's queue, and a result in place is complete.
    void wait_until_queued() const {
        for (const auto& [pass, event] : kernels) {
            event.wait_until_issued();
        }
        if (delivery && writes_in_place) {
            delivery->wait_until_issued();
        }
    }

    /// Waits until the kernels have ended, whether or not they failed.
    void wait_for_kernels() const {
        for (const auto& [pass, event] : kernels) {
            event.wait_until_ended();
        }
    }
};

}  // namespace polyglaze::image
