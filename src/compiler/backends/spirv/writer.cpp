#include "compiler/backends/spirv/writer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "compiler/backends/spirv/accesses.hpp"
#include "compiler/backends/spirv/subgroups.hpp"
#include "compiler/backends/structured_jumps.hpp"
#include "compiler/ir/def_use.hpp"
#include "compiler/limits.hpp"

// A value of the IR is simply an instruction's result, if that instruction comes before all its
// uses on every path. Any other value is kept in a variable, which the driver turns into phis.

namespace polyglaze::compiler {
namespace {

using ir::Statement;
using spirv::Id;

constexpr std::array<std::uint32_t, 3> draw_group_size{hal::spirv_draw_width,
                                                       hal::spirv_draw_height, 1};

class SpirvWriter {
public:
    SpirvWriter(const ir::Program& program, const hal::Description& device,
                ir::TypeSet native_types)
        : program_(program),
          device_(device),
          usage_(program),
          def_use_(program),
          builder_(native_types, device.code.capabilities.nan_preservation),
          arithmetic_(builder_, device, program.precise),
          arrays_(builder_, program, usage_, device.code),
          accesses_(builder_, arithmetic_, program, arrays_),
          results_(program.values.size()) {}

    KernelCode write() {
        const bool draws = ir::draws(program_);
        if (draws) {
            write_branch(accesses_.locate_texel(), program_.body, {});
        } else {
            write(program_.body);
        }
        if (is_in_block_) {
            builder_.emit(spv::OpReturn);
        }
        const spirv::Words words = builder_.finish(draws ? draw_group_size : program_.group_size);
        return {.bytes = std::string(reinterpret_cast<const char*>(words.data()),
                                     words.size() * sizeof(std::uint32_t)),
                .entry_point = "main",
                .kernel_interface = arrays_.kernel_interface()};
    }

private:
    // Values.

    ir::Scalar type_of(ir::Value value) const {
        return builder_.register_type(program_.values[value].type);
    }

    Id variable_for(ir::Value value) {
        const auto [entry, is_new] = variables_.try_emplace(value);
        if (is_new) {
            entry->second =
                builder_.variable(spv::StorageClassFunction, builder_.type(type_of(value)));
        }
        return entry->second;
    }

    SpirvValue get(ir::Value value) {
        const ir::Scalar type = type_of(value);
        if (const std::optional<ir::Bits> bits = program_.values[value].constant) {
            return builder_.constant(type, *bits);
        }
        if (results_[value].id != 0) {
            return results_[value];
        }
        return {builder_.emit(spv::OpLoad, builder_.type(type), {variable_for(value)}), type};
    }

    /// An operand that repeats the first has the same id, by which `x == x` is recognized.
    SpirvValues operands_of(const Statement& statement) {
        SpirvValues values;
        for (const ir::Value operand : statement.operands) {
            const bool repeats = !values.empty() && operand == statement.operands[0];
            values.push_back(repeats ? values.front() : get(operand));
        }
        return values;
    }

    /// `scope` is the list that holds the statement which sets the value.
    void set(ir::Value value, const SpirvValue& result, const ir::Statements& scope) {
        if (def_use_.is_variable(value) || def_use_.is_read_outside(value, scope)) {
            builder_.emit(spv::OpStore, {variable_for(value), result.id});
        } else {
            results_[value] = result;
        }
    }

    // Statements.

    /// Leaves out the statements that no path reaches.
    void write(const ir::Statements& statements) {
        ++depth_;
        // A device that limits the iterations of loops is llvmpipe.
        if (device_.max_loop_iterations != 0) {
            require_within(depth_, max_nesting_on_llvmpipe,
                           "levels of nested statements for llvmpipe (each 'else if' is one)");
        }
        for (const Statement& statement : statements) {
            if (!is_in_block_) {
                break;
            }
            const SpirvValues results = write(statement, operands_of(statement));
            for (std::size_t i = 0; i < results.size(); ++i) {
                set(statement.results[i], results[i], statements);
            }
        }
        --depth_;
    }

