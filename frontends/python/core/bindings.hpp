#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "polyglaze/polyglaze.hpp"

// The extension module `polyglaze._core`: the C++ API nearly as it is. The package's Python files
// add what is particular to NumPy, pickling and Dask.

namespace polyglaze::python {

namespace nb = nanobind;
using namespace nb::literals;

/// An empty `ColorSpace` is None in Python.
std::optional<ColorSpace> space_or_none(const ColorSpace& space);

void bind_devices(nb::module_& module);
void bind_filters(nb::module_& module);
void bind_formats(nb::module_& module);
void bind_images(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_pipelines(nb::module_& module);
void bind_tensors(nb::module_& module);

}  // namespace polyglaze::python
