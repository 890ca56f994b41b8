#pragma once

#include <map>
#include <string>
#include <vector>

#include "image/graph/graph.hpp"
#include "image/plan/block_shape.hpp"

// A graph as passes over stored images. It is plain data, which refers to the graph's nodes, and
// does not depend on how the work is later cut into tiles.

namespace polyglaze::image {

/// An image in device memory.
struct Slot {
    const Node* node = nullptr;
    Packing packing;
    bool is_source = false;   ///< If not, a pass writes it.
    bool whole = false;       ///< If not, each tile has a piece of it.
    bool is_lent = false;     ///< Whether the application provides its memory.
    bool is_spilled = false;  ///< Whether it waits on the disk, in place of being whole.
    bool is_result = false;

    /// Whether all of it is made before any is read.
    bool ends_phase() const { return whole || is_spilled || is_result; }

    /// Whether its pieces come from the host or go there.
    bool crosses_to_host() const { return !whole && (is_source || is_spilled || is_result); }
};

/// For only some slots, since a long graph may have thousands of phases.
template <class Value>
using BySlot = std::map<std::size_t, Value>;

/// One kernel.
struct Pass {
    struct Input {
        const Node* node = nullptr;
        std::size_t slot = 0;
        Reach reach;
        std::vector<PixelMap> maps = {PixelMap()};  ///< It is read within the reach of each.

        bool is_mapped() const { return !std::ranges::all_of(maps, &PixelMap::is_identity); }

        /// All that these pixels of the pass may read, also beyond the input's edges.
        Rect needed_for(const Rect& area) const;
    };

    /// An edge whose pixels are first computed into shared memory.
    struct Staged {
        const Edge* edge = nullptr;
        Reach reach;  ///< From the pass's own pixels.
        LineBuffer ring;
        bool fills_another = false;
    };

    const Node* result = nullptr;
    std::size_t output = 0;
    std::vector<Input> inputs;
    std::vector<const Node*> computed;  ///< Each after its inputs. Empty if the pass only copies.
    std::vector<Staged> staged;
    BlockShape block;

    /// Its filters' names.
    std::string name() const;
};

struct Plan {
    std::vector<Slot> slots;
    std::vector<Pass> passes;  ///< Each after those that it reads from. The last gives the result.

    /// Whether a pass is a fragment shader, which has no blocks and stages nothing.
    bool draws(const Pass& pass) const {
        return slots[pass.output].packing.storage != Storage::buffer;
    }

    /// Whether the device holds only those pages of an input that the pass turns out to read.
    bool pages(const Pass::Input& input) const {
        return !input.reach.is_bounded() && !slots[input.slot].whole;
    }
};

/// One line about a pass, for people.
std::string describe(const Plan& plan, const Pass& pass);

}  // namespace polyglaze::image
