#pragma once

#include <memory>
#include <string_view>

#include "device/harness.hpp"
#include "polyglaze/polyglaze.h"

namespace polyglaze::test {

/// Owns one reference to a handle. Pass `place()` where the C API wants an output parameter.
template <class Handle, void (*unref)(Handle*)>
class Owned {
public:
    Owned() = default;
    Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    ~Owned() { unref(handle_); }

    Handle** place() { return &handle_; }
    operator Handle*() const { return handle_; }  // NOLINT(*-explicit-constructor)

private:
    Handle* handle_ = nullptr;
};

using CBuffer = Owned<pgz_buffer, pgz_buffer_unref>;
using CDevice = Owned<pgz_device, pgz_device_unref>;
using CEvent = Owned<pgz_event, pgz_event_unref>;
using CFilter = Owned<pgz_filter, pgz_filter_unref>;
using CImage = Owned<pgz_image, pgz_image_unref>;
using CKernel = Owned<pgz_kernel, pgz_kernel_unref>;
using CSurface = Owned<pgz_surface, pgz_surface_unref>;

#define EXPECT_OK(call) EXPECT_EQ(call, PGZ_OK) << pgz_last_error()

inline testing::AssertionResult fails(pgz_status status, pgz_status expected,
                                      std::string_view words) {
    const std::string_view message = pgz_last_error();
    if (status == expected && message.find(words) != std::string_view::npos) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << pgz_status_name(status) << ": " << message;
}

inline pgz_view c_view(Bitmap& bitmap, pgz_format format = PGZ_RGBA8) {
    const ImageView view = bitmap.view();
    pgz_view result = pgz_view_of(view.data, view.width, view.height, format);
    result.row_stride = view.strides.row;
    result.pixel_stride = view.strides.pixel;
    result.channel_stride = view.strides.channel;
    return result;
}

inline CImage c_image(Bitmap& bitmap, pgz_format format = PGZ_RGBA8) {
    const pgz_view view = c_view(bitmap, format);
    CImage image;
    EXPECT_OK(pgz_image_from_view(&view, image.place()));
    return image;
}

inline CImage c_apply(const pgz_image* image, const char* builtin,
                      std::initializer_list<pgz_argument> arguments) {
    CImage result;
    EXPECT_OK(pgz_image_apply_builtin(image, builtin, arguments.begin(), arguments.size(),
                                      result.place()));
    return result;
}

/// A test that runs once on each device, which it has a handle to.
class CDeviceTest : public testing::TestWithParam<Device> {
protected:
    CDeviceTest() { EXPECT_OK(pgz_device_find(GetParam().info().id.c_str(), device.place())); }

    CDevice device;
};

}  // namespace polyglaze::test
