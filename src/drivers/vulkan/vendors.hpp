#pragma once

#include <map>
#include <string>
#include <vector>

#include "drivers/vendors.hpp"

// Finding the installed Vulkan drivers (ICDs), as the system's loader would.

namespace polyglaze::vulkan {

using drivers::Vendor;

/// Whether the vendor is known to offer only a CPU.
bool is_software(const Vendor& vendor);

/// Returns the environment variables with which `find_vendors` finds that vendor alone.
std::map<std::string, std::string> environment_for_only(const std::string& vendor);

/// Lists the vendors in a stable order, without loading any. If the environment asks for something
/// that only the system's loader does, such as a layer, that loader is the only vendor.
std::vector<Vendor> find_vendors();

}  // namespace polyglaze::vulkan
