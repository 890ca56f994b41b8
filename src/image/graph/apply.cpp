#include "image/graph/apply.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "image/graph/bands.hpp"
#include "image/graph/conventions.hpp"
#include "image/io/exact_copy.hpp"

namespace polyglaze::image {
namespace {

constexpr std::int64_t max_reach = 1 << 20;
constexpr std::int64_t max_graph_depth = 1 << 16;

/// One application of a filter, step by step.
class Application {
public:
    Application(const Filter& filter, const ImageValue& first_input,
                const std::vector<Argument>& arguments)
        : filter_(filter),
          description_(filter.description()),
          bindings_(bind_arguments(filter, first_input, arguments)),
          uniforms_(uniforms_for(filter, bindings_)),
          applied_to_(first_input) {
        note_known_sizes();
        describe_first_input();
        derive_uniforms();
        check_requirements();
        settle_conventions();
    }

    const Conventions& conventions() const { return conventions_; }

    ImageValue run() {
        prepare_inputs();
        ImageValue result;
        for (const compiler::Step& step : description_.steps) {
            note_known_sizes();
            result = run_step(step);
            bindings_.pictures[step.name] = result;
        }
        result.format = with_channels(result.format, has_color(format_),
                                      has_alpha(format_) || has_band(format_));
        if (conventions_.drops_alpha() && has_alpha(result.format)) {
            result = without_last_channel(result);
        }
        return conventions_.relabeled(std::move(result), applied_to_);
    }

private:
    std::vector<double> evaluate(compiler::ExpressionId expression) const {
        return uniforms_.evaluate(expression);
    }

    bool holds(compiler::ExpressionId condition) const {
        return condition == compiler::no_expression || evaluate(condition).front() != 0;
    }

    /// For what is needed before the first step.
    std::vector<double> evaluate_early(compiler::ExpressionId expression) const {
        uniforms_.require_known(expression);
        return evaluate(expression);
    }

    bool holds_early(compiler::ExpressionId condition) const {
        return condition == compiler::no_expression || evaluate_early(condition).front() != 0;
    }

    void describe_first_input() {
        const PixelFormat& format = applied_to_.format;
        const auto set = [&](std::string_view name, bool holds) {
            uniforms_.set(name, NumberType::boolean, std::array{holds ? 1.0 : 0.0});
        };
        set(compiler::is_data_uniform, is_data(applied_to_.encoding));
        set(compiler::has_alpha_uniform, has_alpha(format));
        set(compiler::has_band_uniform, has_band(format));
        set(compiler::allows_alpha_uniform, !forbids_alpha(format));
    }

    void derive_uniforms() {
        for (const auto& [name, number_type, value] : description_.derived) {
            uniforms_.set(name, number_type, evaluate_early(value));
        }
    }

    void check_requirements() const {
        for (const auto& [condition, message] : description_.requirements) {
            if (!holds_early(condition)) {
                base::fail(ErrorCode::invalid_argument, "{}: {}", filter_.name, message);
            }
        }
    }

    void settle_conventions() {
        for (const compiler::Trait& trait : description_.traits) {
            if (holds_early(trait.condition)) {
                conventions_.add(trait);
            }
        }
    }

    void prepare_inputs() {
        first_ = conventions_.taken(applied_to_);
        if (!description_.inputs.empty()) {
            first_ = conventions_.reads_as_data(description_.inputs[0]) ? as_data(first_) : first_;
            bindings_.pictures[description_.inputs[0]] = first_;
        }
        bool adds_color = conventions_.adds_color();
        for (const std::string& name : filter_.further_inputs()) {
            ImageValue& picture = bindings_.pictures.at(name);
            picture = conventions_.reads_as_data(name) ? as_data(picture) : beside_first(picture);
            adds_color |= conventions_.lends_color(name) && has_color(picture.format);
        }
        format_ = first_.format;
        add_channels(adds_color, conventions_.adds_alpha());
        if (conventions_.adds_fractions() && is_unscaled_integer(format_.type) &&
            is_data(first_.encoding)) {
            format_.type = SampleType::f32;
        }
    }

    /// A further input, in the units of the first, and with no band that could pass for alpha.
    ImageValue beside_first(ImageValue further) const {
        if (is_data(further.encoding) && is_data(first_.encoding)) {
            further.node = with_same_counts(further.node, further.format, first_.format);
            further.format.type = first_.format.type;
            further.format_beside_data.reset();
        }
        if (has_band(further.format) && !has_band(first_.format) &&
            conventions_.weights_by_alpha()) {
            return without_last_channel(further);
        }
        return further;
    }

