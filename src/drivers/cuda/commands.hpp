#pragma once

#include "drivers/cuda/context.hpp"
#include "hal/command.hpp"

namespace polyglaze::cuda {

/// Puts a command into a stream. The context must be current.
void enqueue(const Context& context, StreamHandle stream, const hal::Command& command);

}  // namespace polyglaze::cuda
