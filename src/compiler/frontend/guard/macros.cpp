#include "compiler/frontend/guard/macros.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

/// The size of an expansion: a number of tokens, and for the body of a macro also a number of
/// copies of each of that macro's arguments.
class Expansion {
public:
    std::uint64_t tokens() const { return counts_[0]; }
    std::uint64_t copies_of(std::size_t argument) const {
        return argument + 1 < counts_.size() ? counts_[argument + 1] : 0;
    }

    void add_token() { add_at(0, 1); }
    void add_tokens_of(const Expansion& other) { add_at(0, other.tokens()); }
    void add_argument(std::size_t argument) { add_at(argument + 1, 1); }

    void add(const Expansion& other, std::uint64_t times) {
        for (std::size_t index = 0; index < other.counts_.size(); ++index) {
            add_at(index, times * other.counts_[index]);
        }
    }

    void raise_to(const Expansion& other) {
        counts_.resize(std::max(counts_.size(), other.counts_.size()));
        std::ranges::transform(other.counts_, counts_, counts_.begin(), std::ranges::max);
    }

private:
    /// Counts stop just past the limit, so that their products cannot overflow.
    void add_at(std::size_t index, std::uint64_t count) {
        counts_.resize(std::max(counts_.size(), index + 1));
        counts_[index] = std::min(counts_[index] + count, max_tokens + 1);
    }

    std::vector<std::uint64_t> counts_{0};
};

/// A source's macros. Conditionals are not evaluated, so a name with several definitions counts as
/// the largest of them.
class Macros {
public:
    /// `line` is what follows `#define`.
    void define(Tokens line) {
        Macro& macro = macros_[line.front()];
        Definition& definition = macro.definitions.emplace_back();
        auto body = line.begin() + 1;
        if (body != line.end() && *body == "(" && body->begin() == line.front().end()) {
            macro.takes_arguments = true;
            const auto end = std::ranges::find(line, ")");
            std::copy_if(body, end, std::back_inserter(definition.parameters), is_word);
            body = std::ranges::next(end, 1, line.end());
        }
        definition.body.assign(body, line.end());
    }

    /// Finds the macros that are named without their arguments, and so may be called indirectly.
    /// Call this after the last `define`.
    void find_passed_macros(Tokens code) {
        note_passed_in(code);
        for (const auto& [name, macro] : macros_) {
            for (const Definition& definition : macro.definitions) {
                note_passed_in(definition.body);
            }
        }
    }

    std::uint64_t tokens_from(Tokens text) { return measure(text, {}, false).tokens(); }

private:
    struct Definition {
        std::vector<Token> parameters;
        std::vector<Token> body;
    };

    struct Macro {
        std::vector<Definition> definitions;
        bool takes_arguments = false;
        std::optional<Expansion> expansion;
    };

    void note_passed_in(Tokens text) {
        for (std::size_t index = 0; index < text.size(); ++index) {
            const auto macro = macros_.find(text[index]);
            const bool is_called = index + 1 < text.size() && text[index + 1] == "(";
            if (macro != macros_.end() && macro->second.takes_arguments && !is_called) {
                passed_.insert(macro->first);
            }
        }
    }

    Expansion largest_passed() {
        Expansion largest;
        for (const Token name : passed_) {
            largest.raise_to(expansion_of(macros_.at(name)));
        }
        return largest;
    }

    /// A macro is not expanded inside its own body, so there it counts as empty.
    const Expansion& expansion_of(Macro& macro) {
        if (!macro.expansion) {
            macro.expansion.emplace();
            Expansion largest;
            for (const Definition& definition : macro.definitions) {
                Tokens body = definition.body;
                largest.raise_to(measure(body, definition.parameters, false));
            }
            macro.expansion = std::move(largest);
        }
        return *macro.expansion;
    }

    /// Measures and consumes tokens of `rest`: those of one argument if `is_argument`, else all.
    Expansion measure(Tokens& rest, Tokens parameters, bool is_argument) {
        require_within(++depth_, max_macro_depth, "macros within each other");
        Expansion total;
        for (int brackets = 0; !rest.empty();) {
            const Token token = rest.front();
            if (is_argument && brackets == 0 && (token == "," || token == ")")) {
                break;
            }
            rest = rest.subspan(1);
            brackets += static_cast<int>(token == "(") - static_cast<int>(token == ")");
            const auto parameter = std::ranges::find(parameters, token);
            const auto macro = macros_.find(token);
            if (parameter != parameters.end()) {
                total.add_argument(parameter - parameters.begin());
            } else if (macro == macros_.end()) {
                total.add_token();
                continue;
            } else {
                add_use(expansion_of(macro->second), macro->second.takes_arguments, rest,
                        parameters, total);
            }
            // The expansion may end with the name of a macro, which this bracket then calls.
            if (!passed_.empty() && !rest.empty() && rest.front() == "(") {
                add_use(largest_passed(), true, rest, parameters, total);
            }
        }
        --depth_;
        return total;
    }

    void add_use(const Expansion& body, bool takes_arguments, Tokens& rest, Tokens parameters,
                 Expansion& total) {
        total.add_token();
        total.add_tokens_of(body);
        if (!takes_arguments || rest.empty() || rest.front() != "(") {
            return;
        }
        for (std::size_t index = 0; !rest.empty() && rest.front() != ")"; ++index) {
            rest = rest.subspan(1);
            // Even an argument that goes unused is expanded once.
            total.add(measure(rest, parameters, true),
                      std::max<std::uint64_t>(body.copies_of(index), 1));
        }
        rest = rest.subspan(rest.empty() ? 0 : 1);
    }

    std::unordered_map<Token, Macro> macros_;
    std::set<Token> passed_;
    std::uint64_t depth_ = 0;
};

}  // namespace

void require_bounded_macros(std::string_view source) {
    const std::string text = without_comments(source);
    Macros macros;
    std::vector<Token> code;
    std::vector<std::vector<Token>> directives;
    for (const std::string_view line : base::split(text, '\n')) {
        std::vector<Token> tokens = tokens_in(line);
        if (tokens.size() > 2 && tokens[0] == "#" && tokens[1] == "define") {
            macros.define(Tokens(tokens).subspan(2));
        } else if (tokens.size() > 2 && tokens[0] == "#") {
            directives.push_back(std::move(tokens));
        } else {
            code.insert(code.end(), tokens.begin(), tokens.end());
        }
    }
    macros.find_passed_macros(code);
    std::uint64_t all = macros.tokens_from(code);
    for (const std::vector<Token>& directive : directives) {
        const std::uint64_t tokens = macros.tokens_from(directive);
        require_within(tokens, max_expression_depth, "tokens in a directive");
        all += tokens;
    }
    require_within(all, max_tokens, "tokens once the macros are expanded");
}

}  // namespace polyglaze::compiler
