#include "image/codegen/windows/rank_runs.hpp"

#include <bit>

#include "image/codegen/windows/rank_keys.hpp"

namespace polyglaze::image::codegen {
namespace {

constexpr std::int64_t key_digit_bits = 4;
constexpr std::int64_t key_digit_values = 1 << key_digit_bits;

/// Above every prefix.
constexpr std::int64_t no_prefix = key_sign - 1;

/// So many samples of a column are loaded at once.
constexpr std::int64_t taps_per_step = 4;

/// So many pixels are compared at once for sorting.
constexpr std::int64_t pixels_per_step = 4;

/// A histogram of digits for each slot of a run. It is counted as the differences from each slot to
/// the next, so adding to a range of slots takes two additions.
class SlotHistograms {
public:
    struct Found {
        Number digit;
        Number rank;  ///< Among the samples that have this digit.
    };

    SlotHistograms(PassBuilder& builder, std::int64_t slots)
        : builder_(builder),
          slots_(slots),
          counters_(
              builder.shared_array(ir::Scalar::i32, key_digit_values * (slots + 1), "counters")),
          earlier_(builder.shared_array(ir::Scalar::i32, slots, "earlier")) {}

    void clear(Number slot) const {
        for (std::int64_t digit = 0; digit < key_digit_values; ++digit) {
            counters_.store(index_of(slot.literal(0) + digit, slot), {slot.literal(0)});
        }
    }

    void add(Number digit, Number first_slot, Number end_slot) const {
        counters_.atomic(ir::Op::iadd, index_of(digit, first_slot), {digit.literal(1)});
        only_if(end_slot < slots_, [&] {
            counters_.atomic(ir::Op::iadd, index_of(digit, end_slot), {digit.literal(-1)});
        });
    }

    /// Sums up the differences. Each invocation takes one digit of a section of the slots.
    void accumulate() const {
        const Number zero = builder_.integer(0);
        const Number id = builder_.invocation_id(0);
        const Number digit = id & (section_slots - 1);
        const Number first = id - digit;
        builder_.ir_builder().barrier();
        Number sum = zero;
        for (std::int64_t i = 0; i < section_slots; ++i) {
            sum = sum + counters_[index_of(digit, first + i)];
            counters_.store(index_of(digit, first + i), {sum});
        }
        builder_.ir_builder().barrier();
        ir::Variable earlier(zero);
        for_range(zero + (section_slots - 1), first, section_slots, [&](Number last) {
            earlier.set(earlier.get() + counters_[index_of(digit, last)]);
        });
        earlier_.store(id, {earlier.get()});
        builder_.ir_builder().barrier();
    }

    /// A rank beyond the samples stands for the last. With no samples, gives the greatest digit.
    Found find(Number slot, Number rank) const {
        const Number zero = builder_.integer(0);
        const Number section = slot & -section_slots;
        Numbers up_to{zero};
        for (std::int64_t digit = 0; digit < key_digit_values; ++digit) {
            const Number count =
                earlier_[section + digit] + counters_[index_of(zero + digit, slot)];
            up_to.push_back(up_to.back() + count);
        }
        const Number wanted = clamp(up_to.back() - 1, 0, rank);
        Number digit = zero;
        Number below = zero;
        for (std::int64_t next = 1; next < key_digit_values; ++next) {
            digit = select(up_to[next] <= wanted, next, digit);
            below = select(up_to[next] <= wanted, up_to[next], below);
        }
        return {digit, wanted - below};
    }

private:
    static constexpr std::int64_t section_slots = key_digit_values;

    /// An odd stride puts a slot's counters in different banks.
    Number index_of(Number digit, Number slot) const { return digit * (slots_ + 1) + slot; }

    PassBuilder& builder_;
    std::int64_t slots_;
    ir::ArrayRef counters_;
    ir::ArrayRef earlier_;  // For each section and digit, the sum of the sections before it.
};

/// The pixels of a run, sorted into slots by their prefixes and then by their positions. A pixel's
/// *tag* is a word that sorts in the same way, and has the position in its low bits.
class PixelOrder {
public:
    PixelOrder(PassBuilder& builder, std::int64_t slots)
        : builder_(builder),
          slots_(slots),
          unsorted_(builder.shared_array(ir::Scalar::i32, slots, "unsorted")),
          tags_(builder.shared_array(ir::Scalar::i32, slots, "tags")),
          prefixes_(builder.shared_array(ir::Scalar::i32, slots, "prefixes")) {}

