#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "passing.hpp"
#include "polyglaze/polyglaze.hpp"

// The definitions of the opaque handles, and helpers for the functions that create them.

namespace polyglaze::c {

template <class Held>
struct Counted {
    explicit Counted(Held held) : value(std::move(held)) {}

    Held value;
    std::atomic<std::size_t> references = 1;
};

template <class Handle>
Handle* add_reference(Handle* handle) noexcept {
    if (handle != nullptr) {
        ++handle->references;
    }
    return handle;
}

struct DropReference {
    template <class Handle>
    void operator()(Handle* handle) const noexcept {
        if (handle != nullptr && --handle->references == 0) {
            delete handle;
        }
    }
};

/// Owns one reference to a handle.
template <class Handle>
using Reference = std::unique_ptr<Handle, DropReference>;

}  // namespace polyglaze::c

#define POLYGLAZE_HANDLE(handle, Held)                       \
    struct handle : polyglaze::c::Counted<polyglaze::Held> { \
        using Counted::Counted;                              \
    }

/// Defines a handle's `_ref` and `_unref`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#define POLYGLAZE_COUNTING(Handle, name)          \
    Handle* Handle##_ref(Handle* name) {          \
        return polyglaze::c::add_reference(name); \
    }                                             \
    void Handle##_unref(Handle* name) {           \
        polyglaze::c::DropReference()(name);      \
    }
// NOLINTEND(bugprone-macro-parentheses)

POLYGLAZE_HANDLE(pgz_color_space, ColorSpace);
POLYGLAZE_HANDLE(pgz_device, Device);
POLYGLAZE_HANDLE(pgz_image, Image);
POLYGLAZE_HANDLE(pgz_pinned_image, PinnedImage);
POLYGLAZE_HANDLE(pgz_report, RenderReport);
POLYGLAZE_HANDLE(pgz_surface, Surface);
POLYGLAZE_HANDLE(pgz_tuning, TuneReport);
POLYGLAZE_HANDLE(pgz_variable, Variable);
POLYGLAZE_HANDLE(pgz_buffer, Buffer);
POLYGLAZE_HANDLE(pgz_mapping, Mapping);
POLYGLAZE_HANDLE(pgz_texture, Texture);
POLYGLAZE_HANDLE(pgz_kernel, Kernel);
POLYGLAZE_HANDLE(pgz_event, Event);

/// A filter, with its lists of names as arrays of C strings.
struct pgz_filter : polyglaze::c::Counted<polyglaze::Filter> {
    explicit pgz_filter(polyglaze::Filter filter);

    std::vector<const char*> inputs;
    std::vector<std::vector<const char*>> choices;  ///< Of each parameter.
};

namespace polyglaze::c {

template <class Handle>
const auto& value_of(const Handle* handle, const char* name) {
    return non_null(handle, name)->value;
}

/// Checks the output parameter for a new handle, and sets it to NULL, which is what a failure
/// leaves there.
template <class Handle>
Handle*& cleared(Handle** result) {
    if (result == nullptr) {
        refuse("the place for the new handle is NULL");
    }
    *result = nullptr;
    return *result;
}

/// Calls `make`, and stores a new handle to its value in `*result`, unless `result` is NULL.
template <class Handle, class Make>
void store_handle(Handle** result, const Make& make) {
    if (result == nullptr) {
        make();
        return;
    }
    *result = nullptr;
    *result = new Handle(make());
}

/// The body of an API function that creates a handle, and whose output parameter may be NULL.
template <class Handle, class Make>
pgz_status produce_if_wanted(Handle** result, const Make& make) noexcept {
    return guarded([&] { store_handle(result, make); });
}

/// The body of an API function that creates a handle, and whose output parameter is required.
template <class Handle, class Make>
pgz_status produce(Handle** result, const Make& make) noexcept {
    return guarded([&] { store_handle(&cleared(result), make); });
}

/// The body of an API function that lists devices.
pgz_status produce_devices(pgz_device** devices, std::size_t capacity, std::size_t* count,
                           const std::function<std::vector<Device>()>& find) noexcept;

std::vector<Device> devices_of(pgz_device* const* devices, std::size_t count);

}  // namespace polyglaze::c
