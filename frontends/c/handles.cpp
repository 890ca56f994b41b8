#include "handles.hpp"

namespace polyglaze::c {
namespace {

std::vector<const char*> pointers_to(const std::vector<std::string>& names) {
    std::vector<const char*> pointers(names.size());
    std::ranges::transform(names, pointers.begin(), [](const auto& name) { return name.c_str(); });
    return pointers;
}

}  // namespace

pgz_status produce_devices(pgz_device** devices, std::size_t capacity, std::size_t* count,
                           const std::function<std::vector<Device>()>& find) noexcept {
    return guarded([&] {
        const std::span places = list_of(devices, capacity, "devices");
        std::ranges::fill(places, nullptr);
        *non_null(count, "count") = 0;
        const std::vector<Device> found = find();
        std::vector<std::unique_ptr<pgz_device>> handles(std::min(capacity, found.size()));
        for (std::size_t index = 0; index < handles.size(); ++index) {
            handles[index] = std::make_unique<pgz_device>(found[index]);
        }
        std::ranges::transform(handles, places.begin(), [](auto& one) { return one.release(); });
        *count = found.size();
    });
}

std::vector<Device> devices_of(pgz_device* const* devices, std::size_t count) {
    std::vector<Device> values;
    for (const pgz_device* device : list_of(devices, count, "devices")) {
        values.push_back(value_of(device, "devices[]"));
    }
    return values;
}

}  // namespace polyglaze::c

pgz_filter::pgz_filter(polyglaze::Filter filter)
    : Counted(std::move(filter)), inputs(polyglaze::c::pointers_to(value.inputs())) {
    for (const polyglaze::Parameter& parameter : value.parameters()) {
        choices.push_back(polyglaze::c::pointers_to(parameter.choices));
    }
}

POLYGLAZE_COUNTING(pgz_color_space, space)
POLYGLAZE_COUNTING(pgz_device, device)
POLYGLAZE_COUNTING(pgz_filter, filter)
POLYGLAZE_COUNTING(pgz_image, image)
POLYGLAZE_COUNTING(pgz_pinned_image, pinned)
POLYGLAZE_COUNTING(pgz_report, report)
POLYGLAZE_COUNTING(pgz_tuning, tuning)
POLYGLAZE_COUNTING(pgz_surface, surface)
POLYGLAZE_COUNTING(pgz_variable, variable)
POLYGLAZE_COUNTING(pgz_buffer, buffer)
POLYGLAZE_COUNTING(pgz_mapping, mapping)
POLYGLAZE_COUNTING(pgz_texture, texture)
POLYGLAZE_COUNTING(pgz_kernel, kernel)
POLYGLAZE_COUNTING(pgz_event, event)
