#pragma once

#include <memory>

#include "polyglaze/device.hpp"
#include "polyglaze/embedding.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"
#include "polyglaze/native.hpp"

// Working on the application's CUDA memory (docs/embedding.md). Polyglaze uses each card's primary
// context, as CUDA's runtime does, so there is nothing to adopt: wrap a `cuda_pointer` in a
// `Surface` on the card's ordinary device. A stream is a `CUstream` or a `cudaStream_t`. Any thread
// may call these functions.

namespace polyglaze {

/// The device that CUDA gives this number, as in `cudaSetDevice`. Raises `no_device` if there is no
/// such card, or if Polyglaze cannot use it.
POLYGLAZE_API Device cuda_device(int ordinal);

/// CUDA's number of the device. Raises `invalid_argument` for a device of another API.
POLYGLAZE_API int cuda_ordinal(const Device& device);

/// A stream of the device's own, which does not wait for the default stream. It opens the device,
/// and lasts until the device is released or lost.
POLYGLAZE_API void* cuda_stream(const Device& device);

/// The memory that holds a result of `render_to_device`, for use on `stream`. Unlike
/// `Image::native_view`, it makes that stream wait for the result, and not the host. Work that is
/// queued while the image lives may read the memory, even if it runs only later.
POLYGLAZE_API NativeView cuda_view(const Image& result, void* stream);

/// Keeps the memory of a result even if its device is released, which otherwise frees it. Hold the
/// image too, or later renders may use that memory. Drop this before `cudaDeviceReset`.
POLYGLAZE_API std::shared_ptr<void> cuda_memory_owner(const Image& result);

}  // namespace polyglaze
