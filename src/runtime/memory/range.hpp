#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/object_pool.hpp"

// Ranges of bytes in a buffer, and sets of them.

namespace polyglaze::runtime {

/// The bytes from `begin` up to but not including `end`. The default range covers any buffer.
struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = std::numeric_limits<std::uint64_t>::max();

    std::uint64_t size() const { return end - begin; }
    bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
    bool covers(const Range& other) const { return begin <= other.begin && other.end <= end; }

    /// The two ranges must overlap.
    Range intersection(const Range& other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }

    Range shifted(std::uint64_t by) const { return {begin + by, end + by}; }

    /// The smallest range that covers both.
    Range hull(const Range& other) const {
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }

    bool operator==(const Range& other) const = default;
};

using Ranges = base::PooledVector<Range, 2>;

/// A set of bytes, kept as sorted ranges that neither overlap nor touch.
class RangeSet {
public:
    bool empty() const { return ranges_.empty(); }
    bool overlaps(const Range& range) const;
    bool covers(const Range& range) const;

    const Ranges& ranges() const { return ranges_; }

    /// The parts of `range` that are in the set.
    Ranges within(const Range& range) const;

    /// The parts of `range` that are not in the set.
    Ranges gaps(const Range& range) const;

    void add(const Range& range);
    void remove(const Range& range);

private:
    Ranges::const_iterator first_ending_after(std::uint64_t position) const;

    Ranges ranges_;
};

}  // namespace polyglaze::runtime
