#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// That of our own platform, which is never a vendor.
inline constexpr const char* platform_name = "Polyglaze";

/// Where to look for vendors' libraries.
struct VendorSearch {
    /// A folder of .icd files, one such file, or a library's name. Empty for the system's folder;
    /// only then does the system's loader stand in when no vendor is named.
    std::filesystem::path vendors;
    std::vector<std::string> extra_libraries;
    bool may_use_loader = true;

    static VendorSearch from_environment();
};

/// Loads each vendor's library directly, so that a bad one can be left out, and lists its devices.
/// `only`, an adapter's `source`, narrows the search to one of its vendors.
hal::Discovery discover(const VendorSearch& search, const std::string& only = {});

}  // namespace polyglaze::opencl
