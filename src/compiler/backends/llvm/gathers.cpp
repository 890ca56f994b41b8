#include "compiler/backends/llvm/gathers.hpp"

#include <algorithm>

#include "compiler/backends/llvm/shuffles.hpp"
#include "compiler/backends/llvm/tables.hpp"

// A gather fetches each lane's run as whole words, and then unpacks them. There are three ways, and
// the code chooses as it runs:
// - If the indices of each register lie between those of its first and last lanes, and close
//   together, it loads that *window* of memory and permutes it. That serves scaling and edges.
// - x86's gather instructions, which take about a cycle for each lane, whether of 4 or 8 bytes.
// - A loop over the lanes. Only this way reads nothing beyond the runs.

namespace polyglaze::compiler::llvm {
namespace {

using hal::InstructionSet;

class GatherWriter {
public:
    GatherWriter(Function& out, const Gather& gather) : out_(out), gather_(gather) {
        for (std::size_t i = 0; i < gather.arrays.size() * words_; ++i) {
            fetched_.push_back(out_.variable({Scalar::i32, lanes_}));
        }
    }

    Operands write() {
        if (should_try_windows()) {
            try_windows();
        } else {
            fetch_scattered();
        }
        Operands members;
        for (std::size_t array = 0; array < gather_.arrays.size(); ++array) {
            Operands words;
            for (std::uint32_t word = 0; word < words_; ++word) {
                words.push_back(out_.get(fetched_[array * words_ + word]));
            }
            for (std::uint32_t member = 0; member < gather_.run_length; ++member) {
                members.push_back(out_.bitcast(unpack(words, member), element_));
            }
        }
        return members;
    }

private:
    /// The indices of one register's lanes.
    struct Window {
        Operand first;  ///< The least index, with the offset.
        Operand bytes;  ///< How far each lane's run lies behind that.
        Operand words;  ///< The same in whole words.
    };

    Operand unpack(const Operands& words, std::uint32_t member) {
        const std::uint32_t byte = member * size_;
        const Operand& word = words[byte / 4];
        if (size_ == 8) {
            return out_.bitcast(interleave(out_, {word, words[byte / 4 + 1]}), Scalar::i64);
        }
        const Operand shifted = byte % 4 == 0 ? word : out_.binary("lshr", word, byte % 4 * 8);
        return out_.resize(shifted, integer_of_size(size_));
    }

    void set_words(std::size_t array, const Operands& words) {
        for (std::uint32_t word = 0; word < words_; ++word) {
            out_.set(fetched_[array * words_ + word], words[word]);
        }
    }

    /// Other arrays are tables, whose indices depend on data, so that the test would be
    /// mispredicted.
    bool should_try_windows() const {
        const ir::Array& array = *gather_.arrays[0].array;
        return out_.has(InstructionSet::avx2) && !gather_.is_cold && size_ <= 4 &&
               (array.space == ir::Space::buffer || array.is_dynamic());
    }

    /// Whether all the buffers have that many bytes from each lane's index on.
    Operand can_read(const Operand& indices, std::uint32_t bytes) {
        Operand can = constant({Scalar::boolean}, 1);
        for (const ArrayMemory& array : gather_.arrays) {
            if (array.bytes) {
                const Operand room = out_.intrinsic("usub.sat", *array.bytes, int64(bytes - 1));
                const Operand end =
                    out_.intrinsic("umin", out_.binary("udiv", room, size_),
                                   int64(std::numeric_limits<std::uint32_t>::max()));
                const Operand fits = out_.compare("ult", indices, out_.resize(end, Scalar::i32));
                can = out_.binary("and", can, all_lanes(out_, fits));
            }
        }
        return can;
    }

