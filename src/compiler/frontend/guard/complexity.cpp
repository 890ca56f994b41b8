#include "compiler/frontend/guard/complexity.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

bool is_one_of(Token token, std::string_view letters) {
    return token.size() == 1 && letters.find(token.front()) != std::string_view::npos;
}

/// What stands between a pair of brackets of any kind.
struct Level {
    bool is_list = false;  ///< Whether its commas separate items. If not, they are operators.
    std::uint64_t operators = 0;  ///< In the current item. Each may deepen the syntax tree by one.
    std::uint64_t inner = 0;      ///< The depth of the deepest bracket in that item.
    std::uint64_t deepest = 0;    ///< The depth of the deepest item so far.
};

bool opens_list(Token before, Token bracket, const Level& outer) {
    if (bracket == "{") {
        return before == "=" || (outer.is_list && is_one_of(before, "{,"));
    }
    constexpr std::array keywords{"return", "if", "else", "for", "while", "do", "switch"};
    return bracket == "(" && (before == "]" || is_word(before)) &&
           std::ranges::count(keywords, before) == 0;
}

void require_shallow_expressions(Tokens tokens) {
    std::vector<Level> levels(1);
    Token before;
    for (const Token token : tokens) {
        if (is_one_of(token, "([{")) {
            levels.back().operators += token == "[" ? 1 : 0;
            levels.push_back({opens_list(before, token, levels.back())});
            require_within(levels.size() - 1, max_brackets_open, "brackets within each other");
        } else if (is_one_of(token, ")]}") && levels.size() > 1) {
            const std::uint64_t depth = levels.back().deepest + 1;
            levels.pop_back();
            levels.back().inner = std::max(levels.back().inner, depth);
        } else if (token == ";" || (token == "," && levels.back().is_list)) {
            levels.back().operators = levels.back().inner = 0;
        } else if (!is_word(token)) {
            ++levels.back().operators;
        }
        Level& level = levels.back();
        level.deepest = std::max(level.deepest, level.operators + level.inner);
        require_within(level.deepest, max_expression_depth, "operators in one expression");
        // A block ends its statement, with no semicolon.
        level.operators = token == "}" && !level.is_list ? 0 : level.operators;
        before = token;
    }
}

void require_few_of_each(Tokens tokens) {
    std::uint64_t functions = 0;
    std::uint64_t dimensions = 0;
    std::int64_t braces = 0;
    Token before;
    for (const Token token : tokens) {
        functions += token == "{" && before == ")" && braces == 0 ? 1 : 0;
        braces += static_cast<int>(token == "{") - static_cast<int>(token == "}");
        if (token == "[") {
            dimensions = before == "]" ? dimensions + 1 : 1;
            require_within(dimensions, max_dimensions, "dimensions of an array");
        }
        before = token;
    }
    require_within(functions, max_functions, "functions");
    require_within(std::ranges::count(tokens, "case"), max_cases, "cases");
}

/// Each struct may hold two of the previous one, and glslang walks through all their members.
void require_small_structs(Tokens tokens) {
    std::unordered_map<Token, std::uint64_t> sizes;
    auto next = std::ranges::find(tokens, "struct");
    for (; tokens.end() - next > 2; next = std::find(next, tokens.end(), "struct")) {
        const Token name = *++next;
        std::uint64_t members = 0;
        std::uint64_t each = 1;
        for (++next; next != tokens.end() && *next != "}"; ++next) {
            each = sizes.contains(*next) ? sizes.at(*next) : each;
            members += is_one_of(*next, ",;") ? each : 0;
            each = *next == ";" ? 1 : each;
        }
        require_within(members, max_members, "members of a struct and the structs in it");
        sizes[name] = members;
    }
}

}  // namespace

void require_bounded_complexity(std::string_view code) {
    const std::vector<Token> tokens = tokens_in(code);
    require_shallow_expressions(tokens);
    require_few_of_each(tokens);
    require_small_structs(tokens);
}

}  // namespace polyglaze::compiler
