#include "image/codegen/group_sweep/live_channels.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/trivial_phis.hpp"
#include "compiler/passes/value_numbering/value_numbering.hpp"
#include "image/codegen/pixel_evaluator.hpp"

// The analysis builds a model of the sweep, which computes one pixel of each loop and has an array
// for each buffered channel. Value numbering then shows the equal channels, and dead code
// elimination the unused ones.

namespace polyglaze::image::codegen {
namespace {

constexpr std::size_t channels_in_color = 4;

std::size_t first_channel_of(const std::vector<PassKernel::Producer>& outputs,
                             PassKernel::Producer output) {
    return channels_in_color * (std::ranges::find(outputs, output) - outputs.begin());
}

class SweepModel {
public:
    explicit SweepModel(const PassKernel& kernel) : kernel_(kernel), pixels_(builder_, kernel) {
        for (const PassKernel::RowLoop& loop : kernel.sweep.loops) {
            add_loop(loop);
        }
        ir::Program& program = builder_.ir_builder().program();
        ir::remove_trivial_phis(program);
        ir::merge_equal_values(program);
        stored_ = stored_values(program);
        ir::remove_dead_code(program);
        live_ = stored_values(program);
    }

    LiveChannels channels_of(std::size_t loop) {
        std::map<ir::Value, std::size_t> sample_of_value;
        for (const ir::ArrayRef& array : arrays_[loop]) {
            const ir::Value value = stored_.at(array.index());
            if (live_.contains(array.index()) && !builder_.ir_builder().known(value)) {
                sample_of_value.try_emplace(value, sample_of_value.size());
            }
        }
        std::vector<LiveChannels::Place> places;
        for (const ir::ArrayRef& array : arrays_[loop]) {
            const ir::Value value = stored_.at(array.index());
            const auto sample = sample_of_value.find(value);
            const ir::Bits bits = builder_.ir_builder().known(value).value_or(0);
            places.push_back(sample != sample_of_value.end()
                                 ? LiveChannels::Place{.sample = sample->second}
                                 : LiveChannels::Place{.constant = real_of(ir::Scalar::f32, bits)});
        }
        return {kernel_.sweep.loops[loop].outputs, std::move(places)};
    }

private:
    /// For each array that the program's outermost statements store to, the value that it gets.
    static std::map<std::uint32_t, ir::Value> stored_values(const ir::Program& program) {
        std::map<std::uint32_t, ir::Value> values;
        for (const ir::Statement& statement : program.body) {
            if (ir::is_store(statement)) {
                values[statement.target] = statement.operands[1];
            }
        }
        return values;
    }

    static Number index_of(const Vec2& pixel) { return pixel.y * max_image_edge + pixel.x; }

    Color read(const PassKernel::Edge& edge, const Vec2& wanted) const {
        const std::size_t loop = edge.line_buffer.value();
        const std::size_t first = first_channel_of(kernel_.sweep.loops[loop].outputs, edge.from);
        Color color;
        for (std::size_t channel = 0; channel < channels_in_color; ++channel) {
            color.push_back(arrays_[loop][first + channel][index_of(wanted)]);
        }
        return color;
    }

    void add_loop(const PassKernel::RowLoop& loop) {
        const Vec2 pixel{builder_.group_id(0), builder_.group_id(1)};
        const std::vector<Color> colors = pixels_.evaluate_all(
            loop.outputs, {pixel, pixel}, {std::bind_front(&SweepModel::read, this)});
        if (&loop == &kernel_.sweep.loops.back()) {
            buffer_writer(builder_, kernel_.output, "output")(pixel, colors.front());
            return;
        }
        std::vector<ir::ArrayRef>& arrays = arrays_.emplace_back();
        // Value numbering keeps arrays of different lengths apart, and so those of different loops.
        const std::int64_t length = std::ssize(arrays_);
        for (const Color& color : colors) {
            for (const Number channel : color) {
                arrays.push_back(builder_.shared_array(ir::Scalar::f32, length, "channel"));
                arrays.back().store(index_of(pixel), {channel});
            }
        }
    }

    const PassKernel& kernel_;
    PassBuilder builder_;
    PixelEvaluator pixels_;
    std::vector<std::vector<ir::ArrayRef>> arrays_;  // By loop, and then by channel.
    std::map<std::uint32_t, ir::Value> stored_;
    std::map<std::uint32_t, ir::Value> live_;
};

}  // namespace

LiveChannels::LiveChannels(std::vector<PassKernel::Producer> outputs, std::vector<Place> places)
    : outputs_(std::move(outputs)), places_(std::move(places)) {
    for (std::size_t channel = 0; channel < places_.size(); ++channel) {
        if (const std::optional<std::size_t> sample = places_[channel].sample) {
            channel_of_sample_.try_emplace(*sample, channel);
        }
    }
}

Numbers LiveChannels::samples_of(const std::vector<Color>& colors) const {
    Numbers samples;
    for (const auto& [sample, channel] : channel_of_sample_) {
        samples.push_back(colors[channel / channels_in_color][channel % channels_in_color]);
    }
    return samples;
}

/// The fence keeps a constant from being folded, which might round otherwise than the device does.
Color LiveChannels::color_of(PassBuilder& builder, PassKernel::Producer output,
                             const Numbers& samples) const {
    Color color;
    for (const Place& place :
         std::span(places_).subspan(first_channel_of(outputs_, output), channels_in_color)) {
        color.push_back(place.sample ? samples[*place.sample] : builder.real(place.constant));
    }
    return color;
}

std::vector<LiveChannels> find_live_channels(const PassKernel& kernel) {
    SweepModel model(kernel);
    std::vector<LiveChannels> channels;
    for (std::size_t loop = 0; loop + 1 < kernel.sweep.loops.size(); ++loop) {
        channels.push_back(model.channels_of(loop));
    }
    return channels;
}

}  // namespace polyglaze::image::codegen