    /// Each invocation gives the tag and the prefix of its pixel, and gets its slot.
    Number sort(Number tag, Number prefix) const {
        const Number zero = builder_.integer(0);
        unsorted_.store(builder_.invocation_id(0), {tag});
        builder_.ir_builder().barrier();
        ir::Variable slot(zero);
        for_range(zero, zero + slots_ / pixels_per_step, 1, [&](Number step) {
            for (const Number other : unsorted_.load(step, pixels_per_step)) {
                slot.set(slot.get() + ((other - tag) >> 31));
            }
        });
        tags_.store(slot.get(), {tag});
        prefixes_.store(slot.get(), {prefix});
        builder_.ir_builder().barrier();
        return slot.get();
    }

    /// The tag of this invocation's pixel once a digit is appended to its prefix.
    Number next_tag(Number prefix, Number digit) const {
        return (first_slot_of(prefix) * key_digit_values + digit) * slots_ +
               builder_.invocation_id(0);
    }

    Number prefix_at(Number slot) const { return prefixes_[slot]; }

    /// If no pixel has the prefix, gives a slot with another.
    Number first_slot_of(Number prefix) const { return search(prefixes_, prefix); }

    /// Among the pixels with the prefix of `slot`, where those from `position` on begin.
    Number slot_from(Number slot, Number position) const {
        const Number tag = (tags_[slot] & -slots_) + position;
        return select(tags_[slots_ - 1] < tag, slots_, search(tags_, tag));
    }

private:
    /// The first slot whose word is not below `wanted`, or else the last.
    Number search(const ir::ArrayRef& sorted, Number wanted) const {
        Number slot = builder_.integer(0);
        for (std::int64_t step = slots_ / 2; step > 0; step /= 2) {
            slot = select(sorted[slot + (step - 1)] < wanted, slot + step, slot);
        }
        return slot;
    }

    PassBuilder& builder_;
    std::int64_t slots_;
    ir::ArrayRef unsorted_;  // The tags by position.
    ir::ArrayRef tags_;
    ir::ArrayRef prefixes_;
};

/// The kernel. Its invocations each select one pixel's keys, and share out the columns of samples.
class RankRun {
public:
    explicit RankRun(const WindowBuilder& window)
        : window_(window),
          builder_(window.pass()),
          keys_(window),
          slots_(window.kernel().group.invocations),
          histograms_(builder_, slots_),
          order_(builder_, slots_),
          varying_bits_(builder_.shared_array(ir::Scalar::i32, 4, "varying_bits")),
          zero_(builder_.integer(0)),
          position_(builder_.invocation_id(0)),
          reach_(window.reach()),
          first_(window.block().first),
          length_(window.block().end.x - first_.x) {}

    void emit() const {
        histograms_.clear(position_);
        only_if(position_ < 4, [&] { varying_bits_.store(position_, {zero_}); });
        const Numbers samples =
            keys_.samples_from([this](Number channel) { return select_key(channel); });
        only_if(position_ < length_, [&] {
            window_.write({first_.x + position_, first_.y}, samples, builder_.boolean(true));
        });
    }

private:
    struct Round {
        Number channel;
        Number shift;      ///< The lowest bit of the digit that it finds.
        Number first_key;  ///< That of the run's first sample.

        Number prefix_of(Number key) const { return key >> shift >> key_digit_bits; }
        Number digit_of(Number key) const { return (key >> shift) & (key_digit_values - 1); }
    };

    std::int64_t first_shift() const {
        return rank_key_bits(window_.kernel().has_levels) - key_digit_bits;
    }

    Number key_at(const Vec2& pixel, Number channel) const {
        return keys_.key_of(component_at(window_.read(pixel), channel));
    }

