#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// This folder measures a source before glslang sees it, and this file splits a source into tokens.
// glslang has no limits of its own: it overflows the stack on a long sum, and never returns from
// forty macros that each double the previous one. The checks do not parse, and leave every mistake
// for glslang to report.

namespace polyglaze::compiler {

/// A word, a number, or one other character. It points into the text.
using Token = std::string_view;
using Tokens = std::span<const Token>;

/// Joins the lines that a backslash continues. Empty lines follow each joined one, so that later
/// lines keep their numbers.
std::string with_lines_joined(std::string_view source);

/// Joins the lines that a backslash or a comment continues, and leaves a space for each comment.
std::string without_comments(std::string_view source);

std::vector<Token> tokens_in(std::string_view text);

/// Whether a token is an identifier, a keyword or a number.
bool is_word(Token token);

bool is_identifier(std::string_view text);

/// The runs of letters, digits and underscores in `text`.
std::vector<std::string_view> words_in(std::string_view text);

}  // namespace polyglaze::compiler
