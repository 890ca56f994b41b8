#include "tokens.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "module.hpp"

namespace polyglaze::test::ptx {
namespace {

bool is_in_word(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '%' ||
           letter == '.';
}

}  // namespace

void Tokens::skip(std::size_t count) {
    const std::string_view skipped = rest_.substr(0, count);
    line_ += static_cast<int>(std::ranges::count(skipped, '\n'));
    rest_.remove_prefix(skipped.size());
}

void Tokens::skip_blanks() {
    while (true) {
        skip(rest_.find_first_not_of(" \t\r\n"));
        if (rest_.starts_with("//")) {
            skip(rest_.find('\n'));
        } else if (rest_.starts_with("/*")) {
            skip(rest_.find("*/"));
            skip(2);
        } else {
            return;
        }
    }
}

void Tokens::advance() {
    skip_blanks();
    const std::size_t length = rest_.starts_with('"')
                                   ? rest_.find('"', 1) + 1
                                   : std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
    next_ = rest_.substr(0, std::max<std::size_t>(length, 1));
    rest_.remove_prefix(next_.size());
}

std::string_view Tokens::take() {
    const std::string_view token = next_;
    if (token.empty()) {
        throw SyntaxError("the text ends too early");
    }
    line_taken_ = line_;
    advance();
    return token;
}

bool Tokens::accept(std::string_view token) {
    const bool is_next = next_ == token;
    if (is_next) {
        take();
    }
    return is_next;
}

void Tokens::expect(std::string_view token) {
    if (const std::string_view found = take(); found != token) {
        throw SyntaxError("'" + std::string(found) + "' is not '" + std::string(token) + "'");
    }
}

bool Tokens::is_at_number() const {
    return next_ == "-" || (!next_.empty() && next_[0] >= '0' && next_[0] <= '9');
}

std::uint64_t Tokens::take_number() {
    const bool is_negative = accept("-");
    const std::string_view word = take();
    const bool is_hexadecimal = word.size() > 2 && word[0] == '0' &&
                                std::string_view("xXfFdD").find(word[1]) != std::string_view::npos;
    std::string_view digits = word.substr(is_hexadecimal ? 2 : 0);
    digits.remove_suffix(digits.ends_with('U') ? 1 : 0);
    std::uint64_t bits = 0;
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), bits, is_hexadecimal ? 16 : 10);
    if (error != std::errc() || end != digits.end()) {
        throw SyntaxError("'" + std::string(word) + "' is no integer and no hexadecimal float");
    }
    return is_negative ? 0 - bits : bits;
}

}  // namespace polyglaze::test::ptx
