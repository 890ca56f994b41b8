#pragma once

#include <optional>

#include "image/codegen/group_sweep/buffered_rows.hpp"
#include "image/codegen/pixel_evaluator.hpp"

// Where in the image each invocation of a GPU's sweep works. A step is numbered by the first row
// that the last loop has in it.

namespace polyglaze::image::codegen {

/// The pixels of one work group.
struct SweepColumn {
    /// That of the running group. Columns are aligned to the image, which keeps their accesses
    /// aligned under any tiling.
    static SweepColumn locate(PassBuilder& builder, const PassKernel& kernel);

    KernelRect area;  ///< Of the whole launch.
    Number left;      ///< Of the block, with its insets.
    Number top;
    Number bottom;
};

/// The pixel that an invocation computes for one loop.
struct SweepSite {
    Cell own;   ///< Where its result belongs.
    Cell read;  ///< Where it is computed: the nearest cell for which the loop has a halo.
    Position position;
};

class SweepSites {
public:
    SweepSites(PassBuilder& builder, const PassKernel& kernel, const SweepColumn& column);

    Number first_step() const { return first_step_; }
    Number place_in_run() const { return place_in_run_; }

    /// Whether it is the last loop, or the one whose pixels that copies.
    bool is_result(std::size_t loop) const;

    /// A pixel of the invocation's run.
    SweepSite in_run(std::size_t loop, Number step) const;

    /// One of the cells beside the block, which are counted row by row.
    SweepSite in_margin(std::size_t loop, Number item, Number step) const;

    /// Whether a run lies between its loop's insets.
    Number has_halo(std::size_t loop, const Cell& own) const;

    /// `history` is how many rows above the loop's latest block are still held.
    ValidRows valid_rows(std::size_t loop, std::int64_t history, Number step) const;

private:
    Vec2 run_of(const LoopLayout& loop) const;
    std::optional<KernelRect> bounds_of(std::size_t loop) const;
    SweepSite site_at(std::size_t index, const Cell& own, Number step) const;

    PassBuilder& builder_;
    const PassKernel& kernel_;
    const PassKernel::Blocks& blocks_;
    const SweepLayout& layout_;
    SweepColumn column_;
    Number first_step_;
    Number place_in_run_;
};

}  // namespace polyglaze::image::codegen
