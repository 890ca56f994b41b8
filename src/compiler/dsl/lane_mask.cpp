#include "compiler/dsl/lane_mask.hpp"

#include <span>

#include "compiler/dsl/math.hpp"

namespace polyglaze::ir {

LaneMask LaneMask::below(Number end, std::uint32_t size) {
    Numbers words;
    for (std::uint32_t word = 0; word < word_count(size); ++word) {
        words.push_back(low_bits(size <= 32 ? end : clamp(end - 32 * word, 0, 32)));
    }
    return LaneMask(words);
}

LaneMask LaneMask::combined(const LaneMask& other,
                            const std::function<Number(Number, Number)>& operation) const {
    return LaneMask(map_components(
        {words_, other.words_}, [&](const Numbers& pair) { return operation(pair[0], pair[1]); }));
}

LaneMask LaneMask::operator&(const LaneMask& other) const {
    return combined(other, [](Number a, Number b) { return a & b; });
}

LaneMask LaneMask::without(const LaneMask& other) const {
    return combined(other, [](Number a, Number b) { return a & (b ^ -1); });
}

Number LaneMask::contains(Number lane) const {
    // A shift takes its count modulo 32.
    return ((component_at(words_, lane >> 5) >> lane) & 1).equals(1);
}

Number LaneMask::is_empty() const {
    Number bits = words_[0];
    for (const Number word : std::span(words_).subspan(1)) {
        bits = bits | word;
    }
    return bits.equals(0);
}

Number LaneMask::count() const {
    Number sum = words_[0].literal(0);
    for (const Number word : words_) {
        sum = sum + word.apply(Op::bit_count);
    }
    return sum;
}

Number LaneMask::first() const {
    const auto lowest_bit = [](Number word) { return highest_bit(word & -word); };
    Number lane = lowest_bit(words_[0]);
    for (std::size_t i = 1; i < words_.size(); ++i) {
        lane = select((lane >= 0) | words_[i].equals(0), lane, lowest_bit(words_[i]) + 32 * i);
    }
    return lane;
}

Number LaneMask::last() const {
    Number lane = highest_bit(words_[0]);
    for (std::size_t i = 1; i < words_.size(); ++i) {
        lane = select(words_[i].equals(0), lane, highest_bit(words_[i]) + 32 * i);
    }
    return lane;
}

}  // namespace polyglaze::ir
