#include "hal/program.hpp"

#include <algorithm>

namespace polyglaze::hal {

bool ProgramLayout::writes(ArgumentLayout::Kind kind) const {
    return std::ranges::any_of(arguments, [&](const ArgumentLayout& argument) {
        return argument.kind == kind && argument.access != Access::read;
    });
}

ProgramLayout Reflection::layout() const {
    ProgramLayout layout;
    for (const KernelParameter& parameter : parameters) {
        layout.arguments.push_back(
            {parameter.kind, parameter.written ? Access::read_write : Access::read});
    }
    return layout;
}

}  // namespace polyglaze::hal
