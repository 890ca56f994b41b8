#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "compiler/dsl/number.hpp"

namespace polyglaze::ir {

/// A set of a subgroup's lanes, as one bit for each in one to four words.
class LaneMask {
public:
    explicit LaneMask(Numbers words) : words_(std::move(words)) {}

    /// How many words the mask of a subgroup of that size has.
    static std::uint32_t word_count(std::uint32_t size) { return (size + 31) / 32; }

    /// The lanes from 0 to before `end`, in a subgroup of that size.
    static LaneMask below(Number end, std::uint32_t size);

    const Numbers& words() const { return words_; }

    LaneMask operator&(const LaneMask& other) const;
    LaneMask without(const LaneMask& other) const;

    Number contains(Number lane) const;
    Number is_empty() const;
    Number count() const;

    // The lowest and the highest lane, or -1.
    Number first() const;
    Number last() const;

private:
    /// Applies an operation to the words of both masks.
    LaneMask combined(const LaneMask& other,
                      const std::function<Number(Number, Number)>& operation) const;

    Numbers words_;
};

}  // namespace polyglaze::ir
