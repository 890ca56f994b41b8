#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "drivers/registry.hpp"

// For APIs whose vendors each install a library (an ICD). We load those libraries ourselves, so
// each is probed, and may be left out, by itself.

namespace polyglaze::drivers {

struct Vendor {
    /// The file that names its library, or else that library. It is the `source` of its adapters.
    std::string name;
    std::string library;
    std::string error;  ///< If not empty, why there is no library to load.
};

/// Gives the environment variables with which a driver finds only the vendor of that name.
using VendorEnvironment = std::function<std::map<std::string, std::string>(const std::string&)>;

/// Returns the vendors that the search asks for.
std::vector<Vendor> vendors_wanted_by(const Search& search, std::vector<Vendor> installed);

/// Returns a candidate for each vendor that has a library.
std::vector<Candidate> candidates_of(const std::vector<Vendor>& vendors,
                                     const VendorEnvironment& environment_for_only);

}  // namespace polyglaze::drivers
