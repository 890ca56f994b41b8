#pragma once

#include "base/scratch_file.hpp"
#include "image/page_grid.hpp"
#include "image/ports.hpp"

namespace polyglaze::image {

/// An image on the disk, in pages, so that it can be read in any direction. The packing must be
/// interleaved.
class Spool final : public Feed, public Outlet {
public:
    explicit Spool(const Size& size) : grid_(size) {}

    Fill reader(const Rect& area, const Packing& packing) override;
    Drain writer(const Rect& area, const Packing& packing) override;

private:
    PageGrid grid_;
    std::shared_ptr<const base::ScratchFile> file_ = std::make_shared<base::ScratchFile>();
};

}  // namespace polyglaze::image
