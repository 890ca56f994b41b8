#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "commands.hpp"
#include "parallel.hpp"
#include "polyglaze/pinned_image.hpp"
#include "rendering.hpp"
#include "stream/frame_filter.hpp"
#include "stream/frame_sequencer.hpp"

namespace polyglaze::cli {
namespace {

/// A raw frame's bytes in pinned memory, which a device accesses without a staging copy.
class PinnedFrame {
public:
    PinnedFrame(const Device& device, const FrameLayout& layout)
        : memory_(device, row_length, (layout.bytes() + row_length - 1) / row_length, grey8),
          bytes_(static_cast<std::byte*>(memory_.view().data), layout.bytes()) {}

    std::span<std::byte> bytes() const noexcept { return bytes_; }

private:
    static constexpr std::int64_t row_length = 4096;

    PinnedImage memory_;
    std::span<std::byte> bytes_;
};

/// How many frames to keep in flight: one being read, two on the device and one being written, or
/// fewer if they are huge.
std::size_t frames_in_flight(const FrameFilter& filter) {
    constexpr std::int64_t memory = 1 << 30;
    const std::int64_t bytes_for_one = filter.input().bytes() + filter.output().bytes();
    return std::clamp<std::int64_t>(memory / bytes_for_one, 2, 4);
}

void copy_frames(FramePipe& pipe, const FrameLayout& layout) {
    const PixelBuffer frame(layout.bytes(), 1, grey8);
    while (pipe.read(frame.bytes()) && pipe.write(frame.bytes())) {
    }
}

/// Adds up the frames' reports. All frames are alike, so only the first one's explanation is
/// printed.
class StreamReport {
public:
    void add(std::uint64_t frame, const RenderReport& report) {
        const std::scoped_lock lock(mutex_);
        if (frame == 0) {
            fmt::print(stderr, "{}", report.explanation);
        }
        add_counters(total_, report);
    }

    const RenderReport& total() const noexcept { return total_; }

private:
    std::mutex mutex_;
    RenderReport total_;
};

RenderReport filter_frames(FramePipe& pipe, FrameFilter& filter, const RenderSettings& settings) {
    const std::size_t threads = frames_in_flight(filter);
    RenderOptions shared_options = render_options(settings, threads);
    // Name the devices explicitly. Otherwise the device that holds the further inputs would do all
    // the work.
    shared_options.devices = devices_for(shared_options);
    filter.move_inputs_to_device(shared_options);

    std::vector<std::pair<PinnedFrame, PinnedFrame>> buffers;
    const Device& device = shared_options.devices.front();
    while (buffers.size() < threads) {
        buffers.emplace_back(PinnedFrame(device, filter.input()),
                             PinnedFrame(device, filter.output()));
    }

    FrameSequencer sequencer(pipe);
    StreamReport stream_report;
    run_on_threads(threads, [&](std::size_t thread) {
        const std::span input = buffers[thread].first.bytes();
        const std::span output = buffers[thread].second.bytes();
        RenderReport report;
        RenderOptions options = shared_options;
        options.report = settings.explain ? &report : nullptr;
        sequencer.process(input, output, [&](std::uint64_t frame) {
            filter.render(input.data(), output.data(), options);
            stream_report.add(frame, report);
        });
    });
    return stream_report.total();
}

}  // namespace

void run_stream(const StreamRequest& request) {
    FramePipe pipe;
    FrameFilter filter(request);
    const Trace trace(request.render, images_of({}, filter.steps()));
    if (const FrameSize size = filter.output().size(); size != request.size) {
        fmt::print(stderr, "polyglaze: the output's size is {}x{}\n", size.width, size.height);
    }

    RenderReport report;
    if (request.steps.empty() && request.out_format.value_or(request.format) == request.format) {
        copy_frames(pipe, filter.input());
    } else {
        report = filter_frames(pipe, filter, request.render);
    }
    trace.save();
    if (request.render.explain) {
        print_report(report);
        fmt::print(stderr, "frames: {}, kernels {:.3f} s\n", pipe.frames_written(),
                   report.kernel_seconds);
    }
}

}  // namespace polyglaze::cli
