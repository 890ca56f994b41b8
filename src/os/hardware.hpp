#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// What the system tells about the machine, without loading any driver.

namespace polyglaze::os {

struct Processor {
    std::string vendor;
    std::string name;
    std::string model;  ///< Tells apart the generations of cores that share a name.

    // One core's data caches. 0 if the system does not tell.
    std::uint64_t l1_cache_bytes = 0;
    std::uint64_t l2_cache_bytes = 0;
};

Processor describe_processor();

/// Whether the system has a device file through which a driver could reach a GPU. If not, drivers
/// that also have a software device can offer only that.
bool has_gpu_device_files();

/// Whether it has one through which NVIDIA's own driver could.
bool has_nvidia_device_files();

/// Asks the system to back a large block of memory with huge pages, which makes touching it for the
/// first time several times faster. It does nothing for a small block.
void prefer_huge_pages(std::byte* first, std::size_t bytes) noexcept;

}  // namespace polyglaze::os
