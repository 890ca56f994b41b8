#include "compiler/frontend/spirv/module.hpp"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <span>

#include "base/fail.hpp"

namespace polyglaze::spirv {
namespace {

constexpr std::size_t header_words = 5;

Instruction decode(std::span<const std::uint32_t> words) {
    Instruction instruction;
    instruction.op = static_cast<spv::Op>(words.front() & spv::OpCodeMask);
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(instruction.op, &has_result, &has_type);
    auto next = words.begin() + 1;
    if (has_type && next != words.end()) {
        instruction.type = *next++;
    }
    if (has_result && next != words.end()) {
        instruction.result = *next++;
    }
    instruction.operands.assign(next, words.end());
    return instruction;
}

}  // namespace

std::string Instruction::text(std::size_t operand) const {
    const auto words = std::span(operands).subspan(operand);
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
    return std::string(bytes.substr(0, bytes.find('\0')));
}

Module::Module(const Words& binary) {
    if (binary.size() < header_words || binary.front() != spv::MagicNumber) {
        base::fail(ErrorCode::internal, "not a SPIR-V module");
    }
    header.assign(binary.begin(), binary.begin() + header_words);
    for (auto rest = std::span(binary).subspan(header_words); !rest.empty();) {
        const std::size_t length = rest.front() >> spv::WordCountShift;
        if (length == 0 || length > rest.size()) {
            base::fail(ErrorCode::internal, "a SPIR-V instruction runs past its module");
        }
        instructions.push_back(decode(rest.first(length)));
        rest = rest.subspan(length);
    }
}

Words Module::binary() const {
    Words words = header;
    for (const Instruction& instruction : instructions) {
        const std::size_t start = words.size();
        words.push_back(instruction.op);
        for (const Id id : {instruction.type, instruction.result}) {
            if (id != 0) {
                words.push_back(id);
            }
        }
        words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
        words[start] |= static_cast<std::uint32_t>(words.size() - start) << spv::WordCountShift;
    }
    return words;
}

Id Module::entry_point() const {
    return std::ranges::find(instructions, spv::OpEntryPoint, &Instruction::op)->operands.at(1);
}

void Module::prepend_to_entry_point(const std::vector<Instruction>& code) {
    // A function's code starts after its label and its variables.
    const auto label = std::ranges::find(instructions, entry_point(), &Instruction::result) + 1;
    const auto is_variable = [](const Instruction& instruction) {
        return instruction.op == spv::OpVariable;
    };
    instructions.insert(std::find_if_not(label + 1, instructions.end(), is_variable), code.begin(),
                        code.end());
}

std::string op_name(spv::Op op) {
    return std::string("Op") + spvOpcodeString(op);
}

}  // namespace polyglaze::spirv
