#include "files/page_pipe.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace polyglaze::cli {
namespace {

/// The ring buffer holds about a tile, so that the render seldom waits while a device is idle.
constexpr std::int64_t ring_bytes = 8 << 20;

std::runtime_error render_stopped() {
    return std::runtime_error("the render has stopped");
}

}  // namespace

template <class Condition>
bool PagePipe::wait_for(std::unique_lock<std::mutex>& lock, const Condition& condition) {
    changed_.wait(lock, [&] { return is_closed_ || condition(); });
    return !is_closed_;
}

std::byte* PagePipe::row_address(std::int64_t row) const {
    const ImageView& ring = ring_->view();
    return ring_->bytes().data() + row % ring.height * row_bytes(ring.width, ring.format);
}

bool PagePipe::push_page(const Page& page) {
    std::unique_lock lock(mutex_);
    if (!wait_for(lock, [&] { return rows_read_ == page_.height; })) {
        return false;
    }
    const std::int64_t rows = ring_bytes / row_bytes(page.width, page.format);
    ring_.emplace(page.width, std::clamp<std::int64_t>(rows, 1, page.height), page.format);
    page_ = page;
    rows_pushed_ = 0;
    rows_read_ = 0;
    ++pages_pushed_;
    changed_.notify_all();
    return true;
}

bool PagePipe::push_rows(const ConstImageView& rows) {
    const auto* const from = static_cast<const std::byte*>(rows.data);
    const std::int64_t bytes = row_bytes(rows.width, rows.format);
    const auto has_free_row = [&] { return rows_pushed_ - rows_read_ < ring_->view().height; };
    std::unique_lock lock(mutex_);
    for (std::int64_t done = 0; done < rows.height;) {
        if (!wait_for(lock, has_free_row)) {
            return false;
        }
        for (; done < rows.height && has_free_row(); ++done) {
            std::memcpy(row_address(rows_pushed_++), from + done * bytes, bytes);
        }
        changed_.notify_all();
    }
    return true;
}

Page PagePipe::open_page(int index) {
    std::unique_lock lock(mutex_);
    if (!wait_for(lock, [&] { return pages_pushed_ > index; })) {
        throw render_stopped();
    }
    return page_;
}

void PagePipe::read_rows(const ImageView& rows) {
    auto* const to = static_cast<std::byte*>(rows.data);
    const std::int64_t bytes = row_bytes(rows.width, rows.format);
    const auto has_row = [&] { return rows_read_ < rows_pushed_; };
    std::unique_lock lock(mutex_);
    for (std::int64_t done = 0; done < rows.height;) {
        if (!wait_for(lock, has_row)) {
            throw render_stopped();
        }
        for (; done < rows.height && has_row(); ++done) {
            std::memcpy(to + done * bytes, row_address(rows_read_++), bytes);
        }
        // Wake the render only once the buffer is half empty. Waking it for every row would take
        // longer than copying the row.
        if (2 * (rows_pushed_ - rows_read_) <= ring_->view().height) {
            changed_.notify_all();
        }
    }
}

void PagePipe::close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
}

}  // namespace polyglaze::cli
