#pragma once

#include <utility>

#include "compute/launch.hpp"
#include "image/graph/filter.hpp"
#include "image/graph/image_value.hpp"
#include "image/graph/surface.hpp"
#include "polyglaze/embedding.hpp"
#include "polyglaze/kernel.hpp"

namespace polyglaze {

/// Converts between the public handles and what they hold.
struct Internals {
    using Chosen = Device::Chosen;

    static Device wrap(runtime::DevicePtr device) { return Device(std::move(device)); }
    static std::vector<Device> wrap(const std::vector<runtime::DevicePtr>& devices,
                                    Chosen chosen = Chosen::by_name) {
        std::vector<Device> handles;
        handles.reserve(devices.size());
        for (const runtime::DevicePtr& device : devices) {
            handles.push_back(Device(device, chosen));
        }
        return handles;
    }
    static Image wrap(image::ImageValue value) {
        return Image(std::make_shared<image::ImageValue>(std::move(value)));
    }
    static Surface wrap(image::Surface surface) {
        return Surface(std::make_shared<const image::Surface>(std::move(surface)));
    }
    static Buffer wrap(compute::View view) {
        return Buffer(std::make_shared<const compute::View>(std::move(view)));
    }
    static Event wrap(compute::Work work) {
        return Event(std::make_shared<const compute::Work>(std::move(work)));
    }

    static Chosen how_chosen(const Device& device) { return device.chosen_; }
    static const compute::View& of(const Buffer& buffer) { return *buffer.view_; }
    static compute::Argument of(const KernelArgument& argument);
    static const runtime::DevicePtr& of(const Device& device) { return device.device_; }
    static std::vector<runtime::DevicePtr> of(const std::vector<Device>& handles) {
        std::vector<runtime::DevicePtr> devices;
        devices.reserve(handles.size());
        for (const Device& handle : handles) {
            devices.push_back(handle.device_);
        }
        return devices;
    }
    static Image wrap(std::shared_ptr<const image::ImageValue> value) {
        return Image(std::move(value));
    }
    static const image::Filter& of(const Filter& filter) { return *filter.filter_; }
    static const image::FilterPtr& share(const Filter& filter) { return filter.filter_; }
    static const std::shared_ptr<const image::ImageValue>& share(const Image& image) {
        return image.value_;
    }
    static const std::shared_ptr<const image::Variable>& of(const Variable& variable) {
        return variable.variable_;
    }
    static const image::Surface& of(const Surface& surface) { return *surface.surface_; }
    static const image::ImageValue& of(const Image& image) { return *image.value_; }
};

inline compute::Triple triple_of(const Extent& extent) {
    return {extent.x, extent.y, extent.z};
}

}  // namespace polyglaze
