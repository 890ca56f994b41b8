#pragma once

#include <span>

#include "compiler/link.hpp"
#include "compute/built_shader.hpp"
#include "image/piece.hpp"
#include "image/plan.hpp"

namespace polyglaze::image {

/// A pass as a compute shader or a fragment shader. Its text depends on no size and no parameter's
/// value.
struct Shell {
    compiler::Shader shader;
    compute::ShaderArguments arguments;  ///< Those that are the same for every tile.
};

Shell write_shell(const Plan& plan, const Pass& pass);

/// The work groups that cover `area`.
std::array<std::uint64_t, 3> groups_for(const Pass& pass, const Rect& area);

/// Sets the arguments that make a pass compute `area`. `pieces` has an entry for each slot, and so
/// has `pages`, for the inputs that are read in pages.
void bind_tile(const Plan& plan, const Pass& pass, const Rect& area, std::span<const Piece> pieces,
               std::span<const Piece> pages, compute::ShaderArguments& arguments);

}  // namespace polyglaze::image
