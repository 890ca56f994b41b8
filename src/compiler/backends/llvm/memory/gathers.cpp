#include "compiler/backends/llvm/memory/gathers.hpp"

#include <algorithm>
#include <limits>

#include "compiler/backends/llvm/memory/accesses.hpp"
#include "compiler/backends/llvm/memory/segments.hpp"
#include "compiler/backends/llvm/memory/tables.hpp"
#include "compiler/backends/llvm/shuffles.hpp"

// A gather fetches each lane's run as whole words, and then unpacks them. The code takes the first
// of these ways that works:
// - It permutes a segment of memory, or takes the runs from a recent fetch.
// - x86's gather instructions take about a cycle for each lane, whether of 4 or of 8 bytes.
// - Each lane's run is copied by itself. Only this way reads nothing beyond the runs.

namespace polyglaze::compiler::llvm {
namespace {

class GatherWriter {
public:
    GatherWriter(Function& out, const Gather& gather) : out_(out), gather_(gather) {
        for (std::size_t i = 0; i < gather.arrays.size() * words_; ++i) {
            fetched_.push_back(out_.variable({Scalar::i32, lanes_}));
        }
    }

    Operands write() {
        fetch();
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
    Operand unpack(const Operands& words, std::uint32_t member) {
        const std::uint32_t byte = member * size_;
        const Operand& word = words[byte / 4];
        if (size_ == 8) {
            return out_.bitcast(interleave(out_, {word, words[byte / 4 + 1]}), Scalar::i64);
        }
        const Operand shifted = byte % 4 == 0 ? word : out_.binary("lshr", word, byte % 4 * 8);
        return out_.resize(shifted, integer_of_size(size_));
    }

    /// `words` are those of the first array's runs, then those of the next.
    void set_words(const Operands& words) {
        for (std::size_t i = 0; i < fetched_.size(); ++i) {
            out_.set(fetched_[i], words[i]);
        }
    }

    Operand all_indices() { return out_.binary("add", gather_.indices, gather_.offset); }

    void fetch() {
        if (!out_.has(hal::InstructionSet::avx2)) {
            const bool is_short = lanes_ * words_ <= 16 && gather_.pattern != GatherPattern::rare;
            is_short ? fetch_into_lanes() : fetch_lane_by_lane();
        } else if (gather_.recent != nullptr) {
            try_recent_fetch(*gather_.recent);
        } else if (gather_.pattern == GatherPattern::close && size_ <= 4) {
            Segments segments(out_, gather_);
            out_.if_else(
                segments.hold_runs(), [&] { set_words(segments.fetch()); },
                [&] { fetch_scattered(); });
        } else {
            fetch_scattered();
        }
    }

    void try_recent_fetch(const RecentFetch& recent) {
        const Operand position = recent.position.type.lanes == 1 ? gather_.offset : all_indices();
        const Operand distance = out_.binary("sub", position, out_.get(recent.position));
        const std::uint32_t farthest = (recent.bytes() - gather_.run_bytes()) / size_;
        const Operand is_near = all_lanes(out_, out_.compare("ule", distance, farthest));
        const auto fetch_anew = [&] {
            const Operand can_read = gather_.can_read(out_, all_indices(), recent.bytes());
            out_.set(recent.is_valid, can_read);
            out_.set(recent.position, position);
            out_.if_else(
                can_read, [&] { fetch_with_neighbors(recent); }, [&] { fetch_lane_by_lane(); },
                Expect::mostly_true);
        };
        out_.if_else(
            out_.binary("and", out_.get(recent.is_valid), is_near),
            [&] { set_words({word_at(recent, distance)}); }, fetch_anew);
    }

    /// The word that starts that many elements into a recent fetch.
    Operand word_at(const RecentFetch& recent, const Operand& distance) {
        const Operand bits = out_.binary("mul", distance, 8 * size_);
        const Operand low = out_.get(recent.words[0]);
        if (recent.words.size() == 1) {
            return out_.binary("lshr", low, bits);
        }
        const Operand high = out_.get(recent.words[1]);
        Operand word = out_.select(out_.compare("slt", bits, 32), low, high);
        if (size_ == 4) {
            return word;
        }
        return gather_.run_length == 1 ? out_.binary("lshr", word, out_.binary("and", bits, 31))
                                       : out_.intrinsic("fshr", high, word, bits);
    }

    void fetch_with_neighbors(const RecentFetch& recent) {
        const Operands words = gather_words(gather_.arrays[0], recent.words.size());
        for (std::size_t i = 0; i < words.size(); ++i) {
            out_.set(recent.words[i], words[i]);
        }
        set_words(words);
    }

    void fetch_scattered() {
        const auto use_instructions = [&] {
            Operands words;
            for (const ArrayMemory& array : gather_.arrays) {
                std::ranges::move(gather_words(array, words_), std::back_inserter(words));
            }
            set_words(words);
        };
        if (gather_.run_bytes() % 4 == 0 || !gather_.arrays[0].bytes) {
            use_instructions();
        } else {
            out_.if_else(
                gather_.can_read(out_, all_indices(), 4 * words_), use_instructions,
                [&] { fetch_lane_by_lane(); }, Expect::mostly_true);
        }
    }

    /// The instructions take signed indices, so those into a buffer count from its 2^31st element.
    Operands gather_words(const ArrayMemory& array, std::uint32_t total) {
        const std::uint64_t bias = array.bytes ? 1U << 31 : 0;
        const Operand biased =
            out_.binary("add", gather_.indices, out_.binary("xor", gather_.offset, bias));
        Operands words;
        for (std::uint64_t word = 0; word < total; word += 2) {
            const std::uint64_t count = std::min<std::uint64_t>(total - word, 2);
            const Pointer base = out_.offset(array.start, bias * size_ + 4 * word);
            const Operand loaded = gather_instruction(integer_of_size(4 * count), base, biased);
            std::ranges::move(deinterleave(out_, out_.bitcast(loaded, Scalar::i32), count),
                              std::back_inserter(words));
        }
        return words;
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

    /// Unlike the loop, this need not wait for scalar stores to reach a vector load.
    void fetch_into_lanes() {
        const Operand indices = all_indices();
        const std::uint32_t padded_length = 4 * words_ / size_;
        Operands words;
        for (const ArrayMemory& array : gather_.arrays) {
            Operands runs;
            while (runs.size() < lanes_) {
                const Pointer first = array.at(out_, out_.lane(indices, runs.size()));
                const Operand run = out_.load({element_, gather_.run_length}, first);
                runs.push_back(out_.bitcast(slice(out_, run, 0, padded_length), Scalar::i32));
            }
            const Operand all =
                words_ == 1 ? interleave(out_, runs) : concatenate(out_, runs, lanes_ * words_);
            std::ranges::move(deinterleave(out_, all, words_), std::back_inserter(words));
        }
        set_words(words);
    }

    void fetch_lane_by_lane() {
        const Pointer indices = out_.temporary("indices");
        const Pointer runs = out_.temporary("runs");
        out_.store(all_indices(), indices);
        Operands words;
        for (const ArrayMemory& array : gather_.arrays) {
            out_.repeat(int64(0), int64(lanes_), 1, [&](const Operand& lane) {
                const Operand index =
                    out_.load({Scalar::i32}, out_.offset(indices, Scalar::i32, lane));
                const Operand run =
                    out_.load({element_, gather_.run_length}, array.at(out_, index));
                out_.store(run, out_.offset(runs, Scalar::i32, out_.binary("mul", lane, words_)));
            });
            const Operand copied = out_.load({Scalar::i32, lanes_ * words_}, runs);
            std::ranges::move(deinterleave(out_, copied, words_), std::back_inserter(words));
        }
        set_words(words);
    }

    Function& out_;
    const Gather& gather_;
    Scalar element_ = gather_.arrays[0].element;
    std::uint32_t size_ = gather_.element_bytes();
    std::uint32_t lanes_ = gather_.indices.lanes();
    std::uint32_t words_ = gather_.run_words();
    std::vector<Variable> fetched_;  // The words of each array's runs.
};

}  // namespace

RecentFetch RecentFetch::empty(Function& out, std::uint32_t lanes, std::uint32_t word_count,
                               bool has_fixed_indices) {
    const auto cleared = [&](Type type) {
        Variable variable = out.variable(type);
        out.set(variable, constant_bits(type, 0));
        return variable;
    };
    const Type words{Scalar::i32, lanes};
    RecentFetch recent{cleared({Scalar::boolean}), cleared(has_fixed_indices ? Type{} : words)};
    while (recent.words.size() < word_count) {
        recent.words.push_back(cleared(words));
    }
    return recent;
}

Operand Gather::can_read(Function& out, const Operand& at, std::uint32_t bytes) const {
    Operand can = constant({Scalar::boolean}, 1);
    for (const ArrayMemory& array : arrays) {
        if (array.bytes) {
            const Operand room = out.intrinsic("usub.sat", *array.bytes, int64(bytes - 1));
            const Operand end = out.intrinsic("umin", out.binary("udiv", room, element_bytes()),
                                              int64(std::numeric_limits<std::uint32_t>::max()));
            const Operand fits = out.compare("ult", at, out.resize(end, Scalar::i32));
            can = out.binary("and", can, all_lanes(out, fits));
        }
    }
    return can;
}

void prefetch_rows(Function& out, const Gather& gather, const Operand& stride) {
    constexpr int rows_ahead = 6;
    constexpr std::uint32_t bytes_apart = 32;  // Half a cache line allows for some shrinking.
    const ArrayMemory& image = gather.arrays[0];
    const Operand distance = out.binary("mul", out.cast("sext", stride, Scalar::i64), rows_ahead);
    const std::uint32_t lanes_apart = std::max(bytes_apart / gather.run_bytes(), 4U);
    for (std::uint32_t lane = 0; lane < gather.indices.lanes(); lane += lanes_apart) {
        const Pointer run =
            image.at(out, out.binary("add", out.lane(gather.indices, lane), gather.offset));
        for (const Operand& step : {distance, out.binary("sub", int64(0), distance)}) {
            out.call_void("llvm.prefetch.p0", out.offset(run, image.element, step), int32(0),
                          int32(3), int32(1));
        }
    }
}

Operands write_spaced_gather(Function& out, Gather gather, std::uint32_t spacing, Type member) {
    std::vector<Variable> found;
    while (found.size() < gather.run_length) {
        found.push_back(out.variable(member));
    }
    const auto keep = [&](const Operands& members) {
        for (std::size_t i = 0; i < found.size(); ++i) {
            out.set(found[i], out.resize(members[i], member.scalar));
        }
    };
    const ArrayMemory& array = gather.arrays[0];
    gather.pattern = GatherPattern::rare;
    out.if_else(
        gather.can_read(out, gather.offset, member.lanes * spacing * gather.element_bytes()),
        [&] { keep(load_runs(out, array, array.at(out, gather.offset), spacing, member)); },
        [&] { keep(write_gather(out, gather)); }, Expect::mostly_true);
    Operands members;
    for (const Variable& variable : found) {
        members.push_back(out.get(variable));
    }
    return members;
}

Operands write_gather(Function& out, const Gather& gather) {
    if (gather.arrays.size() == 1 && gather.run_length == 1) {
        const Operand indices = out.binary("add", gather.indices, gather.offset);
        if (std::optional<Operand> found = look_up_in_registers(out, gather.arrays[0], indices)) {
            return {std::move(*found)};
        }
    }
    return GatherWriter(out, gather).write();
}

}  // namespace polyglaze::compiler::llvm
