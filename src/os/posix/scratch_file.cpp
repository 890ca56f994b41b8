#include "os/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "base/fail.hpp"
#include "os/files.hpp"
#include "os/folders.hpp"
#include "os/posix/descriptor.hpp"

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

struct ScratchFile::State {
    std::filesystem::path folder = scratch_folder();
    Descriptor descriptor;

    [[noreturn]] void fail_to(std::string_view action) const {
        const std::string reason = std::generic_category().message(errno);
        base::fail(ErrorCode::io,
                   "cannot {} a temporary file in '{}': {}; TMPDIR chooses the folder", action,
                   folder.string(), reason);
    }
};

ScratchFile::ScratchFile() : state_(std::make_unique<State>()) {
    std::string name = state_->folder / "polyglaze-XXXXXX";
    state_->descriptor = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (state_->descriptor.get() < 0) {
        state_->fail_to("make");
    }
    unlink(name.c_str());
}

ScratchFile::~ScratchFile() = default;

void ScratchFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    if (!is_file_size_allowed(offset + bytes.size()) ||
        !move_all(pwrite, state_->descriptor.get(), offset, bytes)) {
        state_->fail_to("write");
    }
}

void ScratchFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    if (!move_all(pread, state_->descriptor.get(), offset, bytes)) {
        state_->fail_to("read");
    }
}

}  // namespace polyglaze::os
