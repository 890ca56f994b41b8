#pragma once

namespace polyglaze {

/// When a driver is probed: tried in a helper process before it is loaded into this one, so that a
/// driver that crashes or hangs is skipped.
enum class Probing {
    once,   ///< If no result is stored for it, or its files have changed since. The default.
    again,  ///< Always, ignoring any stored result.
    off,    ///< Never. No process is started, and no driver is skipped.
};

}  // namespace polyglaze
