#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// glslang has no limits of its own: it overflows the stack on a long sum, and never returns from
// forty macros that each double the last. So this folder measures a source first. It does not
// parse, and leaves every mistake for glslang to report.

namespace polyglaze::compiler {

/// A word, a number, or one other character. It is a part of the text.
using Token = std::string_view;
using Tokens = std::span<const Token>;

/// Empty lines take the place of those that a backslash had continued, so later ones keep their
/// numbers.
std::string with_lines_joined(std::string_view source);

/// Joins the lines that a backslash or a comment continues, and leaves a space for each comment.
std::string without_comments(std::string_view source);

std::vector<Token> tokens_in(std::string_view text);

bool is_word(Token token);

bool is_identifier(std::string_view text);

/// The runs of letters, digits and underscores in `text`.
std::vector<std::string_view> words_in(std::string_view text);

}  // namespace polyglaze::compiler
