#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "hal/driver.hpp"
#include "os/helper_process.hpp"
#include "polyglaze/probing.hpp"
#include "runtime/devices/cache.hpp"

// Trying drivers in a helper process, so that a bad one never gets into ours.

namespace polyglaze::runtime {

/// A driver that has yet to be loaded.
struct DriverCandidate {
    std::string api;  ///< This and the name are as in `UnusableDriver`.
    std::string name;
    std::string source;  ///< As in its adapters.
    std::string library;
    std::vector<std::string> device_apis;
    std::vector<std::string> files;        ///< Those that say what to load.
    os::HelperProcess::Settings settings;  ///< With these, its APIs find no other driver.
};

using Sources = std::set<std::string>;

/// Has `discover` load those that are not known to crash or hang, and leaves out the devices that
/// compute wrongly. Verdicts are kept in the cache. If no helper can be started, all are trusted.
hal::Discovery discover_safely(Cache& cache, std::span<const DriverCandidate> suspects,
                               const std::function<hal::Discovery(const Sources&)>& discover);

/// See `polyglaze::Device::set_probing`.
void set_probing(Probing probing) noexcept;

}  // namespace polyglaze::runtime
