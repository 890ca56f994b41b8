#include "image/plan/loop_fusion.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace polyglaze::image {
namespace {

using Order = std::vector<std::size_t>;

/// Appends a loop to `order`, after all that it reads, unless it is there already.
void add_in_order(const Sweep& sweep, std::size_t loop, Order& order) {
    if (std::ranges::count(order, loop) > 0) {
        return;
    }
    for (const RowLoop::Read& read : sweep[loop].reads) {
        add_in_order(sweep, read.loop, order);
    }
    order.push_back(loop);
}

/// Whether all that `consumer` needs of `producer` is the pixel that both are computing.
bool can_join(const Sweep& sweep, const GraphShape& shape, std::size_t consumer,
              std::size_t producer) {
    return std::ranges::all_of(sweep[consumer].reads, [&](const RowLoop::Read& read) {
        if (read.loop == producer) {
            return !shape.edges[read.edge].gathers;
        }
        Order earlier;
        add_in_order(sweep, read.loop, earlier);
        return std::ranges::count(earlier, producer) == 0;
    });
}

/// Moves the consumer's work into the producer. Nothing reads the consumer afterward.
void join(Sweep& sweep, std::size_t consumer, std::size_t producer) {
    for (const RowLoop::Read& read : sweep[consumer].reads) {
        if (read.loop != producer) {
            sweep[producer].reads.push_back(read);
        }
    }
    for (RowLoop& loop : sweep) {
        for (RowLoop::Read& read : loop.reads) {
            read.loop = read.loop == consumer ? producer : read.loop;
        }
    }
}

/// The loops that are still read, in a valid order again.
Sweep renumbered(const Sweep& sweep, const GraphShape& shape) {
    Order order;
    add_in_order(sweep, sweep.size() - 1, order);
    const auto number_of = [&](std::size_t loop) -> std::size_t {
        return std::ranges::find(order, loop) - order.begin();
    };
    Sweep result;
    std::vector<std::set<NodeId>> outputs(order.size());
    for (const std::size_t index : order) {
        RowLoop& loop = result.emplace_back(sweep[index]);
        loop.leader = number_of(loop.leader);
        for (RowLoop::Read& read : loop.reads) {
            read.loop = number_of(read.loop);
            outputs[read.loop].insert(shape.edges[read.edge].from);
            result[read.loop].outputs = std::ssize(outputs[read.loop]);
        }
    }
    return result;
}

}  // namespace

Sweep fuse_loops(Sweep sweep, const GraphShape& shape) {
    for (std::size_t consumer = 0; consumer < sweep.size(); ++consumer) {
        const std::vector<RowLoop::Read>& reads = sweep[consumer].reads;
        const auto joined = std::ranges::find_if(reads, [&](const RowLoop::Read& read) {
            return can_join(sweep, shape, consumer, read.loop);
        });
        // A leader has its own pace, or writes the output.
        if (joined != reads.end() && sweep[consumer].leader != consumer) {
            join(sweep, consumer, joined->loop);
        }
    }
    return renumbered(sweep, shape);
}

}  // namespace polyglaze::image
