#pragma once

#include <list>
#include <set>

#include "image/render/render_devices.hpp"
#include "image/render/tile_queue.hpp"

namespace polyglaze::image {

/// A GPU has been lost after working long on a tile, as it is when its watchdog resets it.
struct TimeOut : runtime::Fault {
    TimeOut(const Fault& fault, const Size& size) : Fault(fault), tile(size) {}

    Size tile;
};

/// Runs one phase of a render, on the rendering thread: gives tiles to the devices, and sleeps
/// until one of them ends.
class TileLoop {
public:
    struct Options {
        bool streams = false;
        bool awaits_kernels = false;  ///< If not, the last ones may be left running.
        std::stop_token stop;
        std::function<void()> poll;  ///< Called within a long tile. May be empty.
        std::function<void(std::int64_t unfinished_pixels)> on_tile;

        /// If the phase's output would not survive a device's failure, a stream of at most so many
        /// bytes is kept whole, so that another device could start again from it.
        std::uint64_t max_kept_bytes = 0;
    };

    TileLoop(RenderDevices& devices, std::size_t phase, RenderResources& resources,
             Options options);

    /// Makes sure that no task touches the caller's memory any more, also after an error.
    ~TileLoop();

    TileLoop(const TileLoop&) = delete;
    TileLoop& operator=(const TileLoop&) = delete;

    /// Returns the last kernel, which may still be running if its result stays on the device.
    /// After a `runtime::Fault`, `resources` knows which tiles are left.
    runtime::Event run();

private:
    using Attempts = std::list<TileAttempt>;

    void require_no_stop() const;
    TileRunner& runner(std::size_t member);
    std::size_t attempts_of(std::size_t member) const;
    bool can_take_more(std::size_t member);
    std::int64_t first_unfinished_row() const;
    bool is_too_far_ahead(const Rect& area) const;

    bool start_next();
    std::optional<AutoResetEvent::Seconds> start_races();
    std::shared_ptr<Tile> tile_worth_racing_for(std::size_t member, double& seconds);
    void start(std::shared_ptr<Tile> tile, std::size_t member);

    bool retire_one_that_ended();
    void retire(Attempts::iterator position);
    void wait_for(const TileAttempt& attempt) const;
    void abandon(const TileAttempt& attempt) const;
    void recover(const TileAttempt& attempt, const Error& error);
    [[noreturn]] void give_up(const TileAttempt& attempt, const Error& error);
    bool keeps_all_of(const StoredImage& stream) const;
    void advance_streams();

    RenderDevices& devices_;
    runtime::DeviceGroup& group_;
    TileRunner& primary_;
    std::size_t phase_index_;
    const Phase& phase_;
    const Tiling& tiling_;
    const StoredImage& output_;
    RenderResources& resources_;
    Options options_;
    bool is_shared_;

    std::set<std::size_t> begun_;  // The members that have begun this phase.
    TileQueue& queue_;
    std::int64_t unfinished_pixels_;
    Attempts attempts_;  // The oldest comes first.
    std::shared_ptr<AutoResetEvent> wakeup_ = std::make_shared<AutoResetEvent>();
    runtime::Event last_kernel_;
};

}  // namespace polyglaze::image
