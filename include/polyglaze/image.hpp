#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "polyglaze/export.hpp"
#include "polyglaze/filter.hpp"
#include "polyglaze/native.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/region.hpp"
#include "polyglaze/render.hpp"
#include "polyglaze/statistics.hpp"
#include "polyglaze/variable.hpp"

namespace polyglaze {

namespace image {
struct ImageValue;
}

class Argument;
class Surface;

/// A lazy image: a source, or a filter applied to other images. Nothing is computed until it is
/// rendered. It is immutable, and copies are cheap; any number of threads may use and render one at
/// once.
class POLYGLAZE_API Image {
public:
    /// Refers to the caller's pixels, without a copy. Each render reads their current values, so
    /// they must stay alive and unchanged while a render runs.
    explicit Image(const ConstImageView& pixels);

    /// An image of `width` by `height`, of which the caller has only `part`, whose top left is at
    /// `x` and `y`. The part is not copied, as above. All other samples are zero.
    static Image from_part(std::int64_t width, std::int64_t height, const ConstImageView& part,
                           std::int64_t x, std::int64_t y);

    /// An image whose pixels a callback supplies, again for each render.
    static Image from_callback(std::int64_t width, std::int64_t height, const PixelFormat& format,
                               RegionSource source);

    /// Stands for pixels that a `Pipeline` will be given later. Only a pipeline can render an image
    /// that depends on one.
    static Image placeholder(std::int64_t width, std::int64_t height, const PixelFormat& format);

    /// Loads the table in a .cube file as plain data, for the filter `lut`. For a 3D table of N
    /// entries along each axis, the entry (r, g, b) is the pixel (r, g + N b); a 1D table is one
    /// row. One more row follows, which starts with the domain's minimum and maximum. If a 3D table
    /// has a shaper (a 1D table that is applied first), further rows hold the shaper's length, its
    /// domain's minimum and maximum, and its entries.
    static Image from_cube_file(const std::filesystem::path& path);

    std::int64_t width() const noexcept;
    std::int64_t height() const noexcept;

    /// The first source's format, with any color or alpha channels that a filter has added. The
    /// encoding is always set. `f64` becomes `f32` once a filter has computed with the values.
    PixelFormat format() const noexcept;

    /// The color space with which to tag a file that holds this image in `format()`. Plain data has
    /// none, unless the filter `convert` has converted it into one. In that case, rendering to a
    /// format that names a `space` converts from this color space.
    ColorSpace color_space() const;

    /// Whether a filter has reinterpreted the source's values, as `convert` does when it is told
    /// which color space the image is in. The source's ICC profile then no longer describes this
    /// image.
    bool is_reinterpreted() const noexcept;

    /// The filter's result, with this image as its first input. Omitted parameters keep their
    /// defaults. Wrong arguments are refused here, not at render time.
    [[nodiscard]] Image apply(const Filter& filter) const;
    [[nodiscard]] Image apply(const Filter& filter, const std::vector<Argument>& arguments) const;
    [[nodiscard]] Image apply(std::string_view builtin) const;
    [[nodiscard]] Image apply(std::string_view builtin,
                              const std::vector<Argument>& arguments) const;

    /// The area of `input` on which `region` of this image depends. The area may be slightly larger
    /// than what is read. It is empty if this image was not made from `input`.
    Region region_needed(const Image& input, const Region& region) const;

    /// Computes the pixels into the caller's memory, converted to its format, and returns when
    /// they are there. The sizes must agree. The destination may overlap a source.
    void render(const ImageView& destination, const RenderOptions& options = {}) const;

    /// As `render`, for only the part that has the destination's size and its top left at `x` and
    /// `y`. The bytes are the same as in a whole render on the same device.
    void render_part(const ImageView& destination, std::int64_t x, std::int64_t y,
                     const RenderOptions& options = {}) const;

    /// As `render`, but returns at once, so that several frames can be in flight. The sources and
    /// the destination are in use until the future is ready; the future's destructor waits for
    /// that. Callbacks run on another thread. In an adopted GL context, the render has finished
    /// when this function returns.
    [[nodiscard]] std::future<void> render_async(const ImageView& destination,
                                                 const RenderOptions& options = {}) const;

    /// As `render`, into the application's object, on that object's device. In an adopted GL
    /// context, an OpenCL or Vulkan queue or a CUDA stream it returns once the work is queued
    /// there; otherwise, once it is done.
    void render(const Surface& destination, const RenderOptions& options = {}) const;

    /// Computes the pixels in `format`, and hands them to a callback as they become ready.
    void render_to_callback(const PixelFormat& format, const RegionSink& sink,
                            const RenderOptions& options = {}) const;

    /// Computes the pixels into device memory, and returns them as a source for further graphs. It
    /// returns once the caller's pixels have been read, usually before the device has finished;
    /// later work on the result waits for it, from any thread. The pixels are kept as 32-bit
    /// floats, and the result can replace this image in every use.
    [[nodiscard]] Image render_to_device(const RenderOptions& options = {}) const;

    /// As above, but the result holds what storing this image in `format` would give.
    [[nodiscard]] Image render_to_device(const PixelFormat& format,
                                         const RenderOptions& options = {}) const;

    /// Statistics for each channel that storing this image in `format` would give, in storage
    /// order. This is a render without a destination. There can be 1 to 1024 bins.
    [[nodiscard]] std::vector<ChannelStatistics> statistics(
        const PixelFormat& format, int bins = 256, const RenderOptions& options = {}) const;

    /// Waits for the device work that produces this image's sources, and raises its error if it
    /// failed. Only timing needs this.
    void wait() const;

    /// The device of a surface's image or of a result of `render_to_device`. Other images have
    /// none.
    std::optional<Device> device() const;

    /// The buffer, pointer or texture that holds a result of `render_to_device`, on a CUDA, Vulkan
    /// or OpenCL device or in an adopted GL context. The application may read it for as long as
    /// this image lives. Commands that the application queues after this call see the finished
    /// pixels.
    NativeView native_view() const;

private:
    friend struct Internals;
    explicit Image(std::shared_ptr<const image::ImageValue> value);

    std::shared_ptr<const image::ImageValue> value_;
};

/// The value of a filter's parameter, or a further input image, by name. A plain value.
class Argument {
public:
    template <class Number>
        requires std::is_arithmetic_v<Number>
    Argument(std::string name, Number number)
        : name_(std::move(name)), value_(std::vector<double>{static_cast<double>(number)}) {}

    /// The components of a vector, a matrix (by columns) or an array.
    Argument(std::string name, std::initializer_list<double> numbers)
        : name_(std::move(name)), value_(std::vector<double>(numbers)) {}
    Argument(std::string name, std::vector<double> numbers)
        : name_(std::move(name)), value_(std::move(numbers)) {}

    /// One of `Parameter::choices`.
    Argument(std::string name, std::string choice)
        : name_(std::move(name)), value_(std::move(choice)) {}

    Argument(std::string name, Image image) : name_(std::move(name)), value_(std::move(image)) {}

    Argument(std::string name, Variable variable)
        : name_(std::move(name)), value_(std::move(variable)) {}

private:
    friend class Image;

    std::string name_;
    std::variant<std::vector<double>, Image, std::string, Variable> value_;
};

}  // namespace polyglaze
