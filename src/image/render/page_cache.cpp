#include "image/render/page_cache.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {

PageCache::PageCache(Packing packing, const Size& image, std::uint64_t memory, TileSource& source)
    : grid_(image),
      packing_(std::move(packing)),
      source_(source),
      frames_(std::min<std::uint64_t>(grid_.count(), memory / packing_.bytes(PageGrid::page))) {
    const Size size{PageGrid::edge, PageGrid::edge * std::ssize(frames_)};
    frames_buffer_ = {.buffer = std::make_shared<runtime::Buffer>(packing_.bytes(size)),
                      .rect = Rect::of(size),
                      .page_table = std::make_shared<runtime::Buffer>(grid_.table_bytes())};
    fill_with_zeros(frames_buffer_.page_table, grid_.table_bytes());
    // Reads of absent pages land in the first frame.
    fill_with_zeros(frames_buffer_.buffer, packing_.bytes(PageGrid::page));
}

/// Clears the marks, and returns the marked pages that are absent.
std::vector<std::int64_t> PageCache::take_marks(std::span<Entry> table) {
    ++round_;
    std::vector<std::int64_t> missing;
    for (std::int64_t page = 0; page < std::ssize(table); ++page) {
        Entry& entry = table[page];
        if ((entry & PageGrid::was_read) == 0) {
            continue;
        }
        entry &= ~PageGrid::was_read;
        if ((entry & PageGrid::is_present) != 0) {
            frames_[entry >> PageGrid::flag_bits].last_round = round_;
        } else {
            missing.push_back(page);
        }
    }
    return missing;
}

void PageCache::load(std::int64_t page, std::size_t frame, std::span<Entry> table) {
    if (frames_[frame].page >= 0) {
        table[frames_[frame].page] = 0;
    }
    const std::uint64_t bytes = packing_.bytes(PageGrid::page);
    const runtime::HostAccess access(
        runtime::scheduler(),
        {frames_buffer_.buffer, runtime::Mode::overwrite, {frame * bytes, (frame + 1) * bytes}});
    source_.reader(grid_.rect_of(page), packing_)(access.bytes().data());
    frames_[frame] = {page, round_};
    table[page] = static_cast<Entry>(frame << PageGrid::flag_bits) | PageGrid::is_present;
}

bool PageCache::load_missing() {
    const runtime::HostAccess access(runtime::scheduler(),
                                     {frames_buffer_.page_table, runtime::Mode::write});
    const std::span table(reinterpret_cast<Entry*>(access.bytes().data()), grid_.count());
    const std::vector<std::int64_t> missing = take_marks(table);
    if (missing.empty()) {
        return false;
    }
    std::vector<std::size_t> least_recent(frames_.size());
    std::iota(least_recent.begin(), least_recent.end(), 0);
    std::erase_if(least_recent,
                  [&](std::size_t frame) { return frames_[frame].last_round == round_; });
    if (least_recent.size() < missing.size()) {
        base::fail(ErrorCode::out_of_memory,
                   "a filter reads more of an image at once than the {} pages of {}x{} pixels that "
                   "the memory limit leaves room for",
                   frames_.size(), PageGrid::edge, PageGrid::edge);
    }
    std::ranges::stable_sort(least_recent, {},
                             [&](std::size_t frame) { return frames_[frame].last_round; });
    for (std::size_t index = 0; index < missing.size(); ++index) {
        load(missing[index], least_recent[index], table);
    }
    return true;
}

}  // namespace polyglaze::image
