#include "image/plan/tiler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/pixels/page_grid.hpp"
#include "image/plan/memory_budget.hpp"

namespace polyglaze::image {
namespace {

/// A strip this large is copied at full speed, yet the first and the last, which nothing overlaps,
/// are soon over. On a CPU, its intermediates stay near the cache.
constexpr std::int64_t strip_pixels = 768 << 10;

/// With nothing to copy, tiles only keep kernels short and intermediates within the pool.
constexpr std::int64_t resident_tile_pixels = 32 << 20;

/// A strip is at least this many times as high as its reach, which bounds the repeated work.
constexpr std::int64_t rows_per_reach = 8;
constexpr std::int64_t least_strip_rows = 32;

/// A strip with more pixels is cut into columns, so that memory does not grow with width and reach.
constexpr std::int64_t largest_strip_pixels = 4 * strip_pixels;

/// With so many tiles each, devices that share an image end nearly together.
constexpr std::int64_t tiles_per_peer = 16;

constexpr std::uint64_t most_page_memory = 128 << 20;

/// Tiles are not halved below this to save memory: the job would never end.
constexpr std::int64_t smallest_edge = 16;

constexpr std::uint64_t pinned_budget = 192 << 20;

/// How the largest of a tile's pieces grow with it.
struct Growth {
    Reach halo;              ///< What a tile repeats of its neighbors' work, in its own pixels.
    Size stretch{1, 1};      ///< The pixels that a piece gains with each column or row, rounded.
    bool is_turned = false;  ///< Whether a piece gains rows with the tile's columns.
};

Growth growth_of(const Plan& plan, const Phase& phase, const std::set<std::size_t>& tiled) {
    const auto [width, height] = phase.size;
    const BySlot<Size> of_pixel = uncut_pieces(plan, phase, tiled, {1, 1});
    const BySlot<Size> of_row = uncut_pieces(plan, phase, tiled, {width, 1});
    const BySlot<Size> of_column = uncut_pieces(plan, phase, tiled, {1, height});
    Growth growth;
    for (const std::size_t slot : tiled) {
        const Size& least = of_pixel.at(slot);
        const auto gain = [&](const Size& piece, std::int64_t length) {
            const std::int64_t added =
                std::max(piece.width - least.width, piece.height - least.height);
            return (added + length / 2) / length;
        };
        const Size stretch =
            largest({gain(of_row.at(slot), width), gain(of_column.at(slot), height)}, {1, 1});
        growth.stretch = largest(growth.stretch, stretch);
        growth.halo = widest(growth.halo,
                             {least.width / 2 / stretch.width, least.height / 2 / stretch.height});
        growth.is_turned |= of_row.at(slot).height - least.height > 2 * least_strip_rows;
    }
    return growth;
}

/// Sizes the tiles of one phase.
class Tiler {
public:
    /// `writers` has the pass of each slot that has one.
    Tiler(const Plan& plan, const BySlot<std::size_t>& writers, std::size_t last_pass,
          const hal::Description& device)
        : plan_(plan), device_(device) {
        phase_.output = plan.passes[last_pass].output;
        phase_.size = plan.slots[phase_.output].node->size;
        if (!plan.slots[phase_.output].whole) {
            tiled_.insert(phase_.output);
        }
        collect_passes(last_pass, writers);
        std::ranges::sort(phase_.passes);
        growth_ = growth_of(plan, phase_, tiled_);
    }

    Phase fit(const TileLimits& limits, std::uint64_t memory) {
        const bool is_last = plan_.slots[phase_.output].is_result;
        phase_.extent = is_last ? limits.wanted.value_or(phase_.size) : phase_.size;
        memory -= set_pages_aside(memory);
        choose_for_speed(is_last ? limits.peers : 1, limits.streams);
        if (limits.max_edge > 0 &&
            std::max(phase_.tile.width, phase_.tile.height) > limits.max_edge) {
            set_tile(smallest(phase_.extent, {limits.max_edge, limits.max_edge}),
                     "the largest edge that was asked for");
        }
        shrink_into(memory);
        phase_.tiles_in_flight = most_in_flight(memory, limits.host_threads);
        return std::move(phase_);
    }

private:
    void collect_passes(std::size_t last_pass, const BySlot<std::size_t>& writers) {
        for (std::vector pending{last_pass}; !pending.empty();) {
            phase_.passes.push_back(pending.back());
            pending.pop_back();
            for (const Pass::Input& input : plan_.passes[phase_.passes.back()].inputs) {
                const Slot& slot = plan_.slots[input.slot];
                if (plan_.pages(input)) {
                    paged_.insert(input.slot);
                } else if (!slot.whole && tiled_.insert(input.slot).second && !slot.is_source &&
                           !slot.ends_phase()) {
                    pending.push_back(writers.at(input.slot));
                }
            }
        }
    }

