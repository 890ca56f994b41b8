#include "compiler/frontend/spirv/normalize.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::spirv {
namespace {

void rewrite_copies(Module& module) {
    std::map<Id, Id> pointees;  // By pointer type.
    std::map<Id, Id> types;     // By value.
    std::vector<Instruction> rewritten;
    for (Instruction& instruction : module.instructions) {
        const Words& operands = instruction.operands;
        types[instruction.result] = instruction.type;
        if (instruction.op == spv::OpTypePointer) {
            pointees[instruction.result] = operands[1];
        } else if (instruction.op == spv::OpInBoundsAccessChain ||
                   (instruction.op == spv::OpCopyObject && pointees.contains(instruction.type))) {
            instruction.op = spv::OpAccessChain;
        } else if (instruction.op == spv::OpCopyMemory) {
            const Id value = module.new_id();
            rewritten.push_back({spv::OpLoad, pointees[types[operands[1]]], value, {operands[1]}});
            instruction = {spv::OpStore, 0, 0, {operands[0], value}};
        }
        rewritten.push_back(std::move(instruction));
    }
    module.instructions = std::move(rewritten);
}

/// Turns the initializers of globals and of the entry point's variables into stores. Inlining does
/// the same for the variables of other functions.
void store_initializers(Module& module) {
    const Id entry_point = module.entry_point();
    Id function = 0;
    std::vector<Instruction> stores;
    for (Instruction& instruction : module.instructions) {
        Words& operands = instruction.operands;
        function = instruction.op == spv::OpFunction ? instruction.result : function;
        if (instruction.op == spv::OpVariable && operands.size() > 1 &&
            (operands[0] == spv::StorageClassPrivate || function == entry_point)) {
            stores.push_back({spv::OpStore, 0, 0, {instruction.result, operands[1]}});
            operands.pop_back();
        }
    }
    module.prepend_to_entry_point(stores);
}

}  // namespace

void choose_entry_point(Module& module, std::string_view name) {
    std::vector<std::string> names;
    std::vector<Instruction> chosen;
    for (const Instruction& instruction : module.instructions) {
        if (instruction.op == spv::OpEntryPoint &&
            instruction.operands[0] == spv::ExecutionModelGLCompute) {
            names.push_back(instruction.text(2));
            if (name.empty() || name == names.back()) {
                chosen.push_back(instruction);
            }
        }
    }
    if (names.empty()) {
        base::fail(ErrorCode::unsupported, "the module has no compute shader (GLCompute)");
    }
    if (chosen.size() != 1) {
        base::fail(ErrorCode::invalid_argument, "name one of the module's entry points: {}",
                   fmt::join(names, ", "));
    }
    const Words& kept = chosen.front().operands;
    std::erase_if(module.instructions, [&](const Instruction& instruction) {
        const bool is_mode =
            instruction.op == spv::OpExecutionMode || instruction.op == spv::OpExecutionModeId;
        return (instruction.op == spv::OpEntryPoint && instruction.operands != kept) ||
               (is_mode && instruction.operands[0] != kept[1]);
    });
}

void normalize(Module& module) {
    std::erase_if(module.instructions, [](const Instruction& instruction) {
        return instruction.op == spv::OpLine || instruction.op == spv::OpNoLine ||
               instruction.op == spv::OpNop;
    });
    rewrite_copies(module);
    store_initializers(module);
}

}  // namespace polyglaze::spirv