    /// Returns the statement's results.
    SpirvValues write(const Statement& statement, const SpirvValues& operands) {
        using Kind = Statement::Kind;
        switch (statement.kind) {
            case Kind::compute:
                return {arithmetic_.compute(statement.op, type_of(statement.results[0]), operands)};
            case Kind::load:
                return accesses_.load(statement.target, operands, statement.results.size());
            case Kind::atomic: return {accesses_.atomic(statement.op, statement.target, operands)};
            case Kind::subgroup: return write_subgroup_operation(builder_, statement, operands);
            case Kind::store: accesses_.store(statement.target, operands); break;
            case Kind::barrier: write_barrier(); break;
            case Kind::fence: write_fence(statement.target != 0); break;
            case Kind::branch:
                write_branch(operands[0], statement.body, statement.otherwise);
                break;
            case Kind::block: write_loop(statement.body.front(), statement.target); break;
            case Kind::jump: branch_to(jump_targets_.at(statement.target)); break;
            default:
                base::fail(ErrorCode::internal,
                           "SPIR-V is written only for scalar programs with structured jumps");
        }
        return {};
    }

    Id memory_semantics(bool orders_buffers) {
        const ir::Bits for_shared_memory = ir::Bits{spv::MemorySemanticsAcquireReleaseMask} |
                                           spv::MemorySemanticsWorkgroupMemoryMask;
        const ir::Bits for_buffers = orders_buffers ? spv::MemorySemanticsUniformMemoryMask : 0;
        return builder_.integer(for_shared_memory | for_buffers).id;
    }

    void write_barrier() {
        const bool orders_buffers = std::ranges::any_of(usage_.arrays, [&](const auto& entry) {
            const auto& [index, use] = entry;
            return program_.arrays[index].space == ir::Space::buffer && use.read && use.written;
        });
        const Id group = builder_.integer(spv::ScopeWorkgroup).id;
        builder_.emit(spv::OpControlBarrier, {group, group, memory_semantics(orders_buffers)});
    }

    void write_fence(bool orders_buffers) {
        const Id scope =
            builder_.integer(orders_buffers ? spv::ScopeDevice : spv::ScopeWorkgroup).id;
        builder_.emit(spv::OpMemoryBarrier, {scope, memory_semantics(orders_buffers)});
    }

    // Control flow.

    void start_block(Id label) {
        builder_.start_block(label);
        is_in_block_ = true;
    }

    /// Ends the current block, unless a jump has.
    void branch_to(Id label) {
        if (is_in_block_) {
            builder_.emit(spv::OpBranch, {label});
            reached_.insert(label);
            is_in_block_ = false;
        }
    }

    /// Starts the block after a selection or a loop, which must exist even if nothing reaches it.
    void start_merge_block(Id label) {
        start_block(label);
        if (!reached_.contains(label)) {
            builder_.emit(spv::OpUnreachable);
            is_in_block_ = false;
        }
    }

    void write_branch(const SpirvValue& condition, const ir::Statements& body,
                      const ir::Statements& otherwise) {
        const Id merge = builder_.new_id();
        const Id if_true = builder_.new_id();
        const Id if_false = otherwise.empty() ? merge : builder_.new_id();
        builder_.emit(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
        builder_.emit(spv::OpBranchConditional, {condition.id, if_true, if_false});
        reached_.insert(if_false);
        start_block(if_true);
        write(body);
        branch_to(merge);
        if (!otherwise.empty()) {
            start_block(if_false);
            write(otherwise);
            branch_to(merge);
        }
        start_merge_block(merge);
    }

    void write_loop(const Statement& loop, std::uint32_t exit_label) {
        const Id header = builder_.new_id();
        const Id body = builder_.new_id();
        const Id next_iteration = builder_.new_id();
        const Id merge = builder_.new_id();
        jump_targets_[loop.target] = next_iteration;
        jump_targets_[exit_label] = merge;

        branch_to(header);
        start_block(header);
        builder_.emit(spv::OpLoopMerge, {merge, next_iteration, spv::LoopControlMaskNone});
        branch_to(body);
        start_block(body);
        write(loop.body);
        branch_to(next_iteration);
        start_block(next_iteration);
        branch_to(header);
        start_merge_block(merge);
    }

    const ir::Program& program_;
    const hal::Description& device_;
    Usage usage_;
    ir::DefUse def_use_;
    SpirvBuilder builder_;
    SpirvArithmetic arithmetic_;
    SpirvArrays arrays_;
    SpirvAccesses accesses_;

    SpirvValues results_;  // By value. The id is 0 for one in a variable.
    std::map<ir::Value, Id> variables_;
    std::map<std::uint32_t, Id> jump_targets_;  // By the IR's label.
    std::set<Id> reached_;                      // The blocks that something branches to.
    bool is_in_block_ = true;                   // Whether the current block has not been ended.
    std::size_t depth_ = 0;
};

}  // namespace

KernelCode write_spirv(const ir::Program& program, const hal::Description& device,
                       ir::TypeSet native_types) {
    return SpirvWriter(program, device, native_types).write();
}

}  // namespace polyglaze::compiler
