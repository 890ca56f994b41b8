#include "compiler/frontend/spirv/tools.hpp"

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "compiler/frontend/spirv/module.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::spirv {
namespace {

constexpr spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;

spvtools::MessageConsumer collect_into(std::string& log) {
    return [&log](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
        log.append(message).append("; ");
    };
}

/// Counts the instructions that a module would have after inlining, whose growth can be
/// exponential.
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

void require_small_when_inlined(const Words& module) {
    compiler::require_within(InlinedSize(Module(module)).total(), compiler::max_instructions,
                             "instructions after inlining");
}

Words run_passes(spvtools::Optimizer& optimizer, const Words& module) {
    const auto start = base::Clock::now();
    std::string log;
    optimizer.SetMessageConsumer(collect_into(log));
    // A user's module has been validated. glslang's output may have a `uniform bool`, which is
    // harmless but which the validator would refuse.
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    Words changed;
    if (!optimizer.Run(module.data(), module.size(), &changed, options)) {
        base::fail(ErrorCode::internal, "optimizing SPIR-V failed: {}", log);
    }
    base::trace().add_since("front end", "SPIRV-Tools", start);
    return changed;
}

}  // namespace

std::string validation_errors(const Words& module) {
    std::string log;
    spvtools::SpirvTools tools(environment);
    tools.SetMessageConsumer(collect_into(log));
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true);
    return tools.Validate(module.data(), module.size(), options) ? ""
                                                                 : log.substr(0, log.rfind(';'));
}

Words specialize(const Words& module, const std::map<std::uint32_t, Words>& values) {
    require_small_when_inlined(module);
    const std::unordered_map<std::uint32_t, Words> patterns(values.begin(), values.end());
    spvtools::Optimizer optimizer(environment);
    optimizer.RegisterPass(spvtools::CreateStripNonSemanticInfoPass())
        .RegisterPass(spvtools::CreateFlattenDecorationPass())
        .RegisterPass(spvtools::CreateRemoveDontInlinePass())
        .RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(patterns))
        .RegisterPass(spvtools::CreateFreezeSpecConstantValuePass())
        .RegisterPass(spvtools::CreateFoldSpecConstantOpAndCompositePass());
    return run_passes(optimizer, module);
}

Words inline_and_simplify(const Words& module) {
    require_small_when_inlined(module);
    spvtools::Optimizer optimizer(environment);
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
        // The access chains that are dead by now would keep their variables in memory.
        .RegisterPass(spvtools::CreateAggressiveDCEPass())
        .RegisterPass(spvtools::CreateSSARewritePass())
        .RegisterPass(spvtools::CreateAggressiveDCEPass())
        .RegisterPass(spvtools::CreateDeadBranchElimPass())
        .RegisterPass(spvtools::CreateBlockMergePass());
    return run_passes(optimizer, module);
}

std::string capability_name(std::uint32_t capability) {
    const std::string text =
        disassemble({spv::MagicNumber, spv::Version, 0, 1, 0,
                     2 << spv::WordCountShift | spv::OpCapability, capability});
    return std::string(base::trim(text.substr(text.rfind(' '))));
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
