#include "output_file.hpp"

#include <algorithm>
#include <fstream>
#include <string_view>

#include "errors.hpp"
#include "libvips.hpp"

namespace polyglaze::cli {
namespace {

using vips::VImage;

const FileFormat& checked_format(const std::filesystem::path& path, const OutputOptions& options) {
    const FileFormat& format = file_format_of(path);
    check_holds(format, options.depth, options.channels);
    start_libvips();
    if (vips_type_find("VipsOperation", format.saver.c_str()) == 0) {
        throw cannot_write(path, fmt::format("this libvips was built without {}", format.name));
    }
    return format;
}

/// Whether the profile is a grey one and the pixels are grey, or it is RGB and they are colour.
bool describes(std::string_view icc_profile, const PixelFormat& format) {
    constexpr std::size_t header_size = 128;
    constexpr std::size_t colour_space_offset = 16;
    const std::string_view colour_space = format.channels <= 2 ? "GRAY" : "RGB ";
    return icc_profile.size() >= header_size &&
           icc_profile.substr(colour_space_offset).starts_with(colour_space);
}

VImage with_metadata(const PixelBuffer& pixels, const Metadata& metadata) {
    VImage image = as_libvips_image(pixels).copy(VImage::option()
                                                     ->set("xres", metadata.x_pixels_per_mm)
                                                     ->set("yres", metadata.y_pixels_per_mm));
    const std::string& profile = metadata.icc_profile;
    if (describes(profile, pixels.view().format)) {
        vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, profile.data(),
                                 profile.size());
    }
    return image;
}

/// A classic TIFF ends at 4 GiB, tables and profile included. Fewer programs read the other kind.
bool needs_bigtiff(const FileFormat& format, const PixelBuffer& pixels) {
    return format.saver == "tiffsave" && pixels.size_in_bytes() > 4'000'000'000;
}

void call_saver(const FileFormat& format, vips::VOption* arguments) {
    VImage::call_option_string(format.saver.c_str(), format.saver_options.c_str(), arguments);
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path, const OutputOptions& options)
    : path_(path),
      options_(options),
      format_(checked_format(path, options)),
      replacement_(path, format_.extensions.front()) {}

PixelBuffer OutputFile::buffer_for(const Image& image) const {
    if (std::max(image.width(), image.height()) > format_.max_edge) {
        throw cannot_write(
            path_, fmt::format("the image is {}x{}, and {} holds at most {} pixels a side",
                               image.width(), image.height(), format_.name, format_.max_edge));
    }
    const PixelFormat own = image.format();
    const SampleType depth = options_.depth.value_or(nearest_depth(format_, own.type));
    const int channels = options_.channels.value_or(nearest_channels(format_, own.channels));
    return {image.width(), image.height(), stored_format(depth, channels, options_.raw)};
}

void OutputFile::save(const PixelBuffer& pixels, const Metadata& metadata) {
    vips_error_clear();
    try {
        vips::VOption* arguments = VImage::option()->set("in", with_metadata(pixels, metadata));
        if (needs_bigtiff(format_, pixels)) {
            arguments->set("bigtiff", true);
        }
        if (format_.saver.ends_with("_target")) {
            save_through_memory(arguments);
        } else {
            // Unlike `write_to_file`, a saver does not look for options in the file's name.
            call_saver(format_, arguments->set("filename", replacement_.path().c_str()));
        }
    } catch (const vips::VError& error) {
        throw cannot_write(path_, libvips_reason(error));
    }
    replacement_.commit();
}

void OutputFile::save_through_memory(vips::VOption* arguments) const {
    const vips::VTarget memory = vips::VTarget::new_to_memory();
    call_saver(format_, arguments->set("target", memory));
    const VipsArea& encoded = memory.get_target()->blob->area;

    std::ofstream file(replacement_.path(), std::ios::binary);
    file.write(static_cast<const char*>(encoded.data),
               static_cast<std::streamsize>(encoded.length));
    file.close();
    if (!file) {
        throw cannot_write(path_, system_reason());
    }
}

}  // namespace polyglaze::cli
