#include "image/codegen/histogram_code.hpp"

#include <array>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace polyglaze::image {
namespace {

constexpr std::int64_t most_tally_cells = 4 * HistogramLayout::most_bins;

}  // namespace

bool can_tally(const hal::Description& device) {
    return device.has_buffers && !device.runs_groups_as_loops &&
           device.limits.shared_memory >= most_tally_cells * sizeof(std::uint32_t);
}

std::string tally_functions(const Packing& tally) {
    constexpr std::array types{"u8", "u16", "f16", "f32"};
    const PixelFormat& format = tally.format;
    const bool has_measures = format.type != SampleType::u8;
    std::string text;
    base::append_line(text, "const bool has_measures = {};", has_measures);
    base::append_line(text, "const int channels = {}, cell_count = {};", format.channels,
                      has_measures ? most_tally_cells : 4 * tally.bins);
    base::append_line(
        text, "const int minima = {}, maxima = {}, sums = {}, sets_of_sums = {}, counts = {};",
        HistogramLayout::minima, HistogramLayout::maxima, HistogramLayout::sums,
        HistogramLayout::sets_of_sums, HistogramLayout::counts);
    text += base::embedded_text("src/image/codegen/histogram.glsl");
    base::append_line(text, "void store_result(ivec2 p, vec4 color) {{ tally_{}(color.{:r<4}); }}",
                      types.at(static_cast<std::size_t>(format.type)), stored_components(format));
    return text;
}

}  // namespace polyglaze::image
