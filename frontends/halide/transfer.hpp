#pragma once

#include "cells.hpp"
#include "storage.hpp"

// Moving rectangles between the host and linear device memory, as fast as the device allows. In
// both directions a rectangle's `to` is the device's side. Both return once the host's memory is
// done with.

namespace polyglaze::halide {

void upload_rectangles(Place& place, Storage& to, const Cells& from, const Rectangles& rectangles);
void download_rectangles(Place& place, const Cells& to, Storage& from,
                         const Rectangles& rectangles);

}  // namespace polyglaze::halide
