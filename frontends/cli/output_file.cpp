#include "output_file.hpp"

#include <algorithm>
#include <future>
#include <string_view>

#include "errors.hpp"
#include "file_target.hpp"
#include "row_pipe.hpp"

namespace polyglaze::cli {
namespace {

using vips::VImage;

/// From 90 up, libvips keeps JPEG and HEIF colour at full resolution.
constexpr int default_quality = 92;

/// Whether the profile is a grey one and the pixels are grey, or it is RGB and they are colour.
bool describes(std::string_view icc_profile, const PixelFormat& format) {
    constexpr std::size_t header_size = 128;
    constexpr std::size_t colour_space_offset = 16;
    const std::string_view colour_space = format.channels <= 2 ? "GRAY" : "RGB ";
    return icc_profile.size() >= header_size &&
           icc_profile.substr(colour_space_offset).starts_with(colour_space);
}

VImage with_metadata(const VImage& pixels, const PixelFormat& format, const Metadata& metadata) {
    VImage image = pixels.copy(VImage::option()
                                   ->set("xres", metadata.x_pixels_per_mm)
                                   ->set("yres", metadata.y_pixels_per_mm));
    const std::string& profile = metadata.icc_profile;
    if (describes(profile, format)) {
        vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, profile.data(),
                                 profile.size());
    }
    return image;
}

/// A classic TIFF ends at 4 GiB, tables and profile included. Fewer programs read the other kind.
bool needs_bigtiff(const FileFormat& format, const VImage& image) {
    return format.saver == "tiffsave" && VIPS_IMAGE_SIZEOF_IMAGE(image.get_image()) > 4'000'000'000;
}

void call_saver(const FileFormat& format, vips::VOption* arguments) {
    VImage::call_option_string(format.saver.c_str(), format.saver_options.c_str(), arguments);
}

}  // namespace

const FileFormat& writable_format(const std::filesystem::path& path,
                                  const OutputSettings& settings) {
    const FileFormat& format = file_format_of(path);
    check_holds(format, settings.depth, settings.channels);
    start_libvips();
    if (vips_type_find("VipsOperation", format.saver.c_str()) == 0) {
        throw cannot_write(path, fmt::format("this libvips was built without {}", format.name));
    }
    return format;
}

OutputFile::OutputFile(const std::filesystem::path& path, const OutputSettings& settings, bool raw)
    : path_(path),
      settings_(settings),
      raw_(raw),
      format_(writable_format(path, settings)),
      replacement_(path, format_.extensions.front()) {}

PixelFormat OutputFile::format_for(const Image& image) const {
    if (std::max(image.width(), image.height()) > format_.max_edge) {
        throw cannot_write(
            path_, fmt::format("the image is {}x{}, and {} holds at most {} pixels a side",
                               image.width(), image.height(), format_.name, format_.max_edge));
    }
    const PixelFormat own = image.format();
    const SampleType depth = settings_.depth.value_or(nearest_depth(format_, own.type));
    const int channels = settings_.channels.value_or(nearest_channels(format_, own.channels));
    return stored_format(depth, channels, raw_ || is_data(own));
}

void OutputFile::write(const Image& image, Metadata metadata, const RenderOptions& options) {
    const PixelFormat format = format_for(image);
    if ((is_data(format) && !raw_) || image.is_reinterpreted()) {
        // A step has made something else of the colours that the profile describes.
        metadata.icc_profile.clear();
    }
    RowPipe pipe(image.width(), image.height(), format);
    vips_error_clear();
    std::future<void> encoder = std::async(std::launch::async, [&] {
        const RowPipe::Closer closer(&pipe);
        try {
            encode(with_metadata(pipe.image(), format, metadata));
        } catch (const vips::VError& error) {
            throw cannot_write(path_, libvips_reason(error));
        }
    });
    // After an error this lets the encoder end, before `encoder` waits for it.
    const RowPipe::Closer closer(&pipe);
    const auto take = [&](const Region& /*region*/, const ConstImageView& rows) {
        bool is_open = false;
        encoding_.time([&] { is_open = pipe.push(rows); });
        if (!is_open) {
            encoder.get();
            throw cannot_write(path_, "the encoder stopped early");
        }
    };
    image.render_to_callback(format, take, options);
    encoding_.time([&] { encoder.get(); });
}

void OutputFile::encode(const VImage& image) const {
    vips::VOption* arguments = VImage::option()->set("in", image);
    if (needs_bigtiff(format_, image)) {
        arguments->set("bigtiff", true);
    }
    if (format_.has_quality) {
        arguments->set("Q", settings_.quality.value_or(default_quality));
    }
    if (!format_.saver.ends_with("_target")) {
        // Unlike `write_to_file`, a saver does not look for options in the file's name.
        call_saver(format_, arguments->set("filename", replacement_.path().c_str()));
        return;
    }
    FileTarget file(replacement_.path());
    call_saver(format_, arguments->set("target", file.target()));
    if (const std::optional<std::string> failure = file.finish()) {
        throw cannot_write(path_, *failure);
    }
}

}  // namespace polyglaze::cli
