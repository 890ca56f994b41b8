#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace polyglaze::base {

/// Destroys the links by which an object owns others of its type. Call it from that type's
/// destructor: a chain of any length is then freed in a loop, where recursion would overflow the
/// stack.
template <class Link>
void release_links(std::vector<Link>& links) {
    // The outermost destructor on this thread frees the links of all the others.
    thread_local std::vector<Link>* pending = nullptr;
    if (pending != nullptr) {
        std::ranges::move(links, std::back_inserter(*pending));
        return;
    }
    pending = &links;
    while (!links.empty()) {
        const Link last = std::move(links.back());
        links.pop_back();
    }
    pending = nullptr;
}

}  // namespace polyglaze::base
