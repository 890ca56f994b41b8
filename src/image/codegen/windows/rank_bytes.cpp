#include "image/codegen/windows/rank_bytes.hpp"

namespace polyglaze::image::codegen {
namespace {

constexpr std::int64_t byte_bins = 256;

/// So many windows' histograms are made before any is searched. A search right after the stores
/// would have to wait for them, and could not overlap the next one.
constexpr std::int64_t windows_in_batch = 16;

Number as_integer(Number integer, ir::Scalar type) {
    return integer.to(type, ir::Op::convert_unsigned);
}

class ByteRanker {
public:
    ByteRanker(const RankedChannel& channel, const UniformSlot& counters)
        : channel_(channel),
          builder_(channel.builder),
          cells_(channel.cells),
          zero_(builder_.integer(0)),
          columns_(builder_.dynamic_array(ir::Scalar::i8, counters, "columns")),
          windows_(
              builder_.shared_array(ir::Scalar::i16, windows_in_batch * byte_bins, "windows")) {}

    void emit() const {
        parallel_for(channel_.samples, channel_.samples + channel_.extent.x * channel_.extent.y,
                     [&](Number cell) {
                         cells_.store(cell, {unorm_code(float_from_bits(cells_[cell]), 8)});
                     });
        for_each_bin([&](Number bin) { columns_.store(bin, {as_integer(zero_, ir::Scalar::i8)}); });
        for_range(zero_, channel_.extent.x, 1, [&](Number column) { start_column(column); });
        for_range(zero_, channel_.size.y, 1, [&](Number row) { rank_row(row); });
        parallel_for(channel_.results, channel_.results + channel_.size.x * channel_.size.y,
                     [&](Number cell) {
                         cells_.store(cell, {float_bits(from_unorm_code(cells_[cell], 8))});
                     });
    }

private:
    void for_each_bin(const std::function<void(Number)>& body) const {
        parallel_for(zero_, builder_.integer(byte_bins), body);
    }

    Number cell_of(Number column, Number row) const {
        return channel_.samples + row * channel_.extent.x + column;
    }

    /// A sample counts in the bins from its own on. This is 1 for the bins before those, else 0.
    static Number is_before(Number bin, Number sample) {
        const Number place = as_integer(bin, ir::Scalar::i8);
        return select(place.is_below_unsigned(as_integer(sample, ir::Scalar::i8)), place.literal(1),
                      0);
    }

    /// The first counter of a column's histogram. Those of the columns before the first are zero.
    static Number histogram_of(Number column) { return max(column + 1, 0) * byte_bins; }

    /// The first counter of the histogram of the window that ends in a column.
    static Number window_at(Number column) { return (column & (windows_in_batch - 1)) * byte_bins; }

    /// Counts the rows of a window that lies one row above the block, with the first row twice.
    void start_column(Number column) const {
        for_each_bin([&](Number bin) {
            const Number all = as_integer(channel_.window.y, ir::Scalar::i8);
            ir::Variable count(all - is_before(bin, cells_[cell_of(column, zero_)]));
            ir::Variable cell(cell_of(column, zero_));
            for_range(builder_.integer(1), channel_.window.y, 1, [&](Number /*row*/) {
                count.set(count.get() - is_before(bin, cells_[cell.get()]));
                cell.set(cell.get() + channel_.extent.x);
            });
            columns_.store(histogram_of(column) + bin, {count.get()});
        });
    }

    void rank_row(Number row) const {
        for_each_bin([&](Number bin) {
            windows_.store(window_at(zero_ - 1) + bin, {as_integer(zero_, ir::Scalar::i16)});
        });
        const Number first_whole = channel_.window.x - 1;
        const Number results = channel_.results + row * channel_.size.x - first_whole;
        for_range(zero_, channel_.extent.x, windows_in_batch, [&](Number first) {
            const Number end = min(first + windows_in_batch, channel_.extent.x);
            for_range(first, end, 1, [&](Number column) { move_window(column, row); });
            for_range(max(first, first_whole), end, 1, [&](Number column) {
                cells_.store(results + column, {find_rank(window_at(column))});
            });
        });
    }

    /// Moves a column's histogram down to the row, and then the window right to that column.
    void move_window(Number column, Number row) const {
        const Number entering = cells_[cell_of(column, row + channel_.window.y - 1)];
        const Number leaving = cells_[cell_of(column, max(row - 1, 0))];
        const Number own = histogram_of(column);
        const Number dropped = histogram_of(column - channel_.window.x);
        for_each_bin([&](Number bin) {
            const Number kept = columns_[own + bin] + is_before(bin, leaving);
            const Number count = kept - is_before(bin, entering);
            const Number lost = as_integer(columns_[dropped + bin], ir::Scalar::i16);
            const Number rest = windows_[window_at(column - 1) + bin] - lost;
            columns_.store(own + bin, {count});
            windows_.store(window_at(column) + bin, {rest + as_integer(count, ir::Scalar::i16)});
        });
    }

    /// The first byte up to which a window has more values than the rank.
    Number find_rank(Number window) const {
        Number bin = window;
        for (std::int64_t step = byte_bins / 2; step > 0; step /= 2) {
            const Number count = as_integer(windows_[bin + (step - 1)], ir::Scalar::i32);
            // Its sign says whether the count is too low. A branch would often be mispredicted.
            const Number excess = count - (channel_.rank + 1);
            bin = bin | ((excess >> 24) & step);
        }
        return bin - window;
    }

    const RankedChannel& channel_;
    PassBuilder& builder_;
    ir::ArrayRef cells_;
    Number zero_;
    ir::ArrayRef columns_;
    ir::ArrayRef windows_;
};

}  // namespace

std::int64_t byte_counters_for(std::int64_t columns) {
    return (columns + 1) * byte_bins;
}

void rank_bytes(const RankedChannel& channel, const UniformSlot& counters) {
    ByteRanker(channel, counters).emit();
}

}  // namespace polyglaze::image::codegen
