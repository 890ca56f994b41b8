#include "bindings.hpp"
#include "gil.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

template <auto field>
const auto& field_of(const Device& device) {
    return device.info().*field;
}

void bind_device_values(nb::module_& module) {
    nb::class_<DeviceLimits>(module, "DeviceLimits", "What a device can do. Memory is in bytes.")
        .def_ro("memory", &DeviceLimits::memory)
        .def_ro("max_allocation", &DeviceLimits::max_allocation)
        .def_ro("shared_memory", &DeviceLimits::shared_memory)
        .def_ro("max_group_size", &DeviceLimits::max_group_size)
        .def_ro("compute_units", &DeviceLimits::compute_units)
        .def_ro("doubles", &DeviceLimits::doubles)
        .def_ro("unified_memory", &DeviceLimits::unified_memory)
        .def_ro("bit_operations", &DeviceLimits::bit_operations)
        .def_ro("max_texture_edge", &DeviceLimits::max_texture_edge)
        .def_ro("subgroup_size", &DeviceLimits::subgroup_size);

    nb::class_<UnusableDriver>(module, "UnusableDriver", "A driver with no usable device.")
        .def_ro("api", &UnusableDriver::api)
        .def_ro("name", &UnusableDriver::name)
        .def_ro("reason", &UnusableDriver::reason)
        .def("__repr__", [](const UnusableDriver& driver) {
            return fmt::format("<UnusableDriver {}: {}>", driver.name, driver.reason);
        });
}

}  // namespace

void bind_devices(nb::module_& module) {
    bind_device_values(module);
    nb::class_<Device>(module, "Device", "One device, through one API.")
        .def_static("all", Device::all, ReleasesGil(), "Every usable device, the best first.")
        .def_static(
            "find", Device::find, "selector"_a, ReleasesGil(),
            "The first device that matches 'auto', an id, an API, a kind or part of a name.")
        .def_static("select", Device::select, "selection"_a, ReleasesGil(),
                    "The devices of 'all', 'auto', or selectors separated by commas.")
        .def_static("unusable_drivers", Device::unusable_drivers, ReleasesGil())
        .def_static("set_threads", Device::set_threads, "count"_a,
                    "Sets the threads of the native device. 0 restores the default.")
        .def_prop_ro("id", field_of<&DeviceInfo::id>, "Such as 'opencl:0'.")
        .def_prop_ro("api", field_of<&DeviceInfo::api>,
                     "'native', 'opencl', 'gl-compute' or 'gl-fragment'.")
        .def_prop_ro("name", field_of<&DeviceInfo::name>)
        .def_prop_ro("vendor", field_of<&DeviceInfo::vendor>)
        .def_prop_ro("driver", field_of<&DeviceInfo::driver>)
        .def_prop_ro("was_probed", field_of<&DeviceInfo::was_probed>)
        .def_prop_ro("limits", field_of<&DeviceInfo::limits>)
        .def_prop_ro(
            "kind", [](const Device& device) { return word_for(device.info().kind); },
            "'gpu', 'accelerator' or 'cpu'.")
        .def("set_memory_limit", &Device::set_memory_limit, "size"_a, ReleasesGil(),
             "Limits the bytes that Polyglaze keeps on the device. 0 restores the default.")
        .def("release", &Device::release, ReleasesGil(),
             "Frees all that Polyglaze created on the device. Later work opens it again.")
        .def("__eq__", &Device::operator==, nb::is_operator(),
             nb::sig("def __eq__(self, other: object, /) -> bool"))
        .def("__hash__", [](const Device& device) { return nb::hash(nb::cast(device.info().id)); })
        .def("__repr__", [](const Device& device) {
            return fmt::format("<Device {}: {}>", device.info().id, device.info().name);
        });
}

}  // namespace polyglaze::python