    void add_channels(bool color, bool alpha) {
        format_ = with_channels(format_, color || has_color(format_),
                                alpha || has_alpha(format_) || has_band(format_));
    }

    /// Each step may add a size that the expressions of the next depend on.
    void note_known_sizes() {
        for (const std::string& name : description_.sized_images) {
            if (const auto found = bindings_.pictures.find(name);
                found != bindings_.pictures.end()) {
                const auto [width, height] = found->second.node->size;
                uniforms_.set(compiler::size_uniform(name), NumberType::integer,
                              std::array{static_cast<double>(width), static_cast<double>(height)});
            }
        }
    }

    const ImageValue& first_input_of(const compiler::Step& step) const {
        if (step.is_use()) {
            return bindings_.pictures.at(step.use.image);
        }
        return step.stage.inputs.empty() ? first_
                                         : bindings_.pictures.at(step.stage.inputs[0].image);
    }

    ImageValue run_step(const compiler::Step& step) {
        if (!holds(step.condition)) {
            return first_input_of(step);
        }
        return step.is_use() ? run_use(step) : run_stage(step);
    }

    /// A choice goes by its name, since two filters may number theirs differently.
    Argument passed_on(const std::string& name, const Parameter& taker) const {
        const std::vector<double>& numbers = bindings_.numbers.at(name);
        const std::vector<std::string>& choices = filter_.find_parameter(name)->choices;
        if (choices.empty() || taker.choices.empty()) {
            return {taker.name, numbers};
        }
        return {taker.name, choices.at(static_cast<std::size_t>(numbers[0]))};
    }

    ImageValue run_use(const compiler::Step& step) {
        std::vector<Argument> arguments;
        const Filter& used = *filter_.used.at(step.use.filter);
        for (const auto& [key, name, expression, choice] : step.use.arguments) {
            if (!choice.empty()) {
                arguments.push_back({key, choice});
            } else if (expression != compiler::no_expression) {
                arguments.push_back({key, evaluate(expression)});
            } else if (!bindings_.numbers.contains(name)) {
                arguments.push_back({key, bindings_.pictures.at(name)});
            } else if (!bindings_.numbers.at(name).empty()) {  // What was left out stays so.
                arguments.push_back(passed_on(name, *used.find_parameter(key)));
            }
        }
        try {
            const ImageValue& input = first_input_of(step);
            ImageValue result = apply(used, input, arguments);
            add_channels(has_color(result.format) && !has_color(input.format),
                         has_alpha(result.format) && !has_alpha(input.format));
            return result;
        } catch (const Error& error) {
            base::fail_within(fmt::format("{}:{}", filter_.name, step.line), error);
        }
    }

    ImageValue run_stage(const compiler::Step& step) const {
        const compiler::Stage& stage = step.stage;
        const ImageValue& leading = first_input_of(step);
        const Size size = size_of(step, leading.node->size);
        Encoding working = conventions_.working_encoding(leading.encoding);
        std::vector<Edge> edges;
        for (const compiler::StageInput& input : stage.inputs) {
            const ImageValue& picture = bindings_.pictures.at(input.image);
            const bool is_read_as_stored = conventions_.reads_as_data(input.image);
            edges.push_back({is_read_as_stored ? picture.node : converted(picture, working),
                             stage.is_pixel ? footprint_of(input, size) : Footprint{},
                             input.reads});
        }
        if (is_data(first_.encoding)) {
            working = {.curve = Curve::data, .alpha = working.alpha};
        }
        if (has_band(first_.format)) {
            working.alpha = Alpha::none;
        } else if (!description_.inputs.empty() &&
                   conventions_.reads_as_data(description_.inputs[0])) {
            working.alpha = Alpha::straight;  // What was read as it is stored is written so.
        }

        const bool opaque =
            (stage.keeps_opaque || (conventions_.promises_opaque() && !edges.empty())) &&
            std::ranges::all_of(edges, [](const Edge& edge) { return edge.from->opaque; });
        StageCall call{step.name.empty() ? filter_.name : filter_.name + "." + step.name,
                       {filter_.compiled, &stage},
                       uniforms_.words()};
        return {std::make_shared<Node>(std::move(call), size, opaque, std::move(edges)),
                working,
                format_,
                first_.is_raw,
                first_.is_reinterpreted,
                first_.label};
    }

