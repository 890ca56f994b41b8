#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace polyglaze::test::ptx {

/// Splits PTX into words, strings and single marks of punctuation. A word includes its dots.
class Tokens {
public:
    explicit Tokens(std::string_view text) : rest_(text) { advance(); }

    /// Empty at the end.
    std::string_view peek() const { return next_; }

    std::string_view take();
    bool accept(std::string_view token);
    void expect(std::string_view token);

    bool is_at_number() const;

    /// The bits of an integer, or of a float in hexadecimal.
    std::uint64_t take_number();

    /// The line of the last token that was taken.
    int line() const { return line_taken_; }

private:
    void skip_blanks();
    void skip(std::size_t count);
    void advance();

    std::string_view rest_;
    std::string_view next_;
    int line_ = 1;
    int line_taken_ = 1;
};

}  // namespace polyglaze::test::ptx