    /// Apart from the sums with the offset, the test is invariant in a loop over taps.
    void try_windows() {
        std::vector<Window> windows;
        Operand longest = int32(0);
        Operand is_within = constant({Scalar::boolean}, 1);
        for (const Operand& indices : split(out_, gather_.indices, width_)) {
            const Operand front = out_.lane(indices, 0);
            const Operand back = out_.lane(indices, width_ - 1);
            const Operand least = out_.intrinsic("smin", front, back);
            const Operand span = out_.binary("sub", out_.intrinsic("smax", front, back), least);
            const Operand distances = out_.binary("sub", indices, least);
            is_within = out_.binary("and", is_within, out_.compare("ule", distances, span));
            longest = out_.intrinsic("umax", longest, span);
            const Operand bytes = out_.binary("mul", distances, size_);
            windows.push_back({out_.binary("add", least, gather_.offset), bytes,
                               size_ == 4 ? distances : out_.binary("lshr", bytes, 2)});
        }
        // Loading and permuting a register costs a little more than gathering one lane.
        const std::uint32_t max_bytes = width_ * 3 / 4 * (4 * width_) * words_ / window_words();
        Operand fits = out_.binary("and", all_lanes(out_, is_within),
                                   out_.compare("ult", longest, max_bytes / size_));
        Operand last = windows[0].first;
        for (const Window& window : std::span(windows).subspan(1)) {
            last = out_.intrinsic("umax", last, window.first);
        }
        fits = out_.binary("and", fits, can_read(last, max_bytes + 4 * (width_ + window_words())));
        out_.if_else(
            fits, [&] { fetch_from_windows(windows, out_.binary("mul", longest, size_)); },
            [&] { fetch_scattered(); });
    }

    /// The words of a window that a run can touch. They are one more if it can straddle two.
    std::uint32_t window_words() const { return (run_bytes_ + (4 - size_) + 3) / 4; }

    void fetch_from_windows(const std::vector<Window>& windows, const Operand& span_bytes) {
        std::vector<Variable> found;
        for (std::size_t i = 0; i < gather_.arrays.size() * windows.size() * window_words(); ++i) {
            found.push_back(out_.variable({Scalar::i32, width_}));
        }
        const Operand span = out_.resize(out_.binary("lshr", span_bytes, 2), Scalar::i64);
        const auto permute_rest = [&] {
            out_.repeat(int64(width_), out_.binary("add", span, 1), width_,
                        [&](const Operand& word) { permute_register(windows, word, found); });
        };
        permute_register(windows, int64(0), found);
        out_.if_else(out_.compare("uge", span, width_), permute_rest, [] {});

        auto next = found.begin();
        for (std::size_t array = 0; array < gather_.arrays.size(); ++array) {
            std::vector<Operands> parts(words_);
            for (const Window& window : windows) {
                Operands touched;
                for (std::uint32_t word = 0; word < window_words(); ++word) {
                    touched.push_back(out_.get(*next++));
                }
                for (std::uint32_t word = 0; word < words_; ++word) {
                    parts[word].push_back(align(touched, word, window));
                }
            }
            Operands words;
            for (Operands& registers : parts) {
                words.push_back(concatenate(out_, std::move(registers), lanes_));
            }
            set_words(array, words);
        }
    }

    /// Permutes the register that starts at that word of each window, for the lanes whose runs
    /// start there or later.
    void permute_register(const std::vector<Window>& windows, const Operand& first_word,
                          const std::vector<Variable>& found) {
        const Type type{Scalar::i32, width_};
        const char* intrinsic =
            width_ == 16 ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd";
        auto next = found.begin();
        for (const ArrayMemory& array : gather_.arrays) {
            for (const Window& window : windows) {
                const Operand& indices = window.words;
                const Pointer start =
                    out_.offset(array.at(out_, window.first), Scalar::i32, first_word);
                for (std::uint32_t word = 0; word < window_words(); ++word, ++next) {
                    const Operand loaded = out_.load(type, out_.offset(start, 4 * word));
                    Operand permuted = out_.call(type, intrinsic, loaded, indices);
                    if (first_word.constant != 0) {
                        const Operand is_earlier =
                            out_.compare("slt", indices, out_.resize(first_word, Scalar::i32));
                        permuted = out_.select(is_earlier, out_.get(*next), permuted);
                    }
                    out_.set(*next, permuted);
                }
            }
        }
    }

    /// Shifts the words that a run touches, so that it starts at the first byte.
    Operand align(const Operands& touched, std::uint32_t word, const Window& window) {
        if (size_ == 4) {
            return touched[word];
        }
        const Operand bits = out_.binary("shl", out_.binary("and", window.bytes, 3), 3);
        return word + 1 < touched.size()
                   ? out_.intrinsic("fshr", touched[word + 1], touched[word], bits)
                   : out_.binary("lshr", touched[word], bits);
    }

