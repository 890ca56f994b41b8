#include "image/graph/cube_file.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "os/files.hpp"

namespace polyglaze::image {
namespace {

// The format's own limits, and a file that holds the largest table.
constexpr std::int64_t longest_curve = 65536;
constexpr std::int64_t longest_cube_edge = 256;
constexpr std::uint64_t max_cube_file_bytes = 512 << 20;

using Entry = std::array<float, 4>;

/// A curve for each channel, or a cube.
struct Lookup {
    Size size;  ///< As an image. It is empty if the file has no such table.
    Entry low{0, 0, 0, 1};
    Entry high{1, 1, 1, 1};
    std::vector<Entry> entries;

    bool exists() const { return size.width != 0; }
    bool is_full() const { return std::ssize(entries) == size.pixels(); }
};

/// From the 64 to 940 of 10-bit video to 0..1.
void expand_video_range(Entry& entry) {
    for (float& value : std::span(entry).first(3)) {
        value = (value * 1023 - 64) / (940 - 64);
    }
}

/// Lays the tables out as `Image::from_cube_file` says.
ImageValue as_picture(Lookup main, const Lookup* shaper) {
    const std::int64_t width = main.size.width;
    std::vector<Entry> pixels = std::move(main.entries);
    pixels.push_back(main.low);
    pixels.resize(main.size.pixels() + width, main.high);
    if (shaper != nullptr) {
        const Entry length{static_cast<float>(shaper->size.width), 0, 0, 1};
        pixels.insert(pixels.end(), {length, shaper->low, shaper->high});
        pixels.insert(pixels.end(), shaper->entries.begin(), shaper->entries.end());
    }
    const std::int64_t height = divide_up(std::ssize(pixels), width);
    pixels.resize(width * height, {0, 0, 0, 1});
    const auto table = std::make_shared<const std::vector<Entry>>(std::move(pixels));
    const Encoding data{.curve = Curve::data, .alpha = Alpha::straight};
    const PixelFormat format{SampleType::f32, 4, ChannelOrder::rgb, data};
    return host_value({table->data(), width, height, format}, table);
}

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

    ImageValue finish() {
        if (!curves_.exists() && !cube_.exists()) {
            base::fail(ErrorCode::io, "{} has no LUT_3D_SIZE or LUT_1D_SIZE", name_);
        }
        if (!curves_.is_full() || !cube_.is_full()) {
            base::fail(ErrorCode::io, "{} ends after {} of its {} entries", name_,
                       curves_.entries.size() + cube_.entries.size(), entries_called_for());
        }
        Lookup& first = curves_.exists() ? curves_ : cube_;
        Lookup& last = cube_.exists() ? cube_ : curves_;
        first.low = domain_low_.value_or(first.low);
        first.high = domain_high_.value_or(first.high);
        check_domain(first);
        check_domain(last);
        if (takes_video_range_) {
            expand_video_range(first.low);
            expand_video_range(first.high);
        }
        if (gives_video_range_) {
            std::ranges::for_each(last.entries, expand_video_range);
        }
        const Lookup* const shaper = curves_.exists() && cube_.exists() ? &curves_ : nullptr;
        return as_picture(std::move(last), shaper);
    }

private:
    std::int64_t entries_called_for() const { return curves_.size.pixels() + cube_.size.pixels(); }

    void check_domain(const Lookup& lookup) const {
        if (!std::ranges::equal(std::span(lookup.low).first(3), std::span(lookup.high).first(3),
                                std::less())) {
            base::fail(ErrorCode::io, "{}: the domain's minimum must be below its maximum", name_);
        }
    }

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

    std::int64_t next_edge(std::string_view keyword, const Lookup& lookup, std::int64_t longest) {
        if (lookup.exists() || !curves_.entries.empty() || !cube_.entries.empty()) {
            refuse(fmt::format("{} must stand once, before the entries", keyword));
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
            const std::int64_t edge = next_edge(keyword, cube_, longest_cube_edge);
            cube_.size = {edge, edge * edge};
        } else if (keyword == "LUT_1D_SIZE") {
            curves_.size = {next_edge(keyword, curves_, longest_curve), 1};
        } else if (keyword == "DOMAIN_MIN") {
            domain_low_ = next_color();
        } else if (keyword == "DOMAIN_MAX") {
            domain_high_ = next_color();
        } else if (keyword == "LUT_3D_INPUT_RANGE" || keyword == "LUT_1D_INPUT_RANGE") {
            Lookup& lookup = keyword == "LUT_3D_INPUT_RANGE" ? cube_ : curves_;
            std::fill_n(lookup.low.begin(), 3, next_number());
            std::fill_n(lookup.high.begin(), 3, next_number());
        } else if (keyword == "LUT_IN_VIDEO_RANGE") {
            takes_video_range_ = true;
        } else if (keyword == "LUT_OUT_VIDEO_RANGE") {
            gives_video_range_ = true;
        } else {
            refuse(fmt::format("'{:.40}' is neither a number nor a keyword that is supported",
                               keyword));
        }
    }

    /// In a file with both tables, the curves come first and shape the cube's input.
    void read_entry() {
        if (entries_called_for() == 0) {
            refuse("LUT_3D_SIZE or LUT_1D_SIZE must come before the entries");
        }
        Lookup& lookup = curves_.is_full() ? cube_ : curves_;
        if (lookup.is_full()) {
            refuse(fmt::format("there are more than the {} entries that the size calls for",
                               entries_called_for()));
        }
        lookup.entries.push_back(next_color());
    }

    std::string_view name_;
    std::uint64_t line_number_ = 0;
    std::string_view rest_;  // Of the line.
    Lookup curves_;
    Lookup cube_;
    std::optional<Entry> domain_low_;  // Of whichever table comes first.
    std::optional<Entry> domain_high_;
    bool takes_video_range_ = false;
    bool gives_video_range_ = false;
};

}  // namespace

ImageValue parse_cube(std::string_view text, std::string_view name) {
    if (text.find('\0') != std::string_view::npos) {
        base::fail(ErrorCode::io, "{} is not UTF-8 text; save it with that encoding", name);
    }
    CubeParser parser(name);
    base::for_each_line(text, [&](std::string_view line) { parser.read(line); });
    return parser.finish();
}

ImageValue load_cube_file(const std::filesystem::path& path) {
    return parse_cube(os::read_file(path, max_cube_file_bytes), path.string());
}

}  // namespace polyglaze::image
