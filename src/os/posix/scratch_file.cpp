#include "os/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "base/fail.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace polyglaze::os {
namespace {

/// Repeats `pread` or `pwrite` until all the bytes have moved. Returns whether they have.
template <class Call, class Byte>
bool move_all(Call call, int descriptor, std::uint64_t offset, std::span<Byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t moved =
            call(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (moved > 0) {
            bytes = bytes.subspan(moved);
            offset += moved;
        } else if (moved == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

}  // namespace

ScratchFile::ScratchFile() : folder_(environment("TMPDIR").value_or("/var/tmp")) {
    std::string name = folder_ / "polyglaze-XXXXXX";
    descriptor_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (descriptor_.get() < 0) {
        refuse("make");
    }
    unlink(name.c_str());
}

void ScratchFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    if (!may_write_up_to(offset + bytes.size()) ||
        !move_all(pwrite, descriptor_.get(), offset, bytes)) {
        refuse("write");
    }
}

void ScratchFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    if (!move_all(pread, descriptor_.get(), offset, bytes)) {
        refuse("read");
    }
}

void ScratchFile::refuse(std::string_view action) const {
    const std::string reason = std::generic_category().message(errno);
    base::fail(ErrorCode::io, "cannot {} a temporary file in '{}': {}; TMPDIR chooses the folder",
               action, folder_.string(), reason);
}

}  // namespace polyglaze::os
