#pragma once

namespace polyglaze::os {

/// Puts the application's signal handlers back after a call into a driver: PoCL and LLVM replace
/// them. Guards may overlap, on any threads.
class SignalGuard {
public:
    SignalGuard();
    ~SignalGuard();

    SignalGuard(const SignalGuard&) = delete;
    SignalGuard& operator=(const SignalGuard&) = delete;
};

}  // namespace polyglaze::os
