#include "bindings.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using Xy = std::array<double, 2>;

ColorSpace space_of(std::string_view curve, std::string_view primaries) {
    return ColorSpace::of(meaning_of<Curve>(curve, "curve"),
                          meaning_of<Primaries>(primaries, "primaries"));
}

ColorSpace space_from_icc(const nb::bytes& profile) {
    return ColorSpace::from_icc(std::as_bytes(std::span(profile.c_str(), profile.size())));
}

ColorSpace space_from_chromaticities(const std::array<Xy, 4>& points, std::optional<double> gamma) {
    const auto [white, red, green, blue] = points;
    return ColorSpace::from_chromaticities({red, green, blue, white}, gamma);
}

nb::bytes icc_of(const ColorSpace& space, int channels) {
    const std::span<const std::byte> profile = space.icc(channels);
    return nb::bytes(profile.data(), profile.size());
}

void make_encoding(Encoding* place, std::string_view curve, std::string_view primaries,
                   std::string_view alpha, const std::optional<ColorSpace>& space) {
    new (place)
        Encoding{meaning_of<Curve>(curve, "curve"), meaning_of<Primaries>(primaries, "primaries"),
                 meaning_of<Alpha>(alpha, "alpha"), space.value_or(ColorSpace())};
}

void make_format(PixelFormat* place, std::string_view dtype, int channels, std::string_view order,
                 const std::optional<Encoding>& encoding) {
    new (place) PixelFormat{meaning_of<SampleType>(dtype, "dtype"), channels,
                            meaning_of<ChannelOrder>(order, "order"), encoding};
}

}  // namespace

std::optional<ColorSpace> space_or_none(const ColorSpace& space) {
    return space ? std::optional(space) : std::nullopt;
}

void bind_formats(nb::module_& module) {
    nb::class_<ColorSpace>(module, "ColorSpace")
        .def_static("of", space_of, "curve"_a, "primaries"_a)
        .def_static("from_icc", space_from_icc, "profile"_a)
        .def_static("from_chromaticities", space_from_chromaticities, "white_red_green_blue"_a,
                    "gamma"_a.none())
        .def_static("lab", ColorSpace::lab)
        .def_prop_ro("model", [](const ColorSpace& space) { return word_for(space.model()); })
        .def("icc", icc_of, "channels"_a);

    nb::class_<Encoding>(module, "Encoding")
        .def("__init__", make_encoding, "curve"_a, "primaries"_a, "alpha"_a, "space"_a.none())
        .def_prop_ro("curve", [](const Encoding& one) { return word_for(one.curve); })
        .def_prop_ro("primaries", [](const Encoding& one) { return word_for(one.primaries); })
        .def_prop_ro("alpha", [](const Encoding& one) { return word_for(one.alpha); })
        .def_prop_ro("space", [](const Encoding& one) { return space_or_none(one.space); });

    nb::class_<PixelFormat>(module, "PixelFormat")
        .def("__init__", make_format, "dtype"_a, "channels"_a, "order"_a, "encoding"_a.none())
        .def_prop_ro("dtype", [](const PixelFormat& one) { return word_for(one.type); })
        .def_ro("channels", &PixelFormat::channels)
        .def_prop_ro("order", [](const PixelFormat& one) { return word_for(one.order); })
        .def_prop_ro("encoding", [](const PixelFormat& one) { return one.encoding.value(); });
}

}  // namespace polyglaze::python
