#include "drivers/opencl/transfers.hpp"

#include "drivers/opencl/memory.hpp"

namespace polyglaze::opencl {
namespace {

using Triple = std::array<std::size_t, 3>;

constexpr Triple zero_origin{};

Triple origin_of(std::uint64_t offset, std::uint64_t pitch) {
    return {offset % pitch, offset / pitch, 0};
}

Triple extent_of(const hal::Texture& texture) {
    if (!texture.driver_shape) {
        return {texture.width, texture.height, 1};
    }
    Triple extent{};
    std::ranges::copy(ImageDescriptor::from(*texture.driver_shape).extent, extent.begin());
    return extent;
}

/// OpenCL's read and write functions take the same parameters, so this serves both directions. It
/// is given the functions for a run of bytes, for a rectangle and for an image.
template <class Linear, class Rectangular, class OfImage, class Host>
Event transfer(const Enqueueing& how, Linear linear, Rectangular rectangular, OfImage of_image,
               hal::Memory& memory, Host* host, const hal::Region& region) {
    const auto& [queue, waits, with_event] = how;
    cl_event event = nullptr;
    cl_event* const wanted = with_event ? &event : nullptr;
    cl_int status = CL_SUCCESS;
    if (const auto& texture = static_cast<DeviceMemory&>(memory).texture()) {
        status = of_image(queue.get(), buffer_of(memory), CL_FALSE, zero_origin.data(),
                          extent_of(*texture).data(), region.host_pitch, 0, host, waits.size(),
                          waits.data(), wanted);
    } else if (region.rows == 1) {
        status = linear(queue.get(), buffer_of(memory), CL_FALSE, region.offset, region.row_bytes,
                        host, waits.size(), waits.data(), wanted);
    } else {
        const Triple extent{region.row_bytes, region.rows, 1};
        status = rectangular(queue.get(), buffer_of(memory), CL_FALSE,
                             origin_of(region.offset, region.device_pitch).data(),
                             zero_origin.data(), extent.data(), region.device_pitch, 0,
                             region.host_pitch, 0, host, waits.size(), waits.data(), wanted);
    }
    check(status, "a transfer");
    return Event(event);
}

}  // namespace

Event enqueue(const Enqueueing& how, const hal::Upload& upload) {
    return transfer(how, how.queue->clEnqueueWriteBuffer, how.queue->clEnqueueWriteBufferRect,
                    how.queue->clEnqueueWriteImage, *upload.to, upload.from, upload.region);
}

Event enqueue(const Enqueueing& how, const hal::Download& download) {
    return transfer(how, how.queue->clEnqueueReadBuffer, how.queue->clEnqueueReadBufferRect,
                    how.queue->clEnqueueReadImage, *download.from, download.to, download.region);
}

Event enqueue(const Enqueueing& how, const hal::Copy& copy) {
    const auto& [queue, waits, with_event] = how;
    const hal::RowCopy& rows = copy.rows;
    cl_mem from = buffer_of(*copy.from);
    cl_mem to = buffer_of(*copy.to);
    cl_event event = nullptr;
    cl_event* const wanted = with_event ? &event : nullptr;
    if (rows.rows == 1) {
        check(queue->clEnqueueCopyBuffer(queue.get(), from, to, rows.from.offset, rows.to.offset,
                                         rows.row_bytes, waits.size(), waits.data(), wanted),
              "clEnqueueCopyBuffer");
    } else {
        const Triple extent{rows.row_bytes, rows.rows, 1};
        check(queue->clEnqueueCopyBufferRect(
                  queue.get(), from, to, origin_of(rows.from.offset, rows.from.pitch).data(),
                  origin_of(rows.to.offset, rows.to.pitch).data(), extent.data(), rows.from.pitch,
                  0, rows.to.pitch, 0, waits.size(), waits.data(), wanted),
              "clEnqueueCopyBufferRect");
    }
    return Event(event);
}

}  // namespace polyglaze::opencl
