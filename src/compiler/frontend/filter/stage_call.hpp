#pragma once

#include <functional>

#include "compiler/dsl/number.hpp"
#include "compiler/frontend/filter/stage_code.hpp"
#include "compiler/ir/inline.hpp"

// Calls a stage from an IR program that is being built, by inlining the stage's code.

namespace polyglaze::compiler {

/// What a stage needs from its caller. The functions may append statements.
struct StageImports {
    ir::Vec2 pixel;

    /// Gives the four floats of one of the stage's inputs at a pixel.
    std::function<ir::Numbers(std::size_t input, const ir::Vec2& pixel)> read;

    /// Gives a component of one of the uniform arrays of the stage's program.
    std::function<ir::Number(const ir::Array& uniform, ir::Number index)> uniform;

    ir::InlinedArrays* arrays = nullptr;  ///< See `InlineHooks::arrays`.

    /// If set, it is called before each `read`. The boolean is false where `pgz_sample` leaves the
    /// pixel out.
    std::function<void(std::size_t input, const ir::Vec2& pixel, ir::Number has_weight)> on_read;
};

/// Appends the stage's code to the program that `imports.pixel` is in. Returns the four floats of
/// the stage's result.
ir::Numbers inline_stage(const StageCode& code, const StageImports& imports);

}  // namespace polyglaze::compiler
