#include "compiler/lower/lower.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "compiler/ir/verifier.hpp"
#include "compiler/limits.hpp"
#include "compiler/lower/instructions.hpp"
#include "compiler/passes/dead_code.hpp"

// Turns SPIR-V's structured control flow into the IR's nested blocks and loops. The merge block of
// a construct, a loop's continue target and each case of a switch come right after an IR block, so
// a branch to one of them is a jump out of that IR block. Every other SPIR-V block has one
// predecessor, and is lowered in place of the branch that leads to it.

namespace polyglaze::compiler {
namespace {

using Kind = ir::Statement::Kind;
using spirv::Id;
using spirv::Instruction;

/// A basic block: the instructions after a label, up to and including the terminator.
using BasicBlock = std::span<const Instruction>;

struct SwitchCase {
    ir::Bits value = 0;
    Id target = 0;
};

/// The cases of an OpSwitch, without its default. A value of 64 bits takes two words.
std::vector<SwitchCase> cases_of(const Instruction& terminator,
                                 const spirv::Definitions& definitions) {
    const spirv::Words& operands = terminator.operands;
    const std::size_t words = definitions.type_of(operands[0]).scalar == ir::Scalar::i64 ? 2 : 1;
    std::vector<SwitchCase> cases;
    for (std::size_t i = 2; i + words < operands.size(); i += words + 1) {
        const ir::Bits high = words == 2 ? operands[i + 1] : 0;
        cases.push_back({high << 32 | operands[i], operands[i + words]});
    }
    return cases;
}

std::vector<Id> successors_of(const Instruction& terminator,
                              const spirv::Definitions& definitions) {
    const spirv::Words& operands = terminator.operands;
    if (terminator.op == spv::OpBranch) {
        return {operands[0]};
    }
    if (terminator.op == spv::OpBranchConditional) {
        return {operands[1], operands[2]};
    }
    if (terminator.op != spv::OpSwitch) {
        return {};
    }
    std::vector<Id> targets{operands[1]};
    for (const SwitchCase& one : cases_of(terminator, definitions)) {
        targets.push_back(one.target);
    }
    return targets;
}

class ControlFlow {
public:
    ControlFlow(const spirv::Module& module, Context& context, KernelResources* kernel)
        : context_(context), builder_(context.builder), memory_(module, context, kernel) {
        const std::vector<Instruction>& all = module.instructions;
        if (std::ranges::count(all, spv::OpFunction, &Instruction::op) > 1) {
            base::fail(ErrorCode::unsupported, "recursion is not supported");
        }
        Id label = 0;
        for (std::size_t i = 0; i < all.size(); ++i) {
            if (all[i].op == spv::OpSpecConstantOp || all[i].op == spv::OpSpecConstantComposite) {
                lower_instruction(all[i], context_, memory_);
            } else if (all[i].op == spv::OpLabel) {
                label = all[i].result;
                entry_ = entry_ == 0 ? label : entry_;
                blocks_[label] = BasicBlock(all).subspan(i + 1, 0);
            } else if (label != 0 && all[i].op != spv::OpFunctionEnd) {
                blocks_[label] = {blocks_[label].data(), blocks_[label].size() + 1};
            }
        }
    }

    void lower_function() {
        within_block(function_end, [&] { lower_from(entry_); });
    }

private:
    static constexpr Id function_end = 0;

    /// Lowers `first` and what follows it, until every path has jumped out.
    void lower_from(Id first) {
        require_within(++depth_, max_nesting,
                       "levels of nested statements (each 'else if' is one; a switch has none)");
        for (std::optional<Id> next = first; next;) {
            const BasicBlock block = blocks_.at(*next);
            const Instruction* merge = block.size() > 1 ? &block[block.size() - 2] : nullptr;
            if (merge != nullptr && merge->op == spv::OpLoopMerge) {
                next = lower_loop(*next, merge->operands[0], merge->operands[1]);
                continue;
            }
            lower_body(*next);
            if (merge != nullptr && merge->op == spv::OpSelectionMerge) {
                next = within_block(merge->operands[0], [&] { lower_successors(*next); });
            } else {
                next = lower_terminator(*next);
            }
        }
        --depth_;
    }

    /// Wraps what `fill` lowers in an IR block that ends where the basic block `follower` starts.
    /// Returns `follower`, unless no path reaches it.
    std::optional<Id> within_block(Id follower, const std::function<void()>& fill) {
        const std::uint32_t label = builder_.new_label();
        labels_[follower] = label;
        builder_.append({.kind = Kind::block, .target = label, .body = builder_.nested(fill)});
        labels_.erase(follower);
        return reached_.contains(label) ? std::optional(follower) : std::nullopt;
    }

