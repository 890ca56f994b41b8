#include "compiler/passes/trivial_phis.hpp"

#include <limits>
#include <utility>

namespace polyglaze::ir {
namespace {

/// The graph with an edge from the operand of each copy to its result. A value's dominator is the
/// nearest value that all paths to it go through, so the two always hold the same bits.
class CopyFlow {
public:
    explicit CopyFlow(const Program& program) : nodes_(program.values.size()) {
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            if (is_copy(statement)) {
                add_copy(statement.results[0], statement.operands[0]);
            }
        });
        while (std::exchange(changed_, false)) {
            for (const Value copy : copies_) {
                update(copy);
            }
        }
    }

    /// Returns for each value its farthest dominator that is set only once, or else the value.
    Values origins() const {
        Values origins(nodes_.size());
        for (Value value = 0; value < origins.size(); ++value) {
            origins[value] = value;
        }
        for (const Value copy : copies_) {
            const Value dominator = nodes_[copy].dominator;
            if (dominator != none && nodes_[origins[dominator]].sources.size() <= 1) {
                origins[copy] = origins[dominator];
            }
        }
        return origins;
    }

private:
    static constexpr Value none = std::numeric_limits<Value>::max();

    struct Node {
        Values sources;
        std::size_t rank = 0;  ///< Higher than its dominator's. 0 for a value that no copy sets.
        Value dominator = none;
        bool is_reached = true;
    };

    void add_copy(Value to, Value from) {
        Node& node = nodes_[to];
        if (node.sources.empty()) {
            copies_.push_back(to);
            node.rank = copies_.size();
            node.is_reached = false;
        }
        node.sources.push_back(from);
    }

    Value common_dominator(Value a, Value b) const {
        while (a != b && a != none && b != none) {
            Value& later = nodes_[a].rank > nodes_[b].rank ? a : b;
            later = nodes_[later].dominator;
        }
        return a == b ? a : none;
    }

    void update(Value copy) {
        Node& node = nodes_[copy];
        std::optional<Value> dominator;
        for (const Value source : node.sources) {
            if (nodes_[source].is_reached) {
                dominator = common_dominator(dominator.value_or(source), source);
            }
        }
        changed_ |= dominator && (!node.is_reached || node.dominator != *dominator);
        node.dominator = dominator.value_or(none);
        node.is_reached = dominator.has_value();
    }

    std::vector<Node> nodes_;
    Values copies_;  // In the order in which they are first set.
    bool changed_ = true;
};

}  // namespace

void remove_trivial_phis(Program& program) {
    replace_operands(program.body, CopyFlow(program).origins());
}

}  // namespace polyglaze::ir
