#include "image/plan/tiling/tiler.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <ranges>
#include <span>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/pixels/page_grid.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/plan/tiling/preferred_tile.hpp"

namespace polyglaze::image {
namespace {

/// The lengths that cut `whole` into equal parts, each about 0.7 times the one before. They go from
/// `longest` down to `shortest`.
std::vector<std::int64_t> edges_to_try(std::int64_t whole, std::int64_t longest,
                                       std::int64_t shortest) {
    std::vector<std::int64_t> edges;
    for (std::int64_t parts = divide_up(whole, longest); edges.empty() || edges.back() > shortest;
         parts += std::max<std::int64_t>(parts * 2 / 5, 1)) {
        edges.push_back(divide_up(whole, parts));
    }
    return edges;
}

/// Sizes the tiles of one phase. It takes the preferred tile, unless that does not fit, repeats
/// much work or holds much of a stream. Then it searches for the best balance of those.
class Tiler {
public:
    /// `areas` is scratch space. `budget` is what the plan's whole images leave.
    Tiler(const Plan& plan, const Graph& graph, const Phase& phase, const hal::Description& device,
          const TileLimits& limits, std::uint64_t budget, std::vector<Rect>& areas)
        : plan_(plan),
          graph_(graph),
          phase_(phase),
          device_(device),
          limits_(limits),
          budget_(budget),
          model_(plan, graph, phase, device, limits, areas),
          preferred_(preferred_tile(plan, graph, phase, device, limits, model_, areas)) {}

    Tiling fit() {
        tiling_.size = plan_.size_of(graph_, phase_.outputs.front());
        tiling_.extent = model_.extent();
        page_cache_bytes_ = reserve_page_caches();
        budget_ -= page_cache_bytes_;
        tiling_.reason = preferred_.reason;
        Size tile = preferred_.size;
        const bool is_asked_for =
            largest_tile() != model_.extent() && !largest_tile().contains(tile);
        if (is_asked_for) {
            tile = largest_tile();
            tiling_.reason = "the largest edge that was asked for";
        }
        usual_tile_ = tile;
        Candidate chosen = candidate_for(tile);
        tiling_.redundancy = redundancy_of(tile);
        const bool lacks_memory = chosen.fitting < overlapping(tile);
        const bool is_costly = tiling_.redundancy > heuristics::max_redundancy ||
                               holds_much_of_stream(bytes_of(chosen), limits_);
        if (lacks_memory || (is_costly && !is_asked_for)) {
            chosen = search();
            tiling_.redundancy = redundancy_of(chosen.tile);
            tiling_.reason = lacks_memory ? "the limits on the device's memory"
                                          : "the best balance of repeated work and memory";
        }
        return finish(std::move(chosen));
    }

private:
    struct Candidate {
        Size tile;
        TileNeeds needs;
        std::uint64_t fitting = 0;  ///< How many such tiles fit the budgets at once.
    };

    /// Returns how much of the budget the page caches take.
    std::uint64_t reserve_page_caches() {
        if (phase_.paged.empty()) {
            return 0;
        }
        const std::uint64_t left_on_host =
            limits_.host_memory - std::min(limits_.host_memory, host_bytes_of({}, 0));
        const std::uint64_t copies_on_host = uses_host_memory(device_) && !device_.is_host ? 2 : 1;
        const std::uint64_t room = std::min(budget_, left_on_host / copies_on_host);
        tiling_.page_memory = std::bit_floor(
            std::min({room / 2 / phase_.paged.size(), heuristics::max_page_cache_bytes,
                      device_.limits.max_allocation}));
        std::uint64_t bytes = 0;
        for (const ImageId image : phase_.paged) {
            const PageGrid grid(plan_.size_of(graph_, image));
            const std::uint64_t one_page = plan_.images[image].packing.bytes(PageGrid::page);
            bytes += std::max(tiling_.page_memory, one_page) +
                     runtime::MemoryPool::size_class(grid.table_bytes());
            if (tiling_.page_memory < one_page || bytes >= budget_) {
                base::fail(
                    ErrorCode::limit_exceeded,
                    "the memory limit leaves {}, too little to read an image of {}x{} anywhere",
                    base::describe_bytes(room), grid.size().width, grid.size().height);
            }
        }
        return bytes;
    }