    bool crosses_to_host(std::size_t slot) const {
        return tiled_.contains(slot) && plan_.slots[slot].crosses_to_host();
    }

    /// Returns how much of the memory that takes.
    std::uint64_t set_pages_aside(std::uint64_t memory) {
        if (paged_.empty()) {
            return 0;
        }
        phase_.page_memory = std::bit_floor(std::min(
            {memory / 2 / paged_.size(), most_page_memory, device_.limits.max_allocation}));
        std::uint64_t bytes = 0;
        for (const std::size_t slot : paged_) {
            const PageGrid grid(plan_.slots[slot].node->size);
            const std::uint64_t least = plan_.slots[slot].packing.bytes(PageGrid::page);
            bytes += std::max(phase_.page_memory, least) +
                     runtime::MemoryPool::size_class(grid.table_bytes());
            if (phase_.page_memory < least || bytes >= memory) {
                base::fail(
                    ErrorCode::limit_exceeded,
                    "the memory limit leaves {}, too little to read an image of {}x{} anywhere",
                    base::describe_bytes(memory), grid.size().width, grid.size().height);
            }
        }
        return bytes;
    }

    void set_tile(const Size& tile, std::string reason) {
        phase_.tile = tile;
        phase_.reason = std::move(reason);
        phase_.largest_pieces = uncut_pieces(plan_, phase_, tiled_, tile);
        for (auto& [slot, piece] : phase_.largest_pieces) {
            piece = smallest(piece, plan_.slots[slot].node->size);
        }
    }

    bool copies_pixels() const {
        const Slot& output = plan_.slots[phase_.output];
        return host_bytes() > (output.packing.is_histogram() ? piece_bytes(phase_.output) : 0);
    }

    void choose_for_speed(std::size_t peers, bool has_callbacks) {
        set_tile(phase_.extent, "the image is small enough");
        const bool streams = copies_pixels();
        const bool are_small = streams || device_.kind == DeviceKind::cpu;
        const std::int64_t density = growth_.stretch.pixels();
        const std::int64_t pixels = (are_small ? strip_pixels : resident_tile_pixels) / density;
        if (growth_.is_turned) {
            choose_squares(pixels);
            return;
        }
        choose_strips(pixels, peers,
                      streams ? "strips let copies overlap kernels"
                              : "strips keep intermediate images small");
        // Only strips of the full width can be used in place.
        const std::int64_t columns = divide_up(phase_.tile.pixels() * density,
                                               largest_strip_pixels * (has_callbacks ? 1 : 2));
        const std::int64_t width =
            std::max(divide_up(phase_.extent.width, columns), rows_per_reach * growth_.halo.x);
        if (are_small && width < phase_.extent.width) {
            set_tile({width, phase_.tile.height}, "strips of the full width would be too large");
        }
    }

    /// Strips of the full width, since they are contiguous in most images.
    void choose_strips(std::int64_t pixels, std::size_t peers, const char* reason) {
        std::int64_t wanted = std::max(pixels / phase_.extent.width,
                                       divide_up(least_strip_rows, growth_.stretch.height));
        if (peers > 1) {
            const auto tiles = static_cast<std::int64_t>(peers) * tiles_per_peer;
            wanted = std::min(wanted, divide_up(phase_.extent.height, tiles));
        }
        wanted = std::max(wanted, rows_per_reach * growth_.halo.y);
        const std::int64_t block_rows = plan_.passes[phase_.passes.back()].block.size.height;
        const std::int64_t rows = divide_up(wanted, block_rows) * block_rows;
        if (rows < phase_.extent.height) {
            set_tile({phase_.extent.width, rows}, reason);
        }
    }

    void choose_squares(std::int64_t pixels) {
        const auto wanted = std::max(static_cast<std::int64_t>(std::sqrt(pixels)),
                                     rows_per_reach * std::max(growth_.halo.x, growth_.halo.y));
        const auto edge =
            static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
        if (!Size{edge, edge}.holds(phase_.extent)) {
            set_tile(smallest({edge, edge}, phase_.extent),
                     "squares waste least of an input that is turned");
        }
    }

