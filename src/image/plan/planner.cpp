#include "image/plan/planner.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "image/plan/fusion.hpp"

// `make_plan`: from a graph and its fusion to slots and passes.

namespace polyglaze::image {
namespace {

std::uint64_t code_size_of(const Pass& pass) {
    std::uint64_t size = 0;
    for (const Node* node : pass.computed) {
        size += node->code_size();
    }
    return size;
}

/// Local arrays count in a pass's size, and a vector has them for each lane on a thread's stack.
/// With the masks of very many branches, a driver's compiler takes minutes.
bool suits_vectors(const Pass& pass) {
    constexpr std::uint64_t largest_size = 8000;
    constexpr std::uint64_t most_branches = 64;
    std::uint64_t branches = 0;
    for (const Node* node : pass.computed) {
        const auto* call = std::get_if<StageCall>(&node->operation);
        branches += call == nullptr ? 0 : call->stage->branches;
    }
    return code_size_of(pass) <= largest_size && branches <= most_branches;
}

/// Lanes pay where they share the counting, the weights and the cells of a loop over neighbors, or
/// a column's place under a map. They multiply the code and the registers, so a large pass gets
/// none.
std::int64_t lanes_for(const Pass& pass) {
    constexpr std::uint64_t largest_size = 1000;
    bool shares = false;
    for (const Node* node : pass.computed) {
        for (const Edge& edge : node->inputs) {
            shares |= edge.reads >= compiler::StageInput::many_reads && !node->reads_in_place(edge);
            shares |= edge.reads > 1 && edge.footprint.map.axis(0) == PixelMap::Axis::scaled;
        }
    }
    return shares && code_size_of(pass) <= largest_size ? 4 : 1;
}

/// A map that turns the image reads up and down, whatever its reach.
Reach reach_of_reads(const Pass& pass) {
    const auto turns = [](const PixelMap& map) { return map.axis(1) == PixelMap::Axis::mixed; };
    Reach reach;
    for (const Pass::Input& input : pass.inputs) {
        reach = widest(reach, input.reach);
        if (std::ranges::any_of(input.maps, turns)) {
            reach = widest(reach, {0, 1});
        }
    }
    return reach;
}

/// For each node, the node that ends the one phase that makes or fetches it. Null if several do.
std::unordered_map<const Node*, const Node*> phases_of(const std::vector<const Node*>& nodes) {
    std::unordered_map<const Node*, const Node*> phases{{nodes.back(), nodes.back()}};
    for (std::size_t index = nodes.size(); index-- > 0;) {
        const Node* const phase = phases.at(nodes[index]);
        for (const Edge& edge : nodes[index]->inputs) {
            const Node* const from = edge.from.get();
            const Node*& known = phases.try_emplace(from, phase).first->second;
            if (!edge.footprint.is_bounded()) {
                known = from;
            } else if (known != phase && known != from) {
                known = nullptr;
            }
        }
    }
    return phases;
}

/// The nodes of which a later row of the result may need an earlier row.
std::unordered_set<const Node*> read_out_of_order(const std::vector<const Node*>& nodes) {
    std::unordered_set<const Node*> found;
    for (std::size_t index = nodes.size(); index-- > 0;) {
        for (const Edge& edge : nodes[index]->inputs) {
            if (found.contains(nodes[index]) || !edge.footprint.map.keeps_row_order()) {
                found.insert(edge.from.get());
            }
        }
    }
    return found;
}

class Planner {
public:
    Planner(const std::vector<const Node*>& nodes, const hal::Description& device,
            const PlanOptions& options)
        : fusion_(options.fuse ? fuse(nodes, device) : keep_apart(nodes)),
          root_(nodes.back()),
          phases_(phases_of(nodes)),
          read_out_of_order_(read_out_of_order(nodes)),
          device_(device),
          options_(options) {}

