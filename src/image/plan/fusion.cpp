#include "image/plan/fusion.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "image/plan/block_shape.hpp"

namespace polyglaze::image {
namespace {

// Past these a pass gains little, while its build time grows and the compiler's limits near.
constexpr std::size_t max_nodes_in_pass = 48;
constexpr std::size_t max_images_in_pass = 16;
constexpr std::uint64_t max_size_of_pass = 8000;

/// Up to this many reads of memory cost less than a detour through shared memory.
constexpr double few_reads = 4;

/// How often a conversion can be repeated for the price of storing its floats and loading them.
constexpr double repeats_of_a_curve = 5;
constexpr double repeats_of_a_product = 32;

/// How often each of the pixels that an edge touches is read.
double reads_of_each_pixel(const Edge& edge) {
    if (!edge.footprint.is_mapped()) {
        return edge.reads;
    }
    const std::int64_t window = with_halo({1, 1}, edge.footprint.reach).pixels();
    return static_cast<double>(std::min<std::int64_t>(edge.reads, window)) /
           edge.footprint.map.density();
}

/// A ring moves in step with the result.
bool can_be_staged(const Edge& edge) {
    return !edge.footprint.is_mapped() && halo_for(edge.footprint.reach);
}

/// What computing one node inside a pass involves.
struct Group {
    std::set<const Node*> computed;
    std::set<const Node*> loaded;
    std::vector<LineBuffer> rings;
    bool reads_only_rings = true;  ///< Where it gathers, and all of its own size.
    bool gathers = false;          ///< Whether any of it reads other pixels than its own.
    double most_repeats = repeats_of_a_product;  ///< Of each pixel, before it is better stored.
};

double most_repeats_of(const Node& node) {
    const auto* conversion = std::get_if<Conversion>(&node.operation);
    if (conversion == nullptr) {
        return 1;
    }
    const bool is_cheap = std::ranges::all_of(conversion->transform, &color::Operation::is_cheap);
    return is_cheap ? repeats_of_a_product : repeats_of_a_curve;
}

/// Decides node by node, inputs first, so what it knows of a node's inputs is final.
class Fuser {
public:
    Fuser(std::span<const Node* const> nodes, const hal::Description& device) : device_(device) {
        std::unordered_map<const Node*, std::size_t> readers;
        for (const Node* node : nodes) {
            for (const Edge& edge : node->inputs) {
                ++readers[edge.from.get()];
            }
        }
        for (const Node* node : nodes) {
            add(*node);
            // Its readers may land in different passes, and gathering is too dear to repeat.
            const bool shared = readers[node] > 1 && groups_[node].gathers;
            if (node->is_source() || shared || node == nodes.back()) {
                fusion_.stored.insert(node);
            }
        }
    }

    Fusion take() { return std::move(fusion_); }

private:
    bool is_stored(const Edge& edge) const { return fusion_.stored.contains(edge.from.get()); }

    void add(const Node& node) {
        std::vector<LineBuffer> own_rings;
        for (const Edge& edge : node.inputs) {
            if (node.gathers_from(edge)) {
                route(node, edge, own_rings);
            }
        }
        Group& group = groups_[&node] = group_of(node);
        while (!fits(group) && store_largest_input(node)) {
            group = group_of(node);
        }
    }

    /// A ring can be filled from rings that reach only along the other axis, as in a separable
    /// filter. Otherwise its cells outside the image would not repeat the edge.
    bool can_nest(const Node& node, const Edge& edge) {
        const Group& producer = groups_[edge.from.get()];
        const Reach& reach = edge.footprint.reach;
        const auto is_across = [&](const LineBuffer& ring) {
            return (ring.margin.x == 0 || reach.x == 0) && (ring.margin.y == 0 || reach.y == 0);
        };
        return producer.reads_only_rings && edge.from->size == node.size && can_be_staged(edge) &&
               std::ranges::all_of(producer.rings, is_across);
    }

