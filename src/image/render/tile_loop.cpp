#include "image/render/tile_loop.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "image/io/callback_exception.hpp"
#include "image/plan/tiling/tile_areas.hpp"

namespace polyglaze::image {
namespace {

/// A stream's sink holds every row from the first unfinished tile on. This limits how far ahead of
/// that tile the others may get.
constexpr std::uint64_t lookahead_bytes = 96 << 20;

/// A CPU that shares a render gets few tiles at once: it has no copies to hide, and a faster device
/// would have to race it for each.
constexpr std::size_t tiles_on_a_shared_cpu = 2;

/// Estimates are rough, so a second device races for a tile only if it should clearly win.
constexpr double race_margin = 1.5;
constexpr AutoResetEvent::Seconds shortest_timeout{1e-3};

/// No watchdog is known to fire sooner.
constexpr double shortest_watchdog_seconds = 0.4;

/// Whether a GPU has been lost after working long on the attempt.
bool may_have_timed_out(const TileAttempt& attempt, runtime::Device& worker) {
    const double seconds = base::Interval{attempt.start, base::Clock::now()}.seconds();
    return worker.info().kind != DeviceKind::cpu && seconds >= shortest_watchdog_seconds &&
           worker.driver().lost();
}

double units_of(const Rect& area) {
    return static_cast<double>(area.size().pixels());
}

}  // namespace

TileLoop::TileLoop(RenderDevices& devices, std::size_t phase, RenderResources& resources,
                   Options options)
    : devices_(devices),
      group_(*devices.group()),
      primary_(devices.primary()),
      phase_index_(phase),
      phase_(primary_.plan().phases[phase]),
      tiling_(primary_.tilings()[phase]),
      output_(primary_.plan().images[phase_.outputs.front()]),
      resources_(resources),
      options_(std::move(options)),
      is_shared_(output_.is_result && group_.is_shared()),
      queue_(resources.tiles_left(output_)),
      unfinished_pixels_(queue_.pixels()) {}

TileLoop::~TileLoop() {
    for (const TileAttempt& attempt : attempts_) {
        attempt.cut_off();
    }
    for (const TileAttempt& attempt : attempts_) {
        abandon(attempt);
    }
}

/// Cuts an attempt off from the caller's memory. If its kernels may work on that memory directly,
/// this also waits for them, and for the download of a result in place.
void TileLoop::abandon(const TileAttempt& attempt) const {
    attempt.cut_off();
    if (is_shared_ && !attempt.works_in_place) {
        return;
    }
    attempt.wait_until_queued();
    if (options_.awaits_kernels) {
        attempt.wait_for_kernels();
    }
}

runtime::Event TileLoop::run() {
    advance_streams();
    while (unfinished_pixels_ > 0) {
        require_no_stop();
        if (retire_one_that_ended() || start_next()) {
            continue;
        }
        if (output_.is_whole) {
            retire(attempts_.begin());
        } else {
            wakeup_->wait(options_.stop, start_races());
        }
    }
    for (const std::size_t image : phase_.last_to_need) {
        resources_.release(primary_.plan().images[image]);
    }
    return last_kernel_;
}

void TileLoop::require_no_stop() const {
    if (options_.stop.stop_requested()) {
        base::fail(ErrorCode::cancelled, "the render was cancelled");
    }
}

TileRunner& TileLoop::runner(std::size_t member) {
    TileRunner& runner = *devices_.runner(member);
    if (!begun_.insert(member).second) {
        return runner;
    }
    std::function<void()> check_for_stop;
    if (options_.stop.stop_possible() || options_.poll) {
        check_for_stop = [this] {
            run_callback([this] { require_no_stop(); });  // No device is to blame.
            if (options_.poll) {
                run_callback(options_.poll);
            }
        };
    }
    runner.begin_phase(phase_index_, is_shared_, std::move(check_for_stop));
    return runner;
}

std::size_t TileLoop::attempts_of(std::size_t member) const {
    return std::ranges::count(attempts_, member, &TileAttempt::member);
}

bool TileLoop::can_take_more(std::size_t member) {
    std::size_t limit = runner(member).tiling().tiles_in_flight;
    if (is_shared_ && group_.device(member)->info().kind == DeviceKind::cpu) {
        limit = std::min(limit, tiles_on_a_shared_cpu);
    }
    return attempts_of(member) < limit;
}

std::int64_t TileLoop::first_unfinished_row() const {
    std::int64_t row = queue_.first_row(tiling_.size.height);
    for (const TileAttempt& attempt : attempts_) {
        if (!attempt.tile->is_done) {
            row = std::min(row, attempt.tile->area.top);
        }
    }
    return row;
}

bool TileLoop::is_too_far_ahead(const Rect& area) const {
    const auto is_wanted = [](const TileAttempt& attempt) { return !attempt.tile->is_done; };
    const Size held{tiling_.size.width, area.top - first_unfinished_row()};
    return options_.streams && std::ranges::any_of(attempts_, is_wanted) &&
           output_.packing.bytes(held) > lookahead_bytes;
}

bool TileLoop::start_next() {
    if (queue_.empty() || is_too_far_ahead(queue_.peek(tiling_.tile))) {
        return false;
    }
    std::optional<std::size_t> member;
    if (is_shared_) {
        const auto availability_of = [&](std::size_t candidate) {
            return runtime::DeviceGroup::Availability{can_take_more(candidate)};
        };
        member = group_.choose(units_of(queue_.peek(tiling_.tile)),
                               static_cast<double>(queue_.pixels()), availability_of);
    } else if (can_take_more(group_.primary())) {
        member = group_.primary();
    }
    if (member) {
        auto tile = std::make_shared<Tile>();
        TileRunner& taker = runner(*member);
        tile->area = queue_.take(taker.short_tile(queue_.peek(taker.tile_size())));
        start(std::move(tile), *member);
    }
    return member.has_value();
}

/// Returns the newest tile that the member would finish well before the devices that have it. Sets
/// `seconds` to the time that a tile takes on the member.
std::shared_ptr<Tile> TileLoop::tile_worth_racing_for(std::size_t member, double& seconds) {
    for (const TileAttempt& attempt : std::views::reverse(attempts_)) {
        const std::shared_ptr<Tile>& tile = attempt.tile;
        if (tile->is_done || attempt.works_in_place ||
            !runner(member).tile_size().contains(tile->area.size())) {
            continue;
        }
        seconds = group_.expected_seconds(member, units_of(tile->area));
        const auto is_late = [&](const TileAttempt& other) {
            return other.tile != tile ||
                   group_.device(other.member)->load().seconds_left() > race_margin * seconds;
        };
        if (std::ranges::all_of(attempts_, is_late)) {
            return tile;
        }
    }
    return nullptr;
}

/// Has idle devices race busy ones for their tiles. Returns a polling timeout, since a stalled
/// device never signals.
std::optional<AutoResetEvent::Seconds> TileLoop::start_races() {
    if (!is_shared_ || group_.policy() != Policy::balanced) {
        return std::nullopt;
    }
    std::optional<AutoResetEvent::Seconds> timeout;
    for (const std::size_t member : group_.contributors(units_of(Rect::of(tiling_.tile)))) {
        double seconds = 0;
        if (attempts_of(member) > 0) {
            continue;
        }
        if (std::shared_ptr<Tile> tile = tile_worth_racing_for(member, seconds)) {
            runner(member).record_race();
            start(std::move(tile), member);
        } else if (seconds > 0) {
            timeout = std::clamp(AutoResetEvent::Seconds(seconds), shortest_timeout,
                                 timeout.value_or(AutoResetEvent::Seconds::max()));
        }
    }
    return timeout;
}

void TileLoop::start(std::shared_ptr<Tile> tile, std::size_t member) {
    std::shared_ptr<runtime::DeviceGroup::WorkTimer> timer;
    if (is_shared_) {
        timer = std::make_shared<runtime::DeviceGroup::WorkTimer>(devices_.group(), member,
                                                                  units_of(tile->area));
    }
    const bool is_race = std::ranges::count(attempts_, tile, &TileAttempt::tile) > 0;
    TileAttempt& attempt = attempts_.emplace_back(TileAttempt{std::move(tile), member});
    attempt.is_race = is_race;
    attempt.is_last = queue_.empty();
    auto on_delivery = [timer = std::move(timer), has_ended = attempt.has_ended,
                        wakeup = wakeup_](bool succeeded) mutable {
        if (timer && succeeded) {
            timer->succeed();
        }
        timer.reset();
        *has_ended = true;
        wakeup->set();
    };
    try {
        runner(member).submit(attempt, resources_, std::move(on_delivery));
    } catch (const Error&) {
        attempt.error = std::current_exception();
        *attempt.has_ended = true;
    }
}

bool TileLoop::retire_one_that_ended() {
    const auto ended = std::ranges::find_if(
        attempts_, [](const TileAttempt& attempt) { return attempt.has_ended->load(); });
    if (ended == attempts_.end()) {
        return false;
    }
    retire(ended);
    return true;
}

/// Waits for the attempt, and raises its error. The last tiles of a result that stays on the device
/// need only be queued, and in the application's queue so do all.
void TileLoop::wait_for(const TileAttempt& attempt) const {
    if (attempt.error) {
        std::rethrow_exception(attempt.error);
    }
    if (attempt.delivery) {
        attempt.delivery->wait();
    } else if ((!queue_.empty() && primary_.pacer().paces()) || options_.awaits_kernels) {
        attempt.kernels.back().second.wait();
    } else {
        attempt.kernels.back().second.require_issued();
    }
}

void TileLoop::retire(Attempts::iterator position) {
    const TileAttempt attempt = std::move(*position);
    attempts_.erase(position);
    if (attempt.tile->is_done) {
        return;
    }
    try {
        wait_for(attempt);
        runner(attempt.member).record_success(attempt);
    } catch (const Error& error) {
        recover(attempt, error);
        return;
    } catch (...) {
        abandon(attempt);
        throw;
    }
    attempt.tile->latch.close();  // An input that no kernel needs may still be being read.
    attempt.wait_until_queued();
    attempt.tile->is_done = true;
    last_kernel_ = attempt.kernels.back().second;
    unfinished_pixels_ -= attempt.tile->area.size().pixels();
    advance_streams();
    options_.on_tile(unfinished_pixels_);
}

/// Handles an attempt's error. If memory ran out, the tile goes back to the queue, to be cut
/// smaller: the scheduler has already emptied the pool and tried again. Any other error ends the
/// phase.
void TileLoop::recover(const TileAttempt& attempt, const Error& error) {
    const bool has_other_attempt =
        std::ranges::count(attempts_, attempt.tile, &TileAttempt::tile) > 0;
    if (error.code() == ErrorCode::cancelled && has_other_attempt) {
        return;  // The other attempt has delivered the tile, and is about to be retired.
    }
    if (error.code() != ErrorCode::out_of_memory ||
        !runner(attempt.member).shrink_below(attempt.tile->area.size())) {
        give_up(attempt, error);
    }
    if (has_other_attempt) {
        return;
    }
    abandon(attempt);
    queue_.put_back(attempt.tile->area);
    if (output_.is_whole) {
        // The failure poisons the whole image, so the later tiles fail and come back too.
        for (const TileAttempt& later : attempts_) {
            later.wait_until_queued();
        }
        resources_.whole(output_).buffer->clear_error();
    }
}

/// Puts all undelivered tiles back, and raises the error with the device to blame. Call this only
/// while `error` is being handled.
void TileLoop::give_up(const TileAttempt& attempt, const Error& error) {
    attempts_.push_front(attempt);
    for (const TileAttempt& other : std::views::reverse(attempts_)) {
        Tile& tile = *other.tile;
        if (!tile.latch.close() && !std::exchange(tile.is_done, true)) {
            queue_.put_back(tile.area);
        }
    }
    runtime::Device& worker = *group_.device(attempt.member);
    // The scheduler has not seen an error outside a task, such as in allocating pinned memory.
    runtime::note_failure(std::current_exception(), worker);
    if (const auto fault = runtime::as_device_fault(std::current_exception(), worker)) {
        const Error named = error_on(*fault->device(), error);
        if (fault->device().get() == &worker && may_have_timed_out(attempt, worker)) {
            throw TimeOut({*fault->device(), named}, attempt.tile->area.size());
        }
        throw runtime::Fault(*fault->device(), named);
    }
    throw error_on(worker, error);
}

/// A spilled copy of a stream lasts as long as the render. Any other image between phases does not.
bool TileLoop::keeps_all_of(const StoredImage& stream) const {
    const std::vector<Graph::Node>& nodes = primary_.graph().nodes;
    const bool may_be_lost =
        output_.is_whole || (output_.is_spilled && !nodes[output_.node].is_stream());
    return may_be_lost && stream.packing.bytes(nodes[stream.node].size) <= options_.max_kept_bytes;
}

/// Lets streams hand on, or drop, the rows that no unfinished tile needs.
void TileLoop::advance_streams() {
    if (!options_.streams) {
        return;
    }
    const std::int64_t row = first_unfinished_row();
    if (!output_.is_whole) {
        resources_.sink(output_).complete_above(row);
    }
    const Plan& plan = primary_.plan();
    const auto [width, height] = tiling_.size;
    const Rect unfinished{0, std::min(row, height - 1), width, height};
    std::vector<Rect> areas;
    needed_areas(plan, primary_.graph(), phase_, unfinished, areas);
    for (const ImageId index : phase_.tiled) {
        const StoredImage& image = plan.images[index];
        if (image.is_source && primary_.graph().nodes[image.node].is_stream() &&
            !keeps_all_of(image)) {
            resources_.source(image).forget_above(areas[index].top);
        }
    }
}

}  // namespace polyglaze::image
