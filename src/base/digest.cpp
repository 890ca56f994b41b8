#include "base/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace polyglaze::base {

Digest digest(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.high64, hash.low64};
}

std::string to_hex(const Digest& digest) {
    return fmt::format("{:016x}{:016x}", digest[0], digest[1]);
}

}  // namespace polyglaze::base
