#include "drivers/vendors.hpp"

namespace polyglaze::drivers {

std::vector<Vendor> vendors_wanted_by(const Search& search, std::vector<Vendor> installed) {
    if (!search.only_source.empty()) {
        std::erase_if(installed,
                      [&](const Vendor& vendor) { return vendor.name != search.only_source; });
    }
    return installed;
}

std::vector<Candidate> candidates_of(const std::vector<Vendor>& vendors,
                                     const VendorEnvironment& environment_for_only) {
    std::vector<Candidate> candidates;
    for (const Vendor& vendor : vendors) {
        if (vendor.error.empty()) {
            candidates.push_back({.name = vendor.name,
                                  .source = vendor.name,
                                  .library = vendor.library,
                                  .environment = environment_for_only(vendor.name)});
        }
    }
    return candidates;
}

}  // namespace polyglaze::drivers
