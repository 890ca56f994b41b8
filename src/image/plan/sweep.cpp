#include "image/plan/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "image/plan/pass.hpp"

namespace polyglaze::image {
namespace {

class SweepCollector {
public:
    SweepCollector(const GraphShape& shape, const Schedule& schedule)
        : shape_(shape), schedule_(schedule) {}

    Sweep collect(NodeId result) {
        RowLoop last{.node = result};
        std::set<NodeId> visited;
        add_reads(result, std::nullopt, visited, last);
        sweep_.push_back(std::move(last));
        assign_leaders();
        return std::move(sweep_);
    }

private:
    /// The last map on the way from the result to a loop. Loops behind the same one are in step.
    using Map = std::optional<EdgeId>;

    void add_reads(NodeId node, Map map, std::set<NodeId>& visited, RowLoop& loop) {
        for (const EdgeId id : shape_.nodes[node].inputs.ids()) {
            const EdgeShape& edge = shape_.edges[id];
            if (schedule_.is_line_buffered(id)) {
                loop.reads.push_back({id, loop_for(id, edge.is_mapped ? id : map)});
            } else if (!schedule_.nodes[edge.from].is_stored && visited.insert(edge.from).second) {
                add_reads(edge.from, map, visited, loop);
            }
        }
    }

    /// The readers of a node share its loop if they are in step.
    std::size_t loop_for(EdgeId edge, Map map) {
        const NodeId node = shape_.edges[edge].from;
        const bool is_loaded = schedule_.nodes[node].is_stored;
        const bool stays_apart = is_loaded && needs_own_input(shape_, edge);
        const Key key{node, map, stays_apart ? std::optional(edge) : std::nullopt};
        if (const auto known = loops_.find(key); known != loops_.end()) {
            return known->second;
        }
        RowLoop loop{.node = node};
        if (!is_loaded) {
            std::set<NodeId> visited;
            add_reads(node, map, visited, loop);
        }
        sweep_.push_back(std::move(loop));
        return loops_[key] = sweep_.size() - 1;
    }

    void assign_leaders() {
        sweep_.back().leader = sweep_.size() - 1;
        for (const RowLoop& reader : std::views::reverse(sweep_)) {
            for (const auto& [edge, loop] : reader.reads) {
                sweep_[loop].leader = shape_.edges[edge].is_mapped ? loop : reader.leader;
            }
        }
    }

    using Key = std::tuple<NodeId, Map, std::optional<EdgeId>>;

    const GraphShape& shape_;
    const Schedule& schedule_;
    std::map<Key, std::size_t> loops_;
    Sweep sweep_;
};

/// A bound on the columns that a loop's readers need: those of a column that is `width` wide, with
/// a halo on either side.
struct NeededColumns {
    std::int64_t width = 0;
    std::int64_t left = 0;
    std::int64_t right = 0;

    std::int64_t total() const { return left + width + right; }

