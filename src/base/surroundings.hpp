#pragma once

#include <string>

namespace polyglaze::base {

/// Text that changes when the drivers that a process would find may have: with the variables that
/// drivers read, with installed libraries and cards, at a restart, and else once a day.
std::string describe_surroundings();

}  // namespace polyglaze::base
