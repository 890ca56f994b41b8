#include "compiler/passes/coarsen.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

bool is_access_to(Space space, const Statement& statement, const Program& program) {
    return is_access(statement) && program.arrays[statement.target].space == space;
}

bool is_lane_number(const Statement& statement, const Program& program) {
    return is_access_to(Space::invocation_id, statement, program) &&
           program.values[statement.operands[0]].constant == 1;
}

/// Finds the values that differ between lanes, and the statements inside which their paths
/// can part. Each feeds the other, so it repeats until nothing changes.
class Divergence {
public:
    explicit Divergence(const Program& program)
        : program_(program), varies_(program.values.size()) {
        while (std::exchange(changed_, false)) {
            Exits ignored;
            visit(program.body, false, ignored);
        }
    }

    bool varies(Value value) const { return varies_[value]; }

    /// Whether each lane needs its own copy of the statement, with all that is in it.
    bool is_per_lane(const Statement& statement) const {
        const auto any_varies = [&](const Values& values) {
            return std::ranges::any_of(values, [&](Value value) { return varies(value); });
        };
        return any_varies(statement.operands) || any_varies(statement.results) ||
               statement.kind == Kind::atomic || is_access_to(Space::local, statement, program_) ||
               is_lane_number(statement, program_) || left_unevenly_.contains(&statement);
    }

private:
    /// The labels outside a statement that jumps in it go to.
    struct Exits {
        std::set<std::uint32_t> all;
        std::set<std::uint32_t> uneven;  // Those that only some lanes may take.
    };

    void visit(const Statements& statements, bool in_one_lane, Exits& outer) {
        for (const Statement& statement : statements) {
            const bool per_lane = in_one_lane || is_per_lane(statement);
            for (const Value result : statement.results) {
                changed_ |= per_lane && !varies_[result];
                varies_[result] = per_lane;
            }
            Exits exits = exits_of(statement, per_lane);
            outer.uneven.insert(exits.uneven.begin(), exits.uneven.end());
            if (is_per_lane(statement)) {
                outer.uneven.insert(exits.all.begin(), exits.all.end());
            }
            outer.all.merge(exits.all);
        }
    }

    Exits exits_of(const Statement& statement, bool per_lane) {
        Exits exits;
        visit(statement.body, per_lane, exits);
        visit(statement.otherwise, per_lane, exits);
        if (statement.kind == Kind::jump) {
            exits.all.insert(statement.target);
        } else if (statement.kind == Kind::block || statement.kind == Kind::loop) {
            exits.all.erase(statement.target);
            if (exits.uneven.erase(statement.target) > 0) {
                changed_ |= left_unevenly_.insert(&statement).second;
            }
        }
        return exits;
    }

    const Program& program_;
    std::vector<bool> varies_;
    std::set<const Statement*> left_unevenly_;
    bool changed_ = true;
};

/// Lane k of value, array or label number n becomes number n * lanes + k. What all lanes share is
/// known by the number of lane 0.
class Merger {
public:
    explicit Merger(const Program& program)
        : program_(program), lanes_(program.group_size[1]), divergence_(program) {
        merged_.group_size = program.group_size;
        merged_.group_size[1] = 1;
        merged_.precise = program.precise;
        for (const ValueInfo& value : program.values) {
            merged_.values.insert(merged_.values.end(), lanes_, value);
        }
        for (const Array& array : program.arrays) {
            merged_.arrays.insert(merged_.arrays.end(), lanes_, array);
        }
    }

    Program merge() {
        merged_.body = together(program_.body);
        return std::move(merged_);
    }

private:
    Statements together(const Statements& statements) {
        Statements merged;
        for (const Statement& statement : statements) {
            if (divergence_.is_per_lane(statement)) {
                for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
                    append_for_lane(statement, lane, merged);
                }
            } else {
                Statement& shared = merged.emplace_back(renamed(statement, 0));
                shared.body = together(statement.body);
                shared.otherwise = together(statement.otherwise);
            }
        }
        return merged;
    }

    void append_for_lane(const Statement& statement, std::uint32_t lane, Statements& merged) {
        if (statement.kind == Kind::barrier) {
            base::fail(ErrorCode::internal, "the paths of lanes part around a barrier");
        }
        Statement copy = renamed(statement, lane);
        for (const Statement& inner : statement.body) {
            append_for_lane(inner, lane, copy.body);
        }
        for (const Statement& inner : statement.otherwise) {
            append_for_lane(inner, lane, copy.otherwise);
        }
        if (is_lane_number(statement, program_)) {
            merged_.values.push_back({Scalar::i32, lane});
            const auto number = static_cast<Value>(merged_.values.size() - 1);
            copy = {.kind = Kind::compute, .results = copy.results, .operands = {number}};
        }
        merged.push_back(std::move(copy));
    }

    /// The statement for one lane, without those inside it.
    Statement renamed(const Statement& statement, std::uint32_t lane) const {
        const auto rename = [&](Values values) {
            for (Value& value : values) {
                value = value * lanes_ + (divergence_.varies(value) ? lane : 0);
            }
            return values;
        };
        const bool own_target =
            !is_access(statement) || is_access_to(Space::local, statement, program_);
        return {.kind = statement.kind,
                .op = statement.op,
                .target = statement.target * lanes_ + (own_target ? lane : 0),
                .results = rename(statement.results),
                .operands = rename(statement.operands)};
    }

    const Program& program_;
    std::uint32_t lanes_;
    Divergence divergence_;
    Program merged_;
};

}  // namespace

void coarsen(Program& program) {
    if (program.group_size[1] > 1) {
        program = Merger(program).merge();
    }
}

}  // namespace polyglaze::ir
