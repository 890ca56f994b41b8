#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <initializer_list>
#include <memory>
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

/// A recipe for pixels: a source, or a filter applied to other images. Nothing is computed until
/// it is rendered. It is immutable, and copies are cheap; any number of threads may use and render
/// one at once.
class POLYGLAZE_API Image {
public:
    /// Borrows the caller's pixels. Each render reads them as they are then, so they must stay
    /// alive and unchanged while one runs.
    explicit Image(const ConstImageView& pixels);

    /// An image of that size, of which the caller has just one part, with its top left at `x` and
    /// `y`. That is borrowed as above, and all other samples are zero.
    static Image from_part(std::int64_t width, std::int64_t height, const ConstImageView& part,
                           std::int64_t x, std::int64_t y);

    /// Pixels that a callback supplies, afresh for each render.
    static Image from_callback(std::int64_t width, std::int64_t height, const PixelFormat& format,
                               RegionSource source);

    /// Stands for pixels that a `Pipeline` will be given later. Only a pipeline can render an image
    /// that depends on one.
    static Image placeholder(std::int64_t width, std::int64_t height, const PixelFormat& format);

    /// The table in a .cube file as plain data, for the filter `lut`. For a cube of N entries each
    /// way, the entry (r, g, b) is the pixel (r, g + N b); a 1D table is one row. One more row
    /// follows, which starts with the domain's minimum and maximum. A cube's shaper fills further
    /// rows with its length, its domain's minimum and maximum, and its entries.
    static Image from_cube_file(const std::filesystem::path& path);

    std::int64_t width() const noexcept;
    std::int64_t height() const noexcept;

    /// Its source's format, with any color or alpha that a filter has added. The encoding is
    /// filled in. Doubles become floats once a filter has computed with them.
    PixelFormat format() const noexcept;

    /// What a file of this image in `format()` should be tagged with. Plain data has none, unless
    /// `convert` has put it into one; a destination that names a `space` is then converted from it.
    ColorSpace color_space() const;

    /// Whether a filter has taken its source's colors for other values, as `convert` does when it
    /// is told what the image holds. The source's ICC profile then no longer describes it.
    bool is_reinterpreted() const noexcept;

    /// The filter's result, with this image as its first input. Parameters that are left out keep
    /// their defaults. Wrong arguments are refused here, not at the render.
    [[nodiscard]] Image apply(const Filter& filter) const;
    [[nodiscard]] Image apply(const Filter& filter, const std::vector<Argument>& arguments) const;
    [[nodiscard]] Image apply(std::string_view builtin) const;
    [[nodiscard]] Image apply(std::string_view builtin,
                              const std::vector<Argument>& arguments) const;

    /// The pixels of `input`, an image that this one was made from, on which a region of this one
    /// depends. There may be a few more than are read, and there are none if it is no such image.
    Region region_needed(const Image& input, const Region& region) const;

    /// Computes the pixels into the caller's memory, converted to its format, and returns when
    /// they are there. The sizes must agree. The destination may overlap a source.
    void render(const ImageView& destination, const RenderOptions& options = {}) const;

    /// The same for just one part, of the destination's size, with its top left at `x` and `y`.
    /// Its bytes are those that the same device gives there in a whole render.
    void render_part(const ImageView& destination, std::int64_t x, std::int64_t y,
                     const RenderOptions& options = {}) const;

    /// As `render`, but it returns at once, so that several frames can be in flight. Sources and
    /// the destination are in use until the future is ready, for which its destructor waits.
    /// Callbacks run on another thread. In an adopted GL context the render is over when this
    /// returns.
    [[nodiscard]] std::future<void> render_async(const ImageView& destination,
                                                 const RenderOptions& options = {}) const;

    /// As `render`, into the application's object, on that object's device. In an adopted GL
    /// context or OpenCL queue it returns once the work is queued there; otherwise, once it is
    /// done.
    void render(const Surface& destination, const RenderOptions& options = {}) const;

    /// Computes the pixels in `format`, and hands them to a callback as they become ready.
    void render_to_callback(const PixelFormat& format, const RegionSink& sink,
                            const RenderOptions& options = {}) const;

    /// Computes the pixels into device memory, and returns them as the source for further graphs.
    /// It returns once borrowed pixels have been read, usually before the device has finished;
    /// work on the result is ordered after it, from any thread.
    /// They are kept as 32-bit floats, and the result stands for this image in every way.
    [[nodiscard]] Image render_to_device(const RenderOptions& options = {}) const;

    /// The same, but the result is what storing this image in `format` would give.
    [[nodiscard]] Image render_to_device(const PixelFormat& format,
                                         const RenderOptions& options = {}) const;

    /// For each channel that storing this image in `format` would give, in the order of storage.
    /// It is a render, with no destination. There can be 1 to 1024 bins.
    [[nodiscard]] std::vector<ChannelStatistics> statistics(
        const PixelFormat& format, int bins = 256, const RenderOptions& options = {}) const;

    /// Waits for the device work that this image's sources come from, and raises its error if it
    /// failed. Only timing needs this.
    void wait() const;

    /// The buffer or texture that holds a result of `render_to_device`, on an OpenCL device or in
    /// an adopted GL context. It is for reading, while this image lives. Work that the application
    /// queues from now on finds the pixels there.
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
