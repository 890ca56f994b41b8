#include "image/codegen/windows/rank_sorted.hpp"

#include "image/codegen/windows/rank_keys.hpp"

namespace polyglaze::image::codegen {
namespace {

/// Three passes of a radix sort cover a key.
constexpr std::int64_t digit_bits = 11;
constexpr std::int64_t digit_values = 1 << digit_bits;

Number bits_set_in(Number word) {
    return word.apply(ir::Op::bit_count);
}

/// The place of a word's set bit that has `rank` others below it.
Number place_of_bit(Number word, Number rank) {
    Number place = word.literal(0);
    for (std::int64_t step = 16; step > 0; step /= 2) {
        const Number lower = bits_set_in(word & ((word.literal(1) << (place + step)) - 1));
        place = place + (((lower - rank - 1) >> 24) & step);
    }
    return place;
}

class SortedRanker {
public:
    explicit SortedRanker(const RankedChannel& channel)
        : channel_(channel),
          builder_(channel.builder),
          cells_(channel.cells),
          zero_(builder_.integer(0)),
          count_(channel.extent.x * channel.extent.y),
          keys_(channel.samples),
          members_(channel.samples),
          order_(channel.spare[0]),
          places_(channel.spare[1]),
          starts_(builder_.shared_array(ir::Scalar::i32, digit_values, "digit_starts")),
          word_(zero_),
          below_(zero_) {}

    void emit() {
        sort();
        assign_places();
        const Number numbers = count_numbers();
        start_window();
        for_range(zero_, channel_.size.x, 1, [&](Number x) {
            for_range(zero_, channel_.size.y, 1, [&](Number step) {
                const Number y = move_window(x, step);
                const Number place = without_nan(find_rank(), numbers);
                cells_.store(channel_.results + y * channel_.size.x + x,
                             {bits_of_key(cells_[order_ + place])});
            });
        });
    }

private:
    /// Leaves the samples' indices in `order_`, by ascending key.
    void sort() const {
        const Number other = places_;
        parallel_for(zero_, count_, [&](Number index) {
            cells_.store(keys_ + index, {key_of_bits(cells_[channel_.samples + index])});
            cells_.store(other + index, {index});
        });
        for_range(zero_, builder_.integer(3), 1, [&](Number pass) {
            const Number is_even = (pass & 1).equals(0);
            sort_by_digit(pass * digit_bits, select(is_even, other, order_),
                          select(is_even, order_, other));
        });
    }

    void sort_by_digit(Number shift, Number from, Number to) const {
        const auto digit_of = [&](Number index) {
            return (cells_[keys_ + index] >> shift) & (digit_values - 1);
        };
        const auto take_next = [&](Number digit) {
            const Number next = starts_[digit];
            starts_.store(digit, {next + 1});
            return next;
        };
        const Number digits = builder_.integer(digit_values);
        parallel_for(zero_, digits, [&](Number digit) { starts_.store(digit, {zero_}); });
        for_range(zero_, count_, 1, [&](Number index) { take_next(digit_of(index)); });
        ir::Variable start(to);
        for_range(zero_, digits, 1, [&](Number digit) {
            const Number first = start.get();
            start.set(first + starts_[digit]);
            starts_.store(digit, {first});
        });
        for_range(from, from + count_, 1, [&](Number cell) {
            const Number index = cells_[cell];
            cells_.store(take_next(digit_of(index)), {index});
        });
    }

    /// Gives each sample its place, and leaves the keys in `order_` instead of the indices.
    void assign_places() const {
        for_range(zero_, count_, 1, [&](Number place) {
            const Number sample = cells_[order_ + place];
            cells_.store(places_ + sample, {place});
            cells_.store(order_ + place, {cells_[keys_ + sample]});
        });
    }

    /// How many samples are not NaN.
    Number count_numbers() const {
        ir::Variable numbers(count_);
        const auto last_is_nan = [&] {
            const Number last = cells_[order_ + max(numbers.get() - 1, 0)];
            return (numbers.get() > 0) & last.equals(nan_key);
        };
        repeat_while(builder_.ir_builder(), last_is_nan, [&] { numbers.set(numbers.get() - 1); });
        return numbers.get();
    }

