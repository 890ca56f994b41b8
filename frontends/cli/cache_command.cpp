#include <fmt/format.h>

#include "commands.hpp"
#include "polyglaze/diagnostics.hpp"
#include "values.hpp"

namespace polyglaze::cli {

void print_cache() {
    const CacheInfo cache = cache_info();
    const std::string folder = cache.directory.string();
    fmt::print("folder: {}\n", folder.empty() ? "none; set POLYGLAZE_CACHE_DIR" : folder);
    fmt::print("entries: {}\n", cache.entries);
    fmt::print("size: {}\n", format_byte_count(cache.bytes));
    fmt::print("limit: {}\n", format_byte_count(cache.limit));
}

void empty_cache() {
    clear_cache();
    print_cache();
}

}  // namespace polyglaze::cli
