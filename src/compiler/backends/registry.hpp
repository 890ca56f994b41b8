#pragma once

#include "compiler/backends/backend.hpp"

// The list of back ends.

namespace polyglaze::compiler {

/// Raises `unsupported` if no back end writes that format.
const Backend& backend_for(hal::CodeFormat format);

/// The example devices of all back ends. The first is the default.
std::vector<ExampleDevice> example_devices();

}  // namespace polyglaze::compiler
