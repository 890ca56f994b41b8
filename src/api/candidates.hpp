#pragma once

#include <optional>
#include <span>

#include "polyglaze/device.hpp"
#include "runtime/placement/device_group.hpp"

// From the devices that a caller gives, or leaves out, to those that work may use.

namespace polyglaze::api {

/// `devices` must not be empty.
runtime::Candidates candidates_among(std::span<const Device> devices, Policy policy);

/// Those that POLYGLAZE_DEVICE selects, or none if it is unset or `auto`. For renders and launches
/// alike, they take precedence over the device that holds the data.
std::vector<Device> devices_from_environment();

/// The same, as candidates.
std::optional<runtime::Candidates> candidates_from_environment(Policy policy);

}  // namespace polyglaze::api
