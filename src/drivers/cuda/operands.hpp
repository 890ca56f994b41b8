#pragma once

#include <span>

#include "base/small_vector.hpp"
#include "drivers/cuda/memory.hpp"
#include "hal/command.hpp"

namespace polyglaze::cuda {

/// The buffer that an argument is, or null.
inline Memory* memory_in(const hal::Argument& argument) {
    if (const auto* binding = std::get_if<hal::Binding>(&argument)) {
        return static_cast<Memory*>(binding->memory);
    }
    const auto* memory = std::get_if<hal::Memory*>(&argument);
    return memory != nullptr ? static_cast<Memory*>(*memory) : nullptr;
}

/// The memory that some commands use, in the order of those commands.
class Operands {
public:
    struct Use {
        Memory* memory = nullptr;
        bool is_written = false;
    };

    Operands(const hal::Program& program, std::span<const hal::Argument> arguments) {
        add(program, arguments);
    }

    explicit Operands(std::span<const hal::Command> commands);

    std::span<const Use> uses() const { return uses_; }

    /// The application's streams for that memory, each once. Those of written memory come first.
    std::span<const StreamHandle> streams() const { return streams_; }

private:
    void add(const hal::Program& program, std::span<const hal::Argument> arguments);
    void add(hal::Memory& memory, bool is_written);

    base::SmallVector<Use, 32> uses_;
    base::SmallVector<StreamHandle> streams_;
};

}  // namespace polyglaze::cuda
