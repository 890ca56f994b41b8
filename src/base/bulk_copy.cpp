#include "base/bulk_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace polyglaze::base {

#ifdef __SSE2__

BulkCopy::~BulkCopy() {
    _mm_sfence();
}

// memcpy uses non-temporal stores too, but only for a single run that is larger than the cache.
void BulkCopy::operator()(std::byte* to, const std::byte* from, std::size_t bytes) const {
    constexpr std::size_t cache_line = 64;
    constexpr std::size_t page = 4096;
    constexpr std::size_t long_run = 1024;
    std::size_t done = 0;
    if (bytes >= long_run) {
        done = (cache_line - reinterpret_cast<std::uintptr_t>(to) % cache_line) % cache_line;
        std::memcpy(to, from, done);
        for (; done + cache_line <= bytes; done += cache_line) {
            // The hardware's own prefetching stops at the end of each page.
            __builtin_prefetch(from + std::min(done + page, bytes), 0, 2);
            const auto* source = reinterpret_cast<const __m128i*>(from + done);
            auto* destination = reinterpret_cast<__m128i*>(to + done);
            for (std::size_t part = 0; part < cache_line / sizeof(__m128i); ++part) {
                _mm_stream_si128(destination + part, _mm_loadu_si128(source + part));
            }
        }
    }
    std::memcpy(to + done, from + done, bytes - done);
}

#else

BulkCopy::~BulkCopy() = default;

void BulkCopy::operator()(std::byte* to, const std::byte* from, std::size_t bytes) const {
    std::memcpy(to, from, bytes);
}

#endif

}  // namespace polyglaze::base
