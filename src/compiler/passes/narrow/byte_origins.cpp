#include "compiler/passes/narrow/byte_origins.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "compiler/ir/def_use.hpp"

namespace polyglaze::ir {
namespace byte_origins {
namespace {

constexpr int word_bytes = 4;
constexpr unsigned all_ones = 0xff;

bool fits_word(Scalar type) {
    return is_integer(type) && size_of(type) <= word_bytes;
}

/// Moves the bytes up by so many places, or down if that is negative.
WordBytes shifted(const WordBytes& bytes, int places) {
    WordBytes result{};
    for (int to = std::max(places, 0); to < word_bytes + std::min(places, 0); ++to) {
        result.at(to) = bytes.at(to - places);
    }
    return result;
}

/// For `&` and `|`. Each pair of bytes must include a constant that keeps or replaces the other.
std::optional<WordBytes> combined(const WordBytes& a, const WordBytes& b, unsigned neutral) {
    const ByteOrigin keeps{.byte = neutral};
    const ByteOrigin replaces{.byte = neutral ^ all_ones};
    WordBytes result;
    for (int place = 0; place < word_bytes; ++place) {
        if (a.at(place) == keeps || b.at(place) == replaces) {
            result.at(place) = b.at(place);
        } else if (b.at(place) == keeps || a.at(place) == replaces) {
            result.at(place) = a.at(place);
        } else {
            return std::nullopt;
        }
    }
    return result;
}

/// A sum has no carries if each pair of bytes includes a zero.
std::optional<WordBytes> added(const WordBytes& a, const WordBytes& b) {
    const auto has_zero = [](const ByteOrigin& x, const ByteOrigin& y) {
        return x.is_zero() || y.is_zero();
    };
    return std::ranges::equal(a, b, has_zero) ? combined(a, b, 0) : std::nullopt;
}

WordBytes permuted(const WordBytes& low, const WordBytes& high, Bits selector) {
    WordBytes result;
    for (ByteOrigin& byte : result) {
        byte = ((selector & word_bytes) == 0 ? low : high).at(selector % word_bytes);
        selector >>= 4;
    }
    return result;
}

/// Makes a word from the bytes of other values.
class WordAssembler {
public:
    WordAssembler(Emitter& emitter, const WantedBytes& wanted) : emit_(emitter), wanted_(wanted) {
        for (int place = 0; place < word_bytes; ++place) {
            const std::optional<ByteOrigin>& origin = wanted.at(place);
            if (!origin) {
                continue;
            }
            const std::uint32_t mask = all_ones << (8 * place);
            wanted_mask_ |= mask;
            if (origin->source) {
                masks_[{*origin->source, 8 * (place - static_cast<int>(origin->byte))}] |= mask;
            } else {
                constant_ |= origin->byte << (8 * place);
            }
            // NVIDIA's assembler keeps a constant first operand in a register for all permutations,
            // but for a constant second one it loads each selector anew.
            if (std::ranges::count(sources_, origin->source) == 0) {
                sources_.insert(origin->source ? sources_.end() : sources_.begin(), origin->source);
            }
        }
    }

    bool is_shorter_by_permutation() const {
        std::size_t shifts_and_masks = constant_ != 0 ? masks_.size() + 1 : masks_.size();
        for (const auto& [term, mask] : masks_) {
            shifts_and_masks += (term.second != 0 ? 1 : 0) + (needs_mask(term, mask) ? 1 : 0);
        }
        return !masks_.empty() && shifts_and_masks > std::max<std::size_t>(sources_.size(), 2);
    }

    Value by_shifts_and_masks() const {
        std::optional<Value> word;
        const auto join = [&](Value part) {
            word = word ? emit_.compute(Op::bit_or, {*word, part}) : part;
        };
        for (const auto& [term, mask] : masks_) {
            const auto [source, shift] = term;
            Value part = word_of(source);
            if (shift != 0) {
                part = emit_.compute(shift > 0 ? Op::shift_left : Op::shift_right_logical,
                                     {part, emit_.integer(std::abs(shift))});
            }
            join(needs_mask(term, mask) ? emit_.compute(Op::bit_and, {part, emit_.integer(mask)})
                                        : part);
        }
        if (!word || constant_ != 0) {
            join(emit_.integer(constant_));
        }
        return word.value();
    }

    /// Each permutation adds one source. It leaves the bytes so far in their final places.
    Value by_permutation() const {
        Value word = word_of(sources_.front());
        if (sources_.size() == 1) {
            return emit_.compute(Op::permute_bytes, {word, emit_.integer(0), selector_for(1)});
        }
        for (std::size_t next = 1; next < sources_.size(); ++next) {
            word = emit_.compute(Op::permute_bytes,
                                 {word, word_of(sources_[next]), selector_for(next)});
        }
        return word;
    }

private:
    /// A source, and by how many bits it is shifted up.
    using Term = std::pair<Value, int>;

