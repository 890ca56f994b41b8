#pragma once

namespace polyglaze {

/// How work is distributed among several devices. Later releases may add policies.
enum class Policy {
    /// By measured speed and by where the data is. A device gets no work that the others would
    /// finish sooner.
    balanced,
    /// The next tile or launch goes to whichever device is ready for more work.
    greedy,
    /// The devices take turns, so the placement is the same every time.
    in_turn,
};

}  // namespace polyglaze
