#pragma once

#include <netpbm/pam.h>

#include <cstdint>
#include <functional>

#include "formats/codec.hpp"

// PBM, PGM and PPM through libnetpbm. Rows of whole bytes are copied without it, since it takes
// eight bytes for each sample and only one thread can use it at a time.

namespace polyglaze::cli {

/// The `Page::layout` of a file whose white is not the largest value of its type.
struct PnmLayout {
    std::uint32_t maxval;
};

/// Calls libnetpbm, and raises its reason if it fails. libnetpbm then leaves `call` by `longjmp`,
/// so `call` must own nothing.
void call_netpbm(const std::function<void()>& call);

OpenDecoder open_pnm;

}  // namespace polyglaze::cli
