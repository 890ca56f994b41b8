#include "image/codegen/windows/rank_planes.hpp"

#include <optional>

#include "image/codegen/windows/rank_keys.hpp"

namespace polyglaze::image::codegen {
namespace {

constexpr std::int64_t half_word_bits = 16;
constexpr std::int64_t low_half = 0xFFFF;
constexpr std::int64_t all_bits = 0xFFFF'FFFF;

/// One access of shared memory moves a word of so many consecutive planes.
constexpr std::int64_t planes_per_run = 4;
constexpr std::int64_t runs_per_half = half_word_bits / planes_per_run;

/// Transposes two matrices of 16 by 16 bits: one in the low halves of the words, and one in the
/// high halves. Each round swaps the two off-diagonal quarters of ever smaller squares.
Numbers transposed(Numbers words) {
    std::uint32_t mask = 0x00FF'00FF;
    for (std::size_t step = half_word_bits / 2; step > 0; step /= 2, mask ^= mask << step) {
        for (std::size_t i = 0; i < words.size(); ++i) {
            if ((i & step) == 0) {
                const Number first = words[i];
                const Number second = words[i + step];
                words[i] = (first & mask) | ((second << step) & ~mask);
                words[i + step] = ((first >> step) & mask) | (second & ~mask);
            }
        }
    }
    return words;
}

Number join_words(ir::Op op, const Numbers& words) {
    Number joined = words.front();
    for (std::size_t i = 1; i < words.size(); ++i) {
        joined = joined.apply(op, words[i]);
    }
    return joined;
}

Number join_halves(ir::Op op, const Numbers& words) {
    const Number joined = join_words(op, words);
    return joined.apply(op, joined >> half_word_bits) & low_half;
}

Number count_bits(Numbers words) {
    for (Number& word : words) {
        word = word.apply(ir::Op::bit_count);
    }
    return join_words(ir::Op::iadd, words);
}

class RankPlanes {
public:
    explicit RankPlanes(const WindowBuilder& window)
        : window_(window),
          builder_(window.pass()),
          tile_(window.kernel().group.tile),
          keys_(window),
          channels_(static_cast<std::int64_t>(window.channels())),
          runs_(rank_key_bits(window.kernel().has_levels) / planes_per_run),
          words_(tile_.words_per_plane()),
          zero_(builder_.integer(0)),
          reach_(window.reach()),
          planes_(builder_.shared_array(ir::Scalar::i32,
                                        channels_ * runs_ * words_ * planes_per_run, "planes")),
          in_any_key_(builder_.shared_array(ir::Scalar::i32, channels_, "in_any_key")),
          in_all_keys_(builder_.shared_array(ir::Scalar::i32, channels_, "in_all_keys")) {
        if (!window.kernel().has_levels) {
            numbers_ = builder_.shared_array(ir::Scalar::i32, channels_ * words_, "numbers");
        }
    }

    void emit() const {
        share_out(zero_ + channels_, [&](Number channel) {
            in_any_key_.store(channel, {zero_});
            in_all_keys_.store(channel, {zero_ + all_bits});
        });
        share_out(zero_ + runs_per_half * words_,
                  [&](Number item) { store_keys(item / words_, item % words_); });
        builder_.ir_builder().barrier();
        share_out(zero_ + channels_ * words_,
                  [&](Number item) { transpose_keys(item / words_, item % words_); });
        builder_.ir_builder().barrier();
        const Vec2 size = window_.block().end - window_.block().first;
        share_out(size.y * tile_.width, [&](Number item) {
            const Vec2 offset{item % tile_.width, item / tile_.width};
            only_if(offset.x < size.x, [&] { rank_pixel(offset); });
        });
    }

private:
    void share_out(Number items, const std::function<void(Number)>& visit) const {
        for_range(builder_.invocation_id(0), items, window_.kernel().group.invocations, visit);
    }

    Number index_of(Number channel, Number run, Number word) const {
        return (channel * runs_ + run) * words_ + word;
    }

    /// Where the pixels of a word's high half are, from those of its low half.
    Vec2 to_high_half() const {
        return tile_.columns_per_word() == 2 ? Vec2{zero_ + 1, zero_}
                                             : Vec2{zero_, zero_ + half_word_bits};
    }

    /// Stores the keys of some rows where their planes will be, 16 bits of two keys in each word.
    void store_keys(Number run, Number word) const {
        const Vec2 first = window_.block().first - reach_ +
                           Vec2{word * tile_.columns_per_word(), run * planes_per_run};
        std::vector<Numbers> low_bits(channels_);
        std::vector<Numbers> high_bits(channels_);
        for (std::int64_t row = 0; row < planes_per_run; ++row) {
            const Vec2 pixel{first.x, first.y + row};
            const Numbers samples = window_.read(pixel);
            const Numbers others = window_.read(pixel + to_high_half());
            for (std::int64_t channel = 0; channel < channels_; ++channel) {
                const Number key = keys_.key_of(samples[channel]);
                const Number other = keys_.key_of(others[channel]);
                low_bits[channel].push_back((key & low_half) | (other << half_word_bits));
                high_bits[channel].push_back((key >> half_word_bits) | (other & ~low_half));
            }
        }
        for (std::int64_t channel = 0; channel < channels_; ++channel) {
            planes_.store(index_of(zero_ + channel, run, word), low_bits[channel]);
            if (runs_ > runs_per_half) {
                planes_.store(index_of(zero_ + channel, run + runs_per_half, word),
                              high_bits[channel]);
            }
        }
    }

