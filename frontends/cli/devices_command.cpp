#include <fmt/format.h>

#include "commands.hpp"
#include "json.hpp"
#include "polyglaze/device.hpp"
#include "polyglaze/error.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

const char* kind_name(DeviceKind kind) {
    switch (kind) {
        case DeviceKind::gpu: return "gpu";
        case DeviceKind::accelerator: return "accelerator";
        case DeviceKind::cpu: return "cpu";
    }
    return "unknown";
}

Json as_json(const DeviceLimits& limits) {
    return {
        {"memory", limits.memory},
        {"max_allocation", limits.max_allocation},
        {"shared_memory", limits.shared_memory},
        {"max_group_size", limits.max_group_size},
        {"compute_units", limits.compute_units},
        {"doubles", limits.doubles},
        {"unified_memory", limits.unified_memory},
        {"bit_operations", limits.bit_operations},
        {"max_texture_edge", limits.max_texture_edge},
        {"subgroup_size", limits.subgroup_size},
    };
}

Json as_json(const DeviceInfo& device) {
    return {
        {"id", device.id},
        {"api", device.api},
        {"name", device.name},
        {"usable", true},
        {"vendor", device.vendor},
        {"driver", device.driver},
        {"kind", kind_name(device.kind)},
        {"limits", as_json(device.limits)},
        {"probed", device.was_probed},
    };
}

Json as_json(const UnusableDriver& driver) {
    return {
        {"id", nullptr},   {"api", driver.api},       {"name", driver.name},
        {"usable", false}, {"reason", driver.reason},
    };
}

void describe(const DeviceInfo& device) {
    const DeviceLimits& limits = device.limits;
    fmt::print("{}  {}\n", device.id, device.name);
    const std::string extent = limits.max_texture_edge > 0
                                   ? fmt::format("textures up to {} wide", limits.max_texture_edge)
                                   : fmt::format("{} compute units", limits.compute_units);
    const std::string subgroups =
        limits.subgroup_size > 0 ? fmt::format(", subgroups of {}", limits.subgroup_size) : "";
    fmt::print("    {}, {}{}, {} of memory, {} in one piece\n", kind_name(device.kind), extent,
               subgroups, format_byte_count(limits.memory),
               format_byte_count(limits.max_allocation));
    fmt::print("    {}; {}{}\n", device.vendor, device.driver,
               device.was_probed ? "" : "; not probed");
}

/// If there is no device, prints the library's advice on what to install. For this command, that is
/// an answer and not a failure.
void advise_if_no_device(std::FILE* stream) {
    try {
        Device::find("auto");
    } catch (const Error& error) {
        fmt::print(stream, "{}\n", error.what());
    }
}

}  // namespace

void print_devices() {
    for (const Device& device : Device::all()) {
        describe(device.info());
    }
    for (const UnusableDriver& driver : Device::unusable_drivers()) {
        fmt::print("unusable {} driver {}: {}\n", driver.api, driver.name, driver.reason);
    }
    advise_if_no_device(stdout);
}

void print_devices_as_json() {
    Json entries = Json::array();
    for (const Device& device : Device::all()) {
        entries.push_back(as_json(device.info()));
    }
    for (const UnusableDriver& driver : Device::unusable_drivers()) {
        entries.push_back(as_json(driver));
    }
    print_json(entries);
    advise_if_no_device(stderr);
}

}  // namespace polyglaze::cli
