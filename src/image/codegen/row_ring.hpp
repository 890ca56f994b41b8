#pragma once

#include <map>
#include <vector>

#include "image/codegen/pixel_evaluator.hpp"

// Code that fills and reads a line buffer on a CPU: a ring of rows, with an array for each channel,
// so that the lanes of a vector are neighboring pixels. `RingGeometry` has the layout.

namespace polyglaze::image::codegen {

class RowRing {
public:
    /// The ring for a loop, whose readers need these pixels. They may lie outside the image.
    RowRing(PassBuilder& builder, const PassKernel::RowLoop& loop, const KernelRect& needed);

    /// The pixels that are to be computed: the needed ones, moved into the image.
    const KernelRect& computed() const { return computed_; }

    /// How many rows it is filled ahead of its leader.
    Number lead() const { return lead_; }

    /// The index that the cell of column 0 would have in the place of a row, which may be just
    /// above the image.
    Number origin_of(Number y) const;

    /// Stores a pixel of one of the loop's outputs. Equal channels share an array, and alpha may be
    /// left out. Each output must be stored before any other access is appended.
    void store(PassKernel::Producer output, Number index, const Color& color, bool has_alpha);

    /// Repeats the first and last pixel of a row that has been stored, as far as it will be read.
    void pad(Number y) const;

    /// The rows that a reader may use while it computes one row of its own.
    struct HeldRows {
        Number first;
        Number last;
        Number to_place;  ///< Added to a row, this gives its place in the ring, or one lap more.
    };

    /// The rows from `first` to `last`, of which the ring must have the latest.
    HeldRows held_rows(Number first, Number last) const;

    /// Loads the nearest of the held rows. `x` must be among the needed columns, or their
    /// overshoot. The color has no alpha if none was stored.
    Color load(PassKernel::Producer output, const HeldRows& rows, Number y, Number x) const;

private:
    PassBuilder& builder_;
    const PassKernel::RowLoop& loop_;
    Number lead_;
    Number rows_;
    Number stride_;
    KernelRect needed_;
    KernelRect computed_;
    Number origin_;
    std::vector<ir::ArrayRef> arrays_;
    ir::Values stored_;  // For each array, the value that was first stored in it.
    std::vector<std::pair<PassKernel::Producer, std::size_t>> owners_;  // Its output and channel.
    std::map<PassKernel::Producer, std::vector<std::size_t>> array_of_channel_;
};

}  // namespace polyglaze::image::codegen
