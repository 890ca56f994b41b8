#pragma once

#include "image/codegen/color/operations.hpp"

// The code for the color operations that read a table, which come from ICC profiles.
//
// The first argument of each has the index of its first entry in the table, then 1 if alpha passes
// unchanged, and for curves then the number of their entries. The second argument of a grid has the
// number of its points along each axis. The last axis varies fastest in the table.

namespace polyglaze::image::codegen {

/// A curve for each channel. Its entries lie closer together near 0, where curves are steep.
Color look_up_curves(const Color& color, const OperationArguments& arguments,
                     const PixelLoader& table);

/// A grid over three channels.
Color look_up_tetrahedral(const Color& color, const OperationArguments& arguments,
                          const PixelLoader& table);

/// For a grid over Lab, whose greys do not lie on the cells' diagonals.
Color look_up_trilinear(const Color& color, const OperationArguments& arguments,
                        const PixelLoader& table);

/// A grid over four inks: linear along the first, between two grids over the other three.
Color look_up_inks(const Color& color, const OperationArguments& arguments,
                   const PixelLoader& table);

}  // namespace polyglaze::image::codegen
