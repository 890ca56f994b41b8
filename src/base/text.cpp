#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace polyglaze::base {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 0; i < to.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i] ? 0 : 1);
            diagonal = row[i + 1];
            row[i + 1] = std::min({replaced, row[i] + 1, diagonal + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string lower_case(std::string_view text) {
    std::string lowered(text);
    for (char& letter : lowered) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return lowered;
}

void for_each_line(std::string_view text, const std::function<void(std::string_view)>& visit) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    for (std::size_t end = 0; end != std::string_view::npos;) {
        end = text.find_first_of("\r\n");
        visit(text.substr(0, end));
        text.remove_prefix(std::min(end, text.size()));
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    }
}

std::string describe_bytes(std::uint64_t bytes) {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < units.size(); ++unit) {
        amount /= 1024;
    }
    return fmt::format("{:.4g} {}", amount, units.at(unit));
}

std::string suggest(std::string_view wrong, std::span<const std::string> choices) {
    if (choices.empty()) {
        return "there are none";
    }
    const std::string lowered = lower_case(wrong);
    const auto distance = [&](const std::string& choice) {
        return edit_distance(lowered, lower_case(choice));
    };
    const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
    const std::size_t max_edits =
        std::min(std::max<std::size_t>(2, wrong.size() / 3), wrong.size() / 2);
    if (distance(nearest) <= max_edits) {
        return fmt::format("did you mean '{}'?", nearest);
    }
    return fmt::format("the choices are {}", fmt::join(choices, ", "));
}

}  // namespace polyglaze::base
