#include "image/tiler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/page_grid.hpp"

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

std::uint64_t block_bytes(const Slot& slot, const Size& size) {
    return runtime::MemoryPool::size_class(slot.packing.bytes(size));
}

bool fits_one_buffer(const Slot& slot, const Size& size, const hal::Description& device) {
    const auto longest_edge = static_cast<std::uint64_t>(
        std::max(size.width * slot.packing.texels_per_pixel(), size.height));
    return size.pixels() <= max_pixels_in_buffer &&
           slot.packing.bytes(size) <= device.limits.max_allocation &&
           (slot.packing.storage == Storage::buffer ||
            longest_edge <= device.limits.max_texture_edge);
}

std::string describe_largest_buffer(const hal::Description& device) {
    const std::string bytes = base::describe_bytes(device.limits.max_allocation);
    if (device.has_buffers) {
        return fmt::format("one buffer holds {} or {} pixels", bytes, max_pixels_in_buffer);
    }
    const char* note =
        device.has_textures_of(SampleType::f32) ? "" : ", where each float takes a texel";
    return fmt::format("one texture holds {} or {} texels each way{}", bytes,
                       device.limits.max_texture_edge, note);
}

/// For each slot, what a tile reads of it. `bound` is given what one pass reads of one input.
template <class Bound>
std::vector<Rect> trace_back(const Plan& plan, const Phase& phase, const Rect& tile,
                             const Bound& bound) {
    std::vector<Rect> areas(plan.slots.size());
    areas[phase.output] = tile;
    for (std::size_t step = phase.passes.size(); step-- > 0;) {
        const Pass& pass = plan.passes[phase.passes[step]];
        for (const Pass::Input& input : pass.inputs) {
            if (input.reach.is_bounded()) {
                const Rect read = bound(input.needed_for(areas[pass.output]), input);
                areas[input.slot] = areas[input.slot].joined(read);
            }
        }
    }
    return areas;
}

/// How the largest of a tile's pieces grow with it.
struct Growth {
    Reach halo;              ///< What a tile repeats of its neighbours' work, in its own pixels.
    Size stretch{1, 1};      ///< The pixels that a piece gains with each column or row, rounded.
    bool is_turned = false;  ///< Whether a piece gains rows with the tile's columns.
};

/// Sizes the tiles of one phase.
class Tiler {
public:
    Tiler(const Plan& plan, std::size_t last_pass, const hal::Description& device)
        : plan_(plan), device_(device), is_touched_(plan.slots.size()) {
        phase_.output = plan.passes[last_pass].output;
        phase_.size = plan.slots[phase_.output].node->size;
        is_touched_[phase_.output] = true;
        for (std::size_t index = last_pass + 1; index-- > 0;) {
            const std::size_t output = plan.passes[index].output;
            if (is_touched_[output] && (index == last_pass || !plan.slots[output].ends_phase())) {
                add_pass(index);
            }
        }
        std::ranges::reverse(phase_.passes);
        growth_ = measure_growth();
    }

    Phase fit(const TileLimits& limits, std::uint64_t memory) {
        memory -= set_pages_aside(memory);
        choose_for_speed(plan_.slots[phase_.output].is_result ? limits.peers : 1, limits.streams);
        if (limits.max_edge > 0 &&
            std::max(phase_.tile.width, phase_.tile.height) > limits.max_edge) {
            set_tile(smallest(phase_.size, {limits.max_edge, limits.max_edge}),
                     "the largest edge that was asked for");
        }
        // Fewer tiles in flight cost less than smaller tiles, as long as the engines overlap.
        constexpr std::uint64_t enough_in_flight = 3;
        while (!pieces_fit() || bytes_per_tile() * enough_in_flight > memory) {
            if (phase_.tile == phase_.size && pieces_fit() && bytes_per_tile() <= memory) {
                break;
            }
            if (!halve_tile()) {
                break;
            }
        }
        if (!pieces_fit() || bytes_per_tile() > memory) {
            base::fail(ErrorCode::limit_exceeded,
                       "even a tile of {}x{} needs {} with the filters' reach; the memory limit "
                       "leaves {}, and {}",
                       phase_.tile.width, phase_.tile.height,
                       base::describe_bytes(bytes_per_tile()), base::describe_bytes(memory),
                       describe_largest_buffer(device_));
        }
        const std::uint64_t room = std::min(
            memory / std::max<std::uint64_t>(bytes_per_tile(), 1),
            std::max<std::uint64_t>(pinned_budget / std::max<std::uint64_t>(host_bytes(), 1), 2));
        // For each thread, one tile to copy while another is on the device.
        phase_.tiles_in_flight = std::min<std::uint64_t>(room, 2 * limits.host_threads);
        return std::move(phase_);
    }

private:
    void add_pass(std::size_t index) {
        phase_.passes.push_back(index);
        for (const Pass::Input& input : plan_.passes[index].inputs) {
            if (plan_.pages(input)) {
                paged_.insert(input.slot);
            } else if (!plan_.slots[input.slot].whole) {
                is_touched_[input.slot] = true;
            }
        }
    }

