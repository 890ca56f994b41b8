#include "image/codegen/windows/rank_runs.hpp"

#include "image/codegen/windows/rank_keys.hpp"

namespace polyglaze::image::codegen {
namespace {

constexpr std::int64_t bins_in_group = 16;

/// So many taps of a row are loaded at once.
constexpr std::int64_t taps_per_step = 4;

/// One invocation's histogram of bytes. The counters of a work group's invocations are interleaved,
/// so each invocation has a bank of the shared memory to itself.
class ByteHistogram {
public:
    struct Found {
        Number byte;
        Number rank;  ///< Among the values in that byte's bin.
    };

    ByteHistogram(PassBuilder& builder, std::int64_t invocations)
        : builder_(builder),
          invocations_(invocations),
          counters_(
              builder.shared_array(ir::Scalar::i32, rank_counters * invocations, "counters")) {}

    void clear() const {
        const Number zero = builder_.integer(0);
        for_range(zero, builder_.integer(rank_counters), bins_in_group, [&](Number first) {
            for (std::int64_t i = 0; i < bins_in_group; ++i) {
                counters_.store(index_of(first + i), {zero});
            }
        });
    }

    /// Nothing else touches the counters. But an atomic addition need not wait for a load.
    void add(Number byte, Number amount) const {
        counters_.atomic(ir::Op::iadd, index_of(byte), {amount});
        counters_.atomic(ir::Op::iadd, index_of((byte >> 4) + first_group), {amount});
    }

    Number total() const {
        Number sum = builder_.integer(0);
        for (std::int64_t i = 0; i < bins_in_group; ++i) {
            sum = sum + counters_[index_of(builder_.integer(first_group + i))];
        }
        return sum;
    }

    Found find(Number rank) const {
        const Found group = find_among(builder_.integer(first_group), rank);
        const Number first_bin = group.byte * bins_in_group;
        const Found bin = find_among(first_bin, group.rank);
        return {first_bin + bin.byte, bin.rank};
    }

private:
    static constexpr std::int64_t first_group = 256;

    Number index_of(Number counter) const {
        return counter * invocations_ + builder_.invocation_id(0);
    }

    /// Searches 16 counters, without a branch.
    Found find_among(Number first, Number rank) const {
        Found found{builder_.integer(0), rank};
        Number left = rank;
        for (std::int64_t i = 0; i + 1 < bins_in_group; ++i) {
            left = left - counters_[index_of(first + i)];
            found = {select(left < 0, found.byte, i + 1), select(left < 0, found.rank, left)};
        }
        return found;
    }

    PassBuilder& builder_;
    std::int64_t invocations_;
    ir::ArrayRef counters_;
};

/// Converts between samples and keys. The key of a known level has its two digits in two bytes, and
/// the lower one is 0 for a value that 8 bits can hold, such as a byte times an opaque alpha.
class RankKeys {
public:
    explicit RankKeys(const WindowBuilder& window)
        : has_levels_(window.kernel().has_levels),
          scale_(window.pass().floats(window.kernel().level_scale, "level_scale")),
          digits_(window.pass().integers(window.kernel().level_digits, "level_digits")) {}

    Number key_of(Number sample) const {
        if (!has_levels_) {
            return key_of_bits(float_bits(sample));
        }
        const Number level = to_int((sample - lowest()) * levels_per_unit() + 0.5);
        const Number high = (level * radix_inverse()) >> 24;
        // An intermediate image of halves may have rounded a sample up beyond the last level.
        return (level + high * (256 - radix())).apply(ir::Op::umin, 0xFFFF);
    }

    Number sample_of(Number key) const {
        if (!has_levels_) {
            return float_from_bits(bits_of_key(key));
        }
        const Number level = (key >> 8) * radix() + (key & 0xFF);
        const Number code =
            to_float(level / parts()) + to_float(level % parts()) / to_float(parts());
        return code * step() + lowest();
    }

private:
    Number lowest() const { return scale_[0]; }
    Number step() const { return scale_[1]; }
    Number levels_per_unit() const { return scale_[2]; }
    Number parts() const { return digits_[0]; }
    Number radix() const { return digits_[1]; }
    Number radix_inverse() const { return digits_[2]; }

