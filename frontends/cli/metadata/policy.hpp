#pragma once

#include "formats/codec.hpp"
#include "metadata/metadata.hpp"

namespace polyglaze::cli {

/// How much metadata an output gets. Embedded previews are always removed, since they show the old
/// pixels.
enum class MetadataPolicy {
    all,
    safe,  ///< Without the location and serial numbers.
    none,  ///< Only the resolution.
};

/// The changes to a page that cannot be seen by comparing its input and output headers.
struct PageEdits {
    bool moved_pixels = false;  ///< By a step, such as `flip`.
    bool lost_pages = false;    ///< The output has only some of the input file's pages.
};

/// The metadata of `input`, filtered and brought up to date for the upright page `output`. Any
/// thread may call this.
Metadata output_metadata(const Page& input, const Page& output, MetadataPolicy policy,
                         const PageEdits& edits);

}  // namespace polyglaze::cli
