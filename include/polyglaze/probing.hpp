#pragma once

namespace polyglaze {

/// When a driver is tried in a helper process, before it is loaded into this one.
enum class Probing {
    once,   ///< If there is no verdict on it, or its files have changed since. The default.
    again,  ///< Whatever the verdict was.
    off,    ///< Never. No process is started, and no driver is skipped.
};

}  // namespace polyglaze