    void add(const Node& node) {
        if (const auto* host = std::get_if<HostSource>(&node.operation)) {
            Packing packing = packing_on(device_, packing_for(host->view));
            packing.planar = packing.planar && !options_.spills;  // Pages are interleaved.
            slots_[&node] = add_slot({.node = &node, .packing = packing, .is_source = true});
        } else if (const auto* stream = std::get_if<StreamSource>(&node.operation)) {
            const Packing packing = packing_on(device_, {stream->format});
            slots_[&node] = add_slot({.node = &node, .packing = packing, .is_source = true});
            // It can be read only once, from top to bottom.
            const Node* const phase = phases_.at(&node);
            if (phase == nullptr || (phase == &node && &node != root_)) {
                complete_slot(node);
            } else if (must_spill(node)) {
                slots_[&node] = add_pass(node, stream->format);
                plan_.slots.back().is_spilled = true;
            }
        } else if (const auto* resident = std::get_if<DeviceSource>(&node.operation)) {
            const bool lent = resident->lent.has_value();
            const Packing packing =
                lent ? resident->packing : packing_on(device_, resident->packing);
            slots_[&node] = add_slot({.node = &node,
                                      .packing = packing,
                                      .is_source = true,
                                      .whole = true,
                                      .is_lent = lent});
        } else if (fusion_.stored.contains(&node)) {
            slots_[&node] = add_pass(node, {options_.intermediates, 4});
        }
    }

    Plan finish(const Node& root) {
        const bool needs_copy = root.is_source() || !can_give_result(plan_.passes.back());
        if (needs_copy && !root.is_source()) {
            plan_.slots.back().packing.format = options_.output.format;
        }
        Slot& output = plan_.slots[needs_copy ? add_pass(root, {}) : slots_.at(&root)];
        output.packing = options_.output;
        output.whole = options_.destination != PlanOptions::Destination::host;
        output.is_lent = options_.destination == PlanOptions::Destination::application;
        output.is_result = true;
        if (output.packing.is_histogram()) {
            lengthen_for_tally(plan_.passes.back().block, device_);
        }
        return std::move(plan_);
    }

private:
    using Visits = std::map<const Node*, std::vector<Footprint>>;

    bool pages(const Pass& pass) const {
        return std::ranges::any_of(pass.inputs,
                                   [&](const Pass::Input& input) { return plan_.pages(input); });
    }

    /// Only a draw writes a texture, and it can neither stage nor page. A tally needs the shared
    /// memory for itself, and must see each pixel once.
    bool can_give_result(const Pass& pass) const {
        const bool is_plain = pass.staged.empty() && !pages(pass);
        if (options_.output.is_histogram()) {
            return is_plain && pass.block.lanes == 1;
        }
        return is_plain || options_.output.storage == Storage::buffer;
    }

    std::size_t add_slot(const Slot& slot) {
        plan_.slots.push_back(slot);
        return plan_.slots.size() - 1;
    }

    /// For a node that has a slot already, the pass is a copy.
    std::size_t add_pass(const Node& result, const PixelFormat& format) {
        Pass pass{.result = &result};
        Visits visits;
        if (slots_.contains(&result)) {
            pass.inputs.push_back({&result, slots_.at(&result)});
        } else {
            collect(result, {}, pass, visits);
        }
        for (Pass::Input& input : pass.inputs) {
            input.slot =
                input.reach.is_bounded() ? slots_.at(input.node) : complete_slot(*input.node);
        }
        shape(pass);
        // A vector's lanes are neighboring pixels, so a CPU does best with planes.
        const bool planar = pass.block.is_loop && !slots_.contains(&result);
        pass.output = add_slot({&result, packing_on(device_, {format, planar})});
        return plan_.passes.emplace_back(std::move(pass)).output;
    }

    void shape(Pass& pass) const {
        std::vector<LineBuffer> rings(pass.staged.size());
        std::ranges::transform(pass.staged, rings.begin(), &Pass::Staged::ring);
        const Reach unstaged = rings.empty() ? reach_of_reads(pass) : Reach{};
        pass.block = choose_block(rings, device_, unstaged).value();
        BlockShape& block = pass.block;
        if (!block.is_loop) {
            block.lanes = pages(pass) ? 1 : lanes_for(pass);
            block.unrolls = block.lanes > 1 && device_.kind != DeviceKind::cpu;
        } else if (!options_.fuse || !suits_vectors(pass)) {
            block.invocations = 1;
        }
    }

