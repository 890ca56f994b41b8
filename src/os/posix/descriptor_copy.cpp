#include "os/descriptor_copy.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/fail.hpp"

namespace polyglaze::os {

DescriptorCopy::DescriptorCopy(int original)
    : original_(original), copy_(fcntl(original, F_DUPFD_CLOEXEC, 0)) {
    if (const int error = errno; copy_ < 0) {
        base::fail(error == EBADF ? ErrorCode::invalid_argument : ErrorCode::io,
                   "file descriptor {}: {}", original, std::generic_category().message(error));
    }
}

DescriptorCopy::~DescriptorCopy() {
    struct stat original {};
    struct stat copy {};
    if (copy_ >= 0 && fstat(copy_, &copy) == 0 && fstat(original_, &original) == 0 &&
        copy.st_dev == original.st_dev && copy.st_ino == original.st_ino) {
        close(copy_);
    }
}

}  // namespace polyglaze::os
