#include "image/graph/apply/apply.hpp"

#include <algorithm>
#include <utility>

#include "image/graph/apply/bands.hpp"
#include "image/graph/apply/conventions.hpp"
#include "image/graph/apply/stage_geometry.hpp"
#include "image/graph/apply/windows.hpp"
#include "image/graph/far_reads.hpp"

namespace polyglaze::image {
namespace {

/// Adds the nodes for one application of a filter to the graph, step by step.
class FilterApplication {
public:
    FilterApplication(const Filter& filter, const ImageValue& first_input,
                      const std::vector<Argument>& arguments)
        : filter_(filter),
          description_(filter.description()),
          bindings_(bind_arguments(filter, first_input, arguments)),
          uniforms_(uniforms_for(filter, bindings_)),
          applied_to_(first_input) {
        set_known_sizes();
        describe_first_input();
        derive_uniforms();
        check_requirements();
        collect_traits();
    }

    const Conventions& conventions() const { return conventions_; }

    ImageValue run() {
        prepare_inputs();
        ImageValue result;
        for (const compiler::Step& step : description_.steps) {
            set_known_sizes();
            result = run_step(step);
            bindings_.images[step.name] = result;
        }
        result.format = with_channels(result.format, has_color(format_),
                                      has_alpha(format_) || has_band(format_));
        if (conventions_.drops_alpha() && has_alpha(result.format)) {
            result = without_last_channel(result);
        }
        return conventions_.relabeled(std::move(result), applied_to_);
    }

private:
    using Uses = UniformScope::Uses;

    bool holds(compiler::ExpressionId condition, Uses uses) {
        return condition == compiler::no_expression ||
               uniforms_.evaluate_for_structure(condition, uses).front() != 0;
    }

    void describe_first_input() {
        const PixelFormat& format = applied_to_.format;
        const auto set = [&](std::string_view name, bool holds) {
            uniforms_.set(name, NumberType::boolean, {{holds ? 1.0 : 0.0}});
        };
        set(compiler::is_data_uniform, is_data(applied_to_.encoding));
        set(compiler::has_alpha_uniform, has_alpha(format));
        set(compiler::has_band_uniform, has_band(format));
        set(compiler::allows_alpha_uniform, !forbids_alpha(format));
    }

    void derive_uniforms() {
        for (const auto& [name, number_type, value] : description_.derived) {
            uniforms_.set(name, number_type, uniforms_.evaluate(value, Uses::set_uniforms));
        }
    }

    void check_requirements() {
        for (const auto& [condition, message] : description_.requirements) {
            if (!holds(condition, Uses::set_uniforms)) {
                base::fail(ErrorCode::invalid_argument, "{}: {}", filter_.name, message);
            }
        }
    }

    void collect_traits() {
        for (const compiler::Trait& trait : description_.traits) {
            if (holds(trait.condition, Uses::set_uniforms)) {
                conventions_.add(trait);
            }
        }
    }

    void prepare_inputs() {
        first_ = conventions_.taken(applied_to_);
        if (!description_.inputs.empty()) {
            first_ = conventions_.reads_as_data(description_.inputs[0]) ? as_data(first_) : first_;
            bindings_.images[description_.inputs[0]] = first_;
        }
        bool adds_color = conventions_.adds_color();
        for (const std::string& name : filter_.further_inputs()) {
            ImageValue& image = bindings_.images.at(name);
            image = conventions_.reads_as_data(name) ? as_data(image) : matched_to_first(image);
            adds_color |= conventions_.lends_color(name) && has_color(image.format);
        }
        format_ = first_.format;
        add_channels(adds_color, conventions_.adds_alpha());
        if (conventions_.adds_fractions() && is_unscaled_integer(format_.type) &&
            is_data(first_.encoding)) {
            format_.type = SampleType::f32;
        }
    }

