#include "compiler/frontend/filter/pragmas.hpp"

#include <charconv>

#include "base/text.hpp"
#include "compiler/frontend/filter/description.hpp"
#include "compiler/frontend/glslang.hpp"
#include "compiler/frontend/guard/tokens.hpp"

// glslang neither expands macros in a pragma nor keeps its operators whole. So each `#pragma NAME`
// goes through the preprocessor as the ordinary word `pgz_pragma_LINE_NAME`.

namespace polyglaze::compiler {
namespace {

constexpr std::string_view marker = "pgz_pragma_";

/// What follows `#directive` in a line. Nothing if the line is not that directive.
std::optional<std::string_view> after_directive(std::string_view line, std::string_view directive) {
    line = base::trim(line);
    if (!line.starts_with('#')) {
        return std::nullopt;
    }
    line = base::trim(line.substr(1));
    if (!line.starts_with(directive) || words_in(line).front() != directive) {
        return std::nullopt;
    }
    return base::trim(line.substr(directive.size()));
}

bool is_standard_pragma(std::string_view pragma) {
    const std::vector<std::string_view> words = words_in(pragma);
    return words.empty() || words[0] == "optimize" || words[0] == "debug" || words[0] == "STDGL";
}

std::string with_markers(const FilterSource& source) {
    std::string text;
    int number = 0;
    for (const std::string& line : source.lines()) {
        ++number;
        const auto pragma = after_directive(line, "pragma");
        if (pragma && !is_standard_pragma(*pragma)) {
            base::append_line(text, "{}{}_{}", marker, number, *pragma);
        } else if (after_directive(line, "version")) {
            base::append_line(text, "#error a filter is always GLSL 4.50 and has no version line");
        } else {
            base::append_line(text, "{}", line);
        }
    }
    return text;
}

void reject_forbidden_words(const FilterSource& source, std::string_view preprocessed) {
    int line = 0;
    for (const std::string_view text : base::split(preprocessed, '\n')) {
        ++line;
        for (const std::string_view word : words_in(text)) {
            if (word.starts_with("pgz_") && !word.starts_with(marker) && word != "pgz_sample" &&
                !is_predefined_uniform(word)) {
                source.fail_at(line, ErrorCode::invalid_filter,
                               "'{}': names that start with pgz_ are reserved", word);
            }
            if (word.starts_with("gl_") || word.starts_with("local_size_") || word == "shared" ||
                word == "buffer" || word == "discard" || word == "subroutine" ||
                word == "atomic_uint") {
                source.fail_at(line, ErrorCode::unsupported, "'{}' is not supported in a filter",
                               word);
            }
        }
    }
}

/// `text` starts after a marker. The pragma ends with the line on which its brackets close.
Pragma parse_pragma(const FilterSource& source, std::string_view text) {
    Pragma pragma;
    const auto [after_line, error] = std::from_chars(text.begin(), text.end(), pragma.line);
    if (error != std::errc() || after_line == text.end()) {
        source.fail_at(1, ErrorCode::invalid_filter, "names that start with pgz_ are reserved");
    }
    text = {after_line + 1, text.end()};
    std::size_t end = 0;
    for (int depth = 0; end < text.size() && (depth > 0 || text[end] != '\n'); ++end) {
        depth += static_cast<int>(text[end] == '(') - static_cast<int>(text[end] == ')');
    }
    std::optional<Call> call = parse_call(text.substr(0, end));
    if (!call) {
        source.fail_at(pragma.line, ErrorCode::invalid_filter,
                       "the pragma '{}' does not have the form NAME(ARGUMENT, ...)",
                       base::trim(text.substr(0, text.find('\n'))));
    }
    pragma.call = std::move(*call);
    return pragma;
}

}  // namespace

std::optional<Call> parse_call(std::string_view text) {
    text = base::trim(text);
    const std::size_t open = text.find('(');
    Call call{std::string(base::trim(text.substr(0, open))), {""}};
    if (open == std::string_view::npos || !text.ends_with(')') || !is_identifier(call.name)) {
        return std::nullopt;
    }
    int depth = 0;
    for (const char letter : text.substr(open + 1, text.size() - open - 2)) {
        depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
        if (depth < 0 || letter == ';' || letter == '{' || letter == '}') {
            return std::nullopt;
        }
        if (letter == ',' && depth == 0) {
            call.arguments.emplace_back();
        } else {
            call.arguments.back() += letter == '\n' ? ' ' : letter;
        }
    }
    for (std::string& argument : call.arguments) {
        argument = std::string(base::trim(argument));
        if (argument.empty()) {
            return std::nullopt;
        }
    }
    return depth == 0 ? std::optional(std::move(call)) : std::nullopt;
}

std::vector<Pragma> read_pragmas(const FilterSource& source) {
    const std::string text = preprocess_glsl(with_markers(source), source.name());
    reject_forbidden_words(source, text);
    std::vector<Pragma> pragmas;
    for (std::size_t at = text.find(marker); at != std::string::npos;
         at = text.find(marker, at + 1)) {
        pragmas.push_back(parse_pragma(source, std::string_view(text).substr(at + marker.size())));
    }
    return pragmas;
}

}  // namespace polyglaze::compiler
