#pragma once

namespace polyglaze {

/// How work is shared out among several devices. Later releases may add policies.
enum class Policy {
    /// By measured speed and by where the data is. A device gets no work that would end late.
    balanced,
    /// Whichever device has room takes the next piece.
    greedy,
    /// The devices take turns, so the placement is the same every time.
    in_turn,
};

}  // namespace polyglaze
