#include "image/render/tile_loop.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "image/plan/tile_areas.hpp"

namespace polyglaze::image {
namespace {

/// Streams hold every row from the first unfinished tile on, so the others get no farther ahead.
constexpr std::uint64_t lookahead_bytes = 96 << 20;

/// A CPU needs no deep queue to hide copies, and what it has been given is hard to take back.
constexpr std::size_t tiles_on_a_shared_cpu = 2;

/// Estimates are rough, so a tile is taken over only for a clear gain.
constexpr double take_over_margin = 1.5;
constexpr AutoResetEvent::Seconds shortest_nap{1e-3};

double units_of(const Rect& area) {
    return static_cast<double>(area.size().pixels());
}

}  // namespace

TileLoop::TileLoop(RenderDevices& crew, std::size_t phase, RenderResources& stores, Options options)
    : crew_(crew),
      team_(*crew.team()),
      lead_(crew.lead()),
      phase_index_(phase),
      phase_(lead_.plan().phases[phase]),
      tiling_(lead_.tilings()[phase]),
      output_(lead_.plan().images[phase_.outputs.front()]),
      stores_(stores),
      options_(std::move(options)),
      is_shared_(output_.is_result && team_.is_shared()),
      queue_(stores.tiles_left(output_)),
      unfinished_pixels_(queue_.pixels()) {}

TileLoop::~TileLoop() {
    for (const TileAttempt& flight : flights_) {
        flight.tile->gate.close();
    }
    for (const TileAttempt& flight : flights_) {
        abandon(flight);
    }
}

/// Kernels may use the application's objects, but not those of a shared phase.
void TileLoop::abandon(const TileAttempt& flight) const {
    flight.tile->gate.close();
    if (is_shared_) {
        return;
    }
    if (options_.awaits_kernels) {
        flight.outlast_kernels();
    } else {
        flight.wait_until_queued();
    }
}

runtime::Event TileLoop::run() {
    move_windows();
    while (unfinished_pixels_ > 0) {
        if (options_.stop.stop_requested()) {
            base::fail(ErrorCode::cancelled, "the render was cancelled");
        }
        if (land_those_ended() || start_next()) {
            continue;
        }
        if (output_.is_whole) {
            land(flights_.begin());
        } else {
            bell_->wait(options_.stop, take_over());
        }
    }
    for (const std::size_t slot : phase_.last_to_need) {
        stores_.forget(lead_.plan().images[slot]);
    }
    return last_kernel_;
}

TileRunner& TileLoop::runner(std::size_t member) {
    TileRunner& runner = *crew_.runner(member);
    if (begun_.insert(member).second) {
        runner.begin_phase(phase_index_, is_shared_);
    }
    return runner;
}

std::size_t TileLoop::flights_of(std::size_t member) const {
    return std::ranges::count(flights_, member, &TileAttempt::member);
}

bool TileLoop::has_room(std::size_t member) {
    std::size_t room = runner(member).tiling().tiles_in_flight;
    if (is_shared_ && team_.device(member)->info().kind == DeviceKind::cpu) {
        room = std::min(room, tiles_on_a_shared_cpu);
    }
    return flights_of(member) < room;
}

std::int64_t TileLoop::first_unfinished_row() const {
    std::int64_t row = queue_.first_row(tiling_.size.height);
    for (const TileAttempt& flight : flights_) {
        if (!flight.tile->is_done) {
            row = std::min(row, flight.tile->area.top);
        }
    }
    return row;
}

bool TileLoop::is_too_far_ahead(const Rect& area) const {
    const auto is_wanted = [](const TileAttempt& flight) { return !flight.tile->is_done; };
    const Size held{tiling_.size.width, area.top - first_unfinished_row()};
    return options_.streams && std::ranges::any_of(flights_, is_wanted) &&
           output_.packing.bytes(held) > lookahead_bytes;
}

bool TileLoop::start_next() {
    if (queue_.empty() || is_too_far_ahead(queue_.peek(tiling_.tile))) {
        return false;
    }
    std::optional<std::size_t> member;
    if (is_shared_) {
        const auto locate = [&](std::size_t bidder) {
            return runtime::DeviceGroup::Availability{has_room(bidder)};
        };
        member = team_.choose(units_of(queue_.peek(tiling_.tile)),
                              static_cast<double>(queue_.pixels()), locate);
    } else if (has_room(team_.primary())) {
        member = team_.primary();
    }
    if (member) {
        auto tile = std::make_shared<Tile>();
        tile->area = queue_.take(runner(*member).tile_size());
        start(std::move(tile), *member);
    }
    return member.has_value();
}

/// The newest tile that the member would finish well before those who have it. `seconds` becomes
/// what a tile takes there.
std::shared_ptr<Tile> TileLoop::tile_worth_taking(std::size_t member, double& seconds) {
    for (const TileAttempt& flight : std::views::reverse(flights_)) {
        const std::shared_ptr<Tile>& tile = flight.tile;
        if (tile->is_done || !runner(member).tile_size().contains(tile->area.size())) {
            continue;
        }
        seconds = team_.expected_seconds(member, units_of(tile->area));
        const auto is_late = [&](const TileAttempt& other) {
            return other.tile != tile ||
                   team_.device(other.member)->load().seconds_left() > take_over_margin * seconds;
        };
        if (std::ranges::all_of(flights_, is_late)) {
            return tile;
        }
    }
    return nullptr;
}

/// Has idle devices race busy ones for their tiles. Returns when to look again: a device that is
/// late does not ring.
std::optional<AutoResetEvent::Seconds> TileLoop::take_over() {
    if (!is_shared_ || team_.policy() != Policy::balanced) {
        return std::nullopt;
    }
    std::optional<AutoResetEvent::Seconds> nap;
    for (const std::size_t member : team_.contributors(units_of(Rect::of(tiling_.tile)))) {
        double seconds = 0;
        if (flights_of(member) > 0) {
            continue;
        }
        if (std::shared_ptr<Tile> tile = tile_worth_taking(member, seconds)) {
            runner(member).note_take_over();
            start(std::move(tile), member);
        } else if (seconds > 0) {
            nap = std::clamp(AutoResetEvent::Seconds(seconds), shortest_nap,
                             nap.value_or(AutoResetEvent::Seconds::max()));
        }
    }
    return nap;
}

void TileLoop::start(std::shared_ptr<Tile> tile, std::size_t member) {
    std::shared_ptr<runtime::DeviceGroup::WorkTimer> stint;
    if (is_shared_) {
        stint = std::make_shared<runtime::DeviceGroup::WorkTimer>(crew_.team(), member,
                                                                  units_of(tile->area));
    }
    TileAttempt& flight = flights_.emplace_back(TileAttempt{std::move(tile), member});
    auto then = [stint = std::move(stint), has_ended = flight.has_ended,
                 bell = bell_](bool succeeded) mutable {
        if (stint && succeeded) {
            stint->succeed();
        }
        stint.reset();
        *has_ended = true;
        bell->ring();
    };
    try {
        runner(member).submit(flight, stores_, std::move(then));
    } catch (const Error&) {
        flight.error = std::current_exception();
        *flight.has_ended = true;
    }
}

bool TileLoop::land_those_ended() {
    const auto ended = std::ranges::find_if(
        flights_, [](const TileAttempt& flight) { return flight.has_ended->load(); });
    if (ended == flights_.end()) {
        return false;
    }
    land(ended);
    return true;
}

/// Raises the flight's error. The last tiles of a result that stays on the device need only be
/// queued.
void TileLoop::await(const TileAttempt& flight) const {
    if (flight.error) {
        std::rethrow_exception(flight.error);
    }
    if (flight.delivery) {
        flight.delivery->wait();
    } else if (!queue_.empty() || options_.awaits_kernels) {
        flight.kernels.back().second.wait();
    } else {
        flight.kernels.back().second.require_issued();
    }
}

void TileLoop::land(Flights::iterator position) {
    const TileAttempt flight = std::move(*position);
    flights_.erase(position);
    if (flight.tile->is_done) {
        return;
    }
    try {
        await(flight);
        runner(flight.member).note_success(flight);
    } catch (const Error& error) {
        recover(flight, error);
        return;
    } catch (...) {
        abandon(flight);
        throw;
    }
    flight.tile->gate.close();  // An input that no kernel needs may still be being read.
    flight.wait_until_queued();
    flight.tile->is_done = true;
    last_kernel_ = flight.kernels.back().second;
    unfinished_pixels_ -= flight.tile->area.size().pixels();
    move_windows();
    options_.on_tile(unfinished_pixels_);
}

/// The scheduler has already emptied the pool and tried again. What is left is a smaller tile.
void TileLoop::recover(const TileAttempt& flight, const Error& error) {
    const bool is_in_other_hands =
        std::ranges::count(flights_, flight.tile, &TileAttempt::tile) > 0;
    if (error.code() == ErrorCode::cancelled && is_in_other_hands) {
        return;  // It has been delivered, and that flight is about to land.
    }
    if (error.code() != ErrorCode::out_of_memory ||
        !runner(flight.member).shrink_below(flight.tile->area.size())) {
        give_up(flight, error);
    }
    if (is_in_other_hands) {
        return;
    }
    abandon(flight);
    queue_.put_back(flight.tile->area);
    if (output_.is_whole) {
        // The failure spoils the whole image for the tiles that follow. Those come back too.
        for (const TileAttempt& later : flights_) {
            later.wait_until_queued();
        }
        stores_.whole(output_).buffer->clear_error();
    }
}

/// While `error` is being handled.
void TileLoop::give_up(const TileAttempt& flight, const Error& error) {
    flights_.push_front(flight);
    for (const TileAttempt& other : std::views::reverse(flights_)) {
        Tile& tile = *other.tile;
        if (!tile.gate.close() && !std::exchange(tile.is_done, true)) {
            queue_.put_back(tile.area);
        }
    }
    runtime::Device& worker = *team_.device(flight.member);
    if (const auto fault = runtime::as_device_fault(std::current_exception(), worker)) {
        throw runtime::Fault(*fault->device(), error_on(*fault->device(), error));
    }
    throw error_on(worker, error);
}

bool TileLoop::keeps_all_of(const StoredImage& stream) const {
    return output_.is_whole &&
           stream.packing.bytes(lead_.graph().nodes[stream.node].size) <= options_.most_kept_bytes;
}

void TileLoop::move_windows() {
    if (!options_.streams) {
        return;
    }
    const std::int64_t row = first_unfinished_row();
    if (!output_.is_whole) {
        stores_.outlet(output_).complete_above(row);
    }
    const Plan& plan = lead_.plan();
    const auto [width, height] = tiling_.size;
    const Rect unfinished{0, std::min(row, height - 1), width, height};
    std::vector<Rect> areas;
    needed_areas(plan, lead_.graph(), phase_, unfinished, areas);
    for (const ImageId index : phase_.tiled) {
        const StoredImage& slot = plan.images[index];
        if (slot.is_source && lead_.graph().nodes[slot.node].is_stream() && !keeps_all_of(slot)) {
            stores_.feed(slot).forget_above(areas[index].top);
        }
    }
}

}  // namespace polyglaze::image
