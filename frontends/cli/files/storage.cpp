#include "files/storage.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "channels.hpp"
#include "errors.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

template <class Value>
bool is_among(const Value& value, const std::vector<Value>& values) {
    return std::ranges::find(values, value) != values.end();
}

/// Whether the samples are integer counts, whose values are not scaled to 0..1.
bool is_count(SampleType type) {
    return !is_float(type) && type != SampleType::u8 && type != SampleType::u16;
}

/// Of the sample types that the format holds, the one that loses the least of `type`.
SampleType nearest_type(const Format& format, SampleType type) {
    using enum SampleType;
    std::vector<SampleType> choices{type, f32, f16, u16, u8};
    if (type == u8) {
        choices.insert(choices.begin() + 1, u16);
    }
    return *std::ranges::find_first_of(choices, format.depths);
}

Depth nearest_held_depth(const Format& format, SampleType type) {
    const SampleType held = nearest_type(format, type);
    const int most_bits = std::ranges::max(format.u16_bits);
    if (held == SampleType::u16 && most_bits < 16) {
        return {held, most_bits};
    }
    return {held};
}

int nearest_channel_count(const Format& format, int channels) {
    // For 1 to 4 channels, the counts to try in order: first those that lose nothing, then those
    // that lose alpha, and last those that lose color.
    static constexpr std::array<std::array<int, 4>, 4> choices{
        {{1, 3, 2, 4}, {2, 4, 1, 3}, {3, 4, 1, 2}, {4, 3, 2, 1}}};
    return *std::ranges::find_first_of(choices.at(channels - 1), format.channels);
}

bool holds_depth(const Format& format, const Depth& depth) {
    return is_among(depth.type, format.depths) &&
           (depth.type != SampleType::u16 || is_among(depth.bits.value_or(16), format.u16_bits));
}

/// Whether an unusual depth is kept in a conversion between the two formats. It is if they have the
/// same codec, or are both photographic formats. Few programs would read a 10-bit TIFF that was
/// made from an AVIF.
bool shares_depths(const Format& from, const Format& to) {
    return are_same_kind(from, to) || (from.has_quality && to.has_quality);
}

/// Works out the `Storage` for one page.
class StorageChoice {
public:
    StorageChoice(const FilteredPage& page, const Format& format, const OutputSettings& settings,
                  bool raw)
        : page_(page),
          format_(format),
          settings_(settings),
          raw_(raw),
          own_(page.image.format()),
          file_space_(page.source.format.encoding->space),
          type_(choose_type()) {}

    Storage storage() const {
        const PixelFormat stored = choose_samples();
        // Under --raw, asking for fewer channels picks the first ones.
        const bool flattens = !has_alpha(stored) && !(raw_ && settings_.channels);
        return {.image = flattens ? without_alpha(page_.image) : page_.image,
                .rendered = as_rendered(stored),
                .stored = stored,
                .bits = choose_bits(stored),
                .may_clamp_data = may_clamp_data()};
    }

private:
    SampleType choose_type() const {
        if (settings_.depth) {
            return settings_.depth->type;
        }
        const bool must_stay = is_count(own_.type) || own_.type == SampleType::f64;
        if (must_stay && !is_among(own_.type, format_.depths)) {
            throw usage_error(
                "{} cannot hold samples of type {}; write a TIFF, or convert them with "
                "--depth {}",
                format_.name, name_of({own_.type}),
                name_of(nearest_held_depth(format_, own_.type)));
        }
        return nearest_type(format_, own_.type);
    }

    bool may_clamp_data() const {
        return !settings_.depth && !is_color() && is_float(own_.type) && !is_float(type_);
    }

    /// Keeps the source's unusual depth, such as 12 bits. A depth below 8 is kept only for a plain
    /// copy, since it has too few levels for the result of a step or a conversion.
    std::optional<int> choose_bits(const PixelFormat& stored) const {
        if (settings_.depth) {
            return settings_.depth->bits;
        }
        if (!shares_depths(*page_.source_format, format_)) {
            return std::nullopt;
        }
        const Page& source = page_.source;
        const bool is_copy = !page_.has_steps && stored.channels == source.format.channels &&
                             stored.encoding->space == file_space_;
        const bool keeps_bits = type_ == source.format.type && (is_copy || source.bits > 8);
        return keeps_bits ? source.bits : std::nullopt;
    }

