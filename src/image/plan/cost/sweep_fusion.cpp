#include "image/plan/cost/sweep_fusion.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "image/plan/heuristics.hpp"
#include "image/plan/pass.hpp"

namespace polyglaze::image {
namespace {

/// How often each pixel of a node may be recomputed before storing the node is cheaper.
std::uint32_t max_repeats_of(const NodeShape& node, const hal::Description& device) {
    if (node.kind != NodeShape::Kind::conversion) {
        return heuristics::max_repeats_of_stage;
    }
    if (node.only_multiplies) {
        return heuristics::max_repeats_of_product;
    }
    return device.kind == DeviceKind::cpu ? heuristics::max_repeats_of_curve
                                          : heuristics::gpu_max_repeats_of_curve;
}

/// For each node, how often its pixels may be recomputed, with all that leads to them, before
/// storing them is cheaper. It is 0 if a stage on the way gathers.
std::vector<std::uint32_t> allowed_repeats(const GraphShape& shape,
                                           const hal::Description& device) {
    std::vector<std::uint32_t> allowed(shape.nodes.size(), heuristics::max_repeats_of_product);
    for (const EdgeShape& edge : shape.edges) {
        const std::uint32_t own =
            edge.gathers || edge.slides ? 0 : max_repeats_of(shape.nodes[edge.to], device);
        allowed[edge.to] = std::min({allowed[edge.to], allowed[edge.from], own});
    }
    return allowed;
}

/// The halo that a line buffer for the edge must allow for, at most.
Reach largest_halo(const EdgeShape& edge) {
    const auto along = [&](std::int64_t halo, std::size_t axis) {
        const bool is_scaled = edge.axes.at(axis) == PixelMap::Axis::scaled;
        return is_scaled ? heuristics::max_swept_reach
                         : std::min(halo, heuristics::max_swept_reach);
    };
    return {along(edge.halo.x, 0), along(edge.halo.y, 1)};
}

/// Decides greedily, node by node, from the results toward the sources. So it is known where each
/// consumer is computed.
class SweepChooser {
public:
    SweepChooser(const GraphShape& shape, const hal::Description& device,
                 const FusionLimits& limits)
        : shape_(shape),
          limits_(limits),
          has_cache_(device.runs_groups_as_loops),
          can_reuse_rows_(device.has_buffers && !device.runs_groups_as_loops),
          max_inputs_(std::min(heuristics::max_inputs_of_pass, max_images_read_by_pass(device))),
          allowed_repeats_(allowed_repeats(shape, device)),
          uses_(shape.nodes.size()),
          sites_(shape.nodes.size()) {
        schedule_.nodes.resize(shape.nodes.size());
        schedule_.edges.resize(shape.edges.size(), Schedule::Access::direct);
        for (EdgeId edge = 0; edge < shape.edges.size(); ++edge) {
            if (shape.edges[edge].is_used) {
                uses_[shape.edges[edge].from].push_back(edge);
            }
        }
    }

    Schedule run() {
        for (NodeId node = shape_.nodes.size(); node-- > 0;) {
            if (!shape_.nodes[node].is_used) {
                continue;
            }
            if (shape_.nodes[node].joins_next_window) {
                fuse(node, {});
                continue;
            }
            const bool may_fuse = !limits_.must_store[node] && fits_its_passes(node);
            const bool is_fused = may_fuse && (allowed_repeats_[node] == 0 ? try_to_fuse_once(node)
                                                                           : try_to_repeat(node));
            if (!is_fused) {
                store(node);
            }
        }
        return std::move(schedule_);
    }

private:
    /// What a pass holds so far.
    struct PassContents {
        std::size_t nodes = 0;
        std::uint64_t code_size = 0;
        std::size_t loops = 1;
        std::set<NodeId> inputs;          ///< The producers that have not been fused into it.
        std::size_t repeated_inputs = 0;  ///< See `needs_own_input`.
    };

    struct Loop {
        std::size_t pass = 0;
        std::size_t leader = 0;
        Reach halo;  ///< Around the pass's result, at most.
    };

    /// Where a node is computed: in a loop, at the loop's own pixel or at each read of a stage.
    struct Site {
        std::size_t loop = 0;
        bool is_in_place = true;

