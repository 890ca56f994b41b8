#include "image/codegen/windows/row_windows.hpp"

#include <algorithm>
#include <bit>

namespace polyglaze::image::codegen {

/// The padding of the stride puts the cells of neighboring invocations in different banks, whether
/// they are adjacent or a band apart.
RowWindows::RowWindows(const WindowBuilder& window)
    : window_(window),
      builder_(window.pass()),
      shape_(window.reach().x),
      bands_(window.kernel().group.invocations),
      words_(std::min(window.kernel().group.words_per_cell,
                      static_cast<std::int64_t>(std::bit_ceil(window.channels())))),
      stride_(bands_ + 4 / words_),
      band_(builder_.invocation_id(0)),
      cells_(builder_.shared_array(ir::Scalar::f32, band_pixels * stride_ * words_, "cells")),
      totals_(builder_.shared_array(ir::Scalar::f32, bands_ * words_, "band_totals")),
      heads_(builder_.shared_array(ir::Scalar::f32, bands_ * words_, "band_heads")) {}

/// If a pixel has more words than a cell, they take turns. If it has fewer, the last is repeated.
Band RowWindows::join_windows(const Band& cells) const {
    const std::int64_t all_words = std::ssize(cells.front());
    Band windows(cells.size());
    for (std::int64_t first = 0; first < all_words; first += words_) {
        Band part(cells.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            for (std::int64_t word = first; word < first + words_; ++word) {
                part[i].push_back(cells[i][std::min(word, all_words - 1)]);
            }
        }
        part = join_some_words(part);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            std::copy_n(part[i].begin(), std::min(words_, all_words - first),
                        std::back_inserter(windows[i]));
        }
    }
    return windows;
}

/// No barrier is needed between two calls, since an invocation first stores the very cells that it
/// has loaded last.
Band RowWindows::join_some_words(const Band& cells) const {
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
        windows.push_back(cells_.load(index_of_own(i), words_));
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
    const Number last_band = (bands_ - 1) - (offset + (count - 1)) / band_pixels;
    const Number band = min(band_, last_band);
    Band cells;
    for (std::int64_t i = 0; i < count; ++i) {
        cells.push_back(cells_.load(band + index_of(offset + i), words_));
    }
    return cells;
}

/// Joins what all the windows that start in this invocation's band have in common.
Numbers RowWindows::join_middle() const {
    const Number first = min(band_ + 1, (bands_ - 1) - shape_.whole_bands);
    ir::Variables middle(heads_.load(first + shape_.whole_bands, words_));
    for_range(builder_.integer(0), shape_.whole_bands, 1, [&](Number i) {
        middle.set(window_.join(middle.get(), totals_.load(first + i, words_)));
    });
    return middle.get();
}

}  // namespace polyglaze::image::codegen
