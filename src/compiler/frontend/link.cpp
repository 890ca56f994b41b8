#include "compiler/frontend/link.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "base/archive.hpp"
#include "compiler/frontend/glslang.hpp"
#include "compiler/frontend/spirv/module.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/frontend/spirv/zero_fill.hpp"

namespace polyglaze::compiler {
namespace {

using spirv::Id;
using spirv::Instruction;

struct Linkage {
    std::string symbol;
    spv::LinkageType type;
};

/// Chooses a function's linkage by its name.
using LinkageRule = std::function<std::optional<Linkage>(const std::string&)>;

std::vector<Id> results_of(const spirv::Module& module,
                           const std::function<bool(const Instruction&)>& wanted) {
    std::vector<Id> ids;
    for (const Instruction& instruction : module.instructions) {
        if (wanted(instruction)) {
            ids.push_back(instruction.result);
        }
    }
    std::ranges::sort(ids);
    return ids;
}

bool is_name_of(const Instruction& instruction, const std::vector<Id>& ids) {
    return instruction.op == spv::OpName &&
           std::ranges::binary_search(ids, instruction.operands[0]);
}

std::map<Id, Linkage> choose_linkages(const spirv::Module& module, const LinkageRule& rule) {
    const auto functions = results_of(
        module, [](const Instruction& instruction) { return instruction.op == spv::OpFunction; });
    std::map<Id, Linkage> linkages;
    for (const Instruction& instruction : module.instructions) {
        if (is_name_of(instruction, functions)) {
            if (auto linkage = rule(std::string(spirv::without_signature(instruction.text(1))))) {
                linkages.emplace(instruction.operands[0], std::move(*linkage));
            }
        }
    }
    return linkages;
}

/// A stub has no variables of its own, so no name or decoration refers to what this removes.
void strip_imported_bodies(spirv::Module& module, const std::map<Id, Linkage>& linkages) {
    std::vector<Instruction> kept;
    bool importing = false;
    for (Instruction& instruction : module.instructions) {
        if (instruction.op == spv::OpFunction) {
            const auto found = linkages.find(instruction.result);
            importing = found != linkages.end() && found->second.type == spv::LinkageTypeImport;
        }
        if (!importing || instruction.op == spv::OpFunction ||
            instruction.op == spv::OpFunctionParameter || instruction.op == spv::OpFunctionEnd) {
            kept.push_back(std::move(instruction));
        }
    }
    module.instructions = std::move(kept);
}

spirv::Words with_linkage(spirv::Module module, const LinkageRule& rule) {
    const std::map<Id, Linkage> linkages = choose_linkages(module, rule);
    strip_imported_bodies(module, linkages);

    std::vector<Instruction>& instructions = module.instructions;
    auto place = std::ranges::find_if(instructions, [](const Instruction& instruction) {
        return instruction.op >= spv::OpTypeVoid && instruction.op <= spv::OpTypeFunction;
    });
    for (const auto& [function, linkage] : linkages) {
        Instruction decoration{spv::OpDecorate, 0, 0, {function, spv::DecorationLinkageAttributes}};
        decoration.append_text(linkage.symbol);
        decoration.operands.push_back(linkage.type);
        place = instructions.insert(place, std::move(decoration));
    }
    instructions.insert(instructions.begin(), {spv::OpCapability, 0, 0, {spv::CapabilityLinkage}});
    return module.binary();
}

void rename_uniforms(spirv::Module& module, std::string_view prefix) {
    const auto uniforms = results_of(module, [](const Instruction& instruction) {
        return instruction.op == spv::OpVariable &&
               instruction.operands[0] == spv::StorageClassUniformConstant;
    });
    for (Instruction& instruction : module.instructions) {
        if (is_name_of(instruction, uniforms)) {
            const std::string name = linked_uniform(prefix, instruction.text(1));
            instruction.operands.resize(1);
            instruction.append_text(name);
        }
    }
}

spirv::Words prepare_part(const Shader::Instance& instance) {
    spirv::Module module(instance.part->module);
    spirv::zero_fill_variables(module);
    std::erase_if(module.instructions, [](const Instruction& instruction) {
        return instruction.op == spv::OpEntryPoint || instruction.op == spv::OpExecutionMode;
    });
    rename_uniforms(module, instance.prefix);
    return with_linkage(std::move(module), [&](const std::string& name) -> std::optional<Linkage> {
        if (name == "main") {
            return Linkage{instance.prefix + "_main", spv::LinkageTypeExport};
        }
        if (name.starts_with(import_prefix)) {
            return Linkage{instance.prefix + "_" + name.substr(import_prefix.size()),
                           spv::LinkageTypeImport};
        }
        return std::nullopt;
    });
}

spirv::Words prepare_shell(const Shader& shader) {
    spirv::Module module(
        compile_glsl(shader.shell, "generated code", Uncalled::keep, shader.stage));
    return with_linkage(std::move(module), [&](const std::string& name) -> std::optional<Linkage> {
        for (const Shader::Instance& instance : shader.instances) {
            if (name.starts_with(instance.prefix + "_")) {
                const bool stub = name == instance.prefix + "_main";
                return Linkage{name, stub ? spv::LinkageTypeImport : spv::LinkageTypeExport};
            }
        }
        return std::nullopt;
    });
}

}  // namespace

std::string Shader::identity() const {
    std::string bytes = base::pack(shell, stage, is_vector, reaches);
    for (const Instance& instance : instances) {
        bytes += base::pack(instance.prefix, instance.part->digest);
    }
    return bytes;
}

std::string linked_uniform(std::string_view prefix, std::string_view name) {
    return std::string(prefix).append("_u").append(name);
}

spirv::Words link(const Shader& shader) {
    std::vector<spirv::Words> modules{prepare_shell(shader)};
    for (const Shader::Instance& instance : shader.instances) {
        modules.push_back(prepare_part(instance));
    }
    return spirv::inline_and_simplify(spirv::link(modules));
}

}  // namespace polyglaze::compiler
