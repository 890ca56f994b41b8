// The entry point of the codec module, with its list of formats.

#include "formats/codec_module.hpp"
#include "formats/common/libvips.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

CodecModule make_codec_module() {
    std::vector<Format> formats;
    formats.push_back(tiff_format());
    formats.push_back(webp_format());
    formats.push_back(avif_format());
    formats.push_back(heif_format());
    formats.push_back(jxl_format());
    formats.push_back(jpeg2000_format());
    formats.push_back(gif_format());
    formats.push_back(bmp_format());
    formats.push_back(pbm_format());
    formats.push_back(pgm_format());
    formats.push_back(ppm_format());
    formats.push_back(pnm_format());
    formats.push_back(pfm_format());
    formats.push_back(radiance_format());
    formats.push_back(exr_format());
    formats.push_back(vips_native_format());
    return {formats, [] { return libvips::built_in_profile("cmyk"); }};
}

}  // namespace
}  // namespace polyglaze::cli

[[gnu::visibility("default")]] const polyglaze::cli::CodecModule* polyglaze_codec_module() {
    static const polyglaze::cli::CodecModule module = polyglaze::cli::make_codec_module();
    return &module;
}