    double scalar(compiler::ExpressionId expression, int line) const {
        const std::vector<double> components = evaluate(expression);
        if (components.size() != 1) {
            base::fail(ErrorCode::invalid_filter,
                       "{}:{}: a reach, a width or a height is one number, not a vector",
                       filter_.name, line);
        }
        return components[0];
    }

    /// Checks a whole number of pixels.
    std::int64_t pixels(double number, std::int64_t least, std::int64_t most, int line,
                        std::string_view what) const {
        if (number >= static_cast<double>(least) && number <= static_cast<double>(most)) {
            return static_cast<std::int64_t>(number);
        }
        base::fail(number > static_cast<double>(most) ? ErrorCode::limit_exceeded
                                                      : ErrorCode::invalid_argument,
                   "{}:{}: {} comes to {}, and must be from {} to the limit of {}", filter_.name,
                   line, what, number, least, most);
    }

    Footprint footprint_of(const compiler::StageInput& input, const Size& result) const {
        if (input.reach_x == compiler::no_expression) {
            return Footprint::anywhere();
        }
        const auto distance = [&](compiler::ExpressionId expression) {
            return pixels(std::ceil(scalar(expression, input.line)), 0, max_reach, input.line,
                          "the reach of '" + input.image + "'");
        };
        const Reach reach{distance(input.reach_x), distance(input.reach_y)};
        if (input.map == compiler::no_expression) {
            return {reach};
        }
        const std::optional<PixelMap> map = PixelMap::over(result, evaluate(input.map));
        return map ? Footprint{reach, *map} : Footprint::anywhere();
    }

    Size size_of(const compiler::Step& step, const Size& unless_declared) const {
        if (step.stage.width == compiler::no_expression) {
            return unless_declared;
        }
        const auto edge = [&](compiler::ExpressionId expression) {
            return pixels(std::round(scalar(expression, step.line)), 1, max_image_edge, step.line,
                          "the result's size");
        };
        return {edge(step.stage.width), edge(step.stage.height)};
    }

    const Filter& filter_;
    const compiler::FilterDescription& description_;
    Bindings bindings_;
    UniformScope uniforms_;
    Conventions conventions_;
    const ImageValue& applied_to_;
    ImageValue first_;  // That one as the filter sees it.
    PixelFormat format_;
};

/// Beside plain data, an untagged source is plain data too.
std::vector<Argument> beside(const ImageValue& first, std::vector<Argument> arguments) {
    for (Argument& argument : arguments) {
        auto* further = std::get_if<ImageValue>(&argument.value);
        if (further != nullptr && further->format_beside_data && is_data(first.encoding)) {
            further->format = *further->format_beside_data;
            further->encoding = *further->format.encoding;
        }
    }
    return arguments;
}

ImageValue apply_as_declared(const Filter& filter, const ImageValue& first,
                             const std::vector<Argument>& arguments) {
    Application application(filter, first, arguments);
    if (!application.conventions().separates_bands() || !has_band(first.format)) {
        return application.run();
    }
    const auto apply_to_part = [&](const ImageValue& part,
                                   const std::vector<Argument>& its_arguments) {
        return Application(filter, part, its_arguments).run();
    };
    return apply_to_bands(apply_to_part, application.conventions(), first, arguments);
}

/// A result's format promises no more than its values keep.
PixelFormat attainable_format(const ImageValue& result) {
    PixelFormat format = result.format;
    if (format.type == SampleType::f64 && copied_source(*result.node) == nullptr) {
        format.type = SampleType::f32;
    }
    const ColorSpace& space = format.encoding->space;
    const bool has_no_way_back = space && !space.is_writable() && space != result.encoding.space;
    return has_no_way_back ? in_srgb(format) : format;
}

}  // namespace

ImageValue apply(const Filter& filter, const ImageValue& first_input,
                 const std::vector<Argument>& arguments) {
    ImageValue result = apply_as_declared(filter, first_input, beside(first_input, arguments));
    result.format = attainable_format(result);
    const bool is_still_untagged = first_input.format_beside_data &&
                                   result.format == first_input.format &&
                                   copied_source(*result.node) != nullptr;
    result.format_beside_data = is_still_untagged ? first_input.format_beside_data : std::nullopt;
    if (result.node->depth > max_graph_depth) {
        base::fail(ErrorCode::limit_exceeded,
                   "{}: the graph would be deeper than the limit of {} stages and conversions; "
                   "render a part of it first",
                   filter.name, max_graph_depth);
    }
    return result;
}

}  // namespace polyglaze::image
