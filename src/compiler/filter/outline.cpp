#include "compiler/filter/outline.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace polyglaze::compiler {
namespace {

/// Takes a filter's pragmas in order.
class Outliner {
public:
    explicit Outliner(const FilterSource& source) : source_(source) { stage_.line = 1; }

    void read(const Pragma& pragma) {
        static constexpr std::array<Rule, 10> rules{{
            {"input", 1, 3, "input(NAME), input(NAME, REACH) or input(NAME, X, Y)",
             &Outliner::input},
            {"size", 2, 2, "size(WIDTH, HEIGHT)", &Outliner::size},
            {"when", 1, 1, "when(CONDITION)", &Outliner::when},
            {"range", 3, 3, "range(NAME, LOW, HIGH)", &Outliner::range},
            {"space", 1, 1, "space(linear) or space(encoded)", &Outliner::space},
            {"alpha", 1, 1, "alpha(straight) or alpha(premultiplied)", &Outliner::alpha},
            {"data", 1, 1, "data(NAME)", &Outliner::data},
            {"adds", 1, 2, "adds(color) or adds(alpha)", &Outliner::adds},
            {"stage", 1, 1, "stage(NAME)", &Outliner::stage},
            {"use", 1, 1, "use(NAME = FILTER(IMAGE, KEY = VALUE, ...))", &Outliner::use},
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

    /// Whether `word` is the second of two choices.
    bool is_second(const std::string& word, std::string_view first, std::string_view second) const {
        expect(word == first || word == second);
        return word == second;
    }

    /// `NAME = REST`.
    std::pair<std::string, std::string> assignment(std::string_view text) const {
        const std::size_t sign = text.find('=');
        expect(sign != std::string_view::npos);
        return {identifier(text.substr(0, sign)), std::string(base::trim(text.substr(sign + 1)))};
    }

    ExpressionId expression(const std::string& text) {
        return outline_.add_expression(text, line_);
    }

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

    void size(const Arguments& arguments) {
        stage_.stage.width = expression(arguments[0]);
        stage_.stage.height = expression(arguments[1]);
    }

    void when(const Arguments& arguments) {
        if (stage_.name.empty()) {
            source_.fail_at(line_, ErrorCode::invalid_filter,
                            "'when' must come after the 'stage' that it belongs to");
        }
        stage_.stage.condition = expression("bool(" + arguments[0] + ")");
    }

    void range(const Arguments& arguments) {
        outline_.ranges.push_back(
            {identifier(arguments[0]), line_, expression(arguments[1]), expression(arguments[2])});
    }

    void space(const Arguments& arguments) {
        outline_.filter.encoded = is_second(arguments[0], "linear", "encoded");
    }

    void alpha(const Arguments& arguments) {
        outline_.filter.premultiplied = is_second(arguments[0], "straight", "premultiplied");
    }

    void data(const Arguments& arguments) {
        outline_.filter.data_inputs.push_back(identifier(arguments[0]));
        outline_.data_line = line_;
    }

    void adds(const Arguments& arguments) {
        for (const std::string& word : arguments) {
            const bool is_alpha = is_second(word, "color", "alpha");
            (is_alpha ? outline_.filter.adds_alpha : outline_.filter.adds_color) = true;
        }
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

    /// A stage ends only where the next begins, so it comes after the uses that stand in it.
    void use(const Arguments& arguments) {
        const auto [name, text] = assignment(arguments[0]);
        const std::optional<Call> call = parse_call(text);
        expect(call.has_value());
        Step step{name, line_};
        step.use = {call->name, identifier(call->arguments[0])};
        for (const std::string& argument : std::span(call->arguments).subspan(1)) {
            auto [key, value] = assignment(argument);
            step.use.arguments.push_back({std::move(key), std::move(value)});
        }
        outline_.filter.steps.push_back(std::move(step));
    }

    const FilterSource& source_;
    Outline outline_;
    Step stage_;  // The one that is open.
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