        auto operator<=>(const Site& other) const = default;
    };

    using Sites = std::set<Site>;

    const Sites& sites_of_consumer(EdgeId edge) const { return sites_[shape_.edges[edge].to]; }

    /// The loop that reads an edge which `can_buffer`.
    std::size_t reader_of(EdgeId edge) const { return sites_of_consumer(edge).begin()->loop; }

    std::size_t leader_of(EdgeId edge) const { return loops_[reader_of(edge)].leader; }

    Reach halo_behind(EdgeId edge) const {
        const Reach& before = loops_[reader_of(edge)].halo;
        const Reach own = largest_halo(shape_.edges[edge]);
        return {before.x + own.x, before.y + own.y};
    }

    bool can_buffer(EdgeId edge) const {
        const Sites& sites = sites_of_consumer(edge);
        if (!limits_.may_buffer[edge] || sites.size() != 1 || !sites.begin()->is_in_place) {
            return false;
        }
        const Reach halo = halo_behind(edge);
        return std::max(halo.x, halo.y) <= heuristics::max_halo_of_sweep &&
               passes_[loops_[reader_of(edge)].pass].loops < heuristics::max_loops_of_sweep;
    }

    /// Line-buffers an edge, and returns the loop that fills the buffer.
    std::size_t buffer(EdgeId id) {
        schedule_.edges[id] = Schedule::Access::line_buffer;
        const EdgeShape& edge = shape_.edges[id];
        const std::size_t leader = edge.is_mapped ? loops_.size() : leader_of(id);
        const auto [entry, is_new] = filled_by_.try_emplace({edge.from, leader}, loops_.size());
        if (is_new) {
            const std::size_t pass = loops_[reader_of(id)].pass;
            ++passes_[pass].loops;
            loops_.push_back({pass, leader});
        }
        Reach& halo = loops_[entry->second].halo;
        halo = widest(halo, halo_behind(id));
        return entry->second;
    }

    std::set<std::size_t> passes_using(NodeId node) const {
        std::set<std::size_t> passes;
        for (const EdgeId edge : uses_[node]) {
            for (const Site& site : sites_of_consumer(edge)) {
                passes.insert(loops_[site.loop].pass);
            }
        }
        return passes;
    }

    void add_to(PassContents& pass, NodeId node) const {
        ++pass.nodes;
        pass.code_size += shape_.nodes[node].code_size;
        pass.inputs.erase(node);
        for (const EdgeId edge : shape_.nodes[node].inputs.ids()) {
            pass.inputs.insert(shape_.edges[edge].from);
            pass.repeated_inputs += needs_own_input(shape_, edge) ? 1 : 0;
        }
    }

    bool fits_its_passes(NodeId node) const {
        return std::ranges::all_of(passes_using(node), [&](std::size_t index) {
            PassContents pass = passes_[index];
            add_to(pass, node);
            return pass.nodes <= heuristics::max_nodes_in_pass &&
                   pass.code_size <= heuristics::max_code_size_of_pass &&
                   pass.inputs.size() + pass.repeated_inputs <= max_inputs_;
        });
    }

    /// Fuses a node into its consumers, of which `buffered` read it from line buffers.
    void fuse(NodeId node, const std::vector<EdgeId>& buffered) {
        for (const std::size_t pass : passes_using(node)) {
            add_to(passes_[pass], node);
        }
        for (const EdgeId edge : uses_[node]) {
            if (std::ranges::count(buffered, edge) > 0) {
                sites_[node].insert({buffer(edge)});
                continue;
            }
            for (const Site& site : sites_of_consumer(edge)) {
                sites_[node].insert({site.loop, site.is_in_place && !shape_.edges[edge].gathers});
            }
        }
    }