    /// Whether the result is color, or plain data that `convert` has put into a color space.
    bool is_color() const { return !raw_ && !is_count(type_) && page_.image.color_space(); }

    PixelFormat choose_samples() const {
        if (settings_.profile) {
            return in_chosen_profile();
        }
        if (const ColorSpace space = space_to_keep()) {
            if (const std::optional<PixelFormat> tagged = tagged_with(space, own_channels(space))) {
                return *tagged;
            }
        }
        PixelFormat plain = untagged();
        // Tag a single channel of more than 8 bits, which would otherwise be read as plain data.
        if (is_color() && plain.channels == 1 && type_ != SampleType::u8) {
            return tagged_with(default_space(), 1).value_or(plain);
        }
        return plain;
    }

    /// The curve that a reader assumes for untagged color samples of the chosen type.
    Curve default_curve() const { return is_float(type_) ? Curve::linear : Curve::srgb; }
    ColorSpace default_space() const { return ColorSpace::of(default_curve()); }

    /// The color space that the file should be tagged with, if any.
    ColorSpace space_to_keep() const {
        if (format_.has_basic_readers && !are_same_kind(*page_.source_format, format_)) {
            return {};
        }
        // Samples that are never converted keep the source file's profile, which is not applied.
        if (raw_ || (is_count(type_) && type_ == own_.type)) {
            const bool is_picture = file_space_ && (file_space_.model() == ColorModel::rgb ||
                                                    file_space_.model() == ColorModel::grey);
            return is_picture && !page_.image.is_reinterpreted() ? file_space_ : ColorSpace{};
        }
        if (!is_color()) {
            return {};
        }
        ColorSpace space = page_.image.color_space();
        if (is_data(own_)) {
            return space;
        }
        // Linear light in 8 bits has too few levels for the shadows.
        const bool would_posterize =
            space.gamma() == 1.0 && type_ == SampleType::u8 && own_.type != SampleType::u8;
        // A profile that can only be converted from still describes samples that are only copied.
        const bool is_reachable = space.is_writable() || !has_alpha(own_) || keeps_alpha();
        return space == file_space_ && is_reachable && !would_posterize ? space : ColorSpace{};
    }

    bool keeps_alpha() const { return choose_channels(own_.channels) % 2 == 0; }

    PixelFormat in_chosen_profile() const {
        if (!is_color()) {
            throw usage_error("--profile is for colors, and the result is plain data");
        }
        const ColorSpace& profile = settings_.profile;
        if (profile == ColorSpace::of(Curve::srgb)) {
            const PixelFormat plain = untagged();
            return tagged_with(default_space(), plain.channels).value_or(plain);
        }
        const int last = has_alpha(own_) || has_extra_band(own_) ? 1 : 0;
        int channels = (profile.model() == ColorModel::grey ? 1 : 3) + last;
        if (profile.model() == ColorModel::cmyk) {
            channels = 4;
        }
        if (const std::optional<PixelFormat> tagged = tagged_with(profile, channels)) {
            return *tagged;
        }
        throw usage_error("{} cannot carry this --profile with the result's channels and depth",
                          format_.name);
    }

    /// The result's number of channels in `space`, which may be empty.
    int own_channels(const ColorSpace& space) const {
        const bool stays_inks = space && space.model() == ColorModel::cmyk;
        return has_inks(own_) && !stays_inks ? 3 : own_.channels;
    }

    int choose_channels(int wanted) const {
        if (settings_.channels) {
            return *settings_.channels;
        }
        const int channels = nearest_channel_count(format_, wanted);
        if (has_extra_band(own_) && (channels != wanted || !format_.holds_extra_band)) {
            throw usage_error(
                "channel {} is not alpha, and {} cannot hold such a band; write a TIFF, "
                "or choose --channels",
                own_.channels, format_.name);
        }
        if (!is_color() && !raw_ && wanted >= 3 && channels < 3) {
            throw usage_error(
                "{} cannot hold 3 bands of plain data; write a TIFF, or choose "
                "--channels",
                format_.name);
        }
        return channels;
    }

