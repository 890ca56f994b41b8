#include "compiler/passes/narrow/byte_dependence.hpp"

#include <algorithm>

// A value that is set inside a branch, a block or a loop and read outside it counts as depending on
// every condition in there. That is coarser than control dependence, and needs no flow graph.

namespace polyglaze::ir {

using Kind = Statement::Kind;

void ByteDependence::Dependence::join(const Dependence& other) {
    if (on == On::launch) {
        *this = other;
    } else if (other.on != On::launch && other != *this) {
        *this = {On::more};
    }
}

ByteDependence::ByteDependence(const Program& program)
    : program_(program),
      definitions_(program.values.size()),
      controllers_(program.values.size()),
      dependences_(program.values.size()) {
    Path path;
    index(program.body, path);
    find_controllers();
    while (propagate()) {
    }
}

void ByteDependence::index(const Statements& statements, Path& path) {
    for (const Statement& statement : statements) {
        ancestors_[&statement] = path;
        for (const Value result : statement.results) {
            definitions_[result].push_back(&statement);
        }
        path.push_back(&statement);
        index(statement.body, path);
        index(statement.otherwise, path);
        path.pop_back();
    }
}

void ByteDependence::find_controllers() {
    // For each value, the statements that surround all its definitions and uses.
    std::vector<std::optional<std::span<const Statement* const>>> extents(program_.values.size());
    for (const auto& [statement, path] : ancestors_) {
        for (const Values* values : {&statement->results, &statement->operands}) {
            for (const Value value : *values) {
                const auto extent = extents[value].value_or(path);
                const auto end = std::ranges::mismatch(extent, path).in1;
                extents[value] = extent.first(end - extent.begin());
            }
        }
    }
    for (Value value = 0; value < program_.values.size(); ++value) {
        for (const Statement* definition : definitions_[value]) {
            const Path& path = ancestors_.at(definition);
            if (path.size() > extents[value]->size()) {
                controllers_[value].insert(path[extents[value]->size()]);
            }
        }
    }
}

bool ByteDependence::widens_byte(const Statement& statement) const {
    return (statement.op == Op::convert_unsigned || statement.op == Op::from_unsigned) &&
           program_.values[statement.operands[0]].type == Scalar::i8 &&
           definitions_[statement.operands[0]].size() == 1;
}

/// The statement and all in it, other than computations and accesses. Widenings are among them,
/// since a byte that is widened in there may be another one in each iteration.
std::vector<const Statement*> ByteDependence::control_flow_of(const Statement& outermost) const {
    std::vector<const Statement*> found{&outermost};
    const auto collect = [&](const Statement& statement, bool) {
        if (widens_byte(statement) || (statement.kind != Kind::compute && !is_access(statement))) {
            found.push_back(&statement);
        }
    };
    for_each_statement(outermost.body, collect);
    for_each_statement(outermost.otherwise, collect);
    return found;
}

ByteDependence::Dependence ByteDependence::control_of(const Statement& outermost) const {
    Dependence control;
    std::set<std::uint32_t> labels;
    for (const Statement* statement : control_flow_of(outermost)) {
        if (statement->kind == Kind::branch) {
            control.join(dependences_[statement->operands[0]]);
        } else if (has_label(*statement)) {
            labels.insert(statement->target);
        } else if (statement->kind != Kind::jump || !labels.contains(statement->target)) {
            return {Dependence::On::more};
        }
    }
    return control;
}

bool ByteDependence::has_uniform_control(const Statement& statement) const {
    return control_of(statement).on == Dependence::On::launch;
}

ByteDependence::Dependence ByteDependence::dependence_of(const Statement& statement) const {
    if (widens_byte(statement)) {
        return {Dependence::On::one_byte, statement.operands[0]};
    }
    const bool loads_invariant = statement.kind == Kind::load &&
                                 (program_.arrays[statement.target].space == Space::uniform ||
                                  program_.arrays[statement.target].space == Space::constant);
    if (statement.kind != Kind::compute && !loads_invariant) {
        return {Dependence::On::more};
    }
    Dependence dependence;
    for (const Value operand : statement.operands) {
        dependence.join(dependences_[operand]);
    }
    return dependence;
}

/// Returns whether any dependence has grown.
bool ByteDependence::propagate() {
    const std::vector<Dependence> before = dependences_;
    std::map<const Statement*, Dependence> controls;
    for_each_statement(program_.body, [&](const Statement& statement, bool) {
        for (const Value result : statement.results) {
            dependences_[result].join(dependence_of(statement));
            for (const Statement* controller : controllers_[result]) {
                if (!controls.contains(controller)) {
                    controls[controller] = control_of(*controller);
                }
                dependences_[result].join(controls[controller]);
            }
        }
    });
    return dependences_ != before;
}

std::optional<Value> ByteDependence::byte_of(Value value) const {
    const Dependence& dependence = dependences_[value];
    return dependence.on == Dependence::On::one_byte ? std::optional(dependence.byte)
                                                     : std::nullopt;
}

ByteDependence::Slice ByteDependence::slice_of(Value value, const Slice& given) const {
    Slice slice;
    Slice controllers;
    std::set<Value> visited;
    Values pending{value};
    const auto add = [&](const std::vector<const Statement*>& statements) {
        for (const Statement* statement : statements) {
            if (!given.contains(statement) && slice.insert(statement).second &&
                !widens_byte(*statement)) {
                std::ranges::copy(statement->operands, std::back_inserter(pending));
            }
        }
    };
    while (!pending.empty()) {
        const Value next = pending.back();
        pending.pop_back();
        if (!visited.insert(next).second) {
            continue;
        }
        add(definitions_[next]);
        for (const Statement* controller : controllers_[next]) {
            if (controllers.insert(controller).second) {
                add(control_flow_of(*controller));
            }
        }
    }
    return slice;
}

}  // namespace polyglaze::ir
