#pragma once

#include <filesystem>
#include <map>
#include <span>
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

struct Vendor {
    std::string name;  ///< An .icd file or a library. It is the `source` of its adapters.
    std::string library;
    std::string flaw;  ///< Why there is no library to load, if there is none.
};

/// In a stable order. This loads nothing. A search that finds none gives its folder, with a flaw.
std::vector<Vendor> vendors_of(const VendorSearch& search);

/// The environment variables with which a search finds that vendor alone.
std::map<std::string, std::string> environment_for_only(const std::string& vendor);

/// Loads each vendor's library directly, so that a bad one can be left out, and lists its devices.
hal::Discovery discover(std::span<const Vendor> vendors);

}  // namespace polyglaze::opencl