    /// Flips a sample's membership, and returns 1 if it lies below the current word, or else 0.
    Number flip(Number sample) const {
        const Number place = cells_[places_ + sample];
        const Number word = place >> 5;
        cells_.store(members_ + word, {cells_[members_ + word] ^ (builder_.integer(1) << place)});
        return (word - word_.get()) >> 31;
    }

    void start_window() const {
        parallel_for(zero_, (count_ >> 5) + 1,
                     [&](Number word) { cells_.store(members_ + word, {zero_}); });
        for_range(zero_, channel_.window.y, 1, [&](Number row) {
            const Number first = row * channel_.extent.x;
            for_range(first, first + channel_.window.x, 1, [&](Number sample) { flip(sample); });
        });
    }

    /// Exchanges `count` samples from `leaving` on, which lie `stride` apart, for those that are
    /// `distance` further.
    void exchange(Number leaving, Number distance, Number stride, Number count) {
        ir::Variable sample(leaving);
        for_range(zero_, count, 1, [&](Number /*index*/) {
            const Number lost = flip(sample.get());
            below_.set(below_.get() - lost + flip(sample.get() + distance));
            sample.set(sample.get() + stride);
        });
    }

    /// Goes down the even columns and up the odd ones. Returns the row that it has come to.
    Number move_window(Number x, Number step) {
        const Number width = channel_.window.x;
        const Number height = channel_.window.y;
        const Number stride = channel_.extent.x;
        const Number goes_down = (x & 1).equals(0);
        const Number y = select(goes_down, step, channel_.size.y - 1 - step);
        const Number corner = y * stride + x;
        only_if(step > 0, [&] {
            const Number span = height * stride;
            exchange(select(goes_down, corner - stride, corner + span),
                     select(goes_down, span, -span), builder_.integer(1), width);
        });
        only_if(step.equals(0) & (x > 0), [&] { exchange(corner - 1, width, stride, height); });
        return y;
    }

    Number members_in_word() const { return cells_[members_ + word_.get()]; }

    /// Returns the place in the order of the window's value with the wanted rank.
    Number find_rank() {
        ir::Builder& builder = builder_.ir_builder();
        const auto is_too_high = [&] { return below_.get() > channel_.rank; };
        repeat_while(builder, is_too_high, [&] {
            word_.set(word_.get() - 1);
            below_.set(below_.get() - bits_set_in(members_in_word()));
        });
        const auto up_to_next_word = [&] { return below_.get() + bits_set_in(members_in_word()); };
        const auto is_too_low = [&] { return up_to_next_word() <= channel_.rank; };
        repeat_while(builder, is_too_low, [&] {
            below_.set(up_to_next_word());
            word_.set(word_.get() + 1);
        });
        return (word_.get() << 5) + place_of_bit(members_in_word(), channel_.rank - below_.get());
    }

    /// In place of a NaN, gives the window's greatest number, if it has any.
    Number without_nan(Number place, Number numbers) const {
        ir::Variable found(place);
        only_if(place >= numbers, [&] {
            ir::Variable word(numbers >> 5);
            ir::Variable members(cells_[members_ + word.get()] &
                                 ((builder_.integer(1) << numbers) - 1));
            const auto is_empty = [&] { return members.get().equals(0) & (word.get() > 0); };
            repeat_while(builder_.ir_builder(), is_empty, [&] {
                word.set(word.get() - 1);
                members.set(cells_[members_ + word.get()]);
            });
            const Number top = (word.get() << 5) + 31 - members.get().apply(ir::Op::leading_zeros);
            found.set(select(members.get().equals(0), place, top));
        });
        return found.get();
    }

    const RankedChannel& channel_;
    PassBuilder& builder_;
    ir::ArrayRef cells_;
    Number zero_;
    Number count_;  // Of the samples.

    // The first cells of planes. The keys replace the samples, and the members replace the keys.
    Number keys_;     // By sample.
    Number members_;  // By place, one bit that is set if the window has the sample.
    Number order_;    // By place, the sample's index, and later its key.
    Number places_;   // By sample, its place in the order.

    ir::ArrayRef starts_;  // For the sort, the next cell for each digit.
    ir::Variable word_;    // The word of `members_` in which the rank was last found.
    ir::Variable below_;   // The members in the words before that.
};

}  // namespace

void rank_sorted(const RankedChannel& channel) {
    SortedRanker(channel).emit();
}

}  // namespace polyglaze::image::codegen