    bool has_levels_;
    Numbers scale_;
    Numbers digits_;
};

/// Finds the keys of one channel of a run.
class RankRun {
public:
    RankRun(const WindowBuilder& window, const RankKeys& rank_keys, const ByteHistogram& histogram,
            const ir::ArrayRef& states, std::size_t channel)
        : window_(window),
          builder_(window.pass()),
          rank_keys_(rank_keys),
          histogram_(histogram),
          channel_(channel),
          reach_(window.reach()),
          x_(window.block().first.x + builder_.invocation_id(0)),
          top_(window.block().first.y),
          length_(window.block().end.y - top_),
          key_bytes_(builder_.integer(rank_key_bytes(window.kernel().has_levels))),
          states_(states),
          keys_(builder_.local_array(ir::Scalar::i32, window.kernel().capacity,
                                     fmt::format("keys{}", channel))) {}

    /// Returns the array with the key for each pixel.
    ir::ArrayRef emit() const {
        const Number zero = builder_.integer(0);
        const Number rank = window_.argument(window_.kernel().rank, "rank");
        for_range(zero, length_, 1, [&](Number pixel) {
            keys_.store(pixel, {zero});
            states_.store(pixel, {state_of(rank, key_bytes_)});
        });
        for_range(zero, key_bytes_, 1, [&](Number known) { find_next_byte(key_bytes_ - known); });
        return keys_;
    }

private:
    /// The pixels that still lack so many bytes of their keys, and have the same bytes so far.
    struct Search {
        Number missing_bytes;
        Number prefix;
    };

    /// A pixel's state has how many bytes its key lacks, and its rank among the values that have
    /// the bytes so far.
    static Number state_of(Number rank, Number missing_bytes) {
        return (rank << 3) | missing_bytes;
    }

    Number lacks(Number pixel, Number bytes) const { return (states_[pixel] & 7).equals(bytes); }

    Number takes_part(Number pixel, const Search& search) const {
        return lacks(pixel, search.missing_bytes) & keys_[pixel].equals(search.prefix);
    }

    /// Each invocation skips to its own next stretch, so that they all slide at the same time.
    void find_next_byte(Number missing_bytes) const {
        ir::Variable next(builder_.integer(0));
        repeat_until(builder_.ir_builder(), [&] {
            repeat_until(builder_.ir_builder(), [&] {
                const Number pixel = next.get();
                const Number stops =
                    (pixel >= length_) | lacks(min(pixel, length_ - 1), missing_bytes);
                next.set(select(stops, pixel, pixel + 1));
                return stops;
            });
            const Number first = next.get();
            only_if(first < length_, [&] {
                const Search search{missing_bytes, keys_[first]};
                slide(search, first, last_of_stretch(search, first));
            });
            return first >= length_;
        });
    }

    /// A stretch ends before a gap that would cost more to slide over than a new window does.
    Number last_of_stretch(const Search& search, Number first) const {
        ir::Variable last(first);
        ir::Variable pixel(first);
        repeat_until(builder_.ir_builder(), [&] {
            const Number next = min(pixel.get() + 1, length_ - 1);
            pixel.set(next);
            last.set(select(takes_part(next, search), next, last.get()));
            return next.equals(length_ - 1) | (next - last.get() > reach_.y);
        });
        return last.get();
    }

    void slide(const Search& search, Number first, Number last) const {
        histogram_.clear();
        ir::Variable lower_bits(builder_.integer(0));
        for_range(first - 2 * reach_.y, last + 1, 1, [&](Number pixel) {
            count_row(search, top_ + pixel + reach_.y, 1, lower_bits);
            only_if(pixel >= first, [&] {
                only_if(takes_part(pixel, search),
                        [&] { record(search, pixel, lower_bits.get()); });
                count_row(search, top_ + pixel - reach_.y, -1, lower_bits);
            });
        });
    }

