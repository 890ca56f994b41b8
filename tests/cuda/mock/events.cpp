// Events, which mark places in streams.

#include "base/immortal.hpp"
#include "streams.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

using cuda::EventHandle;
using cuda::StreamHandle;

struct Event {
    Context* context = nullptr;
    bool takes_time = true;
    WorkPtr place;  ///< Null until it is recorded.

    // If it was last recorded in a stream that was capturing.
    std::shared_ptr<Capture> capture;
    Stream* captured_stream = nullptr;
};

Handles<Event>& events() {
    static base::Immortal<Handles<Event>> instance("events");
    return *instance;
}

/// The place of an event that the host asks about.
const WorkPtr& place_for_host(EventHandle handle) {
    const Event& event = *events().at(handle);
    if (event.capture) {
        event.capture->fail(captured_event);
    }
    return event.place;
}

/// A stream that waits for a captured event joins the capture.
void wait_in_capture(Stream& stream, const Event& event) {
    require(!event.capture->has_ended);
    if (stream.capture && stream.capture != event.capture) {
        stream.capture->fail(capture_merge);
    }
    stream.capture = event.capture;
    if (event.captured_stream != &stream) {
        event.capture->unjoined.erase(event.captured_stream);
    }
}

}  // namespace

MOCK_CUDA_FUNCTION cuEventCreate(EventHandle* handle, unsigned flags) {
    return guarded([&] {
        begin_call();
        const bool takes_time = (flags & cuda::event_disable_timing) == 0;
        events().add(handle, std::make_shared<Event>(Event{&current_context(), takes_time}));
    });
}

MOCK_CUDA_FUNCTION cuEventDestroy_v2(EventHandle handle) {
    return guarded([&] { events().remove(handle); });
}

MOCK_CUDA_FUNCTION cuEventRecord(EventHandle handle, StreamHandle stream_handle) {
    return guarded([&] {
        begin_call();
        Event& event = *events().at(handle);
        Stream& stream = stream_at(stream_handle);
        require(event.context == stream.context, invalid_handle);
        event.place = stream.capture ? nullptr : append(stream, {});
        event.capture = stream.capture;
        event.captured_stream = &stream;
    });
}

MOCK_CUDA_FUNCTION cuCtxRecordEvent(Context* context, EventHandle handle) {
    return guarded([&] {
        begin_call();
        Event& event = *events().at(handle);
        require(event.context == context, invalid_handle);
        require_no_capture_in(*context);
        event.place = queue_work(*context, {}, pending_work_of(*context));
        event.capture.reset();
    });
}

MOCK_CUDA_FUNCTION cuStreamWaitEvent(StreamHandle stream_handle, EventHandle handle,
                                     unsigned /*flags*/) {
    return guarded([&] {
        begin_call();
        const Event& event = *events().at(handle);
        Stream& stream = stream_at(stream_handle);
        if (event.capture) {
            wait_in_capture(stream, event);
        } else if (stream.capture) {
            stream.capture->fail(capture_isolation);
        } else {
            append(stream, {}, {event.place});
        }
    });
}

MOCK_CUDA_FUNCTION cuEventQuery(EventHandle handle) {
    return guarded([&] {
        begin_call(Call::wait);
        begin_unsafe_call();
        poll(place_for_host(handle));
    });
}

MOCK_CUDA_FUNCTION cuEventSynchronize(EventHandle handle) {
    return guarded([&] {
        begin_call(Call::wait);
        begin_unsafe_call();
        wait_for(place_for_host(handle));
    });
}

MOCK_CUDA_FUNCTION cuEventElapsedTime(float* milliseconds, EventHandle start, EventHandle end) {
    return guarded([&] {
        begin_call();
        const auto time_of = [](EventHandle handle) {
            const WorkPtr& place = place_for_host(handle);
            require(place && events().at(handle)->takes_time, invalid_handle);
            require(place->has_ended, Status::not_ready);
            return place->end_time;
        };
        *milliseconds =
            std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
    });
}

}  // namespace polyglaze::test::mock_cuda