    void fetch_scattered() {
        const Operand indices = out_.binary("add", gather_.indices, gather_.offset);
        const bool is_safe = run_bytes_ % 4 == 0 || !gather_.arrays[0].bytes;
        if (!out_.has(InstructionSet::avx2) || (gather_.is_cold && !is_safe)) {
            fetch_lane_by_lane(indices);
        } else if (is_safe) {
            fetch_by_instructions(indices);
        } else {
            out_.if_else(
                can_read(indices, 4 * words_), [&] { fetch_by_instructions(indices); },
                [&] { fetch_lane_by_lane(indices); }, Expect::mostly_true);
        }
    }

    /// The instructions take signed indices, so those into a buffer count from its 2^31st element.
    void fetch_by_instructions(const Operand& indices) {
        const std::uint64_t bias = gather_.arrays[0].bytes ? 1U << 31 : 0;
        const Operand biased = out_.binary("xor", indices, bias);
        for (std::size_t array = 0; array < gather_.arrays.size(); ++array) {
            Operands words;
            for (std::uint32_t word = 0; word < words_; word += 2) {
                const std::uint32_t count = std::min(words_ - word, 2U);
                const Pointer base = out_.offset(gather_.arrays[array].start,
                                                 bias * size_ + 4 * std::uint64_t{word});
                const Operand loaded = gather_instruction(integer_of_size(4 * count), base, biased);
                std::ranges::move(deinterleave(out_, out_.bitcast(loaded, Scalar::i32), count),
                                  std::back_inserter(words));
            }
            set_words(array, words);
        }
    }

    Operand gather_instruction(Scalar scalar, const Pointer& base, const Operand& indices) {
        const Type type{scalar, lanes_};
        const Operand all = constant({Scalar::boolean, lanes_}, 1);
        const std::string addresses = out_.offset(base, element_, indices).name;
        const std::string callee =
            fmt::format("llvm.masked.gather.{}.v{}p0", type.suffix(), lanes_);
        out_.declare(fmt::format("declare {0} @{1}(<{2} x ptr>, i32, {3}, {0})", type, callee,
                                 lanes_, all.type));
        return out_.emit(type, "call {0} @{1}(<{2} x ptr> {3}, i32 1, {4}, {0} poison)", type,
                         callee, lanes_, addresses, all);
    }

    void fetch_lane_by_lane(const Operand& indices) {
        const Pointer all_indices = out_.temporary("indices");
        const Pointer runs = out_.temporary("runs");
        out_.store(indices, all_indices);
        for (std::size_t array = 0; array < gather_.arrays.size(); ++array) {
            out_.repeat(int64(0), int64(lanes_), 1, [&](const Operand& lane) {
                const Operand index =
                    out_.load({Scalar::i32}, out_.offset(all_indices, Scalar::i32, lane));
                const Operand run = out_.load({element_, gather_.run_length},
                                              gather_.arrays[array].at(out_, index));
                out_.store(run, out_.offset(runs, Scalar::i32, out_.binary("mul", lane, words_)));
            });
            set_words(array,
                      deinterleave(out_, out_.load({Scalar::i32, lanes_ * words_}, runs), words_));
        }
    }

    Function& out_;
    const Gather& gather_;
    Scalar element_ = gather_.arrays[0].element;
    std::uint32_t size_ = ir::size_of(element_);
    std::uint32_t lanes_ = gather_.indices.lanes();
    std::uint32_t width_ = out_.register_lanes(Scalar::i32);
    std::uint32_t run_bytes_ = size_ * gather_.run_length;
    std::uint32_t words_ = (run_bytes_ + 3) / 4;  // In a run.
    std::vector<Variable> fetched_;               // The words of each array's runs.
};

}  // namespace

Operands write_gather(Function& out, const Gather& gather) {
    if (gather.arrays.size() == 1 && gather.run_length == 1) {
        const Operand indices = gather.offset.constant == 0
                                    ? gather.indices
                                    : out.binary("add", gather.indices, gather.offset);
        if (std::optional<Operand> found = look_up_in_registers(out, gather.arrays[0], indices)) {
            return {std::move(*found)};
        }
    }
    return GatherWriter(out, gather).write();
}

}  // namespace polyglaze::compiler::llvm
