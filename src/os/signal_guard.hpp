#pragma once

namespace polyglaze::os {

/// Restores the application's signal handlers after a call into a driver, since PoCL and LLVM
/// replace them. Only a handler that lies in a driver's library is undone, so one that the
/// application sets meanwhile stays. Guards may overlap, on any threads.
class SignalGuard {
public:
    SignalGuard();
    ~SignalGuard();

    SignalGuard(const SignalGuard&) = delete;
    SignalGuard& operator=(const SignalGuard&) = delete;
};

}  // namespace polyglaze::os
