#pragma once

#include <cstddef>

namespace polyglaze::base {

/// Copies runs of bytes that this core will not read again. Long runs go past the cache, which
/// saves reading the destination first. Other threads may see the bytes only after it is destroyed.
class BulkCopy {
public:
    BulkCopy() = default;
    ~BulkCopy();

    BulkCopy(const BulkCopy&) = delete;
    BulkCopy& operator=(const BulkCopy&) = delete;

    void operator()(std::byte* to, const std::byte* from, std::size_t bytes) const;
};

}  // namespace polyglaze::base
