#include "image/graph/apply/windows.hpp"

#include "base/fail.hpp"
#include "image/graph/apply/apply.hpp"

namespace polyglaze::image {
namespace {

/// Beyond this radius, sharing blocks of pixels costs less than reading every tap.
constexpr double max_radius_without_blocks = 32;

/// The answer decides the graph's structure, so a prepared pipeline assumes that it stays.
bool exceeds(const Numbers& radius, double limit) {
    const bool does = radius.values[0] > limit;
    if (radius.vary()) {
        radius.formulas.recorder->assume_comparison(radius.formulas.doubles[0], limit, does);
    }
    return does;
}

bool has_only_taps(const Numbers& radius) {
    return exceeds(radius, 0) && !exceeds(radius, max_radius_without_blocks);
}

void check_radius(const Numbers& radius) {
    if (!exceeds(radius, -1) || exceeds(radius, max_window_radius)) {
        base::fail(ErrorCode::invalid_argument,
                   "a window's radius comes to {}, and must be from 0 to {}", radius.values[0],
                   max_window_radius);
    }
}

SampleLevels levels_of_type(SampleType type) {
    switch (type) {
        case SampleType::u8: return {256, 0, 1.0 / 255};
        case SampleType::u16: return {65536, 0, 1.0 / 65535};
        case SampleType::i8: return {256, -128, 1};
        case SampleType::i16: return {65536, -32768, 1};
        default: return {};
    }
}

bool has_only(const color::Transform& transform, color::Operation::Kind kind) {
    return transform.size() == 1 && transform[0].kind == kind;
}

/// Whether each of the node's samples is one of its first input's, or is 1 as an opaque alpha.
bool only_picks_samples(const Node& node) {
    using Kind = color::Operation::Kind;
    if (const auto* conversion = std::get_if<Conversion>(&node.operation)) {
        return has_only(conversion->transform, Kind::make_opaque) ||
               has_only(conversion->transform, Kind::last_as_grey);
    }
    const auto* call = std::get_if<StageCall>(&node.operation);
    return call != nullptr &&
           (call->stage->only_moves || (call->window.operation != WindowOperation::none &&
                                        call->window.operation != WindowOperation::mean));
}

const Node& origin_of_samples(const Node& image) {
    const Node* node = &image;
    while (only_picks_samples(*node)) {
        node = node->inputs[0].from.get();
    }
    return *node;
}

SampleLevels stored_levels_of(const Node& node) {
    if (const auto* on_device = std::get_if<DeviceSource>(&node.operation)) {
        return levels_of_type(on_device->packing.format.type);
    }
    return node.is_on_host() ? levels_of_type(node.host_format().type) : SampleLevels();
}

std::string_view definitions_for(WindowOperation operation) {
    switch (operation) {
        case WindowOperation::mean: return "#define JOIN(a, b) (a + b)\n#define IS_MEAN true\n";
        case WindowOperation::min: return "#define JOIN min\n#define IS_MEAN false\n";
        case WindowOperation::max: return "#define JOIN max\n#define IS_MEAN false\n";
        default: return "";
    }
}

Argument argument_of(std::string name, const Numbers& numbers) {
    return {std::move(name), numbers.values, numbers.formulas};
}

class WindowExpansion {
public:
    WindowExpansion(const WindowCall& call, const SampleLevels& levels)
        : call_(call), levels_(levels), x_(call.arguments[0]), y_(call.arguments[1]) {}

    NodePtr ranked(const NodePtr& input) const {
        Filter filter = load("bisection");
        filter.window.rank_word = filter.description().uniforms.find("rank")->offset;
        return apply_to_values(
            filter, input,
            {argument_of("x", x_), argument_of("y", y_), argument_of("rank", call_.arguments[2])});
    }

    NodePtr separated(const NodePtr& input) const {
        if (has_only_taps(x_) && has_only_taps(y_)) {
            return apply_to_values(load("taps"), input,
                                   {argument_of("x", x_), argument_of("y", y_)});
        }
        return along("y", y_, along("x", x_, input));
    }

private:
    Filter load(std::string_view file) const {
        Filter filter = *load_embedded_filter(fmt::format("src/image/graph/windows/{}.glsl", file),
                                              definitions_for(call_.operation));
        filter.name = call_.filter;
        filter.window.operation = call_.operation;
        filter.window.levels = levels_;
        return filter;
    }

    /// Applies a filter with no conversion. Only the stages of a mean need to know of alpha.
    NodePtr apply_to_values(const Filter& filter, const NodePtr& values,
                            const std::vector<Argument>& arguments) const {
        PixelFormat format = as_plain_data({SampleType::f32, 4});
        if (call_.is_premultiplied && call_.operation == WindowOperation::mean) {
            format.encoding->alpha = Alpha::premultiplied;
        }
        return apply(filter, {values, *format.encoding, format}, arguments).node;
    }

    NodePtr along(const std::string& axis, const Numbers& radius, const NodePtr& input) const {
        if (!exceeds(radius, 0)) {
            return input;
        }
        if (has_only_taps(radius)) {
            return apply_to_values(load("taps"), input, {argument_of(axis, radius)});
        }
        const std::vector direction = axis == "x" ? std::vector{1.0, 0.0} : std::vector{0.0, 1.0};
        return apply_to_values(load("blocks"), input,
                               {argument_of("radius", radius), {"axis", direction}});
    }

    const WindowCall& call_;
    SampleLevels levels_;
    const Numbers& x_;
    const Numbers& y_;
};

}  // namespace

SampleLevels levels_of(const Node& image) {
    const Node& origin = origin_of_samples(image);
    const auto* conversion = std::get_if<Conversion>(&origin.operation);
    if (conversion == nullptr ||
        !has_only(conversion->transform, color::Operation::Kind::premultiply)) {
        return stored_levels_of(origin);
    }
    const SampleLevels factors = stored_levels_of(origin_of_samples(*origin.inputs[0].from));
    const bool are_bytes = factors.codes == 256 && factors.lowest == 0;
    return are_bytes ? SampleLevels{factors.codes, 0, factors.step, 255} : SampleLevels();
}

NodePtr apply_window(const WindowCall& call, const NodePtr& input) {
    for (const Numbers& argument : call.arguments) {
        if (argument.values.size() != 1) {
            base::fail(ErrorCode::invalid_filter,
                       "a window's X, Y and RANK must each be one number, not a vector");
        }
    }
    check_radius(call.arguments[0]);
    check_radius(call.arguments[1]);
    const WindowExpansion expansion(
        call, call.operation == WindowOperation::mean ? SampleLevels() : levels_of(*input));
    return call.operation == WindowOperation::rank ? expansion.ranked(input)
                                                   : expansion.separated(input);
}

}  // namespace polyglaze::image
