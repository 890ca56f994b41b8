#include "image/plan/tuning/neighbors.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/tuning/block_fields.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::image {
namespace {

/// Most geometries break some rule, so a step draws up to this many.
constexpr int geometry_draws = 32;

/// The standard's distributions differ between libraries, and a seed should not.
std::size_t random_below(std::size_t count, std::mt19937& random) {
    return random() % count;
}

bool ends_pass(const Schedule& schedule, const GraphShape& shape, NodeId node) {
    return schedule.nodes[node].is_stored && !shape.nodes[node].is_source();
}

void set_access(Schedule& schedule, const GraphShape& shape, EdgeId edge, bool is_buffered) {
    using enum Schedule::Access;
    schedule.edges[edge] =
        forced_access(shape.edges[edge]).value_or(is_buffered ? line_buffer : direct);
}

/// A node that becomes stored is stored as the result's node says, which has the type of all
/// intermediates. Its readers may have to change with it.
void set_storage(Schedule& schedule, const GraphShape& shape, NodeId node, bool is_stored,
                 std::mt19937& random) {
    schedule.nodes[node] = is_stored ? schedule.nodes[shape.results.front()] : Schedule::Node{};
    const std::size_t readers = random_below(3, random);
    for (EdgeId edge = 0; readers != 0 && edge < shape.edges.size(); ++edge) {
        if (shape.edges[edge].from == node) {
            set_access(schedule, shape, edge, readers == 1);
        }
    }
}

void give_changed_passes_blocks(Schedule& changed, const Schedule& before, const GraphShape& shape,
                                const hal::Description& device) {
    for (NodeId node = 0; node < shape.nodes.size(); ++node) {
        if (!ends_pass(changed, shape, node)) {
            continue;
        }
        const Pass pass = collect_pass(shape, changed, node);
        if (!before.nodes[node].is_stored || pass != collect_pass(shape, before, node)) {
            changed.nodes[node].block = default_block(shape, pass, device).value_or(pass.block);
        }
    }
}

void move_field(const BlockField& field, Stride stride, std::mt19937& random) {
    const std::vector<std::int64_t>& values = field.values;
    if (stride == Stride::any) {
        field.set(values[random_below(values.size(), random)]);
        return;
    }
    const auto [equal, greater] = std::ranges::equal_range(values, field.get());
    const bool can_fall = equal != values.begin();
    const bool rises = greater != values.end() && (!can_fall || random_below(2, random) == 0);
    field.set(rises ? *greater : *std::prev(equal));
}

/// The pixels that a block's invocations compute at once.
std::int64_t pixels_at_once(const BlockShape& block) {
    return block.invocations * block.pixels_per_invocation * block.patch.pixels();
}

/// A short stride keeps the invocations as busy as they were, or else leaves the block unchanged.
void move_geometry(BlockShape& block, const Pass& pass, Stride stride, std::mt19937& random) {
    const BlockShape before = block;
    for (const BlockField& field : geometry_of(block, pass)) {
        if (random_below(2, random) == 0) {
            move_field(field, stride, random);
        }
    }
    block.max_column_rows = std::max(block.max_column_rows, block.size.height);
    const bool is_as_busy = block.runs_as_loop || block.size.pixels() * pixels_at_once(before) ==
                                                      before.size.pixels() * pixels_at_once(block);
    if (stride == Stride::adjacent && !is_as_busy) {
        block = before;
    }
}

/// Such as "width 128 -> 64", for each field that differs.
void list_changes(const std::vector<BlockField>& from, const std::vector<BlockField>& to,
                  std::vector<std::string>& changes) {
    for (std::size_t index = 0; index < from.size(); ++index) {
        if (from[index].get() != to[index].get()) {
            changes.push_back(
                fmt::format("{} {} -> {}", to[index].name, from[index].get(), to[index].get()));
        }
    }
}

std::string describe_change(Schedule::Node from, Schedule::Node to, const Pass& pass) {
    std::vector<std::string> changes;
    list_changes(geometry_of(from.block, pass), geometry_of(to.block, pass), changes);
    list_changes(options_of(from.block, pass), options_of(to.block, pass), changes);
    return changes.empty() ? describe(to.block) : fmt::to_string(fmt::join(changes, ", "));
}

}  // namespace

