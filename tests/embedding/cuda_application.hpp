#pragma once

#include <functional>
#include <memory>

#include "device/harness.hpp"

// An application with CUDA memory, streams and graphs of its own. It calls the driver directly.

namespace polyglaze::test {

/// A CUDA object, which its last copy destroys.
using CudaObject = std::shared_ptr<void>;

class CudaApplication {
public:
    /// Makes the card's primary context current, until it is destroyed.
    explicit CudaApplication(int ordinal);
    ~CudaApplication();

    CudaApplication(const CudaApplication&) = delete;
    CudaApplication& operator=(const CudaApplication&) = delete;

    /// A stream that does not wait for the default stream.
    static CudaObject make_stream();

    /// Device memory with the bitmap's bytes. They are there when this returns.
    static CudaObject upload(const Bitmap& pixels);

    /// Reads memory after the work in one stream, and waits for no other.
    static Bitmap download(const void* address, Bitmap shape, void* stream);

    static void copy(void* to, const void* from, std::size_t bytes, void* stream);

    /// Queues work that takes a GPU some milliseconds, so that a missing wait shows.
    void keep_busy(void* stream);

    static void launch(const CudaObject& graph, void* stream);

    static void* current_context();

private:
    int ordinal_;
    CudaObject scratch_;
    CudaObject scratch_on_device_;
};

/// Captures what `queue_work` puts in the stream, under CUDA's strictest rules. Returns a graph
/// that is ready to launch.
CudaObject capture_graph(const CudaObject& stream, const std::function<void()>& queue_work);

}  // namespace polyglaze::test
