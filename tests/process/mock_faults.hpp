#pragma once

#include <atomic>
#include <cstdint>

namespace polyglaze::test {

/// The settings with which a test program makes the mock driver's first device fail.
/// Any thread may change them.
struct MockFaults {
    enum class Call { allocation, build, launch, write, read, wait, any };

    enum class Manner {
        refusal,  ///< The call returns an error.
        late,     ///< A command is accepted but does nothing, and its event reports the error.
        loss,     ///< From then on, every call in that context returns an error.

        /// As after a GPU's reset: GL drops all further commands, and only its reset status tells.
        silent_loss,
    };

    /// Makes the `nth` call of that kind from now on fail, counting from 1.
    void arm(Call kind, Manner way, std::int64_t nth) {
        call = kind;
        manner = way;
        countdown = nth;
    }

    /// For a mock: counts a call, and returns whether it is the one to fail.
    bool strikes(Call kind) { return (call == kind || call == Call::any) && --countdown == 0; }

    /// Returns whether the fault has happened.
    bool disarm() { return countdown.exchange(0) <= 0; }

    std::atomic<Call> call = Call::any;
    std::atomic<Manner> manner = Manner::refusal;
    std::atomic<std::int64_t> countdown = 0;
};

}  // namespace polyglaze::test

extern "C" [[gnu::visibility("default")]] polyglaze::test::MockFaults* mock_faults();