    /// The key starts as any sample's, so the digits in which no samples differ need no round.
    Number select_key(Number channel) const {
        const Number first_key = key_at(first_, channel);
        ir::Variable key(first_key);
        ir::Variable tag(position_);
        ir::Variable rank(window_.argument(window_.kernel().rank, "rank"));
        ir::Variable shift(zero_ + first_shift());
        repeat_until(builder_.ir_builder(), [&] {
            const Round round{channel, shift.get(), first_key};
            // Invocations without a pixel keep the last slots, and no sample counts for them.
            const Number prefix =
                select(position_ < length_, round.prefix_of(key.get()), no_prefix);
            const Number slot = order_.sort(tag.get(), prefix);
            count_samples(round);
            histograms_.accumulate();
            const SlotHistograms::Found found = histograms_.find(slot, rank.get());
            histograms_.clear(slot);
            key.set(key.get() ^ ((round.digit_of(key.get()) ^ found.digit) << round.shift));
            tag.set(order_.next_tag(prefix, found.digit));
            rank.set(found.rank);
            const Number left = varying_bits_[channel] & ((zero_.literal(1) << round.shift) - 1);
            shift.set((31 - left.apply(ir::Op::leading_zeros)) & -key_digit_bits);
            return left.equals(0);
        });
        return key.get();
    }

    void count_samples(const Round& round) const {
        ir::Variable varying(zero_);
        for_range(position_, length_ + 2 * reach_.x, slots_,
                  [&](Number column) { count_column(round, column, varying); });
        only_if(round.shift.equals(first_shift()),
                [&] { varying_bits_.atomic(ir::Op::bit_or, round.channel, {varying.get()}); });
    }

    /// The slots of the pixels that have some prefix, and have a given column in their windows.
    struct Range {
        ir::Variable prefix;
        ir::Variable first;
        ir::Variable end;
    };

    /// NaNs are not counted, so a rank that falls on one gives the greatest number.
    void count_column(const Round& round, Number column, ir::Variable& varying) const {
        const Number least = order_.prefix_at(zero_);
        const Number span = order_.prefix_at(length_ - 1) - least + 1;
        const Number x = first_.x - reach_.x + column;
        const Number last = first_.y + reach_.y;
        Range range{ir::Variable(zero_ + no_prefix), ir::Variable(zero_), ir::Variable(zero_)};
        for_range(first_.y - reach_.y, last + 1, taps_per_step, [&](Number y) {
            Numbers keys;
            for (std::int64_t i = 0; i < taps_per_step; ++i) {
                keys.push_back(key_at({x, min(y + i, last)}, round.channel));
                varying.set(varying.get() | (keys.back() ^ round.first_key));
            }
            for (std::int64_t i = 0; i < taps_per_step; ++i) {
                const Number prefix = round.prefix_of(keys[i]);
                const Number may_count = (prefix - least).is_below_unsigned(span) & (y + i <= last);
                only_if(
                    window_.kernel().has_levels ? may_count : may_count & !keys[i].equals(nan_key),
                    [&] { count_sample(prefix, round.digit_of(keys[i]), column, range); });
            }
        });
    }

    /// Neighbors often have the same prefix, so the last range that was found is kept.
    void count_sample(Number prefix, Number digit, Number column, Range& range) const {
        only_if(!prefix.equals(range.prefix.get()), [&] {
            const Number slot = order_.first_slot_of(prefix);
            only_if(order_.prefix_at(slot).equals(prefix), [&] {
                range.prefix.set(prefix);
                range.first.set(order_.slot_from(slot, max(column - 2 * reach_.x, 0)));
                range.end.set(order_.slot_from(slot, min(column + 1, slots_)));
            });
        });
        only_if(prefix.equals(range.prefix.get()) & (range.first.get() < range.end.get()),
                [&] { histograms_.add(digit, range.first.get(), range.end.get()); });
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    RankKeys keys_;
    std::int64_t slots_;
    SlotHistograms histograms_;
    PixelOrder order_;
    ir::ArrayRef varying_bits_;  // For each channel, the bits in which any samples' keys differ.
    Number zero_;
    Number position_;  // Of this invocation's pixel in the run.
    Vec2 reach_;
    Vec2 first_;
    Number length_;
};

}  // namespace

void emit_rank_runs(const WindowBuilder& window) {
    RankRun(window).emit();
}

}  // namespace polyglaze::image::codegen