    std::optional<Id> lower_loop(Id header, Id merge, Id continue_target) {
        const auto lower_header = [&] {
            lower_body(header);
            lower_successors(header);
        };
        const auto lower_iteration = [&] {
            if (continue_target == header) {
                lower_header();
            } else if (within_block(continue_target, lower_header)) {
                lower_from(continue_target);
            }
        };
        return within_block(merge, [&] {
            const std::uint32_t label = labels_[header] = builder_.new_label();
            builder_.append(
                {.kind = Kind::loop, .target = label, .body = builder_.nested(lower_iteration)});
        });
    }

    void lower_body(Id id) {
        const BasicBlock block = blocks_.at(id);
        for (const Instruction& instruction : block.first(block.size() - 1)) {
            if (instruction.op == spv::OpPhi) {
                ir::Values values;
                for (const ir::Value variable : phi_variables_.at(instruction.result)) {
                    values.push_back(builder_.snapshot(variable));
                }
                context_.define(instruction.result, std::move(values));
            } else if (instruction.op != spv::OpLoopMerge &&
                       instruction.op != spv::OpSelectionMerge) {
                lower_instruction(instruction, context_, memory_);
            }
        }
    }

    void lower_successors(Id block) { continue_with(lower_terminator(block)); }

    void continue_with(std::optional<Id> block) {
        if (block) {
            lower_from(*block);
        }
    }

    /// Returns the successor, if the caller must lower that next instead of jumping to it.
    std::optional<Id> lower_terminator(Id block) {
        const Instruction& terminator = blocks_.at(block).back();
        const spirv::Words& operands = terminator.operands;
        switch (terminator.op) {
            case spv::OpBranch: return follow_edge(block, operands[0]);
            case spv::OpBranchConditional:
                return lower_branch(block, context_.values(operands[0])[0], operands[1],
                                    operands[2]);
            case spv::OpSwitch: lower_switch(block, terminator); return std::nullopt;
            case spv::OpReturn:
            case spv::OpUnreachable: return follow_edge(block, function_end);
            default: fail_unsupported(terminator);
        }
    }

    std::optional<Id> lower_branch(Id from, ir::Value condition, Id if_true, Id if_false) {
        if (builder_.known(condition) || if_true == if_false) {
            return follow_edge(from, builder_.known(condition) == 0 ? if_false : if_true);
        }
        // If one side only jumps away, the other needs no nesting.
        if (labels_.contains(if_true) != labels_.contains(if_false)) {
            const bool leaves_if_true = labels_.contains(if_true);
            jump_if(leaves_if_true ? condition : builder_.logical_not(condition), from,
                    leaves_if_true ? if_true : if_false);
            return follow_edge(from, leaves_if_true ? if_false : if_true);
        }
        ir::Statement branch{.kind = Kind::branch, .operands = {condition}};
        branch.body = builder_.nested([&] { continue_with(follow_edge(from, if_true)); });
        branch.otherwise = builder_.nested([&] { continue_with(follow_edge(from, if_false)); });
        builder_.append(std::move(branch));
        return std::nullopt;
    }

    void jump_if(ir::Value condition, Id from, Id to) {
        builder_.append({.kind = Kind::branch,
                         .operands = {condition},
                         .body = builder_.nested([&] { follow_edge(from, to); })});
    }

    /// A switch's cases, ordered so that each comes right after the one that falls through to it.
    std::vector<Id> ordered_cases(const Instruction& terminator) const {
        std::set<Id> cases;
        for (const Id target : successors_of(terminator, context_.definitions)) {
            if (!labels_.contains(target)) {
                cases.insert(target);
            }
        }
        std::map<Id, std::optional<Id>> next;
        std::set<Id> first_cases = cases;
        for (const Id id : cases) {
            next[id] = fallthrough_of(id, cases);
            first_cases.erase(next[id].value_or(function_end));
        }
        std::vector<Id> ordered;
        for (const Id first : first_cases) {
            for (std::optional<Id> id = first; id; id = next[*id]) {
                ordered.push_back(*id);
            }
        }
        return ordered;
    }

    std::optional<Id> fallthrough_of(Id start, const std::set<Id>& cases) const {
        std::set<Id> seen{start};
        for (std::vector<Id> pending{start}; !pending.empty();) {
            const Instruction& terminator = blocks_.at(pending.back()).back();
            pending.pop_back();
            for (const Id successor : successors_of(terminator, context_.definitions)) {
                if (labels_.contains(successor) || !seen.insert(successor).second) {
                    continue;
                }
                if (cases.contains(successor)) {
                    return successor;
                }
                pending.push_back(successor);
            }
        }
        return std::nullopt;
    }

