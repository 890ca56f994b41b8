#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "passing.hpp"
#include "polyglaze/polyglaze.hpp"

// What the opaque handles hold, and how they are given out.

namespace polyglaze::c {

template <class Held>
struct Counted {
    explicit Counted(Held held) : value(std::move(held)) {}

    Held value;
    std::atomic<std::size_t> references = 1;
};

}  // namespace polyglaze::c

#define POLYGLAZE_HANDLE(handle, Held)                       \
    struct handle : polyglaze::c::Counted<polyglaze::Held> { \
        using Counted::Counted;                              \
    }

POLYGLAZE_HANDLE(pgz_color_space, ColorSpace);
POLYGLAZE_HANDLE(pgz_device, Device);
POLYGLAZE_HANDLE(pgz_image, Image);
POLYGLAZE_HANDLE(pgz_pinned_image, PinnedImage);
POLYGLAZE_HANDLE(pgz_report, RenderReport);
POLYGLAZE_HANDLE(pgz_surface, Surface);
POLYGLAZE_HANDLE(pgz_buffer, Buffer);
POLYGLAZE_HANDLE(pgz_mapping, Mapping);
POLYGLAZE_HANDLE(pgz_texture, Texture);
POLYGLAZE_HANDLE(pgz_kernel, Kernel);
POLYGLAZE_HANDLE(pgz_event, Event);

/// With its lists of names in the form that C reads.
struct pgz_filter : polyglaze::c::Counted<polyglaze::Filter> {
    explicit pgz_filter(polyglaze::Filter filter);

    std::vector<const char*> inputs;
    std::vector<std::vector<const char*>> choices;  ///< Of each parameter.
};

namespace polyglaze::c {

template <class Handle>
const auto& value_of(const Handle* handle, const char* name) {
    return need(handle, name)->value;
}

/// Gives the caller a handle to what `make` returns, if it asked for one.
template <class Handle, class Make>
void hand_over(Handle** result, const Make& make) {
    if (result == nullptr) {
        make();
        return;
    }
    *result = nullptr;
    *result = new Handle(make());
}

/// The whole of a function that makes a handle, if the caller may do without it.
template <class Handle, class Make>
pgz_status produce_if_wanted(Handle** result, const Make& make) noexcept {
    return guarded([&] { hand_over(result, make); });
}

/// The whole of any other function that makes a handle.
template <class Handle, class Make>
pgz_status produce(Handle** result, const Make& make) noexcept {
    return guarded([&] {
        if (result == nullptr) {
            refuse("the place for the new handle is NULL");
        }
        hand_over(result, make);
    });
}

/// The whole of a function that lists devices.
pgz_status produce_devices(pgz_device** devices, std::size_t capacity, std::size_t* count,
                           const std::function<std::vector<Device>()>& find) noexcept;

std::vector<Device> devices_of(pgz_device* const* devices, std::size_t count);

}  // namespace polyglaze::c
