#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "status.hpp"

namespace polyglaze::icd {

/// What a clGet...Info call gives.
struct Answer {
    template <class Element>
    static Answer array(std::span<const Element> elements) {
        return {{reinterpret_cast<const char*>(elements.data()), elements.size_bytes()}};
    }

    /// The type is always spelt out, since the application relies on its size.
    template <class Value>
    static Answer of(const std::type_identity_t<Value>& value) {
        return array<Value>({&value, 1});
    }

    static Answer text(std::string_view letters) { return {std::string(letters) + '\0'}; }

    void deliver(std::size_t room, void* value, std::size_t* size) const {
        if (value != nullptr) {
            require(room >= bytes.size(), CL_INVALID_VALUE);
            std::ranges::copy(bytes, static_cast<char*>(value));
        }
        if (size != nullptr) {
            *size = bytes.size();
        }
    }

    std::string bytes;
};

/// For the calls that list things by count: clGetPlatformIDs and its kin.
template <class Element>
void deliver_list(std::span<const Element> elements, cl_uint room, Element* list, cl_uint* count) {
    if (list != nullptr) {
        std::ranges::copy(elements.first(std::min<std::size_t>(room, elements.size())), list);
    }
    if (count != nullptr) {
        *count = static_cast<cl_uint>(elements.size());
    }
}

}  // namespace polyglaze::icd
