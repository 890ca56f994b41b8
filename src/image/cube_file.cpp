#include "image/cube_file.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"

namespace polyglaze::image {
namespace {

// The format's own limits, and a file that holds the largest table.
constexpr std::int64_t longest_curve = 65536;
constexpr std::int64_t longest_cube_edge = 256;
constexpr std::uint64_t max_cube_file_bytes = 512 << 20;

class CubeParser {
public:
    explicit CubeParser(std::string_view name) : name_(name) {}

    void read(std::string_view line) {
        ++line_number_;
        rest_ = line.substr(0, line.find('#'));
        if (base::trim(rest_).empty()) {
            return;
        }
        const char first = base::trim(rest_).front();
        if (first >= 'A' && first <= 'Z') {
            read_keyword(next_word());
        } else {
            read_entry();
        }
        if (const std::string_view extra = next_word(); !extra.empty()) {
            refuse(fmt::format("'{:.40}' is one word too many", extra));
        }
    }

    Picture finish() {
        if (size_.width == 0) {
            base::fail(ErrorCode::io, "{} has no LUT_3D_SIZE or LUT_1D_SIZE", name_);
        }
        if (std::ssize(entries_) < size_.pixels()) {
            base::fail(ErrorCode::io, "{} ends after {} of its {} entries", name_, entries_.size(),
                       size_.pixels());
        }
        if (!std::ranges::equal(std::span(low_).first(3), std::span(high_).first(3), std::less())) {
            base::fail(ErrorCode::io, "{}: the domain's minimum must be below its maximum", name_);
        }
        entries_.push_back(low_);
        entries_.resize(size_.pixels() + size_.width, high_);
        const auto table = std::make_shared<const std::vector<Entry>>(std::move(entries_));
        const PixelFormat format{SampleType::f32, 4, ChannelOrder::rgb, Encoding{Curve::data}};
        return host_picture({table->data(), size_.width, size_.height + 1, format}, table);
    }

private:
    using Entry = std::array<float, 4>;

    [[noreturn]] void refuse(std::string_view reason, ErrorCode code = ErrorCode::io) const {
        base::fail(code, "{}:{}: {}", name_, line_number_, reason);
    }

    std::string_view next_word() {
        rest_ = base::trim(rest_);
        const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t"));
        rest_.remove_prefix(word.size());
        return word;
    }

    float next_number() {
        const std::string_view word = next_word();
        const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
        double number = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        if (error != std::errc() || end != digits.end() ||
            !std::isfinite(static_cast<float>(number))) {
            refuse(word.empty() ? "a number is missing"
                                : fmt::format("'{:.40}' is not a finite number", word));
        }
        return static_cast<float>(number);
    }

    Entry next_color() { return {next_number(), next_number(), next_number(), 1}; }

    std::int64_t next_edge(std::string_view keyword, std::int64_t longest) {
        if (size_.width != 0) {
            refuse("a file with two tables, such as a shaper and a cube, is not supported",
                   ErrorCode::unsupported);
        }
        const float edge = next_number();
        const bool is_too_long = edge > static_cast<float>(longest);
        if (edge < 2 || is_too_long || edge != std::trunc(edge)) {
            refuse(fmt::format("{} must be a whole number from 2 to the limit of {}", keyword,
                               longest),
                   is_too_long ? ErrorCode::limit_exceeded : ErrorCode::io);
        }
        return static_cast<std::int64_t>(edge);
    }

    void read_keyword(std::string_view keyword) {
        if (keyword == "TITLE") {
            rest_ = {};
        } else if (keyword == "LUT_3D_SIZE") {
            const std::int64_t edge = next_edge(keyword, longest_cube_edge);
            size_ = {edge, edge * edge};
        } else if (keyword == "LUT_1D_SIZE") {
            size_ = {next_edge(keyword, longest_curve), 1};
        } else if (keyword == "DOMAIN_MIN") {
            low_ = next_color();
        } else if (keyword == "DOMAIN_MAX") {
            high_ = next_color();
        } else if (keyword == "LUT_3D_INPUT_RANGE" || keyword == "LUT_1D_INPUT_RANGE") {
            std::fill_n(low_.begin(), 3, next_number());
            std::fill_n(high_.begin(), 3, next_number());
        } else {
            refuse(fmt::format("'{:.40}' is neither a number nor a keyword that is supported",
                               keyword));
        }
    }

    void read_entry() {
        if (size_.width == 0) {
            refuse("LUT_3D_SIZE or LUT_1D_SIZE must come before the entries");
        }
        if (std::ssize(entries_) == size_.pixels()) {
            refuse(fmt::format("there are more than the {} entries that the size calls for",
                               size_.pixels()));
        }
        entries_.push_back(next_color());
    }

    std::string_view name_;
    std::uint64_t line_number_ = 0;
    std::string_view rest_;  // Of the line.
    Size size_;
    Entry low_{0, 0, 0, 1};
    Entry high_{1, 1, 1, 1};
    std::vector<Entry> entries_;
};

}  // namespace

Picture parse_cube(std::string_view text, std::string_view name) {
    if (text.find('\0') != std::string_view::npos) {
        base::fail(ErrorCode::io, "{} is not UTF-8 text; save it with that encoding", name);
    }
    CubeParser parser(name);
    base::for_each_line(text, [&](std::string_view line) { parser.read(line); });
    return parser.finish();
}

Picture load_cube_file(const std::filesystem::path& path) {
    return parse_cube(base::read_file(path, max_cube_file_bytes), path.string());
}

}  // namespace polyglaze::image
