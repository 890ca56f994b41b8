#include "compiler/frontend/filter/outline.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

struct TraitSpelling {
    std::string_view text;
    Trait::Kind kind;
    Trait::Space space = {};
};

constexpr std::array<TraitSpelling, 21> trait_spellings{{
    {"space(linear)", Trait::Kind::linear_space},
    {"space(encoded)", Trait::Kind::encoded_space},
    {"space(any)", Trait::Kind::any_space},
    {"alpha(straight)", Trait::Kind::straight_alpha},
    {"alpha(premultiplied)", Trait::Kind::premultiplied_alpha},
    {"adds(color)", Trait::Kind::adds_color},
    {"adds(alpha)", Trait::Kind::adds_alpha},
    {"adds(fractions)", Trait::Kind::adds_fractions},
    {"drops(alpha)", Trait::Kind::drops_alpha},
    {"bands(separate)", Trait::Kind::separate_bands},
    {"takes(linear)", Trait::Kind::takes_space, Trait::Space::linear},
    {"takes(p3)", Trait::Kind::takes_space, Trait::Space::p3},
    {"takes(xyz)", Trait::Kind::takes_space, Trait::Space::xyz},
    {"takes(lab)", Trait::Kind::takes_space, Trait::Space::lab},
    {"gives(linear)", Trait::Kind::gives_space, Trait::Space::linear},
    {"gives(p3)", Trait::Kind::gives_space, Trait::Space::p3},
    {"gives(xyz)", Trait::Kind::gives_space, Trait::Space::xyz},
    {"gives(lab)", Trait::Kind::gives_space, Trait::Space::lab},
    {"gives(srgb)", Trait::Kind::gives_srgb},
    {"gives(color)", Trait::Kind::gives_color},
    {"gives(data)", Trait::Kind::gives_data},
}};

struct WindowSpelling {
    std::string_view name;
    WindowOperation operation;
    std::size_t numbers;  ///< The arguments that follow the image.
};

constexpr std::array<WindowSpelling, 4> window_spellings{{
    {"mean", WindowOperation::mean, 2},
    {"min", WindowOperation::min, 2},
    {"max", WindowOperation::max, 2},
    {"rank", WindowOperation::rank, 3},
}};

/// Builds an outline from a filter's pragmas, which it is given in order.
class Outliner {
public:
    explicit Outliner(const FilterSource& source) : source_(source) { stage_.line = 1; }

    void read(const Pragma& pragma) {
        constexpr std::size_t many = 256;
        static constexpr std::array<Rule, 21> rules{{
            {"input", 1, 3, "input(NAME), input(NAME, REACH) or input(NAME, X, Y)",
             &Outliner::input},
            {"map", 2, 2, "map(NAME, MATRIX), after input(NAME, REACH)", &Outliner::map},
            {"size", 2, 2, "size(WIDTH, HEIGHT)", &Outliner::size},
            {"when", 1, 1, "when(CONDITION)", &Outliner::when},
            {"range", 3, 3, "range(NAME, LOW, HIGH)", &Outliner::range},
            {"choices", 2, many, "choices(NAME, FIRST, SECOND, ...)", &Outliner::choices},
            {"optional", 1, many, "optional(NAME, ...)", &Outliner::optional},
            {"require", 1, 1, "require(CONDITION)", &Outliner::require},
            {"derive", 1, 1, "derive(NAME = EXPRESSION)", &Outliner::derive},
            {"space", 1, 1, "space(linear), space(encoded) or space(any)", &Outliner::traits},
            {"alpha", 1, 1, "alpha(straight) or alpha(premultiplied)", &Outliner::traits},
            {"adds", 1, 3, "adds(color) or adds(alpha), or adds(fractions)", &Outliner::traits},
            {"drops", 1, 1, "drops(alpha)", &Outliner::traits},
            {"bands", 1, 1, "bands(separate)", &Outliner::traits},
            {"takes", 1, many, "takes(linear), takes(p3), takes(xyz) or takes(lab)",
             &Outliner::traits},
            {"gives", 1, many, "gives(color) or gives(data), or with srgb, linear, p3, xyz or lab",
             &Outliner::traits},
            {"data", 1, 1, "data(NAME)", &Outliner::data},
            {"colors", 1, 1, "colors(NAME)", &Outliner::colors},
            {"stage", 1, 1, "stage(NAME)", &Outliner::stage},
            {"use", 1, 2, "use(NAME = FILTER(IMAGE, KEY = VALUE, ...))", &Outliner::use},
            {"window", 1, 2,
             "window(NAME = mean(IMAGE, X, Y)), or with min or max, or with rank(IMAGE, X, Y, "
             "RANK)",
             &Outliner::window},
        }};
        line_ = pragma.line;
        rule_ = std::ranges::find(rules, pragma.call.name, &Rule::name);
        if (rule_ == rules.end()) {
            std::vector<std::string> names(rules.size());
            std::ranges::transform(rules, names.begin(), &Rule::name);
            source_.fail_at(line_, ErrorCode::invalid_filter, "unknown pragma '{}'; {}",
                            pragma.call.name, base::suggest(pragma.call.name, names));
        }
        const Arguments& arguments = pragma.call.arguments;
        expect(arguments.size() >= rule_->fewest && arguments.size() <= rule_->most);
        (this->*rule_->read)(arguments);
        if (outline_.filter.steps.size() > max_stages) {
            source_.fail_at(line_, ErrorCode::limit_exceeded, "too many stages: the limit is {}",
                            max_stages);
        }
    }

