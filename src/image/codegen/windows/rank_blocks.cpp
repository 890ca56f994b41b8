#include "image/codegen/windows/rank_blocks.hpp"

#include "image/codegen/windows/rank_bytes.hpp"
#include "image/codegen/windows/rank_sorted.hpp"

namespace polyglaze::image::codegen {
namespace {

/// The plane of samples and the spare ones.
constexpr std::int64_t shared_planes = 3;

/// After a channel's results come the copies of the last one, whose loop overshoots too.
constexpr std::int64_t cells_after_results = 2 * row_overshoot;

class RankBlock {
public:
    explicit RankBlock(const WindowBuilder& window)
        : window_(window),
          builder_(window.pass()),
          block_(window.block()),
          reach_(window.reach()),
          size_(block_.end - block_.first),
          extent_(size_ + reach_ + reach_),
          stride_(window.argument(window.kernel().stride, "stride")),
          cells_(builder_.dynamic_array(ir::Scalar::i32, window.kernel().cells, "cells")),
          has_other_values_(builder_.shared_array(ir::Scalar::i32, 1, "has_other_values")) {}

    void emit() const {
        const Number zero = builder_.integer(0);
        const Number channels = builder_.integer(static_cast<std::int64_t>(window_.channels()));
        for_range(zero, channels, 1, [&](Number channel) {
            read_samples(channel);
            rank_channel(channel);
            repeat_last_cell(cells_, results_of(channel) + size_.x * size_.y);
        });
        for_range(zero, size_.y, 1, [&](Number row) { write_row(row); });
    }

private:
    Number results_of(auto channel) const {
        return stride_ * shared_planes + (size_.x * size_.y + cells_after_results) * channel;
    }

    /// Each channel has code of its own to read it, but all share the code that ranks.
    void read_samples(Number index) const {
        const Number zero = builder_.integer(0);
        has_other_values_.store(zero, {zero});
        for (std::size_t channel = 0; channel < window_.channels(); ++channel) {
            only_if(index.equals(static_cast<std::int64_t>(channel)), [&] {
                for_range(zero, extent_.y, 1, [&](Number row) { read_row(channel, row); });
            });
        }
    }

    /// The next row overwrites this one's overshoot.
    void read_row(std::size_t channel, Number row) const {
        const Vec2 corner = block_.first - reach_;
        parallel_for(builder_.integer(0), extent_.x, [&](Number column) {
            const Number sample = window_.read(corner + Vec2{column, row})[channel];
            cells_.store(row * extent_.x + column, {float_bits(sample)});
            const Number as_byte = from_unorm_code(unorm_code(sample, 8), 8);
            only_if(!float_bits(as_byte).equals(float_bits(sample)),
                    [&] { has_other_values_.store(builder_.integer(0), {builder_.integer(1)}); });
        });
    }

    void rank_channel(Number index) const {
        const RankedChannel channel{.builder = builder_,
                                    .cells = cells_,
                                    .size = size_,
                                    .window = {2 * reach_.x + 1, 2 * reach_.y + 1},
                                    .extent = extent_,
                                    .rank = window_.argument(window_.kernel().rank, "rank"),
                                    .samples = builder_.integer(0),
                                    .spare = {stride_, 2 * stride_},
                                    .results = results_of(index)};
        const Number are_bytes = has_other_values_[0].equals(0) &
                                 (max(channel.window.x, channel.window.y) <= max_side_for_bytes);
        only_if(are_bytes, [&] { rank_bytes(channel, window_.kernel().counters); });
        only_if(!are_bytes, [&] { rank_sorted(channel); });
    }

    void write_row(Number row) const {
        parallel_for(builder_.integer(0), size_.x, [&](Number column) {
            Numbers results;
            for (std::size_t channel = 0; channel < window_.channels(); ++channel) {
                const Number bits = cells_[results_of(channel) + row * size_.x + column];
                results.push_back(float_from_bits(bits));
            }
            window_.write(block_.first + Vec2{column, row}, results, column < size_.x);
        });
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    KernelRect block_;
    Vec2 reach_;
    Vec2 size_;
    Vec2 extent_;
    Number stride_;  // From one plane to the next.
    ir::ArrayRef cells_;
    ir::ArrayRef has_other_values_;  // Whether a sample of the current channel is not a byte.
};

}  // namespace

/// An odd number of vectors spreads the planes over the sets of the cache.
std::int64_t rank_plane_stride(const Size& extent) {
    return ((divide_up(extent.pixels(), row_overshoot) + 1) | 1) * row_overshoot;
}

std::int64_t rank_cell_count(const Size& block, const Size& extent) {
    return shared_planes * rank_plane_stride(extent) + 4 * (block.pixels() + cells_after_results);
}

void emit_rank_blocks(const WindowBuilder& window) {
    window.pass().ir_builder().program().is_interruptible = true;
    RankBlock(window).emit();
}

}  // namespace polyglaze::image::codegen
