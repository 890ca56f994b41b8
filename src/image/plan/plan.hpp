#pragma once

#include <string>
#include <vector>

#include "image/plan/pass.hpp"

// A graph as passes over stored images. A plan is plain data that names nodes and edges by index.
// It serves every graph of one `GraphShape`: sizes, exact reaches, maps and parameter values are
// read from the graph at hand, and tile sizes are chosen apart from it (tiler.hpp).

namespace polyglaze::image {

/// An image in device memory.
struct StoredImage {
    NodeId node = 0;
    Packing packing;
    bool is_source = false;    ///< If not, a pass writes it.
    bool is_whole = false;     ///< If not, each tile has a tile buffer with a part of it.
    bool is_external = false;  ///< Whether the application provides its memory.
    bool is_spilled = false;   ///< Whether it waits on the disk, in place of being whole.
    bool is_result = false;

    /// Whether all of it is written before any is read.
    bool ends_phase() const { return is_whole || is_spilled || is_result; }

    /// Whether its tile buffers come from the host or go there.
    bool crosses_to_host() const { return !is_whole && (is_source || is_spilled || is_result); }

    bool operator==(const StoredImage& other) const = default;
};

/// The passes that run together, tile by tile. The last phase of a plan writes all the results.
/// Each earlier phase writes one image that must be complete before a later phase reads it.
struct Phase {
    struct Step {
        std::size_t pass = 0;
        std::vector<ImageId> releases;  ///< The inputs that no later step of the phase reads.

        bool operator==(const Step& other) const = default;
    };

    std::vector<Step> steps;

    /// Tiles are cut from the first output. A tile also computes the proportional part of each
    /// other output.
    std::vector<ImageId> outputs;

    std::vector<ImageId> tiled;  ///< The images that have a tile buffer, in ascending order.
    std::vector<ImageId> paged;  ///< The images that are read in pages.

    /// The outputs of earlier phases that no later phase needs.
    std::vector<ImageId> last_to_need;

    bool operator==(const Phase& other) const = default;
};

struct Plan {
    Schedule schedule;  ///< The one that it follows.
    std::vector<StoredImage> images;
    std::vector<Pass> passes;        ///< Each comes after those that it reads from.
    std::vector<Phase> phases;       ///< In the order in which they run.
    std::vector<ImageId> results;    ///< For each of the graph's results.
    std::uint32_t vector_width = 1;  ///< Of the device.
    bool has_buffers = true;         ///< Likewise.
    bool is_tuned = false;           ///< Whether the tuner found its schedule.

    const Size& size_of(const Graph& graph, ImageId image) const {
        return graph.nodes[images[image].node].size;
    }

    /// Whether a pass is a fragment shader, which has no blocks and no line buffers.
    bool draws(const Pass& pass) const {
        return images[pass.output].packing.storage != Storage::buffer;
    }

    /// Whether the device holds only those pages of an input that the pass turns out to read.
    bool pages(const Pass::Input& input) const {
        return input.is_read_anywhere && !images[input.image].is_whole;
    }

    bool operator==(const Plan& other) const = default;
};

/// One line about a pass, for people.
std::string describe(const Plan& plan, const Graph& graph, const Pass& pass);

}  // namespace polyglaze::image
