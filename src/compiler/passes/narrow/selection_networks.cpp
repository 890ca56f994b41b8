#include "compiler/passes/narrow/selection_networks.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/narrow/code_flow.hpp"

namespace polyglaze::ir {
namespace selection_networks {
namespace {

using Kind = Statement::Kind;

bool is_sample_type(Scalar type) {
    return type == Scalar::i8 || type == Scalar::i16;
}

/// A *member* of a network is a value or an array. The arrays are numbered after the values.
class NetworkFinder {
public:
    explicit NetworkFinder(const Program& program)
        : program_(program),
          def_use_(program),
          sets_(program.values.size() + program.arrays.size()),
          is_member_(program.values.size()) {
        for (const Array& array : program.arrays) {
            is_member_.push_back(array.space == Space::local && is_sample_type(array.type));
        }
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            if (is_access(statement) && def_use_.is_variable(statement.operands[0])) {
                is_member_[array_of(statement)] = false;
            }
        });
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            if (is_step(statement)) {
                is_member_[destination_of(statement)] = true;
            }
        });
        for_each_statement(program.body, [this](const Statement& next, bool) { connect(next); });
        collect(program.body);
    }

    std::vector<SelectionNetwork> take() { return std::move(networks_); }

private:
    std::size_t array_of(const Statement& access) const {
        return program_.values.size() + access.target;
    }

    std::size_t destination_of(const Statement& step) const {
        return is_store(step) ? array_of(step) : step.results[0];
    }

    std::vector<std::size_t> origins_of(const Statement& step) const {
        const std::span<const Value> sources = sources_of(step);
        return is_load(step) ? std::vector{array_of(step)}
                             : std::vector<std::size_t>(sources.begin(), sources.end());
    }

    bool is_step(const Statement& statement) const {
        if (statement.kind != Kind::compute) {
            return is_access(statement) && is_member_[array_of(statement)];
        }
        const bool selects =
            statement.op == Op::select && !def_use_.is_variable(statement.operands[0]);
        return is_sample_type(program_.values[statement.results[0]].type) &&
               (statement.op == Op::umin || statement.op == Op::umax || selects ||
                is_copy(statement));
    }

    void connect(const Statement& statement) {
        if (!is_step(statement)) {
            return;
        }
        for (const std::size_t origin : origins_of(statement)) {
            if (is_member_[origin]) {
                sets_.union_set(destination_of(statement), origin);
            }
        }
    }

    SelectionNetwork& network_of(std::size_t member) {
        const auto [entry, is_new] = indices_.try_emplace(sets_.find_set(member), networks_.size());
        return is_new ? networks_.emplace_back() : networks_[entry->second];
    }

    void collect(const Statements& statements) {
        ++basic_block_;
        for (const Statement& statement : statements) {
            if (statement.kind != Kind::compute && !is_access(statement)) {
                collect(statement.body);
                collect(statement.otherwise);
                ++basic_block_;
            }
            ++position_;
            is_step(statement) ? add_step(statement) : note_reads(statement);
        }
    }

    void note_reads(const Statement& statement) {
        for (const Value operand : statement.operands) {
            if (const auto step = latest_steps_.find(operand); step != latest_steps_.end()) {
                std::size_t& read = network_of(operand).steps[step->second].first_read;
                read = std::min(read, position_);
            }
        }
    }

    void add_step(const Statement& step) {
        const std::size_t destination = destination_of(step);
        SelectionNetwork& network = network_of(destination);
        network.type = program_.values[is_store(step) ? step.operands[1] : step.results[0]].type;
        add_shape(step, network.shape);
        for (const Value source : sources_of(step)) {
            if (!network.first_input && !is_member_[source] && !program_.values[source].constant) {
                network.first_input = source;
            }
        }
        latest_steps_[destination] = network.steps.size();
        const auto is_member = [this](Value operand) -> bool { return is_member_[operand]; };
        const bool can_move_up = step.kind == Kind::compute &&
                                 !def_use_.is_variable(step.results[0]) &&
                                 std::ranges::all_of(step.operands, is_member);
        network.steps.push_back({step, position_, can_move_up});
    }

    /// A member is known by the place where it first occurs, and all that comes from outside by 0.
    void add_shape(const Statement& step, std::vector<std::size_t>& shape) {
        const bool is_controlled = is_access(step) || step.op == Op::select;
        shape.insert(shape.end(), {basic_block_, static_cast<std::size_t>(step.kind),
                                   static_cast<std::size_t>(step.op),
                                   is_controlled ? step.operands[0] : std::size_t{0},
                                   is_access(step) ? program_.arrays[step.target].length : 0});
        std::vector<std::size_t> parts = origins_of(step);
        parts.push_back(destination_of(step));
        for (const std::size_t part : parts) {
            shape.push_back(
                is_member_[part] ? numbers_.try_emplace(part, shape.size()).first->second : 0);
        }
    }

    const Program& program_;
    DefUse def_use_;
    boost::disjoint_sets_with_storage<> sets_;
    std::vector<bool> is_member_;
    std::vector<SelectionNetwork> networks_;
    std::map<std::size_t, std::size_t> indices_;       // Of the networks, by the root of their set.
    std::map<std::size_t, std::size_t> numbers_;       // Of the members, in the shapes.
    std::map<std::size_t, std::size_t> latest_steps_;  // The last that has set each member.
    std::size_t position_ = 0;
    std::size_t basic_block_ = 0;
};

}  // namespace
}  // namespace selection_networks

std::vector<SelectionNetwork> find_selection_networks(const Program& program) {
    std::vector<SelectionNetwork> networks = selection_networks::NetworkFinder(program).take();
    std::erase_if(networks, [](const SelectionNetwork& network) {
        return std::ranges::none_of(network.steps, [](const SelectionNetwork::Step& step) {
            return step.statement.op == Op::umin || step.statement.op == Op::umax;
        });
    });
    return networks;
}

}  // namespace polyglaze::ir
