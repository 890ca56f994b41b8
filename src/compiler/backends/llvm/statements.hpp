#pragma once

#include <array>
#include <map>
#include <set>
#include <span>

#include "compiler/backends/llvm/memory/gathers.hpp"

namespace polyglaze::compiler::llvm {

/// What the statements need to know of the invocation that runs them.
struct Invocation {
    Operands group_id;
    Operands invocation_id;
    Pointer frame;

    /// Writes a barrier. Without it, barriers do nothing.
    std::function<void()> wait = {};
};

/// Writes a program's statements for one invocation.
class StatementWriter {
public:
    StatementWriter(Function& out, const ir::Program& program, const Layout& layout,
                    Invocation invocation)
        : out_(out), program_(program), layout_(layout), invocation_(std::move(invocation)) {}

    /// Writes consecutive statements of the program's own body.
    void write_part(std::span<const ir::Statement> statements);

    /// In an interruptible program, returns from the function if the launch has been interrupted.
    void return_if_interrupted();

    // These pass values to and from another function, in memory of `bytes_to_pass` bytes.
    void save(const ir::Values& values, const Pointer& memory);
    void restore(const ir::Values& values, const Pointer& memory);
    std::uint64_t bytes_to_pass(const ir::Values& values) const;

private:
    /// A scalar `i32` that is known to be `base + constant`.
    struct Sum {
        Operand base;
        std::int64_t constant = 0;
    };

    // Values.
    Type type_of(ir::Value value) const;
    Operand read(const Variable& place, ir::Value value);
    Variable place_of(ir::Value value);
    Operand get(ir::Value value);
    Operands get(std::span<const ir::Value> values);
    void set(ir::Value value, const Operand& operand);

    // Statements. `rest` starts with the one to write.
    void write(std::span<const ir::Statement> statements);
    void write_first(std::span<const ir::Statement> rest);
    void write_computation(const ir::Statement& statement);
    void write_branch(const ir::Statement& branch);
    void write_loop(const ir::Statement& loop);

    // Accesses.
    Pointer address(const ArrayMemory& memory, ir::Value index, std::uint32_t unit);
    void set_loaded(std::span<const ir::Value> results, const Operands& members);
    void write_load(const ir::Statement& load);
    void write_id(const ir::Statement& load, const Operands& id);
    void write_gathers(std::span<const ir::Statement> rest);
    void write_store(const ir::Statement& store);
    const RecentFetch* recent_fetch_for(const ir::Statement& gather);
    bool can_join(const ir::Statement& gather, const ir::Statement& later) const;

    Function& out_;
    const ir::Program& program_;
    const Layout& layout_;
    Invocation invocation_;
    int loop_depth_ = 0;
    Arrays arrays_{out_, program_, layout_};
    GatherAnalysis gathers_{program_, layout_};
    std::map<ir::Value, Operand> operands_;
    std::map<ir::Value, Variable> variables_;
    std::map<ir::Value, Sum> sums_;
    std::map<std::uint32_t, Label> labels_;
    std::set<const ir::Statement*> written_early_;
    std::map<const ir::Statement*, RecentFetch> recent_fetches_;  // By the first gather of each.
};

}  // namespace polyglaze::compiler::llvm
