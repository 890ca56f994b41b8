// Radiance's RGBE and XYZE pictures, through libvips.

#include <fmt/format.h>

#include <array>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/libvips.hpp"
#include "formats/common/libvips_save.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

/// The `Page::layout` of a picture.
struct RadianceLayout {
    double exposure;  ///< The factor that its radiances have been multiplied by.
};

using RadiancePrimary = std::pair<char, std::array<double, 2> Chromaticities::*>;

/// The letters by which libvips names the numbers of a PRIMARIES line.
constexpr std::array<RadiancePrimary, 4> radiance_primaries{{{'r', &Chromaticities::red},
                                                             {'g', &Chromaticities::green},
                                                             {'b', &Chromaticities::blue},
                                                             {'w', &Chromaticities::white}}};

std::string radiance_field(char primary, int axis) {
    return fmt::format("rad-prims-{}{}", primary, axis == 0 ? 'x' : 'y');
}

ColorSpace radiance_space_of(const vips::VImage& image) {
    Chromaticities stated;
    for (const auto& [letter, point] : radiance_primaries) {
        stated.*point = {image.get_double(radiance_field(letter, 0).c_str()),
                         image.get_double(radiance_field(letter, 1).c_str())};
    }
    // libvips gives these values for a file with no PRIMARIES line, and some writers put zeros in
    // that line.
    const Chromaticities standard{.green = {0.29, 0.60}, .white = {1.0 / 3, 1.0 / 3}};
    if (are_near(stated, standard) || are_near(stated, {}) || stated.white[1] == 0) {
        return {};
    }
    return ColorSpace::from_chromaticities(stated, 1.0);
}

/// The EXIF orientation that matches the resolution line after the header. libvips reads the size
/// from that line, but ignores its signs.
int radiance_orientation_of(const std::filesystem::path& path, const vips::VImage& image) {
    const std::string start = StdioFile(path, "rb").read(1 << 20);
    constexpr std::array<std::string_view, 8> axes{"-Y+X", "-Y-X", "+Y-X", "+Y+X",
                                                   "+X-Y", "-X-Y", "-X+Y", "+X+Y"};
    for (int index = 0; index < std::ssize(axes); ++index) {
        const std::string line = fmt::format("\n{} {} {} {}", axes[index].substr(0, 2),
                                             image.height(), axes[index].substr(2), image.width());
        if (start.find(line) != std::string::npos) {
            return index + 1;
        }
    }
    return 1;
}

std::unique_ptr<PageReader> open_radiance(const std::filesystem::path& path,
                                          const DecoderOptions& options) {
    const vips::VImage stored = libvips::load("radload_source", path);
    vips::VImage image = stored.rad2float();
    ColorSpace space;
    if (stored.interpretation() == VIPS_INTERPRETATION_XYZ) {
        image = (image * 100).XYZ2scRGB();  // libvips's white has a Y of 100.
    } else {
        space = tagged_space(options, [&] { return radiance_space_of(stored); });
    }
    const Page page{.width = image.width(),
                    .height = image.height(),
                    .format = tagged_format(SampleType::f32, 3, space),
                    .orientation = radiance_orientation_of(path, stored),
                    .layout = RadianceLayout{stored.get_double("rad-expos")}};
    // However it is coded, a row takes at least the four bytes of one pixel.
    require_pixel_data(page, std::filesystem::file_size(path), image.width() / 4.0);
    return libvips::reader(image, page);
}

void encode_radiance(const std::filesystem::path& path, PageReader& pages,
                     const EncoderOptions& /*options*/) {
    const Page page = pages.open_page(0);
    const ColorSpace space = space_to_tag(page.format);
    const Chromaticities primaries =
        space ? space.chromaticities().value_or(Chromaticities{}) : Chromaticities{};
    libvips::save("radsave_target", path, pages, page, [&](const vips::VImage& floats) {
        // Given floats, libvips 8.18 would convert them to 8-bit sRGB first.
        vips::VImage image = floats.float2rad().copy(
            vips::VImage::option()->set("interpretation", VIPS_INTERPRETATION_scRGB));
        for (const auto& [letter, point] : radiance_primaries) {
            image.set(radiance_field(letter, 0).c_str(), (primaries.*point)[0]);
            image.set(radiance_field(letter, 1).c_str(), (primaries.*point)[1]);
        }
        if (const auto* layout = std::any_cast<RadianceLayout>(&page.layout)) {
            image.set("rad-expos", layout->exposure);
        }
        return image;
    });
}

}  // namespace

Format radiance_format() {
    return {.name = "Radiance",
            .extensions = {".hdr"},
            .has_signature =
                [](std::string_view start) {
                    return start.starts_with("#?RADIANCE") || start.starts_with("#?RGBE");
                },
            .open = open_radiance,
            .encode = encode_radiance,
            .depths = {SampleType::f32},
            .channels = {3},
            .can_tag = can_tag_as_linear,
            .has_basic_readers = true};
}

}  // namespace polyglaze::cli