    void lower_switch(Id from, const Instruction& terminator) {
        const std::vector<Id> cases = ordered_cases(terminator);
        std::vector<std::uint32_t> labels;
        labels.reserve(cases.size());
        for (const Id id : cases) {
            labels.push_back(labels_[id] = builder_.new_label());
        }
        ir::Statements earlier_cases = builder_.nested([&] { lower_dispatch(from, terminator); });
        for (std::size_t i = 0; i < cases.size(); ++i) {
            labels_.erase(cases[i]);
            earlier_cases = builder_.nested([&] {
                builder_.append(
                    {.kind = Kind::block, .target = labels[i], .body = std::move(earlier_cases)});
                lower_from(cases[i]);
            });
        }
        builder_.append({.kind = Kind::block,
                         .target = builder_.new_label(),
                         .body = std::move(earlier_cases)});
    }

    void lower_dispatch(Id from, const Instruction& terminator) {
        const ir::Value selector = context_.values(terminator.operands[0])[0];
        for (const auto [value, target] : cases_of(terminator, context_.definitions)) {
            const ir::Value wanted = builder_.constant(builder_.type(selector), value);
            jump_if(builder_.compare(ir::Op::iequal, selector, wanted), from, target);
        }
        follow_edge(from, terminator.operands[1]);
    }

    /// Sets the phis of `to`, and jumps there. If `to` has no label, there is no jump: `to` is
    /// returned, and the caller must lower it next.
    std::optional<Id> follow_edge(Id from, Id to) {
        for (const Instruction& phi : to == function_end ? BasicBlock() : blocks_.at(to)) {
            for (std::size_t i = 0; phi.op == spv::OpPhi && i < phi.operands.size(); i += 2) {
                if (phi.operands[i + 1] == from) {
                    assign_phi(phi.result, context_.values(phi.operands[i]));
                }
            }
        }
        const auto label = labels_.find(to);
        if (label == labels_.end()) {
            return to;
        }
        reached_.insert(label->second);
        builder_.append({.kind = Kind::jump, .target = label->second});
        return std::nullopt;
    }

    void assign_phi(Id phi, const ir::Values& values) {
        ir::Values& variables = phi_variables_[phi];
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (i == variables.size()) {
                variables.push_back(builder_.variable(builder_.type(values[i])));
            }
            builder_.assign(variables[i], values[i]);
        }
    }

    Context& context_;
    ir::Builder& builder_;
    Memory memory_;
    Id entry_ = 0;
    std::map<Id, BasicBlock> blocks_;
    std::map<Id, std::uint32_t> labels_;  // IR labels of the blocks that are reached by a jump.
    std::set<std::uint32_t> reached_;     // The IR labels that have been jumped to.
    std::map<Id, ir::Values> phi_variables_;
    std::uint64_t depth_ = 0;
};

ir::Program lower_module(const spirv::Module& module, Context& context, KernelResources* kernel) {
    ControlFlow(module, context, kernel).lower_function();

    ir::Program program = std::move(context.builder.program());
    for (const Instruction& instruction : module.instructions) {
        const spirv::Words& operands = instruction.operands;
        if (instruction.op == spv::OpExecutionMode && operands[1] == spv::ExecutionModeLocalSize) {
            program.group_size = {operands[2], operands[3], operands[4]};
        } else if (instruction.op == spv::OpDecorate &&
                   operands[1] == spv::DecorationNoContraction) {
            program.precise = true;
        }
    }
    ir::remove_dead_code(program);
    ir::checkpoint(program, "lowering");
    return program;
}

void require_filter_types(const spirv::Module& module) {
    for (const Instruction& instruction : module.instructions) {
        const bool is_half = instruction.op == spv::OpTypeFloat && instruction.operands[0] == 16;
        const bool is_long = instruction.op == spv::OpTypeInt && instruction.operands[0] == 64;
        if (is_half || is_long) {
            base::fail(ErrorCode::unsupported, "{} are supported only in compute kernels",
                       is_half ? "16-bit floats" : "64-bit integers");
        }
    }
}

ir::Program lower_and_record_uses(const spirv::Words& binary, Signature& signature,
                                  const Variant& variant,
                                  const std::optional<ir::SubgroupFeatures>& subgroups) {
    const spirv::Module module(binary);
    Context context(module);
    KernelResources kernel(context, signature, variant, subgroups);
    ir::Program program = lower_module(module, context, &kernel);
    program.group_size = signature.group_size;
    return program;
}

}  // namespace

ir::Program lower(const spirv::Words& binary) {
    const spirv::Module module(binary);
    require_filter_types(module);
    Context context(module);
    return lower_module(module, context, nullptr);
}

ir::Program lower_kernel(const spirv::Words& binary, Signature signature, const Variant& variant,
                         const ir::SubgroupFeatures& subgroups) {
    return lower_and_record_uses(binary, signature, variant, subgroups);
}

void record_resource_uses(const spirv::Words& binary, Signature& signature) {
    Variant any;
    for (const Resource& resource : signature.resources) {
        any.choices.push_back({.format = resource.format});
    }
    lower_and_record_uses(binary, signature, any, std::nullopt);
}

}  // namespace polyglaze::compiler
