#pragma once

#include "drivers/registry.hpp"

// The CUDA driver's entry in the registry, and what the public API needs of it.

namespace polyglaze::cuda {

inline constexpr const char* api_name = "cuda";

drivers::Driver driver();

/// CUDA's number of the device with that `hal::Adapter::native_handle`.
int ordinal_of(void* native_handle);

// These take a device that this driver has opened.

/// The stream of the kernels that use none of the application's memory.
void* own_stream(hal::Device& device);

/// Has the work that the application queues in `stream` from now on wait for the fences. Returns a
/// fence that has ended.
hal::FencePtr make_stream_wait(hal::Device& device, void* stream, hal::After after);

/// What keeps this driver's device memory allocated. Null if the memory is the application's.
std::shared_ptr<void> owner_of(const hal::Memory& memory);

}  // namespace polyglaze::cuda
