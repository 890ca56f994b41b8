#include "compiler/backends/llvm/memory/segments.hpp"

#include <span>

#include "compiler/backends/llvm/shuffles.hpp"

namespace polyglaze::compiler::llvm {

Segments::Segments(Function& out, const Gather& gather) : out_(out), gather_(gather) {
    for (const Operand& indices : split(out, gather.indices, width_)) {
        const Operand front = out.lane(indices, 0);
        const Operand back = out.lane(indices, width_ - 1);
        const Operand least = out.intrinsic("smin", front, back);
        const Operand span = out.binary("sub", out.intrinsic("smax", front, back), least);
        const Operand distances = out.binary("sub", indices, least);
        is_within_ = out.binary("and", is_within_, out.compare("ule", distances, span));
        longest_span_ = out.intrinsic("umax", longest_span_, span);
        const Operand bytes = out.binary("mul", distances, size_);
        segments_.push_back({out.binary("add", least, gather.offset), bytes,
                             size_ == 4 ? distances : out.binary("lshr", bytes, 2)});
    }
    while (found_.size() < gather.arrays.size() * segments_.size() * touched_words_) {
        found_.push_back(out.variable({Scalar::i32, width_}));
    }
}

const Variable& Segments::found(std::size_t array, std::size_t segment, std::uint32_t word) const {
    return found_[(array * segments_.size() + segment) * touched_words_ + word];
}

Operand Segments::hold_runs() {
    // Loading and permuting a register costs a little more than gathering one lane.
    const std::uint32_t max_registers = width_ * 3 / 4 * gather_.run_words() / touched_words_;
    const std::uint32_t max_length = max_registers * width_ * 4 / size_;
    Operand last = segments_[0].first;
    for (const Segment& segment : std::span(segments_).subspan(1)) {
        last = out_.intrinsic("umax", last, segment.first);
    }
    const Operand is_short = out_.compare("ult", longest_span_, max_length);
    const Operand is_close = out_.binary("and", all_lanes(out_, is_within_), is_short);
    const std::uint32_t most_read = 4 * (max_registers * width_ + touched_words_);
    return out_.binary("and", is_close, gather_.can_read(out_, last, most_read));
}

Operands Segments::fetch() {
    const Operand span_bytes = out_.binary("mul", longest_span_, size_);
    const Operand last_word = out_.resize(out_.binary("lshr", span_bytes, 2), Scalar::i64);
    const auto permute_others = [&] {
        out_.repeat(int64(width_), out_.binary("add", last_word, 1), width_,
                    [&](const Operand& word) { permute_register(word); });
    };
    permute_register(int64(0));
    out_.if_else(out_.compare("uge", last_word, width_), permute_others, [] {});

    Operands words;
    for (std::size_t array = 0; array < gather_.arrays.size(); ++array) {
        for (std::uint32_t word = 0; word < gather_.run_words(); ++word) {
            Operands registers;
            while (registers.size() < segments_.size()) {
                registers.push_back(aligned_word(array, registers.size(), word));
            }
            words.push_back(concatenate(out_, std::move(registers), gather_.indices.lanes()));
        }
    }
    return words;
}

/// Permutes the register that starts at that word of each segment, for the lanes whose runs start
/// there or later.
void Segments::permute_register(const Operand& first_word) {
    const Type type{Scalar::i32, width_};
    const char* permute = width_ == 16 ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd";
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
        const Operand& indices = segments_[segment].words;
        const Operand is_earlier =
            out_.compare("slt", indices, out_.resize(first_word, Scalar::i32));
        for (std::size_t array = 0; array < gather_.arrays.size(); ++array) {
            const Pointer first = gather_.arrays[array].at(out_, segments_[segment].first);
            const Pointer start = out_.offset(first, Scalar::i32, first_word);
            for (std::uint32_t word = 0; word < touched_words_; ++word) {
                const Variable& result = found(array, segment, word);
                const Operand loaded =
                    out_.load(type, out_.offset(start, Scalar::i32, int64(word)));
                const Operand permuted = out_.call(type, permute, loaded, indices);
                out_.set(result, first_word.constant == 0
                                     ? permuted
                                     : out_.select(is_earlier, out_.get(result), permuted));
            }
        }
    }
}

/// Shifts the words that a run touches, so that it starts at the first byte.
Operand Segments::aligned_word(std::size_t array, std::size_t segment, std::uint32_t word) {
    Operand low = out_.get(found(array, segment, word));
    if (size_ == 4) {
        return low;
    }
    const Operand bits = out_.binary("shl", out_.binary("and", segments_[segment].bytes, 3), 3);
    if (word + 1 == touched_words_) {
        return out_.binary("lshr", low, bits);
    }
    return out_.intrinsic("fshr", out_.get(found(array, segment, word + 1)), low, bits);
}

}  // namespace polyglaze::compiler::llvm
