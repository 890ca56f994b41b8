#include "compiler/spirv/zero_fill.hpp"

#include <algorithm>
#include <map>

namespace polyglaze::spirv {

void zero_fill_variables(Module& module) {
    std::vector<Instruction>& instructions = module.instructions;
    std::map<Id, Id> pointees;
    std::vector<Instruction> zeros;
    std::vector<Instruction> stores;
    const auto zero_for = [&](const Instruction& variable) {
        return zeros
            .emplace_back(
                Instruction{spv::OpConstantNull, pointees.at(variable.type), module.new_id()})
            .result;
    };
    Id entry_point = 0;
    for (Instruction& instruction : instructions) {
        Words& operands = instruction.operands;
        const bool lacks_value = instruction.op == spv::OpVariable && operands.size() == 1;
        if (instruction.op == spv::OpEntryPoint) {
            entry_point = operands[1];
        } else if (instruction.op == spv::OpTypePointer) {
            pointees[instruction.result] = operands[1];
        } else if (lacks_value && operands[0] == spv::StorageClassFunction) {
            operands.push_back(zero_for(instruction));
        } else if (lacks_value && operands[0] == spv::StorageClassPrivate) {
            stores.push_back({spv::OpStore, 0, 0, {instruction.result, zero_for(instruction)}});
        }
    }
    // The entry point's code starts after its label and its variables.
    const auto label = std::ranges::find(instructions, entry_point, &Instruction::result) + 1;
    const auto is_variable = [](const Instruction& instruction) {
        return instruction.op == spv::OpVariable;
    };
    instructions.insert(std::find_if_not(label + 1, instructions.end(), is_variable),
                        stores.begin(), stores.end());
    instructions.insert(std::ranges::find(instructions, spv::OpFunction, &Instruction::op),
                        zeros.begin(), zeros.end());
}

}  // namespace polyglaze::spirv