    /// Its own, after those that fill it.
    std::vector<LineBuffer> rings_for(const Edge& edge) {
        const Reach halo = halo_for(edge.footprint.reach).value();
        std::vector<LineBuffer> rings;
        if (!is_stored(edge)) {
            rings = groups_[edge.from.get()].rings;
        }
        for (LineBuffer& inner : rings) {
            inner = {inner.halo, widest(inner.margin, halo), true};
        }
        rings.push_back({halo, halo, !rings.empty()});
        return rings;
    }

    bool try_to_stage(const Edge& edge, std::vector<LineBuffer>& own_rings) {
        if (!can_be_staged(edge)) {
            return false;
        }
        std::vector<LineBuffer> rings = rings_for(edge);
        rings.insert(rings.end(), own_rings.begin(), own_rings.end());
        if (!choose_block(rings, device_)) {
            return false;
        }
        own_rings = std::move(rings);
        fusion_.staged.insert(&edge);
        return true;
    }

    /// Chooses how a neighborhood is read: from shared memory, by computing each pixel at the
    /// read, or from the result of an earlier pass.
    void route(const Node& node, const Edge& edge, std::vector<LineBuffer>& own_rings) {
        const Group& producer = groups_[edge.from.get()];
        if (producer.gathers && !is_stored(edge)) {
            if (can_nest(node, edge) && try_to_stage(edge, own_rings)) {
                return;
            }
            fusion_.stored.insert(edge.from.get());
        }
        const double reads = reads_of_each_pixel(edge);
        if (reads <= (is_stored(edge) ? few_reads : 1) || try_to_stage(edge, own_rings)) {
            return;
        }
        if (reads > producer.most_repeats) {
            fusion_.stored.insert(edge.from.get());
        }
    }

    Group group_of(const Node& node) {
        Group group{
            .computed = {&node}, .gathers = node.gathers(), .most_repeats = most_repeats_of(node)};
        for (const Edge& edge : node.inputs) {
            const bool is_staged = fusion_.staged.contains(&edge);
            if (is_staged) {
                std::ranges::copy(rings_for(edge), std::back_inserter(group.rings));
            }
            group.reads_only_rings &=
                !node.gathers_from(edge) || (is_staged && edge.from->size == node.size);
            if (is_stored(edge)) {
                group.loaded.insert(edge.from.get());
                continue;
            }
            const Group& part = groups_[edge.from.get()];
            group.computed.insert(part.computed.begin(), part.computed.end());
            group.loaded.insert(part.loaded.begin(), part.loaded.end());
            if (!is_staged) {
                group.rings.insert(group.rings.end(), part.rings.begin(), part.rings.end());
            }
            group.reads_only_rings &= part.reads_only_rings;
            group.gathers |= part.gathers;
            group.most_repeats = std::min(group.most_repeats, part.most_repeats);
        }
        return group;
    }

    bool fits(const Group& group) const {
        std::uint64_t size = 0;
        for (const Node* node : group.computed) {
            size += node->code_size();
        }
        // A table of parameters counts as one of the device's inputs.
        const std::size_t most_images = std::min(max_images_in_pass, device_.max_inputs - 1);
        return size <= max_size_of_pass && group.computed.size() <= max_nodes_in_pass &&
               group.loaded.size() <= most_images && choose_block(group.rings, device_);
    }

    bool store_largest_input(const Node& node) {
        const auto size = [&](const Edge& edge) {
            return is_stored(edge) ? 0 : groups_[edge.from.get()].computed.size();
        };
        const auto largest = std::ranges::max_element(node.inputs, {}, size);
        return largest != node.inputs.end() && fusion_.stored.insert(largest->from.get()).second;
    }

    const hal::Description& device_;
    Fusion fusion_;
    std::unordered_map<const Node*, Group> groups_;
};

}  // namespace

Fusion fuse(std::span<const Node* const> nodes, const hal::Description& device) {
    return Fuser(nodes, device).take();
}

Fusion keep_apart(std::span<const Node* const> nodes) {
    return {{nodes.begin(), nodes.end()}, {}};
}

}  // namespace polyglaze::image
