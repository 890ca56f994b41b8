#pragma once

#include "compiler/passes/emitter.hpp"

// Follows single bytes through the shifts, masks and conversions that unpack and pack samples.

namespace polyglaze::ir {

/// Where a byte of an integer comes from.
struct ByteOrigin {
    std::optional<Value> source;  ///< An integer of at most 32 bits. None for a constant.
    unsigned byte = 0;            ///< Which of its bytes, from the lowest; or else the constant.

    bool is_zero() const { return !source && byte == 0; }
    bool operator==(const ByteOrigin& other) const = default;
};

/// The bytes of an integer that is extended with zeros to a word, from the lowest.
using WordBytes = std::array<ByteOrigin, 4>;

/// Finds the origins of the bytes of all integers of at most 32 bits.
class ByteOrigins {
public:
    /// The program may be rewritten afterward, as long as its values keep their types.
    explicit ByteOrigins(const Program& program);

    WordBytes of(Value value) const;

    /// Whether the value is made of nothing but constants and the bytes of other values.
    bool only_moves_bytes(Value value) const { return value < moved_.size() && moved_[value]; }

    /// 1 or 2 if so many low bytes hold the value, and 4 otherwise.
    unsigned used_bytes(Value value) const;

private:
    std::optional<WordBytes> moved_by(const Statement& computation) const;

    const Program& program_;
    std::vector<std::optional<WordBytes>> moved_;
};

/// The bytes that a word must have. One that is missing may be anything.
using WantedBytes = std::array<std::optional<ByteOrigin>, 4>;

/// Appends the few operations that make such a word, with `permute_bytes` if that is allowed and
/// shorter.
Value assemble_word(Emitter& emitter, const WantedBytes& wanted, bool may_permute);

}  // namespace polyglaze::ir