    /// Whether each tile has a piece of the slot.
    bool is_tiled(std::size_t slot) const { return is_touched_[slot] && !plan_.slots[slot].whole; }

    /// For each slot, the most that a tile needs if no image's edge cuts that short. Under a map
    /// it depends on where the tile lies, and is largest in a corner.
    std::vector<Size> uncut_pieces(const Size& tile) const {
        // Between the corners, a map's fractions can fall so that a piece is one pixel larger.
        const auto uncut = [](const Rect& read, const Pass::Input& input) {
            const std::int64_t more = input.is_mapped() ? 1 : 0;
            return Rect{read.left, read.top, read.right + more, read.bottom + more};
        };
        std::vector<Size> sizes(plan_.slots.size());
        for (const std::int64_t top : {std::int64_t{0}, phase_.size.height - tile.height}) {
            for (const std::int64_t left : {std::int64_t{0}, phase_.size.width - tile.width}) {
                const Rect corner{left, top, left + tile.width, top + tile.height};
                const std::vector<Rect> areas = trace_back(plan_, phase_, corner, uncut);
                for (std::size_t slot = 0; slot < sizes.size(); ++slot) {
                    sizes[slot] =
                        largest(sizes[slot], is_tiled(slot) ? areas[slot].size() : Size{});
                }
            }
        }
        return sizes;
    }

    Growth measure_growth() const {
        const auto [width, height] = phase_.size;
        const std::vector<Size> of_pixel = uncut_pieces({1, 1});
        const std::vector<Size> of_row = uncut_pieces({width, 1});
        const std::vector<Size> of_column = uncut_pieces({1, height});
        Growth growth;
        for (std::size_t slot = 0; slot < of_pixel.size(); ++slot) {
            const Size& least = of_pixel[slot];
            const auto gain = [&](const Size& piece, std::int64_t length) {
                const std::int64_t added =
                    std::max(piece.width - least.width, piece.height - least.height);
                return (added + length / 2) / length;
            };
            const Size stretch =
                largest({gain(of_row[slot], width), gain(of_column[slot], height)}, {1, 1});
            growth.stretch = largest(growth.stretch, stretch);
            growth.halo = widest(
                growth.halo, {least.width / 2 / stretch.width, least.height / 2 / stretch.height});
            growth.is_turned |= of_row[slot].height - least.height > 2 * least_strip_rows;
        }
        return growth;
    }

    bool crosses_to_host(std::size_t slot) const {
        return is_tiled(slot) && plan_.slots[slot].crosses_to_host();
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
        phase_.largest_pieces = uncut_pieces(tile);
        for (std::size_t slot = 0; slot < plan_.slots.size(); ++slot) {
            Size& piece = phase_.largest_pieces[slot];
            piece = smallest(piece, plan_.slots[slot].node->size);
        }
    }

    bool copies_pixels() const {
        const Slot& output = plan_.slots[phase_.output];
        return host_bytes() > (output.packing.is_tally() ? piece_bytes(phase_.output) : 0);
    }

    void choose_for_speed(std::size_t peers, bool has_callbacks) {
        set_tile(phase_.size, "the image is small enough");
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
            std::max(divide_up(phase_.size.width, columns), rows_per_reach * growth_.halo.x);
        if (are_small && width < phase_.size.width) {
            set_tile({width, phase_.tile.height}, "strips of the full width would be too large");
        }
    }

    /// Strips of the full width, since they are contiguous in most images.
    void choose_strips(std::int64_t pixels, std::size_t peers, const char* reason) {
        std::int64_t wanted = std::max(pixels / phase_.size.width,
                                       divide_up(least_strip_rows, growth_.stretch.height));
        if (peers > 1) {
            const auto tiles = static_cast<std::int64_t>(peers) * tiles_per_peer;
            wanted = std::min(wanted, divide_up(phase_.size.height, tiles));
        }
        wanted = std::max(wanted, rows_per_reach * growth_.halo.y);
        const std::int64_t block_rows = plan_.passes[phase_.passes.back()].block.size.height;
        const std::int64_t rows = divide_up(wanted, block_rows) * block_rows;
        if (rows < phase_.size.height) {
            set_tile({phase_.size.width, rows}, reason);
        }
    }

    void choose_squares(std::int64_t pixels) {
        const auto wanted = std::max(static_cast<std::int64_t>(std::sqrt(pixels)),
                                     rows_per_reach * std::max(growth_.halo.x, growth_.halo.y));
        const auto edge =
            static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
        if (!Size{edge, edge}.holds(phase_.size)) {
            set_tile(smallest({edge, edge}, phase_.size),
                     "squares waste least of an input that is turned");
        }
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
        return is_tiled(slot) ? block_bytes(plan_.slots[slot], phase_.largest_pieces[slot]) : 0;
    }

