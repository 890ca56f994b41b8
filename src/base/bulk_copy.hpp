#pragma once

#include <cstddef>

namespace polyglaze::base {

/// A `memcpy` for bytes that this core will not read again. Long runs use non-temporal stores,
/// which bypass the cache and save reading the destination first. Other threads are sure to see the
/// bytes only after this object is destroyed.
class BulkCopy {
public:
    BulkCopy() = default;
    ~BulkCopy();

    BulkCopy(const BulkCopy&) = delete;
    BulkCopy& operator=(const BulkCopy&) = delete;

    void operator()(std::byte* to, const std::byte* from, std::size_t bytes) const;
};

}  // namespace polyglaze::base
