#include "handles.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

pgz_status pgz_set_probing(pgz_probing probing) {
    return guarded([&] { Device::set_probing(enumerator(probing, Probing::off, "probing")); });
}

pgz_status pgz_set_threads(uint32_t count) {
    return guarded([&] { Device::set_threads(count); });
}

pgz_status pgz_device_find(const char* selector, pgz_device** device) {
    return produce(device, [&] { return Device::find(non_null(selector, "selector")); });
}

pgz_status pgz_device_select(const char* selection, pgz_device** devices, size_t capacity,
                             size_t* count) {
    return produce_devices(devices, capacity, count, [&] {
        return selection != nullptr ? Device::select(selection) : Device::all();
    });
}

pgz_status pgz_visit_unusable_drivers(void (*visit)(void* user, const char* api, const char* name,
                                                    const char* reason),
                                      void* user) {
    return guarded([&] {
        non_null(visit, "visit");
        for (const UnusableDriver& driver : Device::unusable_drivers()) {
            visit(user, driver.api.c_str(), driver.name.c_str(), driver.reason.c_str());
        }
    });
}

pgz_status pgz_device_get_info(const pgz_device* device, pgz_device_info* info) {
    return guarded([&] {
        const DeviceInfo& known = value_of(device, "device").info();
        write_struct({.id = known.id.c_str(),
                      .api = known.api.c_str(),
                      .name = known.name.c_str(),
                      .vendor = known.vendor.c_str(),
                      .driver = known.driver.c_str(),
                      .kind = static_cast<pgz_device_kind>(known.kind),
                      .was_probed = known.was_probed,
                      .doubles = known.limits.doubles,
                      .unified_memory = known.limits.unified_memory,
                      .bit_operations = known.limits.bit_operations,
                      .memory = known.limits.memory,
                      .max_allocation = known.limits.max_allocation,
                      .shared_memory = known.limits.shared_memory,
                      .max_group_size = known.limits.max_group_size,
                      .compute_units = known.limits.compute_units,
                      .max_texture_edge = known.limits.max_texture_edge,
                      .subgroup_size = known.limits.subgroup_size},
                     info, "info");
    });
}

pgz_status pgz_device_set_memory_limit(const pgz_device* device, uint64_t bytes) {
    return guarded([&] { value_of(device, "device").set_memory_limit(bytes); });
}

pgz_status pgz_device_free_resources(const pgz_device* device) {
    return guarded([&] { value_of(device, "device").release(); });
}

pgz_status pgz_device_report_lost(const pgz_device* device) {
    return guarded([&] { value_of(device, "device").report_lost(); });
}

bool pgz_device_equal(const pgz_device* one, const pgz_device* other) {
    return one != nullptr && other != nullptr && one->value == other->value;
}
