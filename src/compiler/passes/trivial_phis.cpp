#include "compiler/passes/trivial_phis.hpp"

#include <limits>
#include <utility>

#include "compiler/passes/dead_code.hpp"

namespace polyglaze::ir {
namespace {

/// The graph in which values flow along copies. A value's dominator is the nearest one that all
/// flows to it pass through, and so it can hold nothing else.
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

    /// For each value, the farthest dominator that is set only once, or else itself.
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
        std::size_t rank = 0;  ///< Above its dominator's. 0 for a value that is no copy.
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

void read_origins(Statements& statements, const Values& origins) {
    for (Statement& statement : statements) {
        for (Value& operand : statement.operands) {
            operand = origins[operand];
        }
        read_origins(statement.body, origins);
        read_origins(statement.otherwise, origins);
    }
}

}  // namespace

void remove_trivial_phis(Program& program) {
    read_origins(program.body, CopyFlow(program).origins());
    remove_dead_code(program);
}

}  // namespace polyglaze::ir