    bool needs_mask(const Term& term, std::uint32_t mask) const {
        const auto [source, shift] = term;
        const Bits ones = truncate(emit_.type(source), ~Bits{0});
        return ((shift > 0 ? ones << shift : ones >> -shift) & wanted_mask_ & ~mask) != 0;
    }

    Value word_of(std::optional<Value> source) const {
        if (!source) {
            return emit_.integer(constant_);
        }
        return emit_.type(*source) == Scalar::i32
                   ? *source
                   : emit_.convert(Op::convert_unsigned, Scalar::i32, {*source});
    }

    Value selector_for(std::size_t next) const {
        std::uint32_t selector = 0;
        for (unsigned place = 0; place < word_bytes; ++place) {
            unsigned choice = place;
            if (const std::optional<ByteOrigin>& origin = wanted_.at(place)) {
                const unsigned byte = origin->source ? origin->byte : place;
                if (next < sources_.size() && origin->source == sources_[next]) {
                    choice = word_bytes + byte;
                } else if (next == 1) {
                    choice = byte;
                }
            }
            selector |= choice << (4 * place);
        }
        return emit_.integer(selector);
    }

    Emitter& emit_;
    WantedBytes wanted_;
    std::uint32_t wanted_mask_ = 0;
    std::uint32_t constant_ = 0;                 // The constant bytes, in their places.
    std::map<Term, std::uint32_t> masks_;        // The bits that each term supplies.
    std::vector<std::optional<Value>> sources_;  // All constants count as one.
};

}  // namespace
}  // namespace byte_origins

ByteOrigins::ByteOrigins(const Program& program)
    : program_(program), moved_(program.values.size()) {
    const DefUse def_use(program);
    const auto can_follow = [&](Value value) {
        return byte_origins::fits_word(program.values[value].type) && !def_use.is_variable(value);
    };
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        if (statement.kind != Statement::Kind::compute || !can_follow(statement.results[0]) ||
            !std::ranges::all_of(statement.operands, can_follow)) {
            return;
        }
        std::optional<WordBytes>& bytes = moved_[statement.results[0]] = moved_by(statement);
        if (bytes) {
            const std::uint64_t size = size_of(program.values[statement.results[0]].type);
            std::fill(bytes->begin() + size, bytes->end(), ByteOrigin{});
        }
    });
}

WordBytes ByteOrigins::of(Value value) const {
    if (only_moves_bytes(value)) {
        return moved_[value].value();
    }
    const ValueInfo& info = program_.values[value];
    WordBytes bytes{};
    for (unsigned place = 0; place < size_of(info.type); ++place) {
        bytes.at(place) =
            info.constant
                ? ByteOrigin{.byte = static_cast<std::uint8_t>(*info.constant >> (8 * place))}
                : ByteOrigin{value, place};
    }
    return bytes;
}

unsigned ByteOrigins::used_bytes(Value value) const {
    const WordBytes bytes = of(value);
    if (!bytes[2].is_zero() || !bytes[3].is_zero()) {
        return 4;
    }
    return bytes[1].is_zero() ? 1 : 2;
}

std::optional<WordBytes> ByteOrigins::moved_by(const Statement& computation) const {
    using namespace byte_origins;
    const Values& operands = computation.operands;
    if (operands.empty()) {
        return std::nullopt;
    }
    const WordBytes first = of(operands[0]);
    const std::optional<Bits> constant = program_.values[operands.back()].constant;
    const auto shifted_by = [&](Bits bits, int direction) {
        const bool is_whole = bits % 8 == 0 && bits < bit_width(program_.values[operands[0]].type);
        return is_whole ? std::optional(shifted(first, direction * static_cast<int>(bits / 8)))
                        : std::nullopt;
    };
    switch (computation.op) {
        case Op::copy:
        case Op::convert_unsigned: return first;
        case Op::bit_and: return combined(first, of(operands[1]), all_ones);
        case Op::bit_or: return combined(first, of(operands[1]), 0);
        case Op::iadd: return added(first, of(operands[1]));
        case Op::shift_left: return constant ? shifted_by(*constant, 1) : std::nullopt;
        case Op::shift_right_logical: return constant ? shifted_by(*constant, -1) : std::nullopt;
        case Op::imul:
            return constant && std::has_single_bit(*constant)
                       ? shifted_by(std::countr_zero(*constant), 1)
                       : std::nullopt;
        case Op::permute_bytes: return permuted(first, of(operands[1]), constant.value());
        default: return std::nullopt;
    }
}

Value assemble_word(Emitter& emitter, const WantedBytes& wanted, bool may_permute) {
    const byte_origins::WordAssembler assembler(emitter, wanted);
    return may_permute && assembler.is_shorter_by_permutation() ? assembler.by_permutation()
                                                                : assembler.by_shifts_and_masks();
}

}  // namespace polyglaze::ir