    /// Adds a node that the pass computes within the `footprint` of each of its pixels.
    void collect(const Node& node, const Footprint& footprint, Pass& pass, Visits& visits) {
        std::vector<Footprint>& earlier = visits[&node];
        const bool is_new = earlier.empty();
        const std::optional<Footprint> own = widen(earlier, footprint);
        if (!own) {
            return;
        }
        for (const Edge& edge : node.inputs) {
            // On any path, fusion puts at most one map, or else one neighborhood along each axis.
            const Footprint needed{widest(own->reach, edge.footprint.reach),
                                   own->is_mapped() ? own->map : edge.footprint.map};
            const std::size_t rings_before = pass.staged.size();
            if (fusion_.stored.contains(edge.from.get())) {
                add_input(*edge.from, needed, pass);
            } else {
                collect(*edge.from, needed, pass, visits);
            }
            if (is_new && fusion_.staged.contains(&edge)) {
                const bool fills_another = own->reach != Reach{};
                const bool is_nested = fills_another || pass.staged.size() > rings_before;
                const LineBuffer ring{*halo_for(edge.footprint.reach), *halo_for(needed.reach),
                                      is_nested};
                pass.staged.push_back({&edge, needed.reach, ring, fills_another});
            }
        }
        if (is_new) {
            pass.computed.push_back(&node);
        }
    }

    /// Adds a footprint to those of a node. Returns the one that has grown by that, if any.
    static std::optional<Footprint> widen(std::vector<Footprint>& known, const Footprint& added) {
        const auto alike = std::ranges::find(known, added.map, &Footprint::map);
        if (alike == known.end()) {
            return known.emplace_back(added);
        }
        const Reach before = std::exchange(alike->reach, widest(alike->reach, added.reach));
        return alike->reach == before ? std::nullopt : std::optional(*alike);
    }

    static void add_input(const Node& node, const Footprint& footprint, Pass& pass) {
        auto input = std::ranges::find(pass.inputs, &node, &Pass::Input::node);
        if (input == pass.inputs.end()) {
            input = pass.inputs.insert(input, {.node = &node, .maps = {footprint.map}});
        } else if (std::ranges::count(input->maps, footprint.map) == 0) {
            input->maps.push_back(footprint.map);
        }
        input->reach = widest(input->reach, footprint.reach);
    }

    /// Its rows could otherwise pile up in the host's memory.
    bool must_spill(const Node& stream) const {
        return read_out_of_order_.contains(&stream) &&
               plan_.slots[slots_.at(&stream)].packing.bytes(stream.size) >
                   options_.most_held_stream_bytes;
    }

    /// A slot that can be read anywhere. The host's pixels arrive in tiles, so a pass has to
    /// assemble them, unless they can be paged from where they are.
    std::size_t complete_slot(const Node& node) {
        std::size_t slot = slots_.at(&node);
        const bool can_be_paged = options_.spills && !node.is_stream();
        if (plan_.slots[slot].is_source && (plan_.slots[slot].whole || can_be_paged)) {
            return slot;
        }
        if (plan_.slots[slot].is_source) {
            slot = slots_[&node] = add_pass(node, PixelFormat(plan_.slots[slot].packing.format));
        }
        Slot& complete = plan_.slots[slot];
        complete.packing.planar = false;  // Pages and other devices take no planes.
        if (options_.spills) {
            complete.is_spilled = true;
        } else {
            complete.whole = true;
        }
        return slot;
    }

    Fusion fusion_;
    const Node* root_;
    std::unordered_map<const Node*, const Node*> phases_;
    std::unordered_set<const Node*> read_out_of_order_;
    const hal::Description& device_;
    const PlanOptions& options_;
    Plan plan_;
    std::unordered_map<const Node*, std::size_t> slots_;
};

}  // namespace

Plan make_plan(const Node& root, const hal::Description& device, const PlanOptions& options) {
    const std::vector<const Node*> nodes = inputs_first(root);
    Planner planner(nodes, device, options);
    for (const Node* node : nodes) {
        planner.add(*node);
    }
    return planner.finish(root);
}

}  // namespace polyglaze::image
