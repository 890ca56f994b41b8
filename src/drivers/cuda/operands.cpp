#include "drivers/cuda/operands.hpp"

#include <algorithm>

namespace polyglaze::cuda {

Operands::Operands(std::span<const hal::Command> commands) {
    for (const hal::Command& command : commands) {
        if (const auto* launch = std::get_if<hal::Launch>(&command)) {
            add(*launch->program, launch->arguments);
        } else if (const auto* upload = std::get_if<hal::Upload>(&command)) {
            add(*upload->to, true);
        } else if (const auto* download = std::get_if<hal::Download>(&command)) {
            add(*download->from, false);
        } else {
            const auto& copy = std::get<hal::Copy>(command);
            add(*copy.from, false);
            add(*copy.to, true);
        }
    }
}

void Operands::add(const hal::Program& program, std::span<const hal::Argument> arguments) {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (Memory* memory = memory_in(arguments[index])) {
            add(*memory, program.layout().arguments.at(index).access != hal::Access::read);
        }
    }
}

void Operands::add(hal::Memory& memory, bool is_written) {
    auto& ours = static_cast<Memory&>(memory);
    uses_.push_back({&ours, is_written});
    const std::optional<StreamHandle> stream = ours.stream();
    if (!stream) {
        return;
    }
    auto place = std::ranges::find(streams_, *stream);
    if (place == streams_.end()) {
        place = streams_.insert(place, *stream);
    }
    if (is_written) {
        std::iter_swap(streams_.begin(), place);
    }
}

}  // namespace polyglaze::cuda
