#include "compiler/frontend/filter/source.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

bool is_comment(const std::string& line) {
    return base::trim(line).starts_with("//");
}

/// The text of the `//` comments in some lines, as one paragraph.
std::string comments_in(std::span<const std::string> lines) {
    std::vector<std::string> parts;
    for (const std::string_view line : lines) {
        const std::size_t start = line.find_first_not_of('/', line.find("//"));
        if (start != std::string_view::npos && !base::trim(line.substr(start)).empty()) {
            parts.emplace_back(base::trim(line.substr(start)));
        }
    }
    return fmt::to_string(fmt::join(parts, " "));
}

}  // namespace

FilterSource::FilterSource(std::string_view text, std::string_view name) : name_(name) {
    if (text.size() > max_source_bytes) {
        base::fail(ErrorCode::limit_exceeded, "{} is longer than the limit of {}", name,
                   base::describe_bytes(max_source_bytes));
    }
    if (text.find('\0') != std::string_view::npos) {
        base::fail(ErrorCode::invalid_filter, "{} is not UTF-8 text; save it with that encoding",
                   name);
    }
    base::for_each_line(text, [this](std::string_view line) { lines_.emplace_back(line); });
}

std::string FilterSource::summary() const {
    const auto first = std::ranges::find_if(
        lines_, [](const std::string& line) { return !base::trim(line).empty(); });
    return comments_in({first, std::find_if_not(first, lines_.end(), is_comment)});
}

int FilterSource::line_of_uniform(std::string_view name) const {
    const auto declares = [&](std::string_view line) {
        if (line.find(name) == std::string_view::npos) {
            return false;
        }
        const std::vector<std::string_view> words = words_in(line.substr(0, line.find("//")));
        return std::find(std::ranges::find(words, "uniform"), words.end(), name) != words.end();
    };
    const auto found = std::ranges::find_if(lines_, declares);
    return found == lines_.end() ? 1 : static_cast<int>(found - lines_.begin()) + 1;
}

std::string FilterSource::comment_for(int line) const {
    const auto own = lines_.begin() + (line - 1);
    if (own->find("//") != std::string::npos) {
        return is_comment(*own) ? "" : comments_in({own, own + 1});
    }
    const auto above = std::find_if_not(std::reverse_iterator(own), lines_.rend(), is_comment);
    // A comment that reaches the top of the file is about the filter.
    return above == lines_.rend() ? "" : comments_in({above.base(), own});
}

}  // namespace polyglaze::compiler
