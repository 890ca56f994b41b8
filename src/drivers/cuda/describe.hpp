#pragma once

#include "drivers/cuda/api.hpp"
#include "hal/description.hpp"

namespace polyglaze::cuda {

/// Raises `no_device`, with the reason, for a card that we cannot use.
hal::Description describe(Ordinal device);

/// Raises `no_device` if a call that needs no context has failed.
void check_query(Status status, std::string_view call);

}  // namespace polyglaze::cuda
