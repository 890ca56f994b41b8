#include "image/apply.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace polyglaze::image {
namespace {

constexpr std::int64_t max_reach = 1 << 20;

/// The picture's stored values, as plain data.
Picture as_data(const Picture& picture) {
    Picture data{converted(picture, *picture.format.encoding), Encoding{Curve::data},
                 picture.format};
    data.format.encoding = data.encoding;
    return data;
}

/// One application of a filter, step by step.
class Application {
public:
    Application(const Filter& filter, const Picture& first_input,
                const std::vector<Argument>& arguments)
        : filter_(filter),
          description_(filter.description()),
          bindings_(bind_arguments(filter, first_input, arguments)) {
        for (const std::string& name : description_.data_inputs) {
            bindings_.pictures[name] = as_data(bindings_.pictures[name]);
        }
        first_ =
            description_.inputs.empty() ? first_input : bindings_.pictures[description_.inputs[0]];
        format_ = first_.format;
        add_channels(description_.adds_color, description_.adds_alpha);
        for (const Parameter& parameter : description_.parameters) {
            uniforms_[parameter.name] =
                compiler::uniform_words(parameter.number_type, bindings_.numbers[parameter.name]);
        }
    }

    Picture run() {
        Picture result;
        for (const compiler::Step& step : description_.steps) {
            update_expressions();
            result = step.is_use() ? run_use(step) : run_stage(step);
            bindings_.pictures[step.name] = result;
        }
        result.format.channels = format_.channels;
        return result;
    }

private:
    bool is_data(const std::string& input) const {
        return std::ranges::count(description_.data_inputs, input) > 0;
    }

    void add_channels(bool color, bool alpha) {
        format_.channels =
            (color || has_color(format_) ? 3 : 1) + (alpha || has_alpha(format_) ? 1 : 0);
    }

    /// Each step may add a size that the expressions of the next depend on.
    void update_expressions() {
        const compiler::Expressions& expressions = filter_.compiled->expressions;
        bool is_stale = values_.empty();
        for (const std::string& name : description_.sized_images) {
            const auto found = bindings_.pictures.find(name);
            const Size size = found == bindings_.pictures.end() ? Size{} : found->second.node->size;
            const std::vector words{static_cast<std::uint32_t>(size.width),
                                    static_cast<std::uint32_t>(size.height)};
            const std::string uniform = compiler::size_uniform(name);
            is_stale |=
                std::exchange(uniforms_[uniform], words) != words && expressions.reads(uniform);
        }
        if (is_stale) {
            values_ = expressions.evaluate(uniforms_);
        }
    }

    Picture run_use(const compiler::Step& step) {
        std::vector<Argument> arguments;
        for (const auto& [key, name, expression] : step.use.arguments) {
            if (expression != compiler::no_expression) {
                arguments.push_back({key, values_.at(expression)});
            } else if (bindings_.numbers.contains(name)) {
                arguments.push_back({key, bindings_.numbers.at(name)});
            } else {
                arguments.push_back({key, bindings_.pictures.at(name)});
            }
        }
        try {
            const Picture& input = bindings_.pictures.at(step.use.image);
            Picture result = apply(*filter_.used.at(step.use.filter), input, arguments);
            add_channels(has_color(result.format) && !has_color(input.format),
                         has_alpha(result.format) && !has_alpha(input.format));
            return result;
        } catch (const Error& error) {
            base::fail_within(fmt::format("{}:{}", filter_.name, step.line), error);
        }
    }

    Picture run_stage(const compiler::Step& step) const {
        const compiler::Stage& stage = step.stage;
        if (stage.condition != compiler::no_expression && scalar(stage.condition, step.line) == 0) {
            return stage.inputs.empty() ? first_ : bindings_.pictures.at(stage.inputs[0].image);
        }
        Encoding working{description_.encoded ? Curve::srgb : Curve::linear, Primaries::srgb,
                         description_.premultiplied ? Alpha::premultiplied : Alpha::straight};
        std::vector<Edge> edges;
        for (const compiler::StageInput& input : stage.inputs) {
            const Picture& picture = bindings_.pictures.at(input.image);

            edges.push_back({is_data(input.image) ? picture.node : converted(picture, working),
                             stage.is_pixel ? reach_of(input) : Reach{}, input.reads});
        }
        if (first_.encoding.curve == Curve::data) {
            working.curve = Curve::data;
        }
        if (!description_.inputs.empty() && is_data(description_.inputs[0])) {
            working.alpha = Alpha::straight;  // What was read as it is stored is written so.
        }

        const bool promises_opaque =
            description_.premultiplied && !description_.adds_alpha && !edges.empty();
        const bool opaque =
            (stage.keeps_opaque || promises_opaque) &&
            std::ranges::all_of(edges, [](const Edge& edge) { return edge.from->opaque; });
        const Size size = size_of(step, edges.empty() ? first_.node->size : edges[0].from->size);
        StageCall call{step.name.empty() ? filter_.name : filter_.name + "." + step.name,
                       {filter_.compiled, &stage},
                       std::make_shared<compiler::UniformValues>(uniforms_)};
        return {std::make_shared<Node>(std::move(call), size, opaque, std::move(edges)), working,
                format_};
    }

    double scalar(compiler::ExpressionId expression, int line) const {
        const std::vector<double>& components = values_.at(expression);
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

    Reach reach_of(const compiler::StageInput& input) const {
        if (input.reach_x == compiler::no_expression) {
            return {Reach::anywhere, Reach::anywhere};
        }
        const auto distance = [&](compiler::ExpressionId expression) {
            return pixels(std::ceil(scalar(expression, input.line)), 0, max_reach, input.line,
                          "the reach of '" + input.image + "'");
        };
        return {distance(input.reach_x), distance(input.reach_y)};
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
    Picture first_;
    PixelFormat format_;
    compiler::UniformValues uniforms_;
    std::vector<std::vector<double>> values_;
};

}  // namespace

Picture apply(const Filter& filter, const Picture& first_input,
              const std::vector<Argument>& arguments) {
    return Application(filter, first_input, arguments).run();
}

}  // namespace polyglaze::image