    /// Converts a further input to the units of the first, and drops a band of it that the filter
    /// would mistake for alpha.
    ImageValue matched_to_first(ImageValue further) const {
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

    /// Sets the size uniform of each image that exists by now. Each step adds one.
    void set_known_sizes() {
        for (const std::string& name : description_.sized_images) {
            if (const auto found = bindings_.images.find(name); found != bindings_.images.end()) {
                const auto [width, height] = found->second.node->size;
                uniforms_.set(compiler::size_uniform(name), NumberType::integer,
                              {{static_cast<double>(width), static_cast<double>(height)}});
            }
        }
    }

    const ImageValue& first_input_of(const compiler::Step& step) const {
        if (step.is_use()) {
            return bindings_.images.at(step.use.image);
        }
        return step.stage.inputs.empty() ? first_ : bindings_.images.at(step.stage.inputs[0].image);
    }

    ImageValue run_step(const compiler::Step& step) {
        if (!holds(step.condition, Uses::any_uniform)) {
            return first_input_of(step);
        }
        if (step.is_window()) {
            return run_window(step);
        }
        return step.is_use() ? run_use(step) : run_stage(step);
    }

    /// The argument that passes this filter's parameter `name` on to a used filter's `target`. A
    /// choice goes by its name, since two filters may number theirs differently.
    Argument passed_on(const std::string& name, const Parameter& target) const {
        const Numbers& numbers = bindings_.numbers.at(name);
        const std::vector<std::string>& choices = filter_.find_parameter(name)->choices;
        if (choices.empty() || target.choices.empty()) {
            return {target.name, numbers.values, numbers.formulas};
        }
        if (numbers.vary()) {
            numbers.formulas.recorder->assume_unchanged(numbers);
        }
        return {target.name, choices.at(static_cast<std::size_t>(numbers.values[0]))};
    }

    ImageValue run_use(const compiler::Step& step) {
        std::vector<Argument> arguments;
        const Filter& used = *filter_.used.at(step.use.filter);
        for (const auto& [key, name, expression, choice] : step.use.arguments) {
            if (!choice.empty()) {
                arguments.push_back({key, choice});
            } else if (expression != compiler::no_expression) {
                auto [values, formulas] = uniforms_.evaluate(expression);
                arguments.push_back({key, std::move(values), std::move(formulas)});
            } else if (!bindings_.numbers.contains(name)) {
                arguments.push_back({key, bindings_.images.at(name)});
            } else if (!bindings_.numbers.at(name).values.empty()) {  // Else it was left out.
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

    /// An image's values as the filter's code sees them.
    NodePtr values_of(const std::string& name, const Encoding& working) const {
        const ImageValue& image = bindings_.images.at(name);
        return conventions_.reads_as_data(name) ? image.node : converted(image, working);
    }

    /// The encoding of what a step gives, if its inputs have the `working` encoding.
    Encoding given_encoding(Encoding working) const {
        if (is_data(first_.encoding)) {
            working = {.curve = Curve::data, .alpha = working.alpha};
        }
        if (has_band(first_.format)) {
            working.alpha = Alpha::none;
        } else if (!description_.inputs.empty() &&
                   conventions_.reads_as_data(description_.inputs[0])) {
            working.alpha = Alpha::straight;  // What was read as it is stored is written so.
        }
        return working;
    }

    ImageValue result_of(NodePtr node, const Encoding& given) const {
        return {std::move(node),         given,       format_, first_.is_raw,
                first_.is_reinterpreted, first_.label};
    }

    ImageValue run_window(const compiler::Step& step) {
        const Encoding working = conventions_.working_encoding(first_input_of(step).encoding);
        const Encoding given = given_encoding(working);
        WindowCall call{filter_.name, step.use.window, given.alpha == Alpha::premultiplied};
        for (const compiler::Use::Argument& argument : step.use.arguments) {
            call.arguments.push_back(uniforms_.evaluate(argument.expression));
        }
        try {
            return result_of(apply_window(call, values_of(step.use.image, working)), given);
        } catch (const Error& error) {
            base::fail_within(fmt::format("{}:{}", filter_.name, step.line), error);
        }
    }

    ImageValue run_stage(const compiler::Step& step) {
        const compiler::Stage& stage = step.stage;
        const ImageValue& leading = first_input_of(step);
        const StageGeometry geometry(filter_, step, uniforms_, leading.node->size);
        const Encoding working = conventions_.working_encoding(leading.encoding);
        std::vector<Edge> edges;
        edges.reserve(stage.inputs.size());
        for (const compiler::StageInput& input : stage.inputs) {
            edges.push_back(
                {values_of(input.image, working), geometry.footprint(edges.size()), input.reads});
        }
        const bool opaque =
            (stage.keeps_opaque || (conventions_.promises_opaque() && !edges.empty())) &&
            std::ranges::all_of(edges, [](const Edge& edge) { return edge.from->opaque; });
        const Encoding given = given_encoding(working);
        const bool is_mapped = !edges.empty() && stage.inputs[0].map != compiler::no_expression;
        StageCall call{step.name.empty() ? filter_.name : filter_.name + "." + step.name,
                       {filter_.compiled, &stage},
                       uniforms_.words(),
                       given.alpha == Alpha::premultiplied,
                       is_mapped ? Window() : filter_.window};
        if (filter_.is_users) {
            call.users_name = {filter_.name, step.name};
        }
        const NodePtr node =
            std::make_shared<Node>(std::move(call), geometry.size(), opaque, std::move(edges));
        if (filter_.is_users) {
            refuse_far_reads(*node);
        }
        uniforms_.record_uniforms_of(node);
        geometry.record_footprints_of(node);
        return result_of(node, given);
    }

    const Filter& filter_;
    const compiler::FilterDescription& description_;
    Bindings bindings_;
    UniformScope uniforms_;
    Conventions conventions_;
    const ImageValue& applied_to_;
    ImageValue first_;  // `applied_to_`, as the filter sees it.
    PixelFormat format_;
};

/// Beside plain data, an untagged source is plain data too.
std::vector<Argument> with_untagged_inputs_as_data(const ImageValue& first,
                                                   std::vector<Argument> arguments) {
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
    FilterApplication application(filter, first, arguments);
    if (!application.conventions().separates_bands() || !has_band(first.format)) {
        return application.run();
    }
    const auto apply_to_part = [&](const ImageValue& part,
                                   const std::vector<Argument>& its_arguments) {
        return FilterApplication(filter, part, its_arguments).run();
    };
    return apply_to_bands(apply_to_part, application.conventions(), first, arguments);
}

/// The format that a result can be stored in without a false promise: computed doubles have only
/// the precision of floats, and some color spaces can only be read.
PixelFormat attainable_format(const ImageValue& result) {
    PixelFormat format = result.format;
    if (format.type == SampleType::f64 && result.node->copied_source == nullptr) {
        format.type = SampleType::f32;
    }
    const ColorSpace& space = format.encoding->space;
    const bool has_no_way_back = space && !space.is_writable() && space != result.encoding.space;
    return has_no_way_back ? in_srgb(format) : format;
}

}  // namespace

ImageValue apply(const Filter& filter, const ImageValue& first_input,
                 const std::vector<Argument>& arguments) {
    ImageValue result = apply_as_declared(filter, first_input,
                                          with_untagged_inputs_as_data(first_input, arguments));
    result.format = attainable_format(result);
    const bool is_still_untagged = first_input.format_beside_data &&
                                   result.format == first_input.format &&
                                   result.node->copied_source != nullptr;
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
