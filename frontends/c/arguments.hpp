#pragma once

// Converts lists of `pgz_argument` to the arguments of filters and kernels.

#include <vector>

#include "polyglaze/image.hpp"
#include "polyglaze/kernel.hpp"
#include "polyglaze/polyglaze.h"

namespace polyglaze::c {

std::vector<Argument> filter_arguments(const pgz_argument* arguments, std::size_t count);
std::vector<KernelArgument> kernel_arguments(const pgz_argument* arguments, std::size_t count);

}  // namespace polyglaze::c
