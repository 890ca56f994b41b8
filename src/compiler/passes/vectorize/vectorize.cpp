#include "compiler/passes/vectorize/vectorize.hpp"

#include <map>
#include <set>
#include <span>

#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/vectorize/vector_operations.hpp"

// One variable holds the active lanes. A lane that jumps without the others becomes idle, and waits
// at the end of the jump's target. No code runs with all lanes idle: a uniform loop might never
// end.

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;
using Labels = std::set<std::uint32_t>;

/// Turns the control flow into masks.
class Widener {
public:
    explicit Widener(const Program& program)
        : program_(program),
          uniformity_(program),
          wide_{.vector_width = program.group_size[0],
                .precise = program.precise,
                .values = program.values,
                .arrays = program.arrays} {
        for (Value value = 0; value < program.values.size(); ++value) {
            wide_.values[value].is_vector = uniformity_.varies(value);
        }
        for (Array& array : wide_.arrays) {
            array.length *= array.space == Space::local ? wide_.vector_width : 1;
        }
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            next_label_ = std::max(next_label_, statement.target + 1);
        });
    }

    Program vectorize() {
        builder_.set(active_, Op::copy, {builder_.boolean(true)});
        add(program_.body);
        return std::move(wide_);
    }

private:
    /// Returns the labels outside the statements at which lanes may have been left waiting.
    Labels add(const Statements& statements) {
        Labels all;
        for (std::span rest(statements); !rest.empty(); rest = rest.subspan(1)) {
            const Labels awaited = add_first(rest);
            if (!awaited.empty()) {
                leave_if_all_are_idle();
            }
            all.insert(awaited.begin(), awaited.end());
        }
        return all;
    }

    Labels add_first(std::span<const Statement> rest) {
        const Statement& statement = rest.front();
        switch (statement.kind) {
            case Kind::branch: return add_branch(statement);
            case Kind::block: return add_block(statement.target, statement.body);
            case Kind::loop: return add_loop(statement);
            case Kind::jump: return add_jump(statement);
            case Kind::compute: operations_.add_computation(statement); break;
            case Kind::load:
            case Kind::store: operations_.add_access(rest, !exits_.empty()); break;
            default: break;  // Lanes are in step without barriers.
        }
        return {};
    }

    Statements nested(const Statements& statements, Labels& awaited) {
        return builder_.nested([&] { awaited.merge(add(statements)); });
    }

    /// A block that is left early when no lane is active any more.
    Statement parted_block(std::uint32_t label, const Statements& statements, Labels& awaited) {
        exits_.push_back(label);
        Statement block{.kind = Kind::block, .target = label, .body = nested(statements, awaited)};
        exits_.pop_back();
        return block;
    }

    void leave_if_all_are_idle() {
        builder_.branch(builder_.logical_not(builder_.any(active_)),
                        {{.kind = Kind::jump, .target = exits_.back()}});
    }

    Labels add_branch(const Statement& branch) {
        Labels awaited;
        const Value condition = branch.operands[0];
        if (!uniformity_.varies(condition)) {
            Statements body = nested(branch.body, awaited);
            builder_.branch(condition, std::move(body), nested(branch.otherwise, awaited));
            return awaited;
        }
        const auto add_arm = [&](Value lanes, const Statements& arm) {
            builder_.set(active_, Op::copy, {lanes});
            const Value is_taken = builder_.any(lanes);
            builder_.branch(is_taken, {parted_block(next_label_++, arm, awaited)});
            return builder_.compute(Op::copy, {active_});
        };
        const Value before = builder_.compute(Op::copy, {active_});
        const Value others = builder_.both(before, builder_.logical_not(condition));
        const Value after_body = add_arm(builder_.both(before, condition), branch.body);
        const Value after_otherwise = add_arm(others, branch.otherwise);
        if (awaited.empty()) {
            builder_.set(active_, Op::copy, {before});
        } else {
            builder_.set(active_, Op::bit_or, {after_body, after_otherwise});
        }
        return awaited;
    }

    Labels add_block(std::uint32_t label, const Statements& body) {
        Labels awaited;
        if (!uniformity_.is_uneven(label)) {
            builder_.append({.kind = Kind::block, .target = label, .body = nested(body, awaited)});
            return awaited;
        }
        const Value waiting = waiting_[label] = builder_.wide_variable(Scalar::boolean);
        builder_.set(waiting, Op::copy, {builder_.boolean(false)});
        const Value before = builder_.compute(Op::copy, {active_});
        builder_.append(parted_block(label, body, awaited));
        awaited.erase(label);
        if (awaited.empty()) {
            builder_.set(active_, Op::copy, {before});
        } else {
            builder_.set(active_, Op::bit_or, {active_, waiting});
        }
        return awaited;
    }

    /// To start a loop again is to leave a block around its body.
    Labels add_loop(const Statement& loop) {
        Labels awaited;
        Statements turn = builder_.nested([&] {
            awaited = add_block(loop.target, loop.body);
            if (!awaited.empty() && uniformity_.is_uneven(loop.target)) {
                leave_if_all_are_idle();
            }
        });
        builder_.append({.kind = Kind::loop, .target = next_label_++, .body = std::move(turn)});
        return awaited;
    }

    Labels add_jump(const Statement& jump) {
        if (!uniformity_.is_uneven(jump)) {
            builder_.append(jump);
            return {};
        }
        const Value waiting = waiting_.at(jump.target);
        builder_.set(waiting, Op::bit_or, {waiting, active_});
        builder_.set(active_, Op::copy, {builder_.boolean(false)});
        return {jump.target};
    }

    const Program& program_;
    Uniformity uniformity_;
    Program wide_;
    WideBuilder builder_{wide_};
    Value active_ = builder_.wide_variable(Scalar::boolean);
    WideOperations operations_{program_, uniformity_, builder_, active_};
    std::map<std::uint32_t, Value> waiting_;  // The lanes at the end of each uneven label.
    std::vector<std::uint32_t> exits_;        // The parted blocks that are open.
    std::uint32_t next_label_ = 0;
};

}  // namespace

void vectorize(Program& program) {
    program = Widener(program).vectorize();
    remove_dead_code(program);
}

}  // namespace polyglaze::ir