    bool pieces_fit() const {
        for (std::size_t slot = 0; slot < plan_.slots.size(); ++slot) {
            if (!fits_one_buffer(plan_.slots[slot], phase_.largest_pieces[slot], device_)) {
                return false;
            }
        }
        return std::ranges::all_of(phase_.passes, [&](std::size_t index) {
            const Pass& pass = plan_.passes[index];
            const Size& area =
                pass.output == phase_.output ? phase_.tile : phase_.largest_pieces[pass.output];
            // An area may start in the middle of a block.
            const std::uint64_t groups =
                1 + std::max(divide_up(area.width, pass.block.size.width),
                             divide_up(area.height, pass.block.size.height));
            return groups <= std::min(device_.max_groups[0], device_.max_groups[1]);
        });
    }

    std::uint64_t host_bytes() const {
        std::uint64_t bytes = 0;
        for (std::size_t slot = 0; slot < plan_.slots.size(); ++slot) {
            bytes += crosses_to_host(slot) ? piece_bytes(slot) : 0;
        }
        return bytes;
    }

    /// What crosses to the host lives as long as the tile, and the rest until its last reader.
    std::uint64_t bytes_per_tile() const {
        std::vector<std::size_t> readers = last_readers(plan_, phase_);
        std::uint64_t live = host_bytes();
        std::uint64_t peak = live;
        for (const std::size_t index : phase_.passes) {
            const Pass& pass = plan_.passes[index];
            live += crosses_to_host(pass.output) ? 0 : piece_bytes(pass.output);
            peak = std::max(peak, live);
            for (const Pass::Input& input : pass.inputs) {
                live -= readers[input.slot] == index && !crosses_to_host(input.slot)
                            ? piece_bytes(input.slot)
                            : 0;
            }
        }
        return peak;
    }

    const Plan& plan_;
    const hal::Description& device_;
    std::vector<bool> is_touched_;  // By slot.
    Growth growth_;
    std::set<std::size_t> paged_;
    Phase phase_;
};

/// A source is counted where it came from, but may have to move here.
std::uint64_t whole_bytes(const Slot& slot) {
    return slot.is_source ? 0 : block_bytes(slot, slot.node->size);
}

/// The memory that is left for tiles beside the images that the plan makes whole.
std::uint64_t memory_for_tiles(const Plan& plan, const hal::Description& device,
                               std::uint64_t limit) {
    std::uint64_t left = limit;
    for (const Slot& slot : plan.slots) {
        if (!slot.whole || slot.is_lent) {
            continue;
        }
        const Size& size = slot.node->size;
        const std::uint64_t bytes = whole_bytes(slot);
        if (!fits_one_buffer(slot, size, device) || bytes > left) {
            base::fail(
                ErrorCode::limit_exceeded,
                "an image of {}x{} ({}, {}) must be whole on the device, to stay there or for "
                "a filter that has no reach; the memory limit leaves {}, and {}",
                size.width, size.height, describe(slot.packing),
                base::describe_bytes(slot.packing.bytes(size)), base::describe_bytes(left),
                describe_largest_buffer(device));
        }
        left -= bytes;
    }
    return left;
}

}  // namespace

bool wholes_fit(const Plan& plan, const hal::Description& device, std::uint64_t memory) {
    std::uint64_t bytes = 0;
    for (const Slot& slot : plan.slots) {
        if (slot.whole && !slot.is_lent) {
            bytes += whole_bytes(slot);
            if (!fits_one_buffer(slot, slot.node->size, device)) {
                return false;
            }
        }
    }
    return bytes <= memory - memory / 8;
}

std::vector<Phase> make_phases(const Plan& plan, const hal::Description& device,
                               const TileLimits& limits) {
    const std::uint64_t memory = memory_for_tiles(plan, device, limits.memory);
    std::vector<Phase> phases;
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        if (plan.slots[plan.passes[index].output].ends_phase()) {
            phases.push_back(Tiler(plan, index, device).fit(limits, memory));
        }
    }
    return phases;
}

std::vector<Rect> needed_areas(const Plan& plan, const Phase& phase, const Rect& tile) {
    return trace_back(plan, phase, tile, [](const Rect& read, const Pass::Input& input) {
        return read.touched_in(input.node->size);
    });
}

std::vector<std::size_t> last_readers(const Plan& plan, const Phase& phase) {
    std::vector<std::size_t> readers(plan.slots.size());
    for (const std::size_t index : phase.passes) {
        for (const Pass::Input& input : plan.passes[index].inputs) {
            readers[input.slot] = index;
        }
    }
    return readers;
}

}  // namespace polyglaze::image
