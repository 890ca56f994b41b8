#include "compiler/frontend/spirv/zero_fill.hpp"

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
    for (Instruction& instruction : instructions) {
        Words& operands = instruction.operands;
        const bool lacks_value = instruction.op == spv::OpVariable && operands.size() == 1;
        if (instruction.op == spv::OpTypePointer) {
            pointees[instruction.result] = operands[1];
        } else if (lacks_value && operands[0] == spv::StorageClassFunction) {
            operands.push_back(zero_for(instruction));
        } else if (lacks_value && operands[0] == spv::StorageClassPrivate) {
            stores.push_back({spv::OpStore, 0, 0, {instruction.result, zero_for(instruction)}});
        }
    }
    module.prepend_to_entry_point(stores);
    instructions.insert(std::ranges::find(instructions, spv::OpFunction, &Instruction::op),
                        zeros.begin(), zeros.end());
}

}  // namespace polyglaze::spirv
