#include "image/codegen/windows/row_windows.hpp"

#include <algorithm>
#include <bit>

namespace polyglaze::image::codegen {

namespace {

/// The cells to add to the stride, so that those of neighboring invocations lie in different banks
/// whether they are adjacent or a band apart.
std::int64_t padding_for(std::int64_t cell_bytes) {
    constexpr std::int64_t bank_bytes = 4;
    constexpr std::int64_t banks = 32;
    return banks * bank_bytes / (band_pixels * std::max(cell_bytes, bank_bytes));
}

}  // namespace

RowWindows::RowWindows(const WindowBuilder& window)
    : window_(window),
      builder_(window.pass()),
      shape_(window.reach().x),
      bands_(window.kernel().group.invocations),
      channels_(std::min(window.kernel().group.channels_per_cell,
                         static_cast<std::int64_t>(std::bit_ceil(window.channels())))),
      stride_(bands_ + padding_for(channels_ * window.kernel().group.sample_bytes)),
      band_(builder_.invocation_id(0)),
      cells_(builder_.shared_array(ir::Scalar::f32, band_pixels * stride_ * channels_, "cells")),
      totals_(builder_.shared_array(ir::Scalar::f32, bands_ * channels_, "band_totals")),
      heads_(builder_.shared_array(ir::Scalar::f32, bands_ * channels_, "band_heads")) {}

/// If a pixel has more channels than a cell, they take turns. If it has fewer, the last is
/// repeated.
Band RowWindows::join_windows(const Band& cells) const {
    const std::int64_t all_channels = std::ssize(cells.front());
    Band windows(cells.size());
    for (std::int64_t first = 0; first < all_channels; first += channels_) {
        Band part(cells.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            for (std::int64_t channel = first; channel < first + channels_; ++channel) {
                part[i].push_back(cells[i][std::min(channel, all_channels - 1)]);
            }
        }
        part = join_some_channels(part);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            std::copy_n(part[i].begin(), std::min(channels_, all_channels - first),
                        std::back_inserter(windows[i]));
        }
    }
    return windows;
}

/// No barrier is needed between two calls, since an invocation first stores the very cells that it
/// has loaded last.
Band RowWindows::join_some_channels(const Band& cells) const {
    const Number zero = builder_.integer(0);
    for (std::int64_t i = 0; i < band_pixels; ++i) {
        cells_.store(index_of_own(i), cells[i]);
    }
    builder_.ir_builder().barrier();

    const Band own = load_band(zero, band_pixels);
    const Band suffixes = suffixes_of(window_, own);
    totals_.store(band_, suffixes.front());
    heads_.store(band_, odd_prefix(prefixes_of(window_, own), shape_.remainder));
    const Band following = load_band(shape_.length, band_pixels - 1);
    const Band ends = join_ends(window_, suffixes, prefixes_of(window_, following));
    builder_.ir_builder().barrier();

    const Numbers middle = join_middle();
    for (std::int64_t i = 0; i < band_pixels; ++i) {
        cells_.store(band_ + index_of(zero + i), window_.join(ends[i], middle));
    }
    builder_.ir_builder().barrier();

    Band windows;
    for (std::int64_t i = 0; i < band_pixels; ++i) {
        windows.push_back(cells_.load(index_of_own(i), channels_));
    }
    return windows;
}

/// The cells at the same place in each band lie together.
Number RowWindows::index_of(Number cell) const {
    return (cell & (band_pixels - 1)) * stride_ + cell.apply(ir::Op::udiv, band_pixels);
}

Number RowWindows::index_of_own(std::int64_t i) const {
    return index_of(builder_.invocation_id(0)) + i * bands_ / band_pixels;
}

/// The cells from `offset` after the start of this invocation's band. The last bands, whose windows
/// pass the end of the row, read those of an earlier band instead.
Band RowWindows::load_band(Number offset, std::int64_t count) const {
    const Number last_band = builder_.integer(bands_ - 1) - (offset + (count - 1)) / band_pixels;
    const Number band = min(band_, last_band);
    Band cells;
    for (std::int64_t i = 0; i < count; ++i) {
        cells.push_back(cells_.load(band + index_of(offset + i), channels_));
    }
    return cells;
}

/// Joins what all the windows that start in this invocation's band have in common.
Numbers RowWindows::join_middle() const {
    const Number first = min(band_ + 1, builder_.integer(bands_ - 1) - shape_.whole_bands);
    ir::Variables middle(heads_.load(first + shape_.whole_bands, channels_));
    for_range(builder_.integer(0), shape_.whole_bands, 1, [&](Number i) {
        middle.set(window_.join(middle.get(), totals_.load(first + i, channels_)));
    });
    return middle.get();
}

}  // namespace polyglaze::image::codegen
