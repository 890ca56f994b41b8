#pragma once

#include "drivers/registry.hpp"

// The native driver: one device, the host's CPU, which runs machine code that we compile ourselves.

namespace polyglaze::native {

inline constexpr const char* api_name = "native";

drivers::Driver driver();

/// See `polyglaze::Device::set_threads`.
void set_threads(unsigned count);

}  // namespace polyglaze::native
