#pragma once

#include <list>
#include <set>

#include "image/render/render_devices.hpp"
#include "image/render/tile_queue.hpp"

namespace polyglaze::image {

/// Runs one phase of a render, on the rendering thread: gives out the tiles, and sleeps until one
/// lands.
class TileLoop {
public:
    struct Options {
        bool streams = false;
        bool awaits_kernels = false;  ///< If not, the last ones may be left running.
        std::stop_token stop;
        std::function<void(std::int64_t unfinished_pixels)> on_tile;

        /// A stream of at most so many bytes is kept while only devices have what is made of it,
        /// so that another could start again.
        std::uint64_t most_kept_bytes = 0;
    };

    TileLoop(RenderDevices& crew, std::size_t phase, RenderResources& stores, Options options);

    /// No task touches the caller's memory after this; also after an error.
    ~TileLoop();

    TileLoop(const TileLoop&) = delete;
    TileLoop& operator=(const TileLoop&) = delete;

    /// Returns the last kernel, which may still be running if its result stays on the device.
    /// After a `runtime::Fault`, the stores know which tiles are left.
    runtime::Event run();

private:
    using Flights = std::list<TileAttempt>;

    TileRunner& runner(std::size_t member);
    std::size_t flights_of(std::size_t member) const;
    bool has_room(std::size_t member);
    std::int64_t first_unfinished_row() const;
    bool is_too_far_ahead(const Rect& area) const;

    bool start_next();
    std::optional<AutoResetEvent::Seconds> take_over();
    std::shared_ptr<Tile> tile_worth_taking(std::size_t member, double& seconds);
    void start(std::shared_ptr<Tile> tile, std::size_t member);

    bool land_those_ended();
    void land(Flights::iterator position);
    void await(const TileAttempt& flight) const;
    void abandon(const TileAttempt& flight) const;
    void recover(const TileAttempt& flight, const Error& error);
    [[noreturn]] void give_up(const TileAttempt& flight, const Error& error);
    bool keeps_all_of(const StoredImage& stream) const;
    void move_windows();

    RenderDevices& crew_;
    runtime::DeviceGroup& team_;
    TileRunner& lead_;
    std::size_t phase_index_;
    const Phase& phase_;
    const Tiling& tiling_;
    const StoredImage& output_;
    RenderResources& stores_;
    Options options_;
    bool is_shared_;

    std::set<std::size_t> begun_;  // The members that have begun this phase.
    TileQueue& queue_;
    std::int64_t unfinished_pixels_;
    Flights flights_;  // The oldest comes first.
    std::shared_ptr<AutoResetEvent> bell_ = std::make_shared<AutoResetEvent>();
    runtime::Event last_kernel_;
};

}  // namespace polyglaze::image