    Outline finish() {
        outline_.filter.steps.push_back(std::move(stage_));
        return std::move(outline_);
    }

private:
    using Arguments = std::vector<std::string>;

    struct Rule {
        std::string_view name;
        std::size_t fewest;
        std::size_t most;
        std::string_view form;
        void (Outliner::*read)(const Arguments&);
    };

    void expect(bool well_formed) const {
        if (!well_formed) {
            source_.fail_at(line_, ErrorCode::invalid_filter, "this pragma is written {}",
                            rule_->form);
        }
    }

    std::string identifier(std::string_view text) const {
        expect(is_identifier(base::trim(text)));
        return std::string(base::trim(text));
    }

    /// Splits `NAME = REST`.
    std::pair<std::string, std::string> assignment(std::string_view text) const {
        const std::size_t sign = text.find('=');
        expect(sign != std::string_view::npos);
        return {identifier(text.substr(0, sign)), std::string(base::trim(text.substr(sign + 1)))};
    }

    ExpressionId expression(const std::string& text) {
        return outline_.add_expression(text, line_);
    }

    ExpressionId condition(const std::string& text) { return expression("bool(" + text + ")"); }

    void input(const Arguments& arguments) {
        StageInput declared{identifier(arguments[0]), line_};
        std::vector<StageInput>& inputs = stage_.stage.inputs;
        if (std::ranges::find(inputs, declared.image, &StageInput::image) != inputs.end()) {
            source_.fail_at(line_, ErrorCode::invalid_filter, "the input '{}' is declared twice",
                            declared.image);
        }
        if (arguments.size() > 1) {
            declared.reach_x = expression(arguments[1]);
            declared.reach_y = arguments.size() > 2 ? expression(arguments[2]) : declared.reach_x;
        }
        std::vector<std::string>& sized = outline_.filter.sized_images;
        if (std::ranges::find(sized, declared.image) == sized.end()) {
            sized.push_back(declared.image);
        }
        inputs.push_back(std::move(declared));
    }

    void map(const Arguments& arguments) {
        std::vector<StageInput>& inputs = stage_.stage.inputs;
        const auto mapped = std::ranges::find(inputs, arguments[0], &StageInput::image);
        expect(mapped != inputs.end() && mapped->reach_x != no_expression);
        mapped->map = expression("pgz_as_map(" + arguments[1] + ")");
    }

    void size(const Arguments& arguments) {
        stage_.stage.width = expression(arguments[0]);
        stage_.stage.height = expression(arguments[1]);
    }

    void when(const Arguments& arguments) {
        if (stage_.name.empty()) {
            source_.fail_at(line_, ErrorCode::invalid_filter,
                            "'when' must come after the 'stage' that it belongs to");
        }
        stage_.condition = condition(arguments[0]);
    }

    void range(const Arguments& arguments) {
        outline_.ranges.push_back(
            {identifier(arguments[0]), line_, expression(arguments[1]), expression(arguments[2])});
    }

    void choices(const Arguments& arguments) {
        Outline::Choices declared{identifier(arguments[0]), line_};
        for (const std::string& name : std::span(arguments).subspan(1)) {
            declared.names.push_back(identifier(name));
        }
        outline_.choices.push_back(std::move(declared));
    }