    /// Adds `amount` for each value in a row of the window that has the search's prefix, and
    /// gathers the bits that those values have below the byte that is counted.
    void count_row(const Search& search, Number y, int amount, ir::Variable& lower_bits) const {
        const Number shift = 8 * (search.missing_bytes - 1);
        const Number last = x_ + reach_.x;
        for_range(x_ - reach_.x, last + 1, taps_per_step, [&](Number first) {
            Numbers keys;
            for (std::int64_t i = 0; i < taps_per_step; ++i) {
                keys.push_back(rank_keys_.key_of(window_.read({first + i, y})[channel_]));
            }
            for (std::int64_t i = 0; i < taps_per_step; ++i) {
                const Number rest = keys[i] ^ search.prefix;
                const Number byte = rest >> shift;
                const Number is_counted = byte.is_below_unsigned(256) & (first + i <= last);
                only_if(has_nans() ? is_counted & !keys[i].equals(nan_key) : is_counted, [&] {
                    histogram_.add(byte, builder_.integer(amount));
                    lower_bits.set(lower_bits.get() | (rest ^ (byte << shift)));
                });
            }
        });
    }

    bool has_nans() const { return !window_.kernel().has_levels; }

    /// NaNs are not counted. A rank that falls on one gives the greatest number, if there is any.
    void record(const Search& search, Number pixel, Number lower_bits) const {
        const Number missing = search.missing_bytes - 1;
        const Number wanted = states_[pixel] >> 3;
        const Number last_rank = has_nans() ? histogram_.total() - 1 : wanted;
        const auto [byte, rank] = histogram_.find(clamp(last_rank, 0, wanted));
        const Number is_nan = last_rank < 0;
        keys_.store(pixel, {select(is_nan, nan_key, search.prefix | (byte << (8 * missing)))});
        states_.store(pixel, {state_of(rank, select(is_nan | lower_bits.equals(0), 0, missing))});
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    const RankKeys& rank_keys_;
    const ByteHistogram& histogram_;
    std::size_t channel_;
    Vec2 reach_;
    Number x_;
    Number top_;
    Number length_;
    Number key_bytes_;
    ir::ArrayRef states_;
    ir::ArrayRef keys_;
};

}  // namespace

/// At worst each pixel starts a stretch for each further byte, and the stretch spans the run. A
/// device may count an iteration to leave a loop, and one for a loop that it skips.
std::int64_t rank_run_iterations(const Reach& reach, const SampleLevels& levels, std::int64_t run) {
    constexpr std::int64_t channels = 4;
    constexpr std::int64_t overhead_of_row = 5;
    constexpr std::int64_t overhead_of_stretch = 64;
    const std::int64_t row = divide_up(2 * reach.x + 1, taps_per_step) + overhead_of_row;
    const std::int64_t stretch = (2 * reach.y + 2 * run) * row + 4 * run + overhead_of_stretch;
    const std::int64_t bytes = levels.count() == 256 ? 1 : rank_key_bytes(levels.are_known());
    return channels * stretch * (1 + (bytes - 1) * run);
}

void emit_rank_runs(const WindowBuilder& window) {
    PassBuilder& builder = window.pass();
    const KernelRect& block = window.block();
    const ByteHistogram histogram(builder, window.kernel().invocations);
    const RankKeys rank_keys(window);
    const ir::ArrayRef states =
        builder.local_array(ir::Scalar::i32, window.kernel().capacity, "states");
    const Number x = block.first.x + builder.invocation_id(0);
    only_if(x < block.end.x, [&] {
        std::vector<ir::ArrayRef> keys;
        keys.reserve(window.channels());
        for (std::size_t channel = 0; channel < window.channels(); ++channel) {
            keys.push_back(RankRun(window, rank_keys, histogram, states, channel).emit());
        }
        for_range(block.first.y, block.end.y, 1, [&](Number y) {
            Numbers samples;
            for (const ir::ArrayRef& of_channel : keys) {
                samples.push_back(rank_keys.sample_of(of_channel[y - block.first.y]));
            }
            window.write({x, y}, samples, builder.boolean(true));
        });
    });
}

}  // namespace polyglaze::image::codegen
