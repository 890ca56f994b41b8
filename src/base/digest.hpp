#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace polyglaze::base {

/// A 128-bit hash. It guards against accidents, not against forgery.
using Digest = std::array<std::uint64_t, 2>;

Digest digest(std::string_view bytes);
std::string to_hex(const Digest& digest);

}  // namespace polyglaze::base