    /// For a node that gathers, or follows one that does. Each of its pixels is computed only once:
    /// in the one loop that needs it, or else in a loop of its own.
    bool try_to_fuse_once(NodeId node) {
        const std::vector<EdgeId>& uses = uses_[node];
        const EdgeId first = uses.front();
        const auto is_in_the_same_place = [&](EdgeId edge) {
            const Sites& sites = sites_of_consumer(edge);
            return !shape_.edges[edge].gathers && sites == Sites{{reader_of(first)}};
        };
        if (std::ranges::all_of(uses, is_in_the_same_place)) {
            fuse(node, {});
            return true;
        }
        const auto can_share_buffer = [&](EdgeId edge) {
            return can_buffer(edge) && leader_of(edge) == leader_of(first) &&
                   (!shape_.edges[edge].is_mapped || uses.size() == 1);
        };
        if (std::ranges::all_of(uses, can_share_buffer)) {
            fuse(node, uses);
            return true;
        }
        return false;
    }

    /// Whether a line buffer for an edge that is read in place would serve another loop too.
    bool would_share_buffer(EdgeId edge) const {
        return std::ranges::any_of(uses_[shape_.edges[edge].from], [&](EdgeId other) {
            const bool is_apart =
                shape_.edges[other].gathers || sites_of_consumer(other) != sites_of_consumer(edge);
            return is_apart && can_buffer(other) && !shape_.edges[other].is_mapped &&
                   leader_of(other) == leader_of(edge);
        });
    }

    /// A GPU that reuses rows computes fewer of the producer's pixels than the consumer has reads.
    std::uint32_t repeats_of(const EdgeShape& edge) const {
        return can_reuse_rows_ && edge.repeats_rows() ? edge.reads : edge.repeats;
    }

    /// For a node whose pixels follow from those of the sources one by one. It can be computed in
    /// several places, and is line-buffered where that saves work.
    bool try_to_repeat(NodeId node) {
        // On a GPU, the room in a line buffer is dearer than repeating such a node in place.
        const bool is_costly =
            has_cache_ && allowed_repeats_[node] < heuristics::max_repeats_of_product;
        std::vector<EdgeId> buffered;
        for (const EdgeId id : uses_[node]) {
            const EdgeShape& edge = shape_.edges[id];
            if (can_buffer(id) &&
                (edge.gathers ? edge.repeats > 1 : is_costly && would_share_buffer(id))) {
                buffered.push_back(id);
            } else if (edge.gathers && repeats_of(edge) > allowed_repeats_[node]) {
                return false;
            }
        }
        fuse(node, buffered);
        return true;
    }

    void store(NodeId node) {
        schedule_.nodes[node].is_stored = true;
        for (const EdgeId edge : uses_[node]) {
            // Scaling gathers, which is cheaper from a line buffer.
            const EdgeShape& use = shape_.edges[edge];
            const bool scales = use.axes[0] == PixelMap::Axis::scaled;
            if (use.repeats > (scales ? 1 : heuristics::max_direct_reads) && use.gathers &&
                can_buffer(edge)) {
                buffer(edge);
            }
        }
        sites_[node] = {{loops_.size()}};
        loops_.push_back({.pass = passes_.size(), .leader = loops_.size()});
        add_to(passes_.emplace_back(), node);
    }

    const GraphShape& shape_;
    const FusionLimits& limits_;
    bool has_cache_;  // Whether line buffers are in a CPU's cache.
    bool can_reuse_rows_;
    std::size_t max_inputs_;
    // By `NodeId`.
    std::vector<std::uint32_t> allowed_repeats_;
    std::vector<std::vector<EdgeId>> uses_;
    std::vector<Sites> sites_;

    std::vector<PassContents> passes_;
    std::vector<Loop> loops_;
    std::map<std::pair<NodeId, std::size_t>, std::size_t> filled_by_;  // By node and leader.
    Schedule schedule_;
};

}  // namespace

FusionLimits FusionLimits::of(const GraphShape& shape, const hal::Description& device) {
    FusionLimits limits;
    for (const NodeShape& node : shape.nodes) {
        limits.must_store.push_back(node.is_source());
    }
    for (const std::vector<NodeId>* nodes : {&shape.results, &shape.around_windows}) {
        for (const NodeId node : *nodes) {
            limits.must_store[node] = true;
        }
    }
    for (const EdgeShape& edge : shape.edges) {
        limits.may_buffer.push_back(edge.can_be_line_buffered(device));
    }
    return limits;
}

Schedule choose_sweeps(const GraphShape& shape, const hal::Description& device,
                       const FusionLimits& limits) {
    return SweepChooser(shape, device, limits).run();
}

}  // namespace polyglaze::image
