#pragma once

#include <span>
#include <tuple>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// The few values that one component of a uniform is expected to have.
struct LikelyValues {
    std::uint32_t word = 0;  ///< The uniform's `Array::slot`, plus the index of the component.
    std::uint32_t least = 0;
    std::uint32_t most = 0;
};

/// Gives each loop that only reads shared memory an unrolled version for each likely value of the
/// `reaches` that it depends on, guessing that its bound has that value too. A test at run time
/// chooses among those and the loop as it was. Taps then have constant offsets, so that merged
/// lanes load each cell once.
void unroll_taps(Program& program, std::span<const LikelyValues> reaches);

}  // namespace polyglaze::ir