/// Fusion and line buffers are switched on more often than off, since large passes are usually the
/// faster, and the harder to get right.
std::optional<Schedule> with_other_fusion(const Schedule& schedule, const GraphShape& shape,
                                          const hal::Description& device, std::mt19937& random) {
    Schedule changed = schedule;
    const bool separates = random_below(5, random) == 0;
    if (shape.edges.empty() || random_below(2, random) == 0) {
        const NodeId node = random_below(shape.nodes.size(), random);
        if (schedule.nodes[node].is_stored != separates) {
            set_storage(changed, shape, node, separates, random);
        }
    } else {
        set_access(changed, shape, random_below(shape.edges.size(), random), !separates);
    }
    if (changed == schedule) {
        return std::nullopt;
    }
    try {
        validate_fusion(changed, shape, device);
    } catch (const Error&) {
        return std::nullopt;
    }
    give_changed_passes_blocks(changed, schedule, shape, device);
    return is_valid(changed, shape, device) ? std::optional(std::move(changed)) : std::nullopt;
}

std::optional<Schedule> with_other_block(const Schedule& schedule, const GraphShape& shape,
                                         const hal::Description& device, Stride stride,
                                         std::mt19937& random) {
    std::vector<NodeId> passes;
    for (NodeId node = 0; node < shape.nodes.size(); ++node) {
        if (ends_pass(schedule, shape, node)) {
            passes.push_back(node);
        }
    }
    // A device that only draws has no blocks.
    if (passes.empty() || !device.has_buffers) {
        return std::nullopt;
    }
    const NodeId node = passes[random_below(passes.size(), random)];
    const Pass pass = collect_pass(shape, schedule, node);
    const bool moves_geometry = random_below(3, random) == 0;
    for (int draw = 0; draw < (moves_geometry ? geometry_draws : 1); ++draw) {
        Schedule changed = schedule;
        BlockShape& block = changed.nodes[node].block;
        if (moves_geometry) {
            move_geometry(block, pass, stride, random);
        } else {
            const std::vector options = options_of(block, pass);
            move_field(options[random_below(options.size(), random)], stride, random);
        }
        if (changed != schedule && is_valid(changed, shape, device)) {
            return changed;
        }
    }
    return std::nullopt;
}

std::string describe_changes(const Schedule& from, const Schedule& to, const Graph& graph,
                             const GraphShape& shape) {
    std::string text;
    for (NodeId node = 0; node < graph.nodes.size(); ++node) {
        const std::string name = name_of(graph.nodes[node]);
        for (const EdgeId edge : graph.nodes[node].inputs.ids()) {
            if (from.edges[edge] != to.edges[edge]) {
                base::append_line(text, "{}: reads {} {} a line buffer", name,
                                  name_of(graph.nodes[graph.edges[edge].from]),
                                  to.is_line_buffered(edge) ? "from" : "without");
            }
        }
        const Schedule::Node& before = from.nodes[node];
        const Schedule::Node& after = to.nodes[node];
        if (before.is_stored && !after.is_stored) {
            base::append_line(text, "{}: is fused", name);
        } else if (after.is_stored && !before.is_stored) {
            base::append_line(text, "{}: ends a pass of its own, with {}", name,
                              describe(after.block));
        } else if (after.is_stored && before.block != after.block) {
            base::append_line(text, "the pass that ends with {}: {}", name,
                              describe_change(before, after, collect_pass(shape, to, node)));
        }
    }
    return text;
}

}  // namespace polyglaze::image
