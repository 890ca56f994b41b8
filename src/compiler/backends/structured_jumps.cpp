#include "compiler/backends/structured_jumps.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "compiler/passes/emitter.hpp"

// Most jumps become a `break`, a `continue` or an `else`. Any other jump stores its label in a
// variable, and the code between there and the label runs only while no jump is *pending* in that
// variable. A block thereby adds no level of nesting. That matters because drivers allow few
// levels, and a switch has a block for each case.

namespace polyglaze::compiler {
namespace {

/// Removes the blocks that only stand for an `else`, as in `block { if (c) jump; rest }`. Lowering
/// puts most conditional exits into such a block, which hides them from the statements after it.
class BlockDissolver {
public:
    explicit BlockDissolver(const ir::Program& program) {
        ir::for_each_statement(program.body, [this](const ir::Statement& statement, bool) {
            if (statement.kind == ir::Statement::Kind::jump) {
                ++jump_counts_[statement.target];
            }
        });
    }

    void dissolve(ir::Statements& statements) {
        for (ir::Statement& statement : std::exchange(statements, {})) {
            dissolve(statement.body);
            dissolve(statement.otherwise);
            if (statement.kind == ir::Statement::Kind::block && remove_only_jump(statement)) {
                std::ranges::move(statement.body, std::back_inserter(statements));
            } else {
                statements.push_back(std::move(statement));
            }
        }
    }

private:
    /// Returns whether the block's one jump ended the body of a branch, and has become an `else`.
    bool remove_only_jump(ir::Statement& block) {
        const auto branch = std::ranges::find_if(block.body, [&](const ir::Statement& statement) {
            return statement.kind == ir::Statement::Kind::branch && !statement.body.empty() &&
                   statement.body.back().kind == ir::Statement::Kind::jump &&
                   statement.body.back().target == block.target;
        });
        if (branch == block.body.end() || jump_counts_.at(block.target) != 1) {
            return false;
        }
        branch->body.pop_back();
        std::move(branch + 1, block.body.end(), std::back_inserter(branch->otherwise));
        block.body.erase(branch + 1, block.body.end());
        return true;
    }

    std::map<std::uint32_t, int> jump_counts_;  // By label.
};

class JumpStructurer {
public:
    explicit JumpStructurer(ir::Program& program) : program_(program), emit_(program) {}

    void run() {
        ir::Statements original = std::exchange(program_.body, {});
        ir::Statements body = emit_.nested([&] { add(original, {}); });
        if (uses_pending_jump_) {
            set_pending(no_label);
        }
        emit_.append_all(std::move(body));
    }

private:
    using Kind = ir::Statement::Kind;
    using Labels = std::set<std::uint32_t>;

    static constexpr std::uint32_t no_label = ~0U;

    /// The most levels of nesting that are spent on turning jumps into an `else`.
    static constexpr int max_added_levels = 4;

    /// The innermost loop around the current statement, or else the whole function.
    struct Loop {
        std::uint32_t label = no_label;
        std::uint32_t exit = no_label;  // The label of the new block around the loop.
        Labels continues;               // The labels that a `continue` reaches.
        Labels breaks;                  // The labels that a `break` reaches.
        Labels blocks;                  // The blocks inside the loop.
        Labels escapes;                 // The other labels that jumps inside it go to.
    };

    void set_pending(std::uint32_t label) {
        uses_pending_jump_ = true;
        emit_.set(pending_jump_, ir::Op::copy, {emit_.integer(label)});
    }

    void if_pending(std::uint32_t label, ir::Statements body) {
        emit_.branch(emit_.compute(ir::Op::iequal, {pending_jump_, emit_.integer(label)}),
                     std::move(body));
    }

    void jump_to(std::uint32_t label) { emit_.append({.kind = Kind::jump, .target = label}); }

    /// The target of the `continue` or the `break` that reaches the label, if either does.
    std::optional<std::uint32_t> direct_target(std::uint32_t label) const {
        if (loop_.continues.contains(label)) {
            return loop_.label;
        }
        return loop_.breaks.contains(label) ? std::optional(loop_.exit) : std::nullopt;
    }

    /// `ending` holds the labels that control reaches anyway at the end of the statements. Like the
    /// other `add` functions, it returns the labels to which a jump may be pending afterward.
    Labels add(std::span<ir::Statement> statements, const Labels& ending) {
        Labels pending = add_until_pending(statements, ending);
        while (!statements.empty()) {
            if_pending(no_label,
                       emit_.nested([&] { pending.merge(add_until_pending(statements, ending)); }));
        }
        return pending;
    }

