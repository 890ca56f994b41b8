// Stands in for the library of a later release. Only the versions of its symbols matter.

#include "polyglaze/export.hpp"

namespace polyglaze {

// NOLINTNEXTLINE(misc-use-internal-linkage): the library must export it.
POLYGLAZE_API void added_in_the_next_release() {}

}  // namespace polyglaze
