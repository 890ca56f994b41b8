#include "compiler/passes/dead_code.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;
using Labels = std::set<std::uint32_t>;

bool is_output(const Array& array) {
    return array.space == Space::buffer || array.space == Space::target;
}

/// Marks the live statements. It starts from the stores to outputs, the atomics and the control
/// flow, and follows their operands backward, also through local and shared arrays.
class Liveness {
public:
    explicit Liveness(const Program& program) {
        // Values and arrays are numbered together. Each has a linked list of those who set it.
        const std::size_t first_array = program.values.size();
        std::vector<std::size_t> latest_setter(first_array + program.arrays.size(), none);
        std::vector<Setter> setters;
        const auto add_setter = [&](std::size_t target, std::size_t statement) {
            setters.push_back({statement, std::exchange(latest_setter[target], setters.size())});
        };
        std::vector<const Statement*> statements;
        std::vector<std::size_t> pending;
        for_each_statement(program.body, [&](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                add_setter(result, statements.size());
            }
            if (is_store(statement) && !is_output(program.arrays[statement.target])) {
                add_setter(first_array + statement.target, statements.size());
            } else if (statement.results.empty() || statement.kind == Kind::atomic ||
                       is_loop(statement)) {
                pending.push_back(statements.size());
            }
            statements.push_back(&statement);
        });
        const auto mark_needed = [&](std::size_t target) {
            for (std::size_t at = std::exchange(latest_setter[target], none); at != none;
                 at = setters[at].earlier) {
                pending.push_back(setters[at].statement);
            }
        };
        is_live_.resize(statements.size());
        while (!pending.empty()) {
            const Statement& statement = *statements[pending.back()];
            is_live_[pending.back()] = true;
            pending.pop_back();
            std::ranges::for_each(statement.operands, mark_needed);
            if (is_load(statement) || statement.kind == Kind::atomic) {
                mark_needed(first_array + statement.target);
            }
        }
    }

    /// Removes the dead statements of the program's body. Only those without a body can be dead.
    void sweep(Statements& statements) {
        auto end = statements.begin();
        for (Statement& statement : statements) {
            if (is_live_[next_++]) {
                sweep(statement.body);
                sweep(statement.otherwise);
                if (&*end != &statement) {
                    *end = std::move(statement);
                }
                ++end;
            }
        }
        statements.erase(end, statements.end());
    }

private:
    struct Setter {
        std::size_t statement = 0;
        std::size_t earlier = 0;
    };

    static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

    std::vector<bool> is_live_;  // For each statement, in the order of `for_each_statement`.
    std::size_t next_ = 0;
};

/// `next` holds the labels for which a jump is the same as reaching the end of `statements`.
void remove_redundant_jumps(Statements& statements, const Labels& next) {
    if (!statements.empty() && statements.back().kind == Kind::jump &&
        next.contains(statements.back().target)) {
        statements.pop_back();
    }
    for (Statement& statement : statements) {
        if (statement.body.empty() && statement.otherwise.empty()) {
            continue;
        }
        Labels inner = &statement == &statements.back() && !is_loop(statement) ? next : Labels{};
        if (has_label(statement)) {
            inner.insert(statement.target);
        }
        remove_redundant_jumps(statement.body, inner);
        remove_redundant_jumps(statement.otherwise, inner);
    }
}

/// Also removes empty branches and parallel loops. Returns whether there were any.
bool flatten_unused_blocks(Statements& statements, const Labels& used) {
    bool has_removed = false;
    for (Statement& statement : statements) {
        has_removed |= flatten_unused_blocks(statement.body, used);
        has_removed |= flatten_unused_blocks(statement.otherwise, used);
    }
    const auto is_empty = [](const Statement& statement) {
        return (statement.kind == Kind::branch || statement.kind == Kind::parallel_loop) &&
               statement.body.empty() && statement.otherwise.empty();
    };
    has_removed |= std::erase_if(statements, is_empty) > 0;
    const auto is_unused = [&](const Statement& statement) {
        return statement.kind == Kind::block && !used.contains(statement.target);
    };
    if (std::ranges::any_of(statements, is_unused)) {
        for (Statement& statement : std::exchange(statements, {})) {
            if (is_unused(statement)) {
                std::ranges::move(statement.body, std::back_inserter(statements));
            } else {
                statements.push_back(std::move(statement));
            }
        }
    }
    return has_removed;
}

}  // namespace

void remove_dead_code(Program& program) {
    Liveness(program).sweep(program.body);
    remove_redundant_jumps(program.body, {});
    Labels used;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        if (statement.kind == Kind::jump) {
            used.insert(statement.target);
        }
    });
    if (flatten_unused_blocks(program.body, used)) {
        Liveness(program).sweep(program.body);  // The removed branches' conditions are dead now.
    }
}

}  // namespace polyglaze::ir
