#pragma once

#include <functional>

#include "image/codegen/pass_builder.hpp"

// Code that loads and stores the pixels of images in buffers. A buffer's array has the stored type,
// or words if a whole pixel of halves, or on a GPU of integers, moves in one access.

namespace polyglaze::image::codegen {

// Each call of these appends the code for one pixel.
using PixelLoader = std::function<Color(const Vec2& pixel)>;
using PixelWriter = std::function<void(const Vec2& pixel, const Color& color)>;

/// Its loads clamp to the pixels that the buffer holds, and so stay inside the buffer. A load from
/// a paged image also marks the page as read, in the page table.
PixelLoader buffer_loader(PassBuilder& builder, const PassKernel::Image& image,
                          const std::string& name);

PixelWriter buffer_writer(PassBuilder& builder, const PassKernel::Image& image,
                          const std::string& name);

/// Columns of an image, cut into runs of `length` pixels from the first.
struct ColumnRuns {
    Number first;
    Number end;
    std::int64_t length = 1;
};

/// Whether the functions below take the image.
inline bool can_move_runs(const PassKernel::Image& image) {
    return image.storage == Storage::buffer && !image.is_paged;
}

/// A boolean: whether the image's buffer holds the columns, with every run of every row aligned for
/// the widest accesses that can move it.
Number holds_runs(PassBuilder& builder, const PassKernel::Image& image, const ColumnRuns& runs);

// These are for pixels in the columns, where `holds_runs` is true. Loads clamp only the row. The
// accesses to the pixels of a run become wide ones (`ir::merge_accesses`), provided that no branch
// lies between them, and that `x - runs.first` is a sum of multiples of the length and a constant.
PixelLoader run_loader(PassBuilder& builder, const PassKernel::Image& image,
                       const ColumnRuns& runs);
PixelWriter run_writer(PassBuilder& builder, const PassKernel::Image& image,
                       const ColumnRuns& runs);

/// A float as it is stored in a sample of 8 or 16 bits, in the low bits of a word.
Number sample_code(Number sample, SampleType type);

}  // namespace polyglaze::image::codegen
