#include "handles.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

const char* pgz_version() {
    return version().data();  // The view is of a literal, so it ends with a null.
}

pgz_status pgz_clear_cache() {
    return guarded(clear_cache);
}

pgz_status pgz_start_trace() {
    return guarded(start_trace);
}

pgz_status pgz_finish_trace(const char* path) {
    return guarded([&] { finish_trace(non_null(path, "path")); });
}
