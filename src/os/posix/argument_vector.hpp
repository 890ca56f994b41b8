#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace polyglaze::os {

/// Pointers to `words`, followed by a null pointer, as `exec` and `posix_spawn` take them.
inline std::vector<char*> argument_vector(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

}  // namespace polyglaze::os
