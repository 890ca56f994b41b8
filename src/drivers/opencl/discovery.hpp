#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "drivers/vendors.hpp"
#include "hal/driver.hpp"

// Finding the installed OpenCL vendors and their devices, as the system's loader would.

namespace polyglaze::opencl {

/// The name of Polyglaze's own OpenCL platform, which must never be taken for a vendor.
inline constexpr const char* platform_name = "Polyglaze";

/// Where to look for vendors' libraries.
struct VendorSearch {
    /// A folder of .icd files, one such file, or a library's name. Empty means the system's
    /// folder. Only in that case, and only if no vendor is found, is the system's loader tried.
    std::filesystem::path vendors;
    std::vector<std::string> extra_libraries;
    bool may_use_loader = true;

    static VendorSearch from_environment();
};

using drivers::Vendor;

/// Lists the vendors in a stable order, without loading any. If there is none, the result is one
/// entry with the name of the folder and an error.
std::vector<Vendor> vendors_of(const VendorSearch& search);

/// Returns the environment variables with which a search finds that vendor alone.
std::map<std::string, std::string> environment_for_only(const std::string& vendor);

/// Loads each vendor's library directly, so that a bad one can be left out, and lists its devices.
hal::Discovery discover(std::span<const Vendor> vendors);

}  // namespace polyglaze::opencl
