#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <span>
#include <stop_token>
#include <string_view>

#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"
#include "polyglaze/variable.hpp"

namespace polyglaze {

namespace image {
class Pipeline;
}

/// A graph that is prepared once, and then run many times with new pixels and values. The graph is
/// an ordinary `Image`, made from `Image::placeholder`s and with `Variable`s as arguments.
///
/// A run gives the bytes that an ordinary render of the same pixels and values would. It plans
/// nothing and allocates nothing, unless a size, a format or a choice has changed since the run
/// before, or the values need another plan (docs/pipelines.md has the details). Between runs the
/// pipeline keeps its intermediate images on the device.
///
/// One thread at a time may use it.
class POLYGLAZE_API Pipeline {
public:
    /// The options hold for every run. This does no work on a device.
    explicit Pipeline(const Image& result, const RenderOptions& options = {});

    Pipeline(Pipeline&& other) noexcept;
    Pipeline& operator=(Pipeline&& other) noexcept;
    ~Pipeline();

    /// Gives a placeholder the caller's pixels. Each run reads them as they are then, until others
    /// are set. Pixels with no encoding of their own get the placeholder's, if their type and
    /// channels are the same. Any size and format will do, but `prepare` has not foreseen others.
    void set(const Image& placeholder, const ConstImageView& pixels);

    /// The same for an image to which no filter has been applied: a surface's, a result that is on
    /// a device, or any other source.
    void set(const Image& placeholder, const Image& source);

    /// Changes a variable. The filters that take it check the value when it is first needed.
    void set(const Variable& variable, double number);
    void set(const Variable& variable, std::span<const double> numbers);
    void set(const Variable& variable, std::string_view choice);

    /// Replaces `RenderOptions::stop`, for the calls that follow.
    void set_stop(std::stop_token stop) noexcept;

    /// The size and the format of the result, with the present pixels and values.
    std::int64_t width();
    std::int64_t height();
    PixelFormat format();

    /// Opens the device, and builds the kernels for a result in `format`, over the whole range of
    /// each variable that has one. Without this, a run builds what it lacks.
    void prepare(const PixelFormat& format);

    /// The same for results that go to such a view or surface. Its size does not matter, and it is
    /// not written.
    void prepare(const ImageView& destination);
    void prepare(const Surface& destination);

    /// As `prepare`, but it returns at once. The pipeline can be used meanwhile: the kernels
    /// for the present values come first. The future's destructor waits for the end, which
    /// a request for a stop brings about at once. In an adopted GL context the work is done when
    /// this returns.
    [[nodiscard]] std::future<void> prepare_async(const PixelFormat& format);

    /// As `Image::render`.
    void run(const ImageView& destination);
    void run(const Surface& destination);

    /// As `Image::render_to_device`. A result's memory serves a later run once no copy of the
    /// result is left.
    [[nodiscard]] Image run_to_device(const PixelFormat& format);

private:
    std::unique_ptr<image::Pipeline> pipeline_;
};

}  // namespace polyglaze
