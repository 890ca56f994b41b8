#pragma once

#include <utility>

#include "image/filter.hpp"
#include "image/graph.hpp"
#include "image/surface.hpp"
#include "polyglaze/embedding.hpp"

namespace polyglaze {

/// Converts between the public handles and what they hold.
struct Internals {
    static Device wrap(runtime::DevicePtr device) { return Device(std::move(device)); }
    static std::vector<Device> wrap(const std::vector<runtime::DevicePtr>& devices) {
        std::vector<Device> handles;
        handles.reserve(devices.size());
        for (const runtime::DevicePtr& device : devices) {
            handles.push_back(wrap(device));
        }
        return handles;
    }
    static Image wrap(image::Picture picture) {
        return Image(std::make_shared<image::Picture>(std::move(picture)));
    }

    static const runtime::DevicePtr& of(const Device& device) { return device.device_; }
    static const image::Filter& of(const Filter& filter) { return *filter.filter_; }
    static const image::Surface& of(const Surface& surface) { return *surface.surface_; }
    static const image::Picture& of(const Image& image) { return *image.picture_; }
};

}  // namespace polyglaze
