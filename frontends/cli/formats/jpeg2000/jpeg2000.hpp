#pragma once

#include <openjpeg.h>

#include <memory>
#include <string>
#include <string_view>

#include "formats/codec.hpp"

// JPEG 2000 through OpenJPEG.

namespace polyglaze::cli {

using OpenjpegImage = std::unique_ptr<opj_image_t, void (*)(opj_image_t*)>;
using OpenjpegStream = std::unique_ptr<opj_stream_t, void (*)(opj_stream_t*)>;

/// Owns a compressor or decompressor, and keeps its first error.
class OpenjpegCodec {
public:
    explicit OpenjpegCodec(opj_codec_t* codec);

    OpenjpegCodec(const OpenjpegCodec&) = delete;
    OpenjpegCodec& operator=(const OpenjpegCodec&) = delete;

    opj_codec_t* get() const { return codec_.get(); }
    std::string reason() const { return error_.empty() ? "OpenJPEG gives no reason" : error_; }

private:
    std::string error_;
    std::unique_ptr<opj_codec_t, void (*)(opj_codec_t*)> codec_;
};

/// How a bare codestream starts, as opposed to a JP2 file.
inline constexpr std::string_view jpeg2000_codestream_signature = "\xff\x4f\xff\x51";

OpenDecoder open_jpeg2000;

}  // namespace polyglaze::cli
