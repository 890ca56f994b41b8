#include "image/plan/phase.hpp"

#include <algorithm>

namespace polyglaze::image {
namespace {

/// For each slot, what a tile reads of it. `bound` is given what one pass reads of one input.
template <class Bound>
BySlot<Rect> trace_back(const Plan& plan, const Phase& phase, const Rect& tile,
                        const Bound& bound) {
    BySlot<Rect> areas{{phase.output, tile}};
    for (std::size_t step = phase.passes.size(); step-- > 0;) {
        const Pass& pass = plan.passes[phase.passes[step]];
        for (const Pass::Input& input : pass.inputs) {
            if (input.reach.is_bounded()) {
                // Outside its result, a perspective may have its horizon.
                const Rect& area = areas[pass.output];
                const bool is_projective =
                    std::ranges::any_of(input.maps, &PixelMap::is_projective);
                const Rect from = is_projective ? area.moved_into(pass.result->size) : area;
                const Rect read = bound(input.needed_for(from), input);
                areas[input.slot] = areas[input.slot].joined(read);
            }
        }
    }
    return areas;
}

}  // namespace

BySlot<Rect> needed_areas(const Plan& plan, const Phase& phase, const Rect& tile) {
    return trace_back(plan, phase, tile, [](const Rect& read, const Pass::Input& input) {
        return read.touched_in(input.node->size);
    });
}

/// Under a map it depends on where the tile lies, and is largest in a corner.
BySlot<Size> uncut_pieces(const Plan& plan, const Phase& phase, const std::set<std::size_t>& slots,
                          const Size& tile) {
    // Between the corners, a map's fractions can fall so that a piece is one pixel larger.
    const auto uncut = [](const Rect& read, const Pass::Input& input) {
        const std::int64_t more = input.is_mapped() ? 1 : 0;
        return Rect{read.left, read.top, read.right + more, read.bottom + more};
    };
    BySlot<Size> sizes;
    for (const std::int64_t top : {std::int64_t{0}, phase.size.height - tile.height}) {
        for (const std::int64_t left : {std::int64_t{0}, phase.size.width - tile.width}) {
            const Rect corner{left, top, left + tile.width, top + tile.height};
            const BySlot<Rect> areas = trace_back(plan, phase, corner, uncut);
            for (const std::size_t slot : slots) {
                sizes[slot] = largest(sizes[slot], areas.at(slot).size());
            }
        }
    }
    return sizes;
}

BySlot<std::size_t> last_readers(const Plan& plan, const Phase& phase) {
    BySlot<std::size_t> readers;
    for (const std::size_t index : phase.passes) {
        for (const Pass::Input& input : plan.passes[index].inputs) {
            readers[input.slot] = index;
        }
    }
    return readers;
}

}  // namespace polyglaze::image
