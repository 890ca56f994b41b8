#pragma once

#include "drivers/gl/memory.hpp"
#include "drivers/gl/staging.hpp"

// Uploads, downloads and copies, for buffers and textures.

namespace polyglaze::gl {

struct Transfer {
    Resource device;
    hal::Region region;
    std::optional<Staging::Location> staged;  ///< Where the host's rows lie, if they are pinned.
};

void upload(const Session& session, const Transfer& transfer, const std::byte* from);
void download(const Session& session, const Transfer& transfer, std::byte* to);
void copy_rows(const Session& session, GLuint to, GLuint from, const hal::RowCopy& rows);

}  // namespace polyglaze::gl