    void transpose_keys(Number channel, Number word) const {
        Number in_any_key = zero_;
        Number in_all_keys = zero_;
        Number nans = zero_ + all_bits;  // Every bit of a NaN's key is set.
        for (std::int64_t first = 0; first < runs_; first += runs_per_half) {
            Numbers rows;
            for (std::int64_t run = first; run < first + runs_per_half; ++run) {
                const Numbers some =
                    planes_.load(index_of(channel, zero_ + run, word), planes_per_run);
                rows.insert(rows.end(), some.begin(), some.end());
            }
            const std::int64_t lowest = first * planes_per_run;
            in_any_key = in_any_key | (join_halves(ir::Op::bit_or, rows) << lowest);
            in_all_keys = in_all_keys | (join_halves(ir::Op::bit_and, rows) << lowest);

            const Numbers planes = transposed(rows);
            for (std::int64_t run = 0; run < runs_per_half; ++run) {
                const auto begin = planes.begin() + run * planes_per_run;
                planes_.store(index_of(channel, zero_ + (first + run), word),
                              Numbers(begin, begin + planes_per_run));
            }
            nans = nans & join_words(ir::Op::bit_and, planes);
        }
        in_any_key_.atomic(ir::Op::bit_or, channel, {in_any_key});
        in_all_keys_.atomic(ir::Op::bit_and, channel, {in_all_keys});
        if (numbers_) {
            numbers_->store(channel * words_ + word, {nans ^ all_bits});
        }
    }

    /// For each word from the first that a window touches, the bits of its samples.
    Numbers masks_of_window(const Vec2& offset) const {
        const Number rows = ((zero_.literal(1) << (2 * reach_.y + 1)) - 1) << offset.y;
        const std::int64_t columns = tile_.columns_per_word();
        const Number skipped = offset.x & (columns - 1);
        Numbers masks;
        for (std::int64_t word = 0; word < tile_.words_per_window(); ++word) {
            Number mask = zero_;
            for (std::int64_t i = 0; i < columns; ++i) {
                const Number column = (zero_ + (word * columns + i)) - skipped;
                const Number is_inside = column.is_below_unsigned(2 * reach_.x + 1);
                mask = mask | select(is_inside, rows << (i * half_word_bits), 0);
            }
            masks.push_back(mask);
        }
        return masks;
    }

    void rank_pixel(const Vec2& offset) const {
        const Numbers masks = masks_of_window(offset);
        const Number first_word = offset.x / tile_.columns_per_word();
        const Numbers samples = keys_.samples_from(
            [&](Number channel) { return select_key(channel, first_word, masks); });
        window_.write(window_.block().first + offset, samples, builder_.boolean(true));
    }

    /// NaNs are no candidates, so a rank that falls on one gives the greatest number. Planes that
    /// are constant throughout the tile are skipped, such as all those of an opaque alpha.
    Number select_key(Number channel, Number first_word, Numbers masks) const {
        ir::Variable rank(window_.argument(window_.kernel().rank, "rank"));
        if (numbers_) {
            for (std::size_t i = 0; i < masks.size(); ++i) {
                masks[i] = masks[i] & (*numbers_)[channel * words_ + first_word + i];
            }
            rank.set(clamp(count_bits(masks) - 1, 0, rank.get()));
        }
        ir::Variables candidates(masks);
        ir::Variable key(in_all_keys_[channel]);
        const Number varying = in_any_key_[channel] ^ key.get();
        for_range(zero_, zero_ + runs_, 1, [&](Number step) {
            const Number run = builder_.integer(runs_ - 1) - step;
            const Number lowest = run * planes_per_run;
            only_if(!((varying >> lowest) & ((1 << planes_per_run) - 1)).equals(0), [&] {
                const Number digit =
                    select_digit(index_of(channel, run, first_word), candidates, rank);
                key.set(key.get() | (digit << lowest));
            });
        });
        return key.get();
    }

    /// Finds the key's bits in one run of planes, and drops the candidates that have others.
    Number select_digit(Number first_index, ir::Variables& candidates, ir::Variable& rank) const {
        Numbers left = candidates.get();
        std::vector<Numbers> runs;
        runs.reserve(left.size());
        for (std::size_t word = 0; word < left.size(); ++word) {
            runs.push_back(planes_.load(first_index + word, planes_per_run));
        }
        Number digit = zero_;
        for (std::int64_t bit = planes_per_run; bit-- > 0;) {
            Numbers zeros;
            for (std::size_t word = 0; word < left.size(); ++word) {
                zeros.push_back(left[word] & (runs[word][bit] ^ all_bits));
            }
            const Number above_zeros = rank.get() - count_bits(zeros);
            // All ones if the key has a 0 here.
            const Number has_zero = above_zeros.apply(ir::Op::shift_right_arithmetic, 31);
            for (std::size_t word = 0; word < left.size(); ++word) {
                left[word] = left[word] & (runs[word][bit] ^ has_zero);
            }
            rank.set(rank.get().apply(ir::Op::umin, above_zeros));
            digit = digit * 2 + (has_zero + 1);
        }
        candidates.set(left);
        return digit;
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    BitPlaneTile tile_;
    RankKeys keys_;
    std::int64_t channels_;
    std::int64_t runs_;   // Of a key's planes.
    std::int64_t words_;  // Of a plane.
    Number zero_;
    Vec2 reach_;
    ir::ArrayRef planes_;
    ir::ArrayRef in_any_key_;   // For each channel, the bits that any of the tile's keys has.
    ir::ArrayRef in_all_keys_;  // Likewise, those that all have.
    std::optional<ir::ArrayRef> numbers_;  // For floats, a plane that marks those that are not NaN.
};

}  // namespace

void emit_rank_planes(const WindowBuilder& window) {
    RankPlanes(window).emit();
}

}  // namespace polyglaze::image::codegen