    Size largest_tile() const {
        const std::int64_t edge = limits_.max_edge > 0 ? limits_.max_edge : max_image_edge;
        return smallest(model_.extent(), {edge, edge});
    }

    /// The device's memory that whole images and page caches take.
    std::uint64_t reserved_bytes() const { return limits_.memory - budget_; }

    /// Any device but the host's own needs staging memory and a copy of its page caches on the
    /// host, even if its own memory is the host's too.
    std::uint64_t host_bytes_of(const TileNeeds& needs, std::uint64_t tiles) const {
        const std::uint64_t of_device = reserved_bytes() + tiles * needs.device_bytes;
        const std::uint64_t copies = page_cache_bytes_ + tiles * needs.staging_bytes;
        return needs.row_bytes + (uses_host_memory(device_) ? of_device : 0) +
               (device_.is_host ? 0 : copies);
    }

    Candidate candidate_for(const Size& tile) const {
        Candidate candidate{tile, model_.needs_of(tile)};
        const TileNeeds& needs = candidate.needs;
        const std::uint64_t fixed = host_bytes_of(needs, 0);
        if (needs.fits_device && fixed <= limits_.host_memory) {
            const auto how_many = [](std::uint64_t room, std::uint64_t each) {
                return each == 0 ? TileLimits::unlimited : room / each;
            };
            candidate.fitting =
                std::min(how_many(budget_, needs.device_bytes),
                         how_many(limits_.host_memory - fixed, host_bytes_of(needs, 1) - fixed));
        }
        return candidate;
    }

    /// See `Tiling::redundancy`. Overhead counts only beyond that of the usual tiles.
    double redundancy_of(const Size& tile) const {
        if (tile == model_.extent()) {
            return 1;
        }
        if (!least_work_) {
            least_work_ = model_.work_of(model_.extent());
        }
        const double overhead = model_.overhead_of(tile) - model_.overhead_of(usual_tile_);
        return (model_.work_of(tile) + std::max(overhead, 0.0)) / *least_work_;
    }

    /// See `Tiling::waiting`.
    double waiting_of(const Candidate& candidate) const {
        const bool is_card = !uses_host_memory(device_);
        const auto time_with = [&](const Size& tile, std::uint64_t fitting) {
            const std::uint64_t tiles = std::min(
                {static_cast<std::uint64_t>(model_.tile_count(tile)), fitting,
                 is_card ? heuristics::overlapping_copies_to_card : heuristics::overlapping_tiles});
            return 1 + (is_card ? heuristics::waiting_for_copies_to_card
                                : heuristics::waiting_for_copies_on_host) /
                           static_cast<double>(tiles);
        };
        return model_.copies_pixels() ? time_with(candidate.tile, candidate.fitting) /
                                            time_with(usual_tile_, TileLimits::unlimited)
                                      : 1;
    }

    /// The tiles that are worth having in flight together.
    std::uint64_t overlapping(const Size& tile) const {
        return std::min<std::uint64_t>(model_.tile_count(tile), heuristics::overlapping_tiles);
    }

    std::uint64_t bytes_of(const Candidate& candidate) const {
        const std::uint64_t tiles = std::min(candidate.fitting, overlapping(candidate.tile));
        return tiles * candidate.needs.device_bytes + candidate.needs.row_bytes;
    }

    /// Lower is better. The tile must fit.
    double score_of(const Candidate& candidate) const {
        return waiting_of(candidate) *
               cost_of(redundancy_of(candidate.tile), bytes_of(candidate), limits_);
    }

    /// Goes through the widths upward, so the tallest tile that fits only gets shorter. From that
    /// one, it tries shorter tiles for as long as they promise to be better.
    Candidate search() const {
        const auto edges = [](std::int64_t whole, std::int64_t longest, std::int64_t stretch) {
            return edges_to_try(whole, longest, divide_up(heuristics::min_tile_edge, stretch));
        };
        const auto [width, height] = model_.extent();
        const auto widths = edges(width, largest_tile().width, preferred_.stretch.width);
        const auto heights = edges(height, largest_tile().height, preferred_.stretch.height);
        std::optional<Scored> best;
        std::span<const std::int64_t> fitting = heights;
        for (const std::int64_t across : std::views::reverse(widths)) {
            while (!fitting.empty() && candidate_for({across, fitting.front()}).fitting == 0) {
                fitting = fitting.subspan(1);
            }
            const std::optional<Scored> found = best_height(across, fitting);
            if (found && (!best || found->score <= best->score)) {
                best = found;
            }
        }
        if (!best) {
            refuse({widths.back(), heights.back()});
        }
        return candidate_for(best->tile);
    }

