#include "files/decoder.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "errors.hpp"
#include "pixel_buffer.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

constexpr std::int64_t largest_page_edge = 1 << 24;

/// A render holds about this many rows of each input at once.
constexpr std::int64_t rows_in_flight = 128;

template <class Call>
auto naming_file(const InputFile& file, const Call& call) {
    try {
        return call();
    } catch (const std::exception& error) {
        throw cannot_read(file.name(), message_of(error));
    }
}

void check_size(const Page& page, std::uint64_t memory_budget) {
    const auto [shorter, longer] = std::minmax(page.width, page.height);
    if (shorter < 1 || longer > largest_page_edge) {
        throw std::runtime_error(fmt::format("it is {}x{}, and a side can have 1 to {} pixels",
                                             page.width, page.height, largest_page_edge));
    }
    if (page.format.channels > 4) {
        throw std::runtime_error(
            fmt::format("it has {} channels, of 4 at most", page.format.channels));
    }
    const std::uint64_t bytes =
        row_bytes(page.width, page.format) * std::min(page.height, rows_in_flight);
    if (bytes > memory_budget) {
        throw std::runtime_error(fmt::format(
            "it is {}x{}, which takes {} of memory, and the budget is {}; see --memory-limit",
            page.width, page.height, format_byte_count(bytes), format_byte_count(memory_budget)));
    }
}

}  // namespace

Decoder::Decoder(InputFile file, const ReadOptions& options)
    : file_(std::move(file)), options_(options) {
    start();
}

void Decoder::start() {
    const DecoderOptions options{.memory_budget = options_.memory_budget,
                                 .ignores_damaged_tags = options_.raw};
    reader_.reset();
    reader_ = naming_file(file_, [&] { return file_.format().open(file_.path(), options); });
    contents_ = naming_file(file_, [&] { return reader_->contents(); });
}

Page Decoder::open_page(int index) {
    if (index < next_page_) {
        start();
    }
    next_page_ = index + 1;
    return naming_file(file_, [&] {
        Page page = reader_->open_page(index);
        check_size(page, options_.memory_budget);
        return page;
    });
}

void Decoder::read_rows(const ImageView& rows) {
    stopwatch_.time([&] { naming_file(file_, [&] { reader_->read_rows(rows); }); });
}

std::optional<PixelBuffer> Decoder::read_reduced(const Page& page, const Reduction& reduction) {
    std::optional<PixelBuffer> pixels;
    stopwatch_.time([&] {
        pixels = naming_file(file_, [&] { return reader_->read_reduced(page, reduction); });
    });
    return pixels;
}

}  // namespace polyglaze::cli
