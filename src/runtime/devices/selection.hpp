#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/devices/device_list.hpp"

// What POLYGLAZE_DEVICE means, to the library and to every front end.

namespace polyglaze::runtime {

struct Selection {
    enum class Kind { automatic, all, named };

    Kind kind = Kind::named;
    std::vector<DevicePtr> devices;  ///< Never empty.
    bool names_an_api = false;
};

/// Whether one of the selection's selectors is an API or a device's id, and not only hardware.
bool names_an_api(std::string_view selection);

/// The devices that POLYGLAZE_DEVICE selects from the list. Absent if it is unset or empty. Raises
/// `no_device` if one of its selectors matches nothing.
///
/// A front end that works in one `api` gets only devices of that API. A selector is skipped if it
/// names another API, or matches only the list's other devices. If that leaves none, the variable
/// counts as unset.
std::optional<Selection> selection_from_environment(const DeviceList& list,
                                                    std::string_view api = {});

}  // namespace polyglaze::runtime
