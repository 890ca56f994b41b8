#pragma once

#include <mutex>

#include "hal/driver.hpp"
#include "memory/image_shape.hpp"

namespace polyglaze::icd {

struct Mapping {
    std::byte* address = nullptr;
    bool is_written = false;
    Box box;  ///< For linear memory, the first axis counts bytes.
};

/// The parts of one memory object that are mapped just now. Safe from any thread.
class Mappings {
public:
    void add(const Mapping& mapping);

    /// Raises `CL_INVALID_VALUE` if nothing is mapped there.
    Mapping take(const void* address);

    cl_uint count();

    /// Host memory in which to map an object that has none of its own. It is kept, as mapping tends
    /// to be repeated.
    std::byte* shadow(std::size_t bytes);
    bool has_shadow();

private:
    std::mutex mutex_;
    std::vector<Mapping> mappings_;
    std::unique_ptr<hal::Memory> shadow_;
};

}  // namespace polyglaze::icd
