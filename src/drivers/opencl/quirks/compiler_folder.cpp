#include "drivers/opencl/quirks/compiler_folder.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/opencl/describe.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/folders.hpp"

namespace polyglaze::opencl {
namespace {

/// The largest file is usually the preprocessed source, to which OpenCL's headers add about 1 MiB.
constexpr std::uint64_t bytes_for_headers = 2 << 20;
constexpr std::uint64_t bytes_per_byte_of_code = 4;

/// Several programs are built at once.
constexpr std::uint64_t files_at_once = 8;

std::filesystem::path pocl_folder() {
    if (const auto chosen = os::environment("POCL_CACHE_DIR")) {
        return *chosen;
    }
    return os::user_cache_directory().value_or("/tmp") / "pocl";
}

}  // namespace

CompilerFolder::CompilerFolder(cl_device_id device, std::uint64_t code_bytes)
    : path_(is_pocl(device) ? pocl_folder() : ""),
      largest_file_(bytes_for_headers + bytes_per_byte_of_code * code_bytes) {}

void CompilerFolder::require_room() const {
    if (path_.empty()) {
        return;
    }
    if (!os::is_file_size_allowed(largest_file_)) {
        base::fail(
            ErrorCode::device_failed,
            "PoCL's compiler needs files of {}, which the limit on the size of files forbids",
            base::describe_bytes(largest_file_));
    }
    const std::uint64_t needed = files_at_once * largest_file_;
    if (const auto room = os::free_bytes_in(path_); room && *room < needed) {
        base::fail(ErrorCode::device_failed,
                   "PoCL's compiler needs {} in {}, and the disk has room for {}; POCL_CACHE_DIR "
                   "chooses another folder",
                   base::describe_bytes(needed), path_.string(), base::describe_bytes(*room));
    }
}

}  // namespace polyglaze::opencl
