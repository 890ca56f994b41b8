#pragma once

#include <string>
#include <vector>

#include "formats/format.hpp"

// The module with all formats but JPEG and PNG. It needs over a hundred shared libraries, which
// take about as long to load as a large JPEG takes to decode, so the command loads it on first
// need.

namespace polyglaze::cli {

struct CodecModule {
    /// If several formats match a file's signature, the first of them reads it.
    std::vector<Format> formats;

    /// The ICC profile for CMYK that has none.
    std::string (*generic_cmyk_profile)() = nullptr;
};

/// Loads the module if that has not been done. Raises `io` if it cannot.
const CodecModule& codec_module();

}  // namespace polyglaze::cli

/// The module's entry point.
extern "C" const polyglaze::cli::CodecModule* polyglaze_codec_module();
