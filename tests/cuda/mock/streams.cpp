#include "streams.hpp"

#include <utility>

#include "base/immortal.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

using cuda::CaptureStatus;
using cuda::GraphHandle;
using cuda::StreamHandle;

constexpr int global_mode = 0;
constexpr int relaxed_mode = 2;

thread_local int capture_mode = global_mode;

struct Streams {
    Handles<Stream> created{"streams"};

    /// By device and thread. The legacy stream belongs to no thread.
    std::map<std::pair<int, std::thread::id>, Stream> defaults;

    std::set<Stream*> all;
    std::uint64_t capture_count = 0;
};

Streams& streams() {
    static base::Immortal<Streams> instance;
    return *instance;
}

Stream& default_stream(Context& context, std::thread::id thread = {}) {
    Stream& stream = streams().defaults[{context.device, thread}];
    stream.context = &context;
    streams().all.insert(&stream);
    return stream;
}

/// The legacy stream waits for all blocking streams of its context, and each of those for it.
void add_implicit_dependencies(Stream& stream, std::vector<WorkPtr>& dependencies) {
    Stream& legacy = default_stream(*stream.context);
    if (&stream != &legacy) {
        dependencies.push_back(stream.is_blocking ? legacy.last : nullptr);
        return;
    }
    for (Stream* other : streams().all) {
        if (other->context == stream.context && other->is_blocking) {
            if (other->capture) {
                other->capture->fail(capture_implicit);
            }
            dependencies.push_back(other->last);
        }
    }
}

CaptureStatus status_of(const Stream& stream) {
    if (!stream.capture) {
        return CaptureStatus::none;
    }
    return stream.capture->is_invalid ? CaptureStatus::invalidated : CaptureStatus::active;
}

template <class Value>
void give(Value* place, Value value) {
    if (place != nullptr) {
        *place = value;
    }
}

}  // namespace

Stream& stream_at(StreamHandle handle) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    if (number == cuda::per_thread_stream) {
        return default_stream(current_context(), std::this_thread::get_id());
    }
    return number <= cuda::legacy_stream ? default_stream(current_context())
                                         : *streams().created.at(handle);
}

WorkPtr append(Stream& stream, Action action, std::vector<WorkPtr> dependencies) {
    dependencies.push_back(stream.last);
    add_implicit_dependencies(stream, dependencies);
    return stream.last = queue_work(*stream.context, std::move(action), std::move(dependencies));
}

void enqueue(Stream& stream, Action action, bool fails) {
    if (fails) {
        action = [] { throw Failure{Status::launch_failed}; };
    }
    if (!stream.capture) {
        append(stream, std::move(action));
        return;
    }
    require(!stream.capture->is_invalid, capture_invalidated);
    append_node(stream.capture->graph, std::move(action));
    stream.capture->unjoined.insert(&stream);
}

void begin_unsafe_call() {
    for (Stream* stream : streams().all) {
        Capture* const capture = stream->capture.get();
        if (capture == nullptr || capture->is_relaxed || capture_mode == relaxed_mode) {
            continue;
        }
        if (capture->thread == std::this_thread::get_id() ||
            (capture->is_global && capture_mode == global_mode)) {
            capture->fail(capture_unsupported);
        }
    }
}

void require_not_capturing(Stream& stream) {
    if (stream.capture) {
        stream.capture->fail(capture_unsupported);
    }
}

void require_no_capture_in(const Context& context) {
    for (Stream* stream : streams().all) {
        if (stream->context == &context) {
            require_not_capturing(*stream);
        }
    }
}

MOCK_CUDA_FUNCTION cuStreamCreate(StreamHandle* handle, unsigned flags) {
    return guarded([&] {
        begin_call();
        const bool is_blocking = (flags & cuda::stream_non_blocking) == 0;
        auto stream = std::make_shared<Stream>(Stream{&current_context(), is_blocking});
        streams().all.insert(stream.get());
        streams().created.add(handle, std::move(stream));
    });
}

/// The stream's work stays queued.
MOCK_CUDA_FUNCTION cuStreamDestroy_v2(StreamHandle handle) {
    return guarded([&] {
        streams().all.erase(streams().created.at(handle).get());
        streams().created.remove(handle);
    });
}

MOCK_CUDA_FUNCTION cuStreamGetCtx(StreamHandle handle, Context** context) {
    return guarded([&] { *context = stream_at(handle).context; });
}

MOCK_CUDA_FUNCTION cuStreamSynchronize(StreamHandle handle) {
    return guarded([&] {
        begin_call(Call::wait);
        require_not_capturing(stream_at(handle));
        begin_unsafe_call();
        wait_for(append(stream_at(handle), {}));
    });
}

MOCK_CUDA_FUNCTION cuCtxSynchronize() {
    return guarded([&] {
        begin_call(Call::wait);
        Context& context = current_context();
        require_no_capture_in(context);
        wait_for(queue_work(context, {}, pending_work_of(context)));
    });
}

MOCK_CUDA_FUNCTION cuThreadExchangeStreamCaptureMode(int* mode) {
    std::swap(*mode, capture_mode);
    return Status::success;
}

MOCK_CUDA_FUNCTION cuStreamBeginCapture_v2(StreamHandle handle, int mode) {
    return guarded([&] {
        begin_call();
        Stream& stream = stream_at(handle);
        require(&stream != &default_stream(*stream.context), capture_unsupported);
        require(!stream.capture, illegal_state);
        stream.capture = std::make_shared<Capture>(
            Capture{create_graph(), ++streams().capture_count, &stream, mode == global_mode,
                    mode == relaxed_mode, std::this_thread::get_id()});
    });
}

MOCK_CUDA_FUNCTION cuStreamEndCapture(StreamHandle handle, GraphHandle* graph) {
    return guarded([&] {
        *graph = nullptr;
        const std::shared_ptr<Capture> capture = stream_at(handle).capture;
        require(capture && capture->origin == &stream_at(handle), illegal_state);
        for (Stream* stream : streams().all) {
            if (stream->capture == capture) {
                stream->capture.reset();
            }
        }
        capture->has_ended = true;
        capture->unjoined.erase(capture->origin);
        if (capture->is_invalid || !capture->unjoined.empty()) {
            destroy_graph(capture->graph);
            throw Failure{capture->is_invalid ? capture_invalidated : capture_unjoined};
        }
        *graph = capture->graph;
    });
}

MOCK_CUDA_FUNCTION cuStreamGetCaptureInfo_v2(StreamHandle handle, CaptureStatus* status,
                                             std::uint64_t* id, GraphHandle* graph,
                                             const cuda::GraphNodeHandle** /*dependencies*/,
                                             std::size_t* dependency_count) {
    return guarded([&] {
        begin_call();
        const Stream& stream = stream_at(handle);
        *status = status_of(stream);
        if (*status == CaptureStatus::active) {
            give(id, stream.capture->id);
            give(graph, stream.capture->graph);
            give<std::size_t>(dependency_count, 0);
        }
    });
}

}  // namespace polyglaze::test::mock_cuda
