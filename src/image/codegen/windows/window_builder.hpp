#pragma once

#include <array>
#include <optional>

#include "image/codegen/pixel_evaluator.hpp"

// What the kernels that slide a window share. There is one for each kind of window and of device:
//
//                     On a CPU        On a GPU
//   mean, min, max    sliding_rows    sliding_bands
//   rank              rank_blocks     rank_planes; for long windows, rank_runs
//
// They work on the *distinct* channels of the window's input, so grey counts once, and an alpha
// that is known to be 1 not at all.

namespace polyglaze::image::codegen {

class WindowBuilder {
public:
    WindowBuilder(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                  const PixelWriter& write);

    PassBuilder& pass() const { return builder_; }
    const PassKernel::Window& kernel() const { return window_; }

    /// One of the kernel's integer arguments.
    Number argument(const UniformSlot& slot, std::string_view name) const {
        return builder_.integers(slot, name)[0];
    }

    /// The pixels of this work group.
    const KernelRect& block() const { return block_; }

    Vec2 reach() const { return builder_.integer_pair(window_.reach, "reach"); }
    Number image_width() const;
    std::size_t channels() const { return distinct_.size(); }

    /// The distinct channels of the window's input. The pixel may lie outside the image.
    Numbers read(const Vec2& pixel) const;

    /// Takes the window's value in each distinct channel through the rest of the pass, to its
    /// output. Nothing is stored unless `is_wanted`.
    void write(const Vec2& pixel, const Numbers& values, Number is_wanted) const;

    // For a mean, a minimum or a maximum.

    Number join(Number a, Number b) const;
    Numbers join(const Numbers& a, const Numbers& b) const;

    /// The window's value, given all its `count` values joined.
    Number finish(Number joined, Number count) const;

private:
    Color read_color(const Vec2& pixel) const;
    void find_distinct_channels();

    PassBuilder& builder_;
    const PassKernel& kernel_;
    const PassKernel::Window& window_;
    PixelEvaluator& pixels_;
    const PixelWriter& write_;
    KernelRect block_;
    std::vector<std::size_t> distinct_;  // The first channel that has each distinct value.

    // For each channel, an index into `distinct_`. None for an alpha that is known to be 1.
    std::array<std::optional<std::size_t>, 4> source_of_;
};

/// On a CPU, fills the overshoot of a row that ends before the cell `end` with the row's last
/// value. The stages after a window must see real pixels there, or a filter's loop might never end.
void repeat_last_cell(const ir::ArrayRef& cells, Number end);

/// Emits the kernel of a pass in which a window slides.
void emit_sliding_window(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                         const PixelWriter& write);

}  // namespace polyglaze::image::codegen
