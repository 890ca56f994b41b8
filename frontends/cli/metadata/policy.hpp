#pragma once

#include "formats/codec.hpp"
#include "metadata/metadata.hpp"

namespace polyglaze::cli {

/// How much metadata an output gets. Embedded previews always go, since they show the old pixels.
enum class MetadataPolicy {
    all,
    safe,  ///< Without the location and serial numbers.
    none,  ///< Only the resolution.
};

/// The metadata of `input`, filtered and brought up to date for the upright page `output`.
/// `keeps_all_pages` is false if the output has only some of the input file's pages. Any thread may
/// call this.
Metadata output_metadata(const Page& input, const Page& output, MetadataPolicy policy,
                         bool keeps_all_pages);

}  // namespace polyglaze::cli
