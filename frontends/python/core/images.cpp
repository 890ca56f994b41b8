#include <fmt/format.h>
#include <nanobind/ndarray.h>

#include "bindings.hpp"
#include "gil.hpp"
#include "memory.hpp"
#include "rendering.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using Point = std::tuple<std::int64_t, std::int64_t>;
using Box = std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t>;
using Statistics = std::tuple<double, double, double, std::vector<std::uint64_t>>;
using FilterArguments =
    std::map<std::string, std::variant<std::string, Image, Variable, std::vector<double>>>;

/// False if the producer of a DLPack capsule has marked its tensor as read-only.
bool is_writable_tensor(nb::handle tensor) {
    nb::ndarray<> writable;
    return nb::try_cast(tensor, writable, false);
}

/// The image refers to the array's memory. The package keeps the array alive.
Image borrow_array(nb::handle array, const PixelFormat& format) {
    return Image(Memory(array, PyBUF_STRIDES).pixels(format));
}

Image borrow_part(const Point& size, nb::handle array, const PixelFormat& format,
                  const Point& corner) {
    const auto [width, height] = size;
    const auto [x, y] = corner;
    return Image::from_part(width, height, Memory(array, PyBUF_STRIDES).pixels(format), x, y);
}

/// Stands for a Dask array: an image with a size and a format, which cannot be rendered.
Image without_pixels(std::int64_t width, std::int64_t height, const PixelFormat& format) {
    return Image::from_callback(width, height, format, [](const Region&, const ImageView&) {
        throw Error(ErrorCode::invalid_argument,
                    "the image is made from a Dask array; use to_dask() to compute it");
    });
}

Image apply_filter(const Image& image, const Filter& filter, const FilterArguments& given) {
    std::vector<Argument> arguments;
    for (const auto& entry : given) {
        std::visit([&](const auto& value) { arguments.emplace_back(entry.first, value); },
                   entry.second);
    }
    return image.apply(filter, arguments);
}

Box region_needed(const Image& image, const Image& input, const Box& box) {
    const Region needed = image.region_needed(input, std::make_from_tuple<Region>(box));
    return {needed.x, needed.y, needed.width, needed.height};
}

void render_into(const Image& image, nb::handle array, const PixelFormat& format,
                 const RenderRequest& request, const Tensors& sources) {
    const Memory memory(array, PyBUF_STRIDED);
    const ImageView destination = memory.pixels(format);
    run_render(request, StreamOrder(sources),
               [&](const RenderOptions& options) { image.render(destination, options); });
}

void render_to_tensor(const Image& image, Tensor& out, const PixelFormat& format,
                      const RenderRequest& request, Tensors tensors) {
    const Surface& destination = out.as_destination(format);
    tensors.push_back(&out);
    const StreamOrder order(std::move(tensors));
    run_render(request, order, [&](const RenderOptions& options) {
        image.render(destination, options);
        if (!order.is_followed(out)) {
            destination.wait();
        }
    });
}

void render_part(const Image& image, nb::handle array, const PixelFormat& format,
                 const RenderRequest& request, const Point& corner) {
    const Memory memory(array, PyBUF_STRIDED);
    const ImageView destination = memory.pixels(format);
    run_render(request, {}, [&](const RenderOptions& options) {
        image.render_part(destination, std::get<0>(corner), std::get<1>(corner), options);
    });
}

Image render_to_device(const Image& image, const std::optional<PixelFormat>& format,
                       const RenderRequest& request, const Tensors& sources) {
    std::optional<Image> kept;
    run_render(request, StreamOrder(sources), [&](const RenderOptions& options) {
        kept = format ? image.render_to_device(*format, options) : image.render_to_device(options);
    });
    return *kept;
}

std::vector<Statistics> statistics_of(const Image& image, const PixelFormat& format, int bins,
                                      const RenderRequest& request, const Tensors& sources) {
    std::vector<Statistics> channels;
    run_render(request, StreamOrder(sources), [&](const RenderOptions& options) {
        for (const ChannelStatistics& one : image.statistics(format, bins, options)) {
            channels.emplace_back(one.minimum, one.maximum, one.mean, one.histogram);
        }
    });
    return channels;
}

TuneReport tune_image(const Image& image, const PixelFormat& format, double seconds,
                      const RenderRequest& request, const Tensors& sources) {
    std::optional<TuneReport> report;
    run_render(request, StreamOrder(sources), [&](const RenderOptions& options) {
        report = tune(image, format, seconds, options);
    });
    return *report;
}

void bind_tune_report(nb::module_& module) {
    nb::class_<TuneReport>(module, "TuneReport", "What `Image.tune` found.")
        .def_prop_ro("device", [](const TuneReport& report) { return report.device; })
        .def_ro("default_seconds", &TuneReport::default_seconds, "The time of a run on the device.")
        .def_ro("best_seconds", &TuneReport::best_seconds, "The same with the winner, if any.")
        .def_ro("schedules_tried", &TuneReport::schedules_tried)
        .def_ro("schedules_rejected", &TuneReport::schedules_rejected,
                "Those that were faster, but gave other bytes.")
        .def_ro("is_saved", &TuneReport::is_saved, "Whether a winner is in the cache on disk.")
        .def_ro("changes", &TuneReport::changes, "How the winner differs. For people, not parsers.")
        .def("__repr__", [](const TuneReport& report) {
            return fmt::format("<TuneReport {:.3f} ms by default, {:.3f} ms at best, {} tried>",
                               1000 * report.default_seconds, 1000 * report.best_seconds,
                               report.schedules_tried);
        });
}

}  // namespace

void bind_images(nb::module_& module) {
    bind_rendering(module);
    bind_tune_report(module);

    module.def("is_writable_tensor", is_writable_tensor, "tensor"_a);

    nb::class_<Variable>(module, "Variable")
        .def(nb::init<std::string>(), "initial"_a)
        .def(nb::init<std::vector<double>>(), "initial"_a)
        .def_static("in_range", Variable::in_range, "initial"_a, "minimum"_a, "maximum"_a);

    nb::class_<Image>(module, "Image")
        .def_static("placeholder", Image::placeholder, "width"_a, "height"_a, "format"_a)
        .def_static("borrow", borrow_array, "array"_a, "format"_a)
        .def_static("borrow_part", borrow_part, "size"_a, "array"_a, "format"_a, "corner"_a)
        .def_static("without_pixels", without_pixels, "width"_a, "height"_a, "format"_a)
        .def_static("from_cube_file", Image::from_cube_file, "path"_a, ReleasesGil())
        .def_prop_ro("width", &Image::width)
        .def_prop_ro("height", &Image::height)
        .def_prop_ro("format", &Image::format)
        .def_prop_ro("device", &Image::device)
        .def_prop_ro("color_space",
                     [](const Image& image) { return space_or_none(image.color_space()); })
        .def("apply", apply_filter, "filter"_a, "arguments"_a)
        .def("region_needed", region_needed, "input"_a, "region"_a)
        .def("render", render_into, "array"_a, "format"_a, "request"_a, "sources"_a)
        .def("render_to_tensor", render_to_tensor, "out"_a, "format"_a, "request"_a, "sources"_a)
        .def("render_part", render_part, "array"_a, "format"_a, "request"_a, "corner"_a)
        .def("render_to_device", render_to_device, "format"_a.none(), "request"_a, "sources"_a)
        .def("statistics", statistics_of, "format"_a, "bins"_a, "request"_a, "sources"_a)
        .def("tune", tune_image, "format"_a, "seconds"_a, "request"_a, "sources"_a)
        .def("wait", &Image::wait, ReleasesGil());
}

}  // namespace polyglaze::python
