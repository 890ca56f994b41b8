#include "drivers/opencl/transfers.hpp"

#include "drivers/opencl/memory.hpp"

namespace polyglaze::opencl {
namespace {

using Triple = std::array<std::size_t, 3>;

constexpr Triple corner{};

Triple origin_of(std::uint64_t offset, std::uint64_t pitch) {
    return {offset % pitch, offset / pitch, 0};
}

/// Reads and writes take the same parameters, so one function serves both.
template <class Linear, class Rectangular, class OfImage, class Host>
Event transfer(const Queue& queue, Linear linear, Rectangular rectangular, OfImage of_image,
               hal::Memory& memory, Host* host, const hal::Region& region, const WaitList& waits) {
    const Triple extent{region.row_bytes, region.rows, 1};
    cl_event event = nullptr;
    cl_int status = CL_SUCCESS;
    if (const auto& texture = static_cast<DeviceMemory&>(memory).texture()) {
        Triple texels{texture->width, texture->height, 1};
        if (texture->driver_shape) {
            std::ranges::copy(ImageDescriptor::from(*texture->driver_shape).extent, texels.begin());
        }
        status = of_image(queue.get(), buffer_of(memory), CL_FALSE, corner.data(), texels.data(),
                          region.host_pitch, 0, host, waits.size(), waits.data(), &event);
    } else if (region.rows == 1) {
        status = linear(queue.get(), buffer_of(memory), CL_FALSE, region.offset, region.row_bytes,
                        host, waits.size(), waits.data(), &event);
    } else {
        status = rectangular(queue.get(), buffer_of(memory), CL_FALSE,
                             origin_of(region.offset, region.device_pitch).data(), corner.data(),
                             extent.data(), region.device_pitch, 0, region.host_pitch, 0, host,
                             waits.size(), waits.data(), &event);
    }
    check(status, "a transfer");
    return Event(event);
}

}  // namespace

Event upload(const Queue& queue, hal::Memory& to, const std::byte* from, const hal::Region& region,
             const WaitList& waits) {
    return transfer(queue, queue->clEnqueueWriteBuffer, queue->clEnqueueWriteBufferRect,
                    queue->clEnqueueWriteImage, to, from, region, waits);
}

Event download(const Queue& queue, std::byte* to, hal::Memory& from, const hal::Region& region,
               const WaitList& waits) {
    return transfer(queue, queue->clEnqueueReadBuffer, queue->clEnqueueReadBufferRect,
                    queue->clEnqueueReadImage, from, to, region, waits);
}

Event copy(const Queue& queue, hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
           const WaitList& waits) {
    const Triple extent{rows.row_bytes, rows.rows, 1};
    cl_event event = nullptr;
    if (rows.rows == 1) {
        check(queue->clEnqueueCopyBuffer(queue.get(), buffer_of(from), buffer_of(to),
                                         rows.from.offset, rows.to.offset, rows.row_bytes,
                                         waits.size(), waits.data(), &event),
              "clEnqueueCopyBuffer");
    } else {
        check(queue->clEnqueueCopyBufferRect(queue.get(), buffer_of(from), buffer_of(to),
                                             origin_of(rows.from.offset, rows.from.pitch).data(),
                                             origin_of(rows.to.offset, rows.to.pitch).data(),
                                             extent.data(), rows.from.pitch, 0, rows.to.pitch, 0,
                                             waits.size(), waits.data(), &event),
              "clEnqueueCopyBufferRect");
    }
    return Event(event);
}

}  // namespace polyglaze::opencl
