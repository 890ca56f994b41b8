#include "drivers/gl/context/sync_points.hpp"

#include <utility>

#include "base/fail.hpp"

namespace polyglaze::gl {

void SyncPoints::insert(std::uint64_t serial) {
    if (gl_.FenceSync != nullptr && std::exchange(newest_, serial) != serial) {
        Sync sync(gl_.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), gl_.DeleteSync);
        pending_.push_back({serial, std::move(sync)});
        gl_.Flush();
    }
}

std::optional<std::uint64_t> SyncPoints::poll(std::uint64_t wanted, std::uint64_t latest) {
    // The timeout is short, so that commands which arrive meanwhile soon reach the device.
    constexpr GLuint64 nanoseconds = 100'000;
    if (wanted > newest_) {
        insert(latest);
    }
    if (pending_.empty()) {
        gl_.Finish();
        return latest;
    }
    const GLenum status = gl_.ClientWaitSync(pending_.front().sync.get(), 0, nanoseconds);
    if (status == GL_TIMEOUT_EXPIRED) {
        return std::nullopt;
    }
    if (status != GL_ALREADY_SIGNALED && status != GL_CONDITION_SATISFIED) {
        base::fail(ErrorCode::device_failed, "GL could not wait for its commands");
    }
    const std::uint64_t passed = pending_.front().serial;
    pending_.erase(pending_.begin());
    return passed;
}

}  // namespace polyglaze::gl
