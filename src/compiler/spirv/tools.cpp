#include "compiler/spirv/tools.hpp"

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "compiler/limits.hpp"
#include "compiler/spirv/module.hpp"

namespace polyglaze::spirv {
namespace {

constexpr spv_target_env environment = SPV_ENV_UNIVERSAL_1_0;

spvtools::MessageConsumer collect_into(std::string& log) {
    return [&log](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
        log.append(message).append("; ");
    };
}

/// Counts what inlining would make of a module, without doing it: the growth can be exponential.
class InlinedSize {
public:
    explicit InlinedSize(const Module& module) {
        Id function = 0;
        for (const Instruction& instruction : module.instructions) {
            if (instruction.op == spv::OpEntryPoint) {
                entry_point_ = instruction.operands.at(1);
            } else if (instruction.op == spv::OpFunction) {
                function = instruction.result;
            } else if (instruction.op == spv::OpFunctionCall) {
                functions_[function].callees.push_back(instruction.operands.at(0));
            }
            ++functions_[function].size;
        }
    }

    std::uint64_t total() { return size_of(entry_point_); }

private:
    struct Function {
        std::uint64_t size = 0;
        std::vector<Id> callees;  // Those that are not yet part of `size`.
    };

    std::uint64_t size_of(Id id) {
        Function& function = functions_[id];
        for (const Id callee : std::exchange(function.callees, {})) {
            function.size =
                std::min(function.size + size_of(callee), compiler::max_instructions + 1);
        }
        return function.size;
    }

    std::map<Id, Function> functions_;
    Id entry_point_ = 0;
};

}  // namespace

Words link(const std::vector<Words>& modules) {
    std::string log;
    spvtools::Context context(environment);
    context.SetMessageConsumer(collect_into(log));
    Words linked;
    if (spvtools::Link(context, modules, &linked) != SPV_SUCCESS) {
        base::fail(ErrorCode::internal, "linking SPIR-V failed: {}", log);
    }
    return linked;
}

Words inline_and_simplify(const Words& module) {
    compiler::require_within(InlinedSize(Module(module)).total(), compiler::max_instructions,
                             "instructions after inlining");
    std::string log;
    spvtools::Optimizer optimizer(environment);
    optimizer.SetMessageConsumer(collect_into(log));
    optimizer.RegisterPass(spvtools::CreateEliminateDeadFunctionsPass())
        .RegisterPass(spvtools::CreateDeadBranchElimPass())
        .RegisterPass(spvtools::CreateMergeReturnPass())
        .RegisterPass(spvtools::CreateInlineExhaustivePass())
        .RegisterPass(spvtools::CreateEliminateDeadFunctionsPass())
        .RegisterPass(spvtools::CreatePrivateToLocalPass())
        .RegisterPass(spvtools::CreateScalarReplacementPass())
        .RegisterPass(spvtools::CreateLocalAccessChainConvertPass())
        .RegisterPass(spvtools::CreateLocalSingleBlockLoadStoreElimPass())
        .RegisterPass(spvtools::CreateLocalSingleStoreElimPass())
        .RegisterPass(spvtools::CreateSSARewritePass())
        .RegisterPass(spvtools::CreateAggressiveDCEPass())
        .RegisterPass(spvtools::CreateDeadBranchElimPass())
        .RegisterPass(spvtools::CreateBlockMergePass());

    // The input is glslang's own. The validator would refuse its `uniform bool`, which is harmless.
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    Words simplified;
    if (!optimizer.Run(module.data(), module.size(), &simplified, options)) {
        base::fail(ErrorCode::internal, "optimising SPIR-V failed: {}", log);
    }
    return simplified;
}

std::string disassemble(const Words& module) {
    std::string text;
    const auto style = SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT;
    if (!spvtools::SpirvTools(environment).Disassemble(module, &text, style)) {
        base::fail(ErrorCode::internal, "disassembling SPIR-V failed");
    }
    return text;
}

}  // namespace polyglaze::spirv