    struct Scored {
        Size tile;
        double score = 0;
    };

    std::optional<Scored> best_height(std::int64_t width,
                                      std::span<const std::int64_t> heights) const {
        constexpr int patience = 4;  // Fewer steps may not make room for a further tile in flight.
        std::optional<Scored> best;
        int since_best = 0;
        for (const std::int64_t height : heights) {
            const Candidate candidate = candidate_for({width, height});
            if (candidate.fitting == 0) {
                continue;
            }
            if (const double score = score_of(candidate); !best || score < best->score) {
                best = {candidate.tile, score};
                since_best = 0;
            } else if (++since_best == patience) {
                break;
            }
        }
        return best;
    }

    [[noreturn]] void refuse(const Size& tile) const {
        const TileNeeds needs = model_.needs_of(tile);
        if (needs.fits_device && needs.device_bytes <= budget_) {
            base::fail(ErrorCode::limit_exceeded,
                       "even a tile of {}x{} needs {} of the host's memory, and the process's "
                       "limits leave {} for a render",
                       tile.width, tile.height, base::describe_bytes(host_bytes_of(needs, 1)),
                       base::describe_bytes(limits_.host_memory));
        }
        base::fail(ErrorCode::limit_exceeded,
                   "even a tile of {}x{} needs {} with the filters' reach; the memory limit "
                   "leaves {}, and {}",
                   tile.width, tile.height, base::describe_bytes(needs.device_bytes),
                   base::describe_bytes(budget_), describe_largest_buffer(device_));
    }

    std::uint64_t max_tiles_in_flight(const Candidate& chosen) const {
        const std::uint64_t in_staging =
            heuristics::staging_bytes / std::max<std::uint64_t>(chosen.needs.staging_bytes, 1);
        const std::uint64_t tiles =
            std::min({chosen.fitting, std::max<std::uint64_t>(in_staging, 2),
                      heuristics::tiles_in_flight_per_thread * limits_.host_threads});
        return device_.is_host && limits_.streams
                   ? std::min(tiles, heuristics::streamed_tiles_in_flight_on_host)
                   : tiles;
    }

    Tiling finish(Candidate chosen) {
        tiling_.tile = chosen.tile;
        tiling_.waiting = waiting_of(chosen);
        tiling_.tiles_in_flight = max_tiles_in_flight(chosen);
        tiling_.bytes = reserved_bytes() + bytes_of(chosen);
        tiling_.host_bytes = host_bytes_of(
            chosen.needs,
            std::min<std::uint64_t>(tiling_.tiles_in_flight, model_.tile_count(chosen.tile)));
        tiling_.row_bytes = chosen.needs.row_bytes;
        tiling_.capacities = std::move(chosen.needs.capacities);
        return std::move(tiling_);
    }

    const Plan& plan_;
    const Graph& graph_;
    const Phase& phase_;
    const hal::Description& device_;
    const TileLimits& limits_;
    std::uint64_t budget_;  // For the tiles, on the device.
    std::uint64_t page_cache_bytes_ = 0;
    TileModel model_;
    PreferredTile preferred_;
    mutable std::optional<double> least_work_;  // A render of one tile never needs it.
    Size usual_tile_;                           // The preferred one, or the one that was asked for.
    Tiling tiling_;
};

}  // namespace

std::vector<Tiling> make_tilings(const Plan& plan, const Graph& graph,
                                 const hal::Description& device, const TileLimits& limits) {
    const std::uint64_t budget = memory_for_tiles(plan, graph, device, limits.memory);
    std::vector<Rect> areas;
    std::vector<Tiling> tilings;
    tilings.reserve(plan.phases.size());
    for (const Phase& phase : plan.phases) {
        tilings.push_back(Tiler(plan, graph, phase, device, limits, budget, areas).fit());
    }
    return tilings;
}

}  // namespace polyglaze::image
