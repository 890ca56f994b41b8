#include "compiler/frontend/guard/tokens.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::compiler {
namespace {

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool is_part_of_word(char letter) {
    return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z');
}

}  // namespace

std::string with_lines_joined(std::string_view source) {
    std::string text;
    std::size_t joined = 0;
    char before = 0;
    for (const char letter : source) {
        if (letter != '\n') {
            text += letter;
        } else if (before == '\\') {
            text.pop_back();
            ++joined;
        } else {
            text.append(1 + std::exchange(joined, 0), '\n');
        }
        before = letter;
    }
    return text;
}

std::string without_comments(std::string_view source) {
    const std::string joined = with_lines_joined(source);
    std::string text;
    for (std::string_view rest = joined; !rest.empty();) {
        std::size_t length = 1;
        if (rest.starts_with("//")) {
            length = std::min(rest.find('\n'), rest.size());
        } else if (rest.starts_with("/*")) {
            length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
        }
        text += length == 1 ? rest.front() : ' ';
        rest.remove_prefix(length);
    }
    return text;
}

std::vector<Token> tokens_in(std::string_view text) {
    std::vector<Token> tokens;
    while (!text.empty()) {
        const char first = text.front();
        const auto continues = [&](char letter) {
            return is_part_of_word(letter) || (letter == '.' && is_digit(first));
        };
        const std::size_t length =
            is_part_of_word(first) ? std::ranges::find_if_not(text, continues) - text.begin() : 1;
        if (first > ' ') {
            tokens.push_back(text.substr(0, length));
        }
        text.remove_prefix(length);
    }
    return tokens;
}

bool is_word(Token token) {
    return !token.empty() && is_part_of_word(token.front());
}

bool is_identifier(std::string_view text) {
    return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_part_of_word);
}

std::vector<std::string_view> words_in(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        const std::size_t length = std::ranges::find_if_not(text, is_part_of_word) - text.begin();
        if (length > 0) {
            words.push_back(text.substr(0, length));
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return words;
}

}  // namespace polyglaze::compiler
