#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "dispatch/status.hpp"

namespace polyglaze::icd {

/// The bytes that a clGet...Info call returns.
struct InfoValue {
    template <class Element>
    static InfoValue array(std::span<const Element> elements) {
        return {{reinterpret_cast<const char*>(elements.data()), elements.size_bytes()}};
    }

    /// The caller must name the type, since the application relies on its size.
    template <class Value>
    static InfoValue of(const std::type_identity_t<Value>& value) {
        return array<Value>({&value, 1});
    }

    static InfoValue text(std::string_view characters) { return {std::string(characters) + '\0'}; }

    /// Fills in the last three parameters of the call. Either pointer may be null.
    void copy_to(std::size_t capacity, void* value, std::size_t* size) const {
        if (value != nullptr) {
            require(capacity >= bytes.size(), CL_INVALID_VALUE);
            std::ranges::copy(bytes, static_cast<char*>(value));
        }
        if (size != nullptr) {
            *size = bytes.size();
        }
    }

    std::string bytes;
};

/// Fills in the parameters of a call that returns a list and a count, such as clGetPlatformIDs.
template <class Element>
void copy_list_to(std::span<const Element> elements, cl_uint capacity, Element* list,
                  cl_uint* count) {
    if (list != nullptr) {
        std::ranges::copy(elements.first(std::min<std::size_t>(capacity, elements.size())), list);
    }
    if (count != nullptr) {
        *count = static_cast<cl_uint>(elements.size());
    }
}

}  // namespace polyglaze::icd