    /// Takes statements from the front of `rest`, up to one that may leave a jump pending.
    Labels add_until_pending(std::span<ir::Statement>& rest, const Labels& ending) {
        Labels pending;
        while (!rest.empty() && pending.empty()) {
            ir::Statement& statement = rest.front();
            rest = rest.subspan(1);
            ir::Statements* other_side = side_to_take_rest(statement, ending);
            const int added = other_side != nullptr && !rest.empty() ? 1 : 0;
            if (added > 0) {
                std::ranges::move(std::exchange(rest, {}), std::back_inserter(*other_side));
            }
            added_levels_ += added;
            pending = add(statement, rest.empty() ? ending : Labels{});
            added_levels_ -= added;
        }
        return pending;
    }

    /// If one side of a branch ends by jumping over the statements after the branch, those can move
    /// to the other side, which this returns.
    ir::Statements* side_to_take_rest(ir::Statement& statement, const Labels& ending) const {
        const auto skips_rest = [&](const ir::Statements& side) {
            return !side.empty() && side.back().kind == Kind::jump &&
                   ending.contains(side.back().target) && !direct_target(side.back().target);
        };
        if (statement.kind != Kind::branch || added_levels_ == max_added_levels) {
            return nullptr;
        }
        if (skips_rest(statement.body)) {
            return &statement.otherwise;
        }
        return skips_rest(statement.otherwise) ? &statement.body : nullptr;
    }

    Labels add(ir::Statement& statement, const Labels& ending) {
        switch (statement.kind) {
            case Kind::branch: return add_branch(statement, ending);
            case Kind::block: return add_block(statement, ending);
            case Kind::loop: return add_loop(statement, ending);
            case Kind::jump:
                return ending.contains(statement.target) ? Labels{} : add_jump(statement.target);
            default: emit_.append(std::move(statement)); return {};
        }
    }

    Labels add_branch(ir::Statement& branch, const Labels& ending) {
        Labels pending;
        for (ir::Statements* side : {&branch.body, &branch.otherwise}) {
            *side = emit_.nested([&] { pending.merge(add(*side, ending)); });
        }
        emit_.append(std::move(branch));
        return pending;
    }

    Labels add_block(ir::Statement& block, Labels ending) {
        (ending.contains(loop_.label) ? loop_.continues : loop_.blocks).insert(block.target);
        ending.insert(block.target);
        Labels pending = add(block.body, ending);
        if (pending.erase(block.target) > 0) {
            if_pending(block.target, emit_.nested([&] { set_pending(no_label); }));
        }
        return pending;
    }

    Labels add_loop(ir::Statement& loop, const Labels& ending) {
        const std::uint32_t label = loop.target;
        Loop outer = std::exchange(
            loop_,
            {.label = label, .exit = emit_.new_label(), .continues = {label}, .breaks = ending});
        loop.body = emit_.nested([&] { add(loop.body, {label}); });
        ir::Statement block{.kind = Kind::block, .target = loop_.exit};
        block.body.push_back(std::move(loop));
        emit_.append(std::move(block));
        return resume_jumps(std::exchange(loop_, std::move(outer)).escapes);
    }

    /// Carries on with the jumps that have left a loop.
    Labels resume_jumps(const Labels& labels) {
        Labels pending;
        for (const std::uint32_t label : labels) {
            if (const std::optional<std::uint32_t> target = direct_target(label)) {
                if_pending(label, emit_.nested([&] {
                    set_pending(no_label);
                    jump_to(*target);
                }));
            } else if (loop_.blocks.contains(label)) {
                pending.insert(label);
            } else {
                if_pending(label, emit_.nested([&] { jump_to(loop_.exit); }));
                loop_.escapes.insert(label);
            }
        }
        return pending;
    }

    Labels add_jump(std::uint32_t label) {
        if (const std::optional<std::uint32_t> target = direct_target(label)) {
            jump_to(*target);
            return {};
        }
        set_pending(label);
        if (loop_.blocks.contains(label)) {
            return {label};
        }
        jump_to(loop_.exit);
        loop_.escapes.insert(label);
        return {};
    }

    ir::Program& program_;
    ir::Emitter emit_;
    ir::Value pending_jump_ = emit_.variable(ir::Scalar::i32);
    bool uses_pending_jump_ = false;
    Loop loop_;
    int added_levels_ = 0;
};

}  // namespace

ir::Program with_structured_jumps(ir::Program program) {
    BlockDissolver(program).dissolve(program.body);
    JumpStructurer(program).run();
    return program;
}

}  // namespace polyglaze::compiler
