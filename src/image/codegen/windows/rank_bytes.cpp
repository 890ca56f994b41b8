#include "image/codegen/windows/rank_bytes.hpp"

namespace polyglaze::image::codegen {
namespace {

constexpr std::int64_t byte_bins = 256;

// The first counter of each part of the array. The steps are 256 zeros and 256 ones, so the 256
// that start at 256 - b are the cumulative histogram of the byte b.
constexpr std::int64_t first_step = 0;
constexpr std::int64_t first_of_window = 2 * byte_bins;
constexpr std::int64_t first_of_columns = 3 * byte_bins;

class ByteRanker {
public:
    ByteRanker(const RankedChannel& channel, const UniformSlot& counters)
        : channel_(channel),
          builder_(channel.builder),
          zero_(builder_.integer(0)),
          counters_(builder_.dynamic_array(ir::Scalar::i16, counters, "counters")) {}

    void emit() const {
        prepare_steps();
        for_range(zero_, channel_.extent.x, 1, [&](Number column) { start_column(column); });
        for_range(zero_, channel_.size.y, 1, [&](Number row) { rank_row(row); });
        parallel_for(zero_, channel_.size.x * channel_.size.y, [&](Number pixel) {
            const Number byte = channel_.cells[channel_.results + pixel];
            channel_.cells.store(channel_.results + pixel, {float_bits(from_unorm_code(byte, 8))});
        });
    }

private:
    static Number as_counter(Number word) {
        return word.to(ir::Scalar::i16, ir::Op::convert_unsigned);
    }

    void for_each_bin(const std::function<void(Number)>& body) const {
        parallel_for(zero_, builder_.integer(byte_bins), body);
    }

    /// Also replaces each sample by the first of its steps.
    void prepare_steps() const {
        parallel_for(zero_, builder_.integer(2 * byte_bins), [&](Number index) {
            counters_.store(first_step + index, {as_counter(index >> 8)});
        });
        parallel_for(zero_, channel_.extent.x * channel_.extent.y, [&](Number index) {
            const Number sample = float_from_bits(channel_.cells[channel_.samples + index]);
            channel_.cells.store(channel_.samples + index,
                                 {first_step + byte_bins - unorm_code(sample, 8)});
        });
    }

    /// The row above the first counts as a copy of it.
    Number steps_at(Number column, Number row) const {
        return channel_.cells[channel_.samples + max(row, 0) * channel_.extent.x + column];
    }

    static Number histogram_of(Number column) { return column * byte_bins + first_of_columns; }

    /// Counts the rows of a window that lies one row above the block.
    void start_column(Number column) const {
        for_each_bin([&](Number bin) {
            ir::Variable count(as_counter(zero_));
            for_range(builder_.integer(-1), channel_.window.y - 1, 1, [&](Number row) {
                count.set(count.get() + counters_[steps_at(column, row) + bin]);
            });
            counters_.store(histogram_of(column) + bin, {count.get()});
        });
    }

    void rank_row(Number row) const {
        for_each_bin(
            [&](Number bin) { counters_.store(first_of_window + bin, {as_counter(zero_)}); });
        for_range(zero_, channel_.extent.x, 1, [&](Number column) {
            const Number x = column - (channel_.window.x - 1);
            move_window(column, row, select(x > 0, histogram_of(x - 1), first_step));
            only_if(x >= 0, [&] {
                channel_.cells.store(channel_.results + row * channel_.size.x + x, {find_rank()});
            });
        });
    }

    /// Moves a column's histogram down to the row, and adds it to the window's in place of another.
    void move_window(Number column, Number row, Number dropped) const {
        const Number entering = steps_at(column, row + channel_.window.y - 1);
        const Number leaving = steps_at(column, row - 1);
        const Number own = histogram_of(column);
        for_each_bin([&](Number bin) {
            const Number change = counters_[entering + bin] - counters_[leaving + bin];
            const Number count = counters_[own + bin] + change;
            const Number gain = count - counters_[dropped + bin];
            const Number total = counters_[first_of_window + bin] + gain;
            counters_.store(own + bin, {count});
            counters_.store(first_of_window + bin, {total});
        });
    }

    /// The first byte up to which the window has more values than the rank.
    Number find_rank() const {
        Number byte = zero_;
        for (std::int64_t step = byte_bins / 2; step > 0; step /= 2) {
            const Number count = counters_[byte + (first_of_window + step - 1)].to(
                ir::Scalar::i32, ir::Op::convert_unsigned);
            // Its sign says whether the count is too low. A branch would often be mispredicted.
            const Number excess = count - (channel_.rank + 1);
            byte = byte + ((excess >> 24) & step);
        }
        return byte;
    }

    const RankedChannel& channel_;
    PassBuilder& builder_;
    Number zero_;
    ir::ArrayRef counters_;
};

}  // namespace

std::int64_t byte_counters_for(std::int64_t columns) {
    return first_of_columns + columns * byte_bins;
}

void rank_bytes(const RankedChannel& channel, const UniformSlot& counters) {
    ByteRanker(channel, counters).emit();
}

}  // namespace polyglaze::image::codegen
