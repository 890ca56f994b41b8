#include "runtime/memory/range.hpp"

namespace polyglaze::runtime {

Ranges::const_iterator RangeSet::first_ending_after(std::uint64_t position) const {
    return std::ranges::upper_bound(ranges_, position, {}, &Range::end);
}

bool RangeSet::overlaps(const Range& range) const {
    const auto first = first_ending_after(range.begin);
    return first != ranges_.end() && first->overlaps(range);
}

bool RangeSet::covers(const Range& range) const {
    const auto first = first_ending_after(range.begin);
    return first != ranges_.end() && first->covers(range);
}

Ranges RangeSet::within(const Range& range) const {
    Ranges parts;
    for (auto next = first_ending_after(range.begin);
         next != ranges_.end() && next->overlaps(range); ++next) {
        parts.push_back(next->intersection(range));
    }
    return parts;
}

Ranges RangeSet::gaps(const Range& range) const {
    RangeSet rest;
    rest.add(range);
    for (const Range& part : within(range)) {
        rest.remove(part);
    }
    return rest.ranges_;
}

void RangeSet::add(const Range& range) {
    if (covers(range)) {
        return;
    }
    const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
    const auto end = std::ranges::upper_bound(ranges_, range.end, {}, &Range::begin);
    const Range joined = first == end ? range : range.hull(*first).hull(*std::prev(end));
    ranges_.insert(ranges_.erase(first, end), joined);
}

void RangeSet::remove(const Range& range) {
    if (!overlaps(range)) {
        return;
    }
    const auto first = first_ending_after(range.begin);
    const auto end = std::lower_bound(first, ranges_.cend(), range.end,
                                      [](const Range& old, auto at) { return old.begin < at; });
    const Range before{first->begin, range.begin};
    const Range after{range.end, std::prev(end)->end};
    auto position = ranges_.erase(first, end);
    for (const Range& rest : {after, before}) {
        if (rest.begin < rest.end) {
            position = ranges_.insert(position, rest);
        }
    }
}

}  // namespace polyglaze::runtime
