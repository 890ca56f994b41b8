#include "compiler/frontend/filter/description.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "compiler/frontend/filter/analysis.hpp"
#include "compiler/frontend/filter/expressions.hpp"
#include "compiler/frontend/filter/footprint_analysis.hpp"
#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/filter/reflection.hpp"
#include "compiler/frontend/filter/wrapper.hpp"
#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"
#include "os/large_stack.hpp"

namespace polyglaze::compiler {
namespace {

bool contains(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
}

/// Checks a filter's pragmas against its code, and completes its description.
class Describer {
public:
    explicit Describer(const FilterSource& source)
        : source_(source),
          outline_(outline_filter(source)),
          filter_(outline_.filter),
          wrapper_(source, outline_),
          declared_(reflect_filter(wrapper_.compile_declarations(), source)) {}

    FilterDescription describe() {
        filter_.summary = source_.summary();
        filter_.uniforms = UniformLayout(declared_.uniforms);
        collect_parameters();
        separate_derived_uniforms();
        if (ends_with_a_use()) {
            filter_.steps.pop_back();
        }
        for (Step& step : filter_.steps) {
            if (step.is_window()) {
                record_read(step.use.image, step.line);
            } else if (step.is_use()) {
                complete_use(step);
            } else {
                complete_stage(step);
            }
            if (!completed_steps_.insert(step.name).second) {
                reject(step.line, fmt::format("there is already a step called '{}'", step.name));
            }
        }
        move_main_input_to_front();
        check_traits();
        filter_.expressions = compile_expressions(wrapper_, outline_.expressions);
        analyze_footprints(filter_);
        mark_optionals();
        apply_ranges();
        apply_choices();
        return std::move(filter_);
    }

private:
    [[noreturn]] void reject(int line, std::string_view message) const {
        source_.fail_at(line, ErrorCode::invalid_filter, "{}", message);
    }

    void collect_parameters() {
        for (Parameter& uniform : declared_.uniforms) {
            const auto is_its_size = [&](const std::string& image) {
                return size_uniform(image) == uniform.name;
            };
            const auto is_its_count = [&](const Outline::Optional& optional) {
                return count_uniform(optional.parameter) == uniform.name;
            };
            if (!is_predefined_uniform(uniform.name) &&
                std::ranges::none_of(filter_.sized_images, is_its_size) &&
                std::ranges::none_of(outline_.optionals, is_its_count)) {
                parameter_names_.push_back(uniform.name);
                filter_.parameters.push_back(std::move(uniform));
            }
        }
    }

    void separate_derived_uniforms() {
        for (const auto& [name, value] : outline_.derivations) {
            const Parameter& uniform = find_parameter(name, value.line);
            const std::string converted = fmt::format("{}({})", uniform.type, value.text);
            filter_.derived.push_back(
                {name, uniform.number_type, outline_.add_expression(converted, value.line)});
            std::erase_if(filter_.parameters,
                          [&name = name](const Parameter& other) { return other.name == name; });
            std::erase(parameter_names_, name);
        }
    }

    /// Whether the last stage has no function and holds only uses, so that the last use gives the
    /// result. Such a stage may still declare an input, to get that input's size.
    bool ends_with_a_use() const {
        const Step& last = filter_.steps.back();
        const auto is_use_in_last_stage = [&](const Step& step) {
            return step.is_use() && step.line >= last.line;
        };
        const auto has_reach = [](const StageInput& input) {
            return input.reach_x != no_expression;
        };
        return std::ranges::any_of(filter_.steps, is_use_in_last_stage) &&
               std::ranges::none_of(last.stage.inputs, has_reach) &&
               last.condition == no_expression && last.stage.width == no_expression &&
               !declared_.functions.contains("mainColor") &&
               !declared_.functions.contains("mainPixel");
    }

    /// An image that no earlier step gives is an input of the filter.
    void record_read(const std::string& image, int line) {
        if (completed_steps_.contains(image) || contains(filter_.inputs, image)) {
            return;
        }
        if (std::ranges::find(filter_.steps, image, &Step::name) != filter_.steps.end()) {
            reject(line,
                   fmt::format("'{}' is read before the step that gives it has ended", image));
        }
        filter_.inputs.push_back(image);
    }

