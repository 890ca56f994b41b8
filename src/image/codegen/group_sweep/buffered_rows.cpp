#include "image/codegen/group_sweep/buffered_rows.hpp"

#include <algorithm>
#include <bit>

namespace polyglaze::image::codegen {
namespace {

std::size_t samples_in_element_for(std::size_t samples) {
    return std::min(std::bit_ceil(samples), ir::max_run_length);
}

}  // namespace

std::vector<std::optional<SharedRows>> SharedRows::declare(PassBuilder& builder,
                                                           const PassKernel& kernel,
                                                           std::span<const std::size_t> samples) {
    const SweepLayout& loops = kernel.sweep.layout;
    const auto elements_of = [&](std::size_t loop, std::size_t samples_in_element) {
        const std::size_t planes = (samples[loop] + samples_in_element - 1) / samples_in_element;
        return static_cast<std::int64_t>(planes) * loops[loop].shared_rows *
               loops[loop].stride(kernel.blocks.width);
    };
    const auto allocate = [&](std::int64_t elements, std::size_t samples_in_element) {
        const std::int64_t length =
            std::max<std::int64_t>(elements, 1) * static_cast<std::int64_t>(samples_in_element);
        return Memory{builder.shared_array(ir::Scalar::f32, length, "rows"), samples_in_element};
    };

    // Overlaid rows share one array. Those of one phase lie behind each other in it.
    std::size_t in_overlay = 1;
    for (std::size_t loop = 0; loop < samples.size(); ++loop) {
        const std::size_t wanted = samples_in_element_for(samples[loop]);
        in_overlay = std::max(in_overlay, loops[loop].is_overlaid ? wanted : 1);
    }
    std::vector<std::int64_t> starts(samples.size());
    std::vector<std::int64_t> ends(loops.back().phase + 1);  // By phase.
    for (std::size_t loop = 0; loop < samples.size(); ++loop) {
        starts[loop] = ends[loops[loop].phase];
        ends[loops[loop].phase] += loops[loop].is_overlaid ? elements_of(loop, in_overlay) : 0;
    }
    const ir::ArrayRef overlay = allocate(std::ranges::max(ends), in_overlay).array;

    std::vector<std::optional<SharedRows>> rows(samples.size());
    for (std::size_t loop = 0; loop < samples.size(); ++loop) {
        if (loops[loop].shared_rows > 0) {
            const std::size_t in_own = samples_in_element_for(samples[loop]);
            const Memory memory = loops[loop].is_overlaid
                                      ? Memory{overlay, in_overlay, starts[loop]}
                                      : allocate(elements_of(loop, in_own), in_own);
            rows[loop] = SharedRows(memory, loops[loop], kernel.blocks);
        }
    }
    return rows;
}

SharedRows::SharedRows(const Memory& memory, const LoopLayout& loop,
                       const PassKernel::Blocks& blocks)
    : memory_(memory),
      rows_(loop.shared_rows),
      history_(loop.shared_rows - blocks.height),
      margin_(loop.margin),
      stride_(loop.stride(blocks.width)) {}

/// The horizontal offset is added last, so that the taps of a row share the rest of the sum.
Number SharedRows::index_of(const Cell& cell, Number row, Number rows_before,
                            std::size_t sample) const {
    Number place = row;
    if (history_ > 0 && std::has_single_bit(static_cast<std::uint64_t>(rows_))) {
        place = (row + rows_before) & (rows_ - 1);
    } else if (history_ > 0) {
        const Number oldest = (rows_before + (rows_ - history_)).apply(ir::Op::urem, rows_);
        const Number unwrapped = row + (oldest + history_);
        place = unwrapped.apply(ir::Op::umin, unwrapped - rows_);
    }
    const auto plane = static_cast<std::int64_t>(sample / memory_.samples_in_element);
    const std::int64_t origin = memory_.first_element + plane * rows_ * stride_ + margin_;
    return place * stride_ + cell.run.x + (cell.offset.x + origin);
}

void SharedRows::store(const Cell& cell, Number rows_before, Numbers samples) const {
    const std::size_t length = memory_.samples_in_element;
    while (samples.size() % length != 0) {
        samples.push_back(samples.back());
    }
    for (std::size_t first = 0; first < samples.size(); first += length) {
        const auto element = std::span(samples).subspan(first, length);
        memory_.array.store(index_of(cell, cell.run.y + cell.offset.y, rows_before, first),
                            {element.begin(), element.end()});
    }
}

Numbers SharedRows::load(const Cell& cell, Number rows_before, const ValidRows& valid,
                         std::size_t count) const {
    const Number wanted = cell.run.y + cell.offset.y;
    const Number row = history_ > 0 ? clamp(wanted, valid.first, valid.last) : wanted;
    Numbers samples;
    while (samples.size() < count) {
        const Numbers element = memory_.array.load(index_of(cell, row, rows_before, samples.size()),
                                                   memory_.samples_in_element);
        samples.insert(samples.end(), element.begin(), element.end());
    }
    samples.erase(samples.begin() + static_cast<std::ptrdiff_t>(count), samples.end());
    return samples;
}

RegisterWindow::RegisterWindow(PassBuilder& builder, std::size_t samples, std::int64_t history,
                               std::int64_t block_rows)
    : builder_(&builder), history_(history), block_rows_(block_rows) {
    while (arrays_.size() < samples) {
        arrays_.push_back(builder.array_of_run(ir::Scalar::f32, history + block_rows, "window"));
        for (std::int64_t row = 0; row < history; ++row) {
            arrays_.back().store(builder.integer(row), {builder.real(0)});
        }
    }
}

void RegisterWindow::shift() const {
    for (const ir::ArrayRef& array : arrays_) {
        for (std::int64_t place = 0; place < history_; ++place) {
            array.store(builder_->integer(place), {array[place + block_rows_]});
        }
    }
}

void RegisterWindow::add(Number row, const Numbers& samples) const {
    for (std::size_t sample = 0; sample < arrays_.size(); ++sample) {
        arrays_[sample].store(row + history_, {samples[sample]});
    }
}

void RegisterWindow::repeat_edges(const ValidRows& valid) const {
    const auto replace_if = [&](Number is_outside, std::int64_t place, std::int64_t neighbor) {
        for (const ir::ArrayRef& array : arrays_) {
            array.store(builder_->integer(place),
                        {select(is_outside, array[neighbor], array[place])});
        }
    };
    const std::int64_t length = history_ + block_rows_;
    only_if((valid.first > -history_) | (valid.last < block_rows_ - 1), [&] {
        for (std::int64_t place = length - 1; place-- > 0;) {
            replace_if(valid.first > place - history_, place, place + 1);
        }
        for (std::int64_t place = 1; place < length; ++place) {
            replace_if(valid.last < place - history_, place, place - 1);
        }
    });
}

Numbers RegisterWindow::load(Number row) const {
    Numbers samples;
    for (const ir::ArrayRef& array : arrays_) {
        samples.push_back(array[row + history_]);
    }
    return samples;
}

}  // namespace polyglaze::image::codegen