    void shrink_into(std::uint64_t memory) {
        // Fewer tiles in flight cost less than smaller tiles, as long as the engines overlap.
        constexpr std::uint64_t enough_in_flight = 3;
        while (!tile_fits(memory / enough_in_flight)) {
            const bool one_tile_will_do = phase_.tile == phase_.extent && tile_fits(memory);
            if (one_tile_will_do || !halve_tile()) {
                break;
            }
        }
        if (!tile_fits(memory)) {
            base::fail(ErrorCode::limit_exceeded,
                       "even a tile of {}x{} needs {} with the filters' reach; the memory limit "
                       "leaves {}, and {}",
                       phase_.tile.width, phase_.tile.height,
                       base::describe_bytes(bytes_per_tile()), base::describe_bytes(memory),
                       describe_largest_buffer(device_));
        }
    }

    bool tile_fits(std::uint64_t memory) const {
        return pieces_fit() && bytes_per_tile() <= memory;
    }

    std::uint64_t most_in_flight(std::uint64_t memory, std::uint64_t host_threads) const {
        const std::uint64_t on_device = memory / std::max<std::uint64_t>(bytes_per_tile(), 1);
        const std::uint64_t pinned = pinned_budget / std::max<std::uint64_t>(host_bytes(), 1);
        // For each thread, one tile to copy while another is on the device.
        return std::min({on_device, std::max<std::uint64_t>(pinned, 2), 2 * host_threads});
    }

    /// Cuts the edge along which the pieces are longer.
    bool halve_tile() {
        const auto length = [](std::int64_t edge, std::int64_t stretch) {
            return edge > 1 ? edge * stretch : 0;
        };
        Size tile = phase_.tile;
        const std::int64_t across = length(tile.width, growth_.stretch.width);
        const std::int64_t down = length(tile.height, growth_.stretch.height);
        if (std::max(across, down) <= smallest_edge) {
            return false;
        }
        std::int64_t& edge = across > down ? tile.width : tile.height;
        edge = divide_up(edge, 2);
        set_tile(tile, "the limits on the device's memory");
        return true;
    }

    std::uint64_t piece_bytes(std::size_t slot) const {
        return tiled_.contains(slot)
                   ? block_bytes(plan_.slots[slot], phase_.largest_pieces.at(slot))
                   : 0;
    }

    bool pieces_fit() const {
        for (const auto& [slot, piece] : phase_.largest_pieces) {
            if (!fits_one_buffer(plan_.slots[slot], piece, device_)) {
                return false;
            }
        }
        return std::ranges::all_of(phase_.passes, [&](std::size_t index) {
            const Pass& pass = plan_.passes[index];
            const Size& area =
                pass.output == phase_.output ? phase_.tile : phase_.largest_pieces.at(pass.output);
            // An area may start in the middle of a block.
            const std::uint64_t groups =
                1 + std::max(divide_up(area.width, pass.block.size.width),
                             divide_up(area.height, pass.block.size.height));
            return groups <= std::min(device_.max_groups[0], device_.max_groups[1]);
        });
    }

    std::uint64_t host_bytes() const {
        std::uint64_t bytes = 0;
        for (const std::size_t slot : tiled_) {
            bytes += crosses_to_host(slot) ? piece_bytes(slot) : 0;
        }
        return bytes;
    }

    /// What crosses to the host lives as long as the tile, and the rest until its last reader.
    std::uint64_t bytes_per_tile() const {
        const BySlot<std::size_t> readers = last_readers(plan_, phase_);
        std::uint64_t live = host_bytes();
        std::uint64_t peak = live;
        for (const std::size_t index : phase_.passes) {
            const Pass& pass = plan_.passes[index];
            live += crosses_to_host(pass.output) ? 0 : piece_bytes(pass.output);
            peak = std::max(peak, live);
            for (const Pass::Input& input : pass.inputs) {
                if (readers.at(input.slot) == index && !crosses_to_host(input.slot)) {
                    live -= piece_bytes(input.slot);
                }
            }
        }
        return peak;
    }

    const Plan& plan_;
    const hal::Description& device_;
    std::set<std::size_t> tiled_;  // The slots of which each tile has a piece.
    Growth growth_;
    std::set<std::size_t> paged_;
    Phase phase_;
};

}  // namespace

std::vector<Phase> make_phases(const Plan& plan, const hal::Description& device,
                               const TileLimits& limits) {
    const std::uint64_t memory = memory_for_tiles(plan, device, limits.memory);
    BySlot<std::vector<std::size_t>> last_needed = last_needs(plan);
    BySlot<std::size_t> writers;
    std::vector<Phase> phases;
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        const std::size_t output = plan.passes[index].output;
        writers[output] = index;
        if (plan.slots[output].ends_phase()) {
            phases.push_back(Tiler(plan, writers, index, device).fit(limits, memory));
            phases.back().last_to_need = std::move(last_needed[output]);
        }
    }
    return phases;
}

}  // namespace polyglaze::image
