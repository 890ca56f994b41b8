#include "image/graph/apply/bands.hpp"

#include "image/graph/apply/apply.hpp"

namespace polyglaze::image {

ImageValue apply_to_bands(const ApplyFilter& apply_filter, const Conventions& conventions,
                          const ImageValue& first, const std::vector<Argument>& arguments) {
    std::vector<Argument> for_the_rest = arguments;
    std::vector<Argument> for_the_band = arguments;
    bool all_suit_the_band = true;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const auto* further = std::get_if<ImageValue>(&arguments[index].value);
        if (further == nullptr || conventions.reads_as_data(arguments[index].name)) {
            continue;
        }
        if (has_band(further->format)) {
            for_the_rest[index].value = without_last_channel(*further);
            for_the_band[index].value = last_band_of(*further);
        } else if (has_color(further->format)) {
            all_suit_the_band = false;  // Red, green and blue say nothing about a fourth band.
        }
    }
    const ImageValue rest = apply_filter(without_last_channel(first), for_the_rest);
    ImageValue band = last_band_of(first);
    if (all_suit_the_band) {
        band = apply_filter(band, for_the_band);
    }
    band.format.type = rest.format.type;
    ImageValue joined =
        apply(*load_embedded_filter("src/image/graph/join_band.glsl"), rest, {{"band", band}});
    joined.encoding.alpha = joined.format.encoding->alpha = Alpha::none;
    return joined;
}

}  // namespace polyglaze::image
