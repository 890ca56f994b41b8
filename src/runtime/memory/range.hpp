#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace polyglaze::runtime {

/// Bytes from `begin` up to but not including `end`. By default, all that there are.
struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = std::numeric_limits<std::uint64_t>::max();

    std::uint64_t size() const { return end - begin; }
    bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
    bool covers(const Range& other) const { return begin <= other.begin && other.end <= end; }

    /// They must meet.
    Range intersection(const Range& other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }

    Range shifted(std::uint64_t by) const { return {begin + by, end + by}; }

    Range hull(const Range& other) const {
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }

    bool operator==(const Range& other) const = default;
};

class RangeSet {
public:
    bool empty() const { return ranges_.empty(); }
    bool overlaps(const Range& range) const;
    bool covers(const Range& range) const;

    /// In order, and no two touch.
    const std::vector<Range>& ranges() const { return ranges_; }

    /// The parts of `range` that are in the set.
    std::vector<Range> within(const Range& range) const;

    /// The parts that are not.
    std::vector<Range> gaps(const Range& range) const;

    void add(const Range& range);
    void remove(const Range& range);

private:
    std::vector<Range>::const_iterator first_ending_after(std::uint64_t position) const;

    std::vector<Range> ranges_;
};

}  // namespace polyglaze::runtime
