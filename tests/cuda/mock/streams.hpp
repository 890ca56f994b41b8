#pragma once

#include <thread>

#include "graphs.hpp"
#include "work.hpp"

// Streams, and the capture of their work into graphs.

namespace polyglaze::test::mock_cuda {

struct Stream;

struct Capture {
    cuda::GraphHandle graph = nullptr;
    std::uint64_t id = 0;
    Stream* origin = nullptr;
    bool is_global = false;   ///< Whether it forbids unsafe calls on other threads too.
    bool is_relaxed = false;  ///< Whether it forbids none.
    std::thread::id thread;
    bool is_invalid = false;
    bool has_ended = false;
    std::set<Stream*> unjoined;  ///< The streams with work for which no other has waited.

    /// Invalidates the capture, and raises the status.
    [[noreturn]] void fail(Status status) {
        is_invalid = true;
        throw Failure{status};
    }
};

struct Stream {
    Context* context = nullptr;
    bool is_blocking = true;  ///< Whether it and the legacy stream wait for each other.
    WorkPtr last;
    std::shared_ptr<Capture> capture;
};

/// Also takes the handles of the current context's default streams.
Stream& stream_at(cuda::StreamHandle handle);

/// Appends work to a stream that is not capturing, after these other dependencies.
WorkPtr append(Stream& stream, Action action, std::vector<WorkPtr> dependencies = {});

/// Appends a command to a stream, or to the graph that it is capturing. If `fails`, the command
/// loses the context in place of running.
void enqueue(Stream& stream, Action action, bool fails);

/// For a call such as `cuMemAlloc`, which a capture forbids unless its thread has relaxed the
/// rules.
void begin_unsafe_call();

/// Raises an error, and invalidates the capture, if the stream is in one.
void require_not_capturing(Stream& stream);

/// Likewise for all the streams of a context.
void require_no_capture_in(const Context& context);

}  // namespace polyglaze::test::mock_cuda
