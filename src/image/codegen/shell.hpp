#pragma once

#include <map>

#include "compiler/frontend/link.hpp"
#include "compute/built_shader.hpp"
#include "image/pixels/tile_buffer.hpp"
#include "image/plan/plan.hpp"

namespace polyglaze::image {

template <class Value>
using ByImage = std::map<ImageId, Value>;

/// A pass as a compute shader or a fragment shader. Its text depends on no size and no parameter's
/// value.
struct Shell {
    compiler::Shader shader;
    compute::ShaderArguments arguments;  ///< Those that follow from the plan.
};

Shell write_shell(const Plan& plan, const Graph& graph, const Pass& pass);

/// Sets the filters' parameters, the numbers of the conversions, the reaches and the maps.
void bind_parameters(const Graph& graph, const Pass& pass, compute::ShaderArguments& arguments);

/// Sets the arguments for a pass's inputs and its result. `pieces` has an entry for each slot, and
/// so has `pages`, for the inputs that are read in pages.
void bind_images(const Plan& plan, const Graph& graph, const Pass& pass,
                 const ByImage<TileBuffer>& pieces, const ByImage<TileBuffer>& pages,
                 compute::ShaderArguments& arguments);

}  // namespace polyglaze::image