    /// An untagged format, with as many of the wanted channels as the file format holds.
    PixelFormat samples(int wanted_channels) const {
        Encoding encoding{.curve = Curve::unspecified};
        const int channels = choose_channels(wanted_channels);
        if (channels % 2 == 0 && has_extra_band(own_) && format_.holds_extra_band) {
            encoding.alpha = Alpha::none;
        } else if (channels % 2 == 0 && format_.alpha == StoredAlpha::premultiplied) {
            encoding.alpha = Alpha::premultiplied;
        }
        return {.type = type_, .channels = channels, .encoding = encoding};
    }

    PixelFormat untagged() const {
        PixelFormat format = samples(own_channels({}));
        if (!is_color() && is_data(page_.source.format)) {
            format.encoding->curve = Curve::data;
        }
        return format;
    }

    /// The samples' format with that color space, or nullopt if the space does not match the
    /// channels or the file format cannot store it.
    std::optional<PixelFormat> tagged_with(const ColorSpace& space, int wanted_channels) const {
        PixelFormat format{.type = type_, .channels = settings_.channels.value_or(4)};
        if (space.model() != ColorModel::cmyk) {
            format = samples(wanted_channels);
        } else if (!has_extra_band(own_) || settings_.channels) {
            format.encoding = Encoding{.alpha = Alpha::none};
        } else {
            return std::nullopt;
        }
        format.encoding = Encoding{.alpha = format.encoding->alpha, .space = space};
        if (describes(space, format) && format_.can_tag != nullptr && format_.can_tag(format)) {
            return format;
        }
        return std::nullopt;
    }

    /// The format to render to: the stored one, with the encoding that a reader would assume.
    PixelFormat as_rendered(PixelFormat format) const {
        Encoding& encoding = *format.encoding;
        if (has_extra_band(own_)) {
            encoding.alpha = Alpha::none;
        }
        const bool is_converted =
            is_color() && !(is_data(own_) && encoding.space == page_.image.color_space());
        if (!is_converted) {
            encoding = Encoding{.curve = Curve::data, .alpha = encoding.alpha};
        } else if (!encoding.space) {
            encoding.curve = default_curve();
            encoding.space = default_space();
        }
        return format;
    }

    const FilteredPage& page_;
    const Format& format_;
    const OutputSettings& settings_;
    bool raw_;
    PixelFormat own_;
    ColorSpace file_space_;
    SampleType type_;
};

}  // namespace

Format format_that_holds_all() {
    using enum SampleType;
    return {.name = "any format",
            .depths = {u8, i8, u16, i16, f16, i32, u32, f32, f64},
            .channels = {1, 2, 3, 4},
            .holds_extra_band = true,
            .can_tag = [](const PixelFormat&) { return true; }};
}

void check_holds(const Format& format, const OutputSettings& settings) {
    if (const std::optional<Depth>& depth = settings.depth; depth && !holds_depth(format, *depth)) {
        throw usage_error("{} cannot hold --depth {}; use --depth {}, or another format",
                          format.name, name_of(*depth),
                          name_of(nearest_held_depth(format, depth->type)));
    }
    if (const std::optional<int> channels = settings.channels;
        channels && !is_among(*channels, format.channels)) {
        throw usage_error("{} cannot hold --channels {}; use --channels {}, or write a TIFF",
                          format.name, *channels, nearest_channel_count(format, *channels));
    }
}

Storage choose_storage(const FilteredPage& page, const Format& format,
                       const OutputSettings& settings, bool raw) {
    return StorageChoice(page, format, settings, raw).storage();
}

void check_unit_range(const Storage& storage, const Format& format, const RenderOptions& options) {
    PixelFormat floats = storage.rendered;
    floats.type = SampleType::f32;
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    for (const ChannelStatistics& channel : storage.image.statistics(floats, 1, options)) {
        least = std::fmin(least, channel.minimum);
        greatest = std::fmax(greatest, channel.maximum);
    }
    // Sharpening and resampling overshoot, and that is meant to be clamped.
    constexpr double most_overshoot = 1;
    if (least < -most_overshoot || greatest > 1 + most_overshoot) {
        throw usage_error(
            "the result is plain data from {0:g} to {1:g}, and {2} holds 0 to 1; write a TIFF, "
            "scale it with the step 'levels black={0:g} white={1:g}', or clamp it with --depth {3}",
            least, greatest, format.name, name_of(nearest_held_depth(format, storage.stored.type)));
    }
}

}  // namespace polyglaze::cli