    void complete_use(Step& step) {
        record_read(step.use.image, step.line);
        for (Use::Argument& argument : step.use.arguments) {
            if (const std::string_view text = argument.name;
                text.starts_with('.') && is_identifier(base::trim(text.substr(1)))) {
                argument.choice = base::trim(text.substr(1));
                argument.name.clear();
                continue;
            }
            // A parameter goes by name, since it may be an array; any other unknown name is an
            // image.
            const bool is_bare_name = is_identifier(argument.name) && !is_constant(argument.name);
            if (!is_bare_name) {
                argument.expression =
                    outline_.add_expression(std::exchange(argument.name, {}), step.line);
            } else if (!contains(parameter_names_, argument.name)) {
                record_read(argument.name, step.line);
            }
        }
    }

    /// Whether a name that is no parameter has a value in the filter's code.
    bool is_constant(const std::string& name) const {
        if (contains(parameter_names_, name)) {
            return false;
        }
        try {
            compile_expressions(wrapper_, std::array{PragmaExpression{name, 1}});
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    const FunctionSignature& find_entry_point(Step& step) const {
        const std::string color = wrapper_.entry_point(step, "mainColor");
        const std::string pixel = wrapper_.entry_point(step, "mainPixel");
        if (declared_.functions.count(color) + declared_.functions.count(pixel) != 1) {
            reject(step.line, fmt::format("a {} must define one mainColor or one mainPixel",
                                          step.name.empty() ? "filter" : "stage"));
        }
        step.stage.is_pixel = declared_.functions.contains(pixel);
        const FunctionSignature& signature =
            declared_.functions.find(step.stage.is_pixel ? pixel : color)->second;
        const std::vector<std::string> expected(
            step.stage.is_pixel ? 1 : signature.parameter_types.size(),
            step.stage.is_pixel ? "ivec2" : "vec4");
        if (signature.result_type != "vec4" || signature.parameter_types != expected) {
            reject(step.line, step.stage.is_pixel
                                  ? "mainPixel must take one ivec2 and return a vec4"
                                  : "mainColor must take a vec4 for each input and return a vec4");
        }
        return signature;
    }

    /// Only such a filter can just move pixels. In any other, even a copy may have been converted.
    bool may_take_any_space() const {
        return std::ranges::count(filter_.traits, Trait::Kind::any_space, &Trait::kind) > 0;
    }

    void complete_stage(Step& step) {
        Stage& stage = step.stage;
        const FunctionSignature& signature = find_entry_point(step);
        if (!stage.is_pixel) {
            if (!stage.inputs.empty() || stage.width != no_expression) {
                reject(stage.inputs.empty() ? step.line : stage.inputs[0].line,
                       "'input' and 'size' go with mainPixel; the inputs of mainColor are its "
                       "arguments");
            }
            for (const std::string& name : signature.parameter_names) {
                stage.inputs.push_back(
                    {name.empty() ? fmt::format("input{}", stage.inputs.size()) : name, step.line});
            }
        }
        if (stage.inputs.size() > max_stage_inputs) {
            source_.fail_at(step.line, ErrorCode::limit_exceeded,
                            "too many inputs: the limit is {}", max_stage_inputs);
        }
        for (const StageInput& input : stage.inputs) {
            record_read(input.image, input.line);
        }
        const spirv::Words shader = wrapper_.compile_stage(step);
        try {
            stage.code = lower_stage(shader, filter_.uniforms);
            analyze_stage(stage);
            stage.only_moves = may_take_any_space() && only_moves_pixels(stage);
        } catch (const Error& error) {
            base::fail_within(source_.name(), error);
        }
    }

    /// The main input is the image that the filter is applied to. It is found by following each
    /// step's first input back from the result.
    void move_main_input_to_front() {
        std::string image = filter_.steps.back().name;
        for (std::size_t index = filter_.steps.size(); index-- > 0;) {
            const Step& step = filter_.steps[index];
            if (step.name == image && (step.is_use() || !step.stage.inputs.empty())) {
                image = step.is_use() ? step.use.image : step.stage.inputs[0].image;
            }
        }
        std::ranges::stable_partition(filter_.inputs,
                                      [&](const std::string& input) { return input == image; });
        for (std::size_t index = 1; index < filter_.inputs.size(); ++index) {
            if (const std::string& name = filter_.inputs[index]; contains(parameter_names_, name)) {
                reject(source_.line_of_uniform(name),
                       fmt::format("'{}' is the name of both an input and a parameter", name));
            }
        }
    }

    void check_traits() const {
        for (const Trait& trait : filter_.traits) {
            if (!trait.input.empty() && !contains(filter_.inputs, trait.input)) {
                reject(trait.line, fmt::format("there is no input '{}'; {}", trait.input,
                                               base::suggest(trait.input, filter_.inputs)));
            }
        }
    }

    Parameter& find_parameter(const std::string& name, int line) {
        const auto found = std::ranges::find(filter_.parameters, name, &Parameter::name);
        if (found == filter_.parameters.end()) {
            reject(line, fmt::format("there is no parameter '{}'; {}", name,
                                     base::suggest(name, parameter_names_)));
        }
        return *found;
    }

    void mark_optionals() {
        for (const auto& [name, line] : outline_.optionals) {
            find_parameter(name, line).is_optional = true;
        }
    }

    void apply_choices() {
        for (const auto& [name, line, names] : outline_.choices) {
            Parameter& parameter = find_parameter(name, line);
            const auto last = static_cast<double>(names.size() - 1);
            if (parameter.type != "int" || parameter.defaults[0] < 0 ||
                parameter.defaults[0] > last) {
                reject(line, fmt::format("'{}' must be an int whose default is one of its choices",
                                         name));
            }
            parameter.choices = names;
            parameter.minimum = 0;
            parameter.maximum = last;
        }
    }

    void apply_ranges() {
        if (outline_.ranges.empty()) {
            return;
        }
        // A bound is constant if it is the same with all parameters at 0 and at 1.
        const UniformWords zeros(filter_.uniforms.words());
        UniformWords ones = zeros;
        for (const Parameter& parameter : filter_.parameters) {
            const UniformLayout::Entry& entry = *filter_.uniforms.find(parameter.name);
            std::fill_n(&ones[entry.offset], entry.words, uniform_word(parameter.number_type, 1));
        }
        const Expressions expressions(filter_.expressions, filter_.uniforms);
        ExpressionEvaluator evaluator(expressions);
        for (const Outline::Range& range : outline_.ranges) {
            Parameter& parameter = find_parameter(range.parameter, range.line);
            const std::vector<double> low = evaluator.evaluate(range.minimum, zeros);
            const std::vector<double> high = evaluator.evaluate(range.maximum, zeros);
            const bool constant = low == evaluator.evaluate(range.minimum, ones) &&
                                  high == evaluator.evaluate(range.maximum, ones);
            if (!constant || low.size() != 1 || high.size() != 1 || low[0] > high[0]) {
                reject(range.line, "a range is two constant numbers, the lower one first");
            }
            if (const auto [least, most] = std::ranges::minmax(parameter.defaults);
                !parameter.is_optional && (least < low[0] || most > high[0])) {
                reject(range.line,
                       fmt::format("the default of '{}' is outside this range", range.parameter));
            }
            parameter.minimum = low[0];
            parameter.maximum = high[0];
        }
    }

    const FilterSource& source_;
    Outline outline_;
    FilterDescription& filter_;
    Wrapper wrapper_;
    Declarations declared_;
    std::vector<std::string> parameter_names_;
    std::set<std::string> completed_steps_;
};

}  // namespace

FilterDescription describe_filter(std::string_view source, std::string_view name) {
    const FilterSource text(source, name);
    return os::with_large_stack([&] { return Describer(text).describe(); });
}

}  // namespace polyglaze::compiler
