#include "image/codegen/windows/rank_blocks.hpp"

#include "image/codegen/windows/rank_bytes.hpp"
#include "image/codegen/windows/rank_sorted.hpp"

namespace polyglaze::image::codegen {
namespace {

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
          has_other_values_(builder_.shared_array(ir::Scalar::i32, 4, "has_other_values")) {}

    void emit() const {
        const Number zero = builder_.integer(0);
        const Number channels = builder_.integer(static_cast<std::int64_t>(window_.channels()));
        for_range(zero, channels, 1,
                  [&](Number channel) { has_other_values_.store(channel, {zero}); });
        for_range(zero, extent_.y, 1, [&](Number row) { read_row(row); });
        for_range(zero, channels, 1, [&](Number channel) { rank_channel(channel); });
        for_range(zero, size_.y, 1, [&](Number row) { write_row(row); });
    }

private:
    Number samples_of(auto channel) const { return stride_ * channel * 2; }
    Number results_of(auto channel) const { return samples_of(channel) + stride_; }

    /// The next row overwrites this one's overshoot.
    void read_row(Number row) const {
        const Vec2 corner = block_.first - reach_;
        parallel_for(builder_.integer(0), extent_.x, [&](Number column) {
            const Numbers samples = window_.read(corner + Vec2{column, row});
            for (std::size_t channel = 0; channel < samples.size(); ++channel) {
                const Number bits = float_bits(samples[channel]);
                cells_.store(samples_of(channel) + row * extent_.x + column, {bits});
                const Number as_byte = from_unorm_code(unorm_code(samples[channel], 8), 8);
                only_if(!float_bits(as_byte).equals(bits), [&] {
                    has_other_values_.store(builder_.integer(static_cast<std::int64_t>(channel)),
                                            {builder_.integer(1)});
                });
            }
        });
    }

    void rank_channel(Number index) const {
        const Number spare = samples_of(window_.channels());
        const RankedChannel channel{.builder = builder_,
                                    .cells = cells_,
                                    .size = size_,
                                    .window = {2 * reach_.x + 1, 2 * reach_.y + 1},
                                    .extent = extent_,
                                    .rank = window_.argument(window_.kernel().rank, "rank"),
                                    .samples = samples_of(index),
                                    .results = results_of(index),
                                    .spare = {spare, spare + stride_, spare + 2 * stride_}};
        const Number are_bytes = has_other_values_[index].equals(0) &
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
    ir::ArrayRef has_other_values_;  // For each channel, whether a sample is no byte.
};

}  // namespace

void emit_rank_blocks(const WindowBuilder& window) {
    RankBlock(window).emit();
}

}  // namespace polyglaze::image::codegen
