#pragma once

#include "drivers/registry.hpp"
#include "polyglaze/probing.hpp"
#include "runtime/devices/cache.hpp"

// Probing: trying a driver's libraries in a helper process before this process loads them, so that
// a bad one cannot crash or hang the application.

namespace polyglaze::runtime {

/// Finds a driver's devices. It loads only the libraries that are not known to crash or hang, and
/// leaves out the devices that compute wrongly. The results of probes are kept in the cache. If no
/// helper can be started, every library is trusted.
hal::Discovery discover_safely(Cache& cache, const drivers::Driver& driver,
                               const drivers::Search& search);

/// See `polyglaze::Device::set_probing`.
void set_probing(Probing probing) noexcept;

}  // namespace polyglaze::runtime
