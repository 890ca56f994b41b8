#pragma once

#include <cstdint>
#include <limits>

#include "compiler/ir/program.hpp"

// The loop probe, for a device that cuts loops short. llvmpipe gives all loops of an invocation one
// budget of iterations. Once that is spent, it leaves every loop at the end of its current
// iteration, and tells nobody. So a short loop at the very end of a kernel completes only if all
// loops before it did, and those need no change.
//
// The probe's length comes from the launch, so that no compiler can remove the loop.
//
// - A compute kernel gets one more buffer, of two words. It loads the length from the first, and
//   sets the second to 1 if the probe is cut short.
// - A fragment shader can write only its target. It gets one more uniform, with the length. While
//   that is 0 the shader draws as usual. Otherwise it draws ones if the probe is cut short, and
//   zeros if not.

namespace polyglaze::ir {

/// The `Array::slot` of that buffer or uniform.
inline constexpr std::uint32_t loop_probe_slot = std::numeric_limits<std::uint32_t>::max();

/// Appends the probe, unless the program's loops are sure to take fewer than `max_iterations` in
/// all. No optimization may follow.
void add_loop_probe(Program& program, std::uint64_t max_iterations);

}  // namespace polyglaze::ir
