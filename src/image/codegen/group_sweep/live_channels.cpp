#include "image/codegen/group_sweep/live_channels.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/trivial_phis.hpp"
#include "compiler/passes/value_numbering/value_numbering.hpp"
#include "image/codegen/pixel_evaluator.hpp"

// The analysis builds a model of the sweep, which computes one pixel of each loop and has an array
// for each buffered channel. Uniformity analysis then shows the channels that are the same in every
// pixel, value numbering the equal ones, and dead code elimination the unused ones.

namespace polyglaze::image::codegen {
namespace {

constexpr std::size_t channels_in_color = 4;

class SweepModel {
public:
    SweepModel(const PassKernel& kernel, bool assumes_opaque)
        : kernel_(kernel),
          assumes_opaque_(assumes_opaque),
          pixels_(builder_, kernel),
          pixel_(unknown_pixel()) {
        for (std::size_t loop = 0; loop < kernel.sweep.loops.size(); ++loop) {
            add_loop(loop);
        }
        ir::Program& program = builder_.ir_builder().program();
        ir::remove_trivial_phis(program);
        ir::merge_equal_values(program);
        stored_ = stored_values(program);
        ir::remove_dead_code(program);
        live_ = stored_values(program);
    }

    LiveChannels channels_of(std::size_t loop) const {
        std::map<ir::Value, std::size_t> sample_of_value;
        for (const Channel& channel : channels_[loop]) {
            if (live_.contains(channel.array.index())) {
                sample_of_value.try_emplace(stored_.at(channel.array.index()),
                                            sample_of_value.size());
            }
        }
        std::vector<std::optional<std::size_t>> samples;
        for (const Channel& channel : channels_[loop]) {
            const auto sample = sample_of_value.find(stored_.at(channel.array.index()));
            samples.push_back(sample != sample_of_value.end() ? std::optional(sample->second)
                                                              : std::nullopt);
        }
        return LiveChannels(std::move(samples));
    }

private:
    struct Channel {
        ir::ArrayRef array;
        std::optional<Number> uniform_value;
    };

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

    /// Each loop has indices of its own, since value numbering would merge the loads from two
    /// loops' arrays that have the same contents.
    static Number index_of(std::size_t loop, const Vec2& pixel) {
        return pixel.y * max_image_edge + pixel.x + loop;
    }

    /// Both coordinates differ between invocations, and nothing else is known of them.
    Vec2 unknown_pixel() {
        const Number x = builder_.invocation_id(0);
        return {x, builder_.bound_array(ir::Space::buffer, kernel_.buffer_count, ir::Scalar::i32,
                                        "rows")[x]};
    }

    Color read(const PassKernel::Edge& edge, const Vec2& wanted) const {
        const std::size_t loop = edge.line_buffer.value();
        const std::size_t first = channels_in_color * kernel_.sweep.loops[loop].index_of(edge.from);
        Color color;
        for (const auto& [array, uniform_value] :
             std::span(channels_[loop]).subspan(first, channels_in_color)) {
            color.push_back(uniform_value ? *uniform_value : array[index_of(loop, wanted)]);
        }
        return color;
    }

    void add_loop(std::size_t loop) {
        const auto finish = [&](PassKernel::Producer producer, Color color) {
            if (assumes_opaque_ && is_taken_as_opaque(kernel_, loop, producer)) {
                color[alpha_channel] = builder_.real(1);
            }
            return color;
        };
        const std::vector<Color> colors =
            pixels_.evaluate_loop(kernel_.sweep.loops[loop], {pixel_, pixel_},
                                  {std::bind_front(&SweepModel::read, this), finish});
        if (loop + 1 == kernel_.sweep.loops.size()) {
            buffer_writer(builder_, kernel_.output, "output")(pixel_, colors.front());
        } else {
            add_channels(colors);
        }
    }

    void add_channels(const std::vector<Color>& colors) {
        std::vector<Channel>& channels = channels_.emplace_back();
        for (const Number value : colors | std::views::join) {
            channels.push_back({builder_.shared_array(ir::Scalar::f32, 1, "channel"), value});
            channels.back().array.store(index_of(channels_.size() - 1, pixel_), {value});
        }
        ir::Program among_invocations = builder_.ir_builder().program();
        among_invocations.group_size[0] = 2;
        const ir::Uniformity uniformity(among_invocations);
        for (Channel& channel : channels) {
            if (uniformity.varies(channel.uniform_value.value().value())) {
                channel.uniform_value.reset();
            }
        }
    }

    const PassKernel& kernel_;
    bool assumes_opaque_;
    PassBuilder builder_;
    PixelEvaluator pixels_;
    Vec2 pixel_;
    std::vector<std::vector<Channel>> channels_;  // By loop.
    std::map<std::uint32_t, ir::Value> stored_;
    std::map<std::uint32_t, ir::Value> live_;
};

}  // namespace

LiveChannels::LiveChannels(std::vector<std::optional<std::size_t>> sample_of_channel)
    : sample_of_channel_(std::move(sample_of_channel)) {
    for (std::size_t channel = 0; channel < sample_of_channel_.size(); ++channel) {
        if (const std::optional<std::size_t> sample = sample_of_channel_[channel]) {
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

Color LiveChannels::color_of(std::size_t output, const Numbers& samples,
                             const std::vector<Color>& colors) const {
    Color color = colors[output];
    for (std::size_t channel = 0; channel < channels_in_color; ++channel) {
        if (const auto sample = sample_of_channel_[output * channels_in_color + channel]) {
            color[channel] = samples[*sample];
        }
    }
    return color;
}

bool is_taken_as_opaque(const PassKernel& kernel, std::size_t loop, PassKernel::Producer producer) {
    return kernel.sweep.layout[loop].phase == 0 && producer < kernel.inputs.size() &&
           !is_float(kernel.inputs[producer].type) && !kernel.is_opaque(producer);
}

std::vector<LiveChannels> find_live_channels(const PassKernel& kernel, bool assumes_opaque) {
    const SweepModel model(kernel, assumes_opaque);
    std::vector<LiveChannels> channels;
    for (std::size_t loop = 0; loop + 1 < kernel.sweep.loops.size(); ++loop) {
        channels.push_back(model.channels_of(loop));
    }
    return channels;
}

}  // namespace polyglaze::image::codegen
