#pragma once

#include <span>

#include "compute/built_kernel.hpp"
#include "image/codegen/pass_kernel.hpp"
#include "image/pixels/tile_buffer.hpp"

// Writes a pass's arguments into the slots that its `PassKernel` gives them. None of the `bind_`
// functions allocates memory.

namespace polyglaze::image {

void set_integers(const UniformSlot& slot, std::initializer_list<std::int64_t> numbers,
                  compute::KernelArguments& arguments);
void set_floats(const UniformSlot& slot, std::span<const double> numbers,
                compute::KernelArguments& arguments);

/// Sets an edge's reach and map, and the size of its input.
void bind_footprint(const PassKernel::Edge& edge, const Footprint& footprint, const Size& input,
                    compute::KernelArguments& arguments);

/// Arguments with a place for every slot of the kernel.
compute::KernelArguments make_arguments(const PassKernel& kernel);

/// Sets what stays the same for all tiles of a render: the filters' parameters, the conversions'
/// numbers, the reaches, the maps and the images' sizes.
void bind_parameters(const PassKernel& kernel, const Plan& plan, const Graph& graph,
                     const Pass& pass, compute::KernelArguments& arguments);

/// Sets the buffer or texture of `kernel.output` or of one of `kernel.inputs`, and says which
/// pixels it holds. For a paged input, `tile` holds the frames and the page table.
void bind_image(const PassKernel::Image& image, const Packing& packing, const TileBuffer& tile,
                compute::KernelArguments& arguments);

/// Makes a compute kernel compute `area`, and returns the work groups to launch. A kernel that
/// draws takes a viewport instead.
std::array<std::uint64_t, 3> bind_area(const PassKernel& kernel, const Graph& graph,
                                       const Pass& pass, const Rect& area,
                                       compute::KernelArguments& arguments);

}  // namespace polyglaze::image
