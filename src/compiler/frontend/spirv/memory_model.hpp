#pragma once

#include "compiler/frontend/spirv/module.hpp"

namespace polyglaze::spirv {

/// Whether any access to a buffer or an image is marked as volatile or as non-private. In Vulkan's
/// memory model, such marks take the place of the decorations `Coherent` and `Volatile`.
bool has_coherent_accesses(const Module& module);

}  // namespace polyglaze::spirv
