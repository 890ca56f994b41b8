#pragma once

#include <any>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hal/driver.hpp"

// The list of drivers. The runtime finds, probes and adopts devices only through this header, so a
// new driver is one folder here and one line in registry.cpp.

namespace polyglaze::drivers {

/// Limits a search for devices.
struct Search {
    /// If not empty, only the devices with this `hal::Adapter::source` are wanted.
    std::string only_source;

    /// Whether the API's system-wide loader may be called. A front end that is itself loaded by
    /// that loader must forbid it: the loader calls it while starting, and would deadlock.
    bool may_use_loader = true;
};

/// A library that a driver would load. It might crash or hang, so a helper process tries it first.
struct Candidate {
    std::string name;                ///< For messages, as in `UnusableDriver`.
    std::string source;              ///< The `source` of its adapters.
    std::string library;             ///< A path, or a name that the system looks up.
    std::vector<std::string> files;  ///< Configuration files and folders that say what to load.

    /// The environment variables with which the driver finds this candidate and no other.
    std::map<std::string, std::string> environment;
};

/// The `source` of each of some candidates.
using Sources = std::set<std::string>;

struct Driver {
    std::string name;               ///< The `api` of its `UnusableDriver`s.
    std::vector<std::string> apis;  ///< The values that `api` can have in its devices.

    /// Loads those of its candidates that are trusted, and lists their devices.
    std::function<hal::Discovery(const Search&, const Sources& trusted)> discover;

    /// Lists the libraries to probe, without loading any. Null for a driver that loads no vendor's
    /// library.
    std::function<std::vector<Candidate>(const Search&)> candidates;

    /// Returns the devices in a context of the application's, or nothing if the context is not of
    /// the type that the driver's header defines. Null for a driver that adopts no context.
    std::function<std::optional<std::vector<hal::Adapter>>(const std::any& context)> adopt;

    /// Tells, without loading anything, whether it could offer a device that is no CPU. Null for a
    /// driver that always could.
    std::function<bool()> may_offer_gpu;
};

/// All drivers, in order of preference: among equal devices, that of an earlier driver is chosen.
std::vector<Driver> registry();

/// Hands a context of the application's to the driver that defines its type.
std::vector<hal::Adapter> adopt(const std::any& context);

/// What to tell a user on whose machine no driver finds a device.
std::string_view installation_advice();

}  // namespace polyglaze::drivers