    NeededColumns joined(const NeededColumns& other) const {
        return {std::max(width, other.width), std::max(left, other.left),
                std::max(right, other.right)};
    }
};

/// What an edge reads while its consumer computes `columns`.
NeededColumns columns_read(const Graph& graph, const Graph::Edge& edge,
                           const NeededColumns& columns) {
    const PixelMap& map = edge.footprint.map;
    const std::int64_t reach = edge.footprint.tolerated_reach().x;
    const std::int64_t consumer_width = graph.nodes[edge.to].size.width;
    if (map.axis(0) == PixelMap::Axis::scaled) {
        const auto computed = static_cast<double>(std::min(columns.total(), consumer_width));
        const auto anchors = static_cast<std::int64_t>(std::abs(map.scale(0)) * computed) + 2;
        return {anchors + 2 * map.rounding().x, reach, reach};
    }
    // A consumer that is wider than its producer reads the producer's last column from afar.
    const std::int64_t excess = consumer_width - graph.nodes[edge.from].size.width;
    return {columns.width, columns.left + reach + std::max<std::int64_t>(excess, 0),
            columns.right + reach};
}

std::int64_t round_up_to_vectors(std::int64_t cells) {
    return divide_up(cells, row_overshoot) * row_overshoot;
}

/// A row is padded for the overshoot of its readers, and the loop that pads it overshoots too. An
/// odd stride spreads the rows over the sets of the cache.
std::int64_t stride_for(std::int64_t margin, std::int64_t span) {
    return (divide_up(margin + span + 2 * row_overshoot, row_overshoot) | 1) * row_overshoot;
}

/// How the work and the memory of a sweep grow with the width of its column.
struct SweepCosts {
    double cells_per_column = 0;  ///< In all line buffers, for each column of the result.
    /// What the line buffers need beside and above a column, in pixels of the result.
    double halo_columns = 0;
    double halo_rows = 0;
};

SweepCosts costs_of(const Sweep& sweep, const Graph& graph, std::int64_t rows_per_step) {
    struct Loop {
        std::array<double, 2> scale{1, 1};  // Its pixels for each one of the result.
        std::array<double, 2> halo{};
    };
    base::SmallVector<Loop, heuristics::max_loops_of_sweep> loops(sweep.size());
    const SweepGeometry geometry = geometry_of(sweep, graph, {1, rows_per_step});
    SweepCosts costs;
    for (std::size_t index = sweep.size(); index-- > 0;) {
        const Loop& reader = loops[index];
        costs.cells_per_column +=
            static_cast<double>(geometry[index].rows * sweep[index].outputs) * reader.scale[0];
        costs.halo_columns = std::max(costs.halo_columns, reader.halo[0]);
        costs.halo_rows = std::max(costs.halo_rows, reader.halo[1]);
        for (const auto& [edge, loop] : sweep[index].reads) {
            const auto& [reach, map] = graph.edges[edge].footprint;
            for (const int axis : {0, 1}) {
                const double scale = reader.scale.at(axis) * std::abs(map.scale(axis));
                const double halo = 2 * static_cast<double>(axis == 0 ? reach.x : reach.y) / scale;
                loops[loop].scale.at(axis) = scale;
                loops[loop].halo.at(axis) =
                    std::max(loops[loop].halo.at(axis), reader.halo.at(axis) + halo);
            }
        }
    }
    return costs;
}

/// Into how many parts a length can be cut, if none is to be shorter than `shortest`.
std::int64_t parts_of(std::int64_t length, double shortest) {
    const double parts = static_cast<double>(length) / std::max(shortest, 1.0);
    return std::max<std::int64_t>(static_cast<std::int64_t>(parts), 1);
}

}  // namespace

Sweep collect_sweep(const GraphShape& shape, const Schedule& schedule, NodeId result) {
    return SweepCollector(shape, schedule).collect(result);
}

SweepGeometry geometry_of(const Sweep& sweep, const Graph& graph, const Size& step) {
    SweepGeometry rings(sweep.size());
    base::SmallVector<NeededColumns, heuristics::max_loops_of_sweep> columns(sweep.size());
    // For each loop, the highest row that is still read, counted from its leader's row.
    base::SmallVector<std::int64_t, heuristics::max_loops_of_sweep> oldest(sweep.size(),
                                                                           max_image_edge);
    columns.back().width = step.width;
    for (std::size_t index = sweep.size(); index-- > 0;) {
        RingGeometry& ring = rings[index];
        if (index + 1 < sweep.size()) {
            const std::int64_t height = graph.nodes[sweep[index].node].size.height;
            // Steps of several rows may start above the image, and end below it.
            const std::int64_t extra =
                sweep[index].leader + 1 == sweep.size() ? step.height - 1 : 0;
            ring.rows = std::min(ring.lead - oldest[index] + 1, height + extra) + extra;
            ring.span = columns[index].total();
            ring.stride = stride_for(ring.margin, ring.span);
        }
        for (const auto& [id, loop] : sweep[index].reads) {
            const Graph::Edge& edge = graph.edges[id];
            const Reach reach = edge.footprint.tolerated_reach();
            // A loop that is read through a map stops at the lowest row that its reader needs.
            const std::int64_t center = edge.footprint.is_mapped() ? -reach.y : ring.lead;
            rings[loop].lead = std::max(rings[loop].lead, center + reach.y);
            oldest[loop] = std::min(oldest[loop], center - reach.y);
            rings[loop].margin = std::max(rings[loop].margin, round_up_to_vectors(reach.x));
            columns[loop] = columns[loop].joined(columns_read(graph, edge, columns[index]));
        }
    }
    return rings;
}

Size column_size(const Sweep& sweep, const Graph& graph, const BlockShape& block,
                 const Size& area) {
    const SweepCosts costs = costs_of(sweep, graph, block.size.height);
    const double cells_in_cache = static_cast<double>(block.cache_bytes) / bytes_per_cell;
    const double widest = std::min(static_cast<double>(block.size.width),
                                   std::max({cells_in_cache / std::max(costs.cells_per_column, 1.0),
                                             heuristics::min_column_per_halo * costs.halo_columns,
                                             static_cast<double>(row_overshoot)}));
    std::int64_t columns = divide_up(area.width, static_cast<std::int64_t>(widest));

    const std::int64_t threads = divide_up(block.min_groups, heuristics::groups_per_compute_unit);
    const std::int64_t cheap_cuts =
        parts_of(area.height, heuristics::cpu_column_rows_per_halo * costs.halo_rows);
    const std::int64_t groups =
        std::min(block.min_groups, area.pixels() / heuristics::cpu_pixels_of_extra_group);
    const std::int64_t cuts = std::max(std::min(divide_up(groups, columns), cheap_cuts),
                                       divide_up(area.height, block.max_column_rows));
    // A thread that has no work group costs more than wider halos do.
    const std::int64_t bearable_cuts = parts_of(area.height, costs.halo_rows);
    const std::int64_t rows_of_groups =
        std::max(cuts, std::min(divide_up(threads, columns), bearable_cuts));
    if (columns * rows_of_groups < threads) {
        columns = std::max(columns, std::min(threads, parts_of(area.width, costs.halo_columns)));
    }
    return {std::min(round_up_to_vectors(divide_up(area.width, columns)), block.size.width),
            divide_up(area.height, rows_of_groups)};
}

}  // namespace polyglaze::image