    void optional(const Arguments& arguments) {
        for (const std::string& name : arguments) {
            outline_.optionals.push_back({identifier(name), line_});
        }
    }

    void require(const Arguments& arguments) {
        std::string message = source_.comment_for(line_);
        if (message.empty()) {
            message = "the arguments must meet " + arguments[0];
        }
        outline_.filter.requirements.push_back({condition(arguments[0]), std::move(message)});
    }

    void derive(const Arguments& arguments) {
        auto [name, text] = assignment(arguments[0]);
        outline_.derivations.push_back({std::move(name), {std::move(text), line_}});
    }

    /// Reads `WORD` or `WORD = CONDITION`.
    std::pair<std::string, ExpressionId> conditional_word(const std::string& text) {
        if (text.find('=') == std::string::npos) {
            return {identifier(text), no_expression};
        }
        auto [word, rest] = assignment(text);
        return {std::move(word), condition(rest)};
    }

    void traits(const Arguments& arguments) {
        for (const std::string& argument : arguments) {
            const auto [word, holds] = conditional_word(argument);
            const std::string spelling = fmt::format("{}({})", rule_->name, word);
            const auto* found = std::ranges::find(trait_spellings, spelling, &TraitSpelling::text);
            expect(found != trait_spellings.end());
            outline_.filter.traits.push_back({found->kind, "", holds, line_, found->space});
        }
    }

    void input_trait(Trait::Kind kind, const std::string& argument) {
        auto [name, holds] = conditional_word(argument);
        outline_.filter.traits.push_back({kind, std::move(name), holds, line_});
    }

    void data(const Arguments& arguments) { input_trait(Trait::Kind::data_input, arguments[0]); }

    void colors(const Arguments& arguments) {
        input_trait(Trait::Kind::coloring_input, arguments[0]);
    }

    void stage(const Arguments& arguments) {
        if (!stage_.name.empty()) {
            outline_.filter.steps.push_back(std::move(stage_));
        } else if (!stage_.stage.inputs.empty() || stage_.stage.width != no_expression) {
            source_.fail_at(line_, ErrorCode::invalid_filter,
                            "'input' and 'size' must come after the 'stage' that they belong to");
        }
        stage_ = {identifier(arguments[0]), line_};
    }

    /// Adds the step for `NAME = CALL(IMAGE, ...)` and any condition, and returns the call's other
    /// arguments. The open stage is added only when the next one begins, so this comes before it.
    Arguments add_call(const Arguments& arguments) {
        const auto [name, text] = assignment(arguments[0]);
        const std::optional<Call> call = parse_call(text);
        expect(call.has_value());
        Step step{name, line_};
        step.use = {call->name, identifier(call->arguments[0])};
        if (arguments.size() > 1) {
            step.condition = condition(arguments[1]);
        }
        outline_.filter.steps.push_back(std::move(step));
        return {call->arguments.begin() + 1, call->arguments.end()};
    }

    void use(const Arguments& arguments) {
        for (const std::string& argument : add_call(arguments)) {
            auto [key, value] = assignment(argument);
            outline_.filter.steps.back().use.arguments.push_back(
                {std::move(key), std::move(value)});
        }
    }

    void window(const Arguments& arguments) {
        const Arguments numbers = add_call(arguments);
        Use& call = outline_.filter.steps.back().use;
        const auto* found = std::ranges::find(window_spellings, call.filter, &WindowSpelling::name);
        expect(found != window_spellings.end() && numbers.size() == found->numbers);
        call.window = found->operation;
        for (const std::string& number : numbers) {
            call.arguments.push_back({.expression = expression("ceil(1.0 * (" + number + "))")});
        }
    }

    const FilterSource& source_;
    Outline outline_;
    Step stage_;  // The open stage, which pragmas now belong to.
    const Rule* rule_ = nullptr;
    int line_ = 0;
};

}  // namespace

ExpressionId Outline::add_expression(std::string text, int line) {
    expressions.push_back({std::move(text), line});
    return static_cast<ExpressionId>(expressions.size() - 1);
}

Outline outline_filter(const FilterSource& source) {
    Outliner outliner(source);
    for (const Pragma& pragma : read_pragmas(source)) {
        outliner.read(pragma);
    }
    return outliner.finish();
}

}  // namespace polyglaze::compiler
