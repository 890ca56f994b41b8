#include "buffers/transfer.hpp"

#include "runtime/devices/process.hpp"
#include "runtime/memory/staging.hpp"

namespace polyglaze::halide {
namespace {

using compute::Rectangle;

runtime::StagedTransfer transfer_between(Queue& queue, const Storage& storage,
                                         const HostArray& host) {
    return {.scheduler = runtime::scheduler(),
            .device = queue.device(),
            .on_device = storage.memory(),
            .element_size = storage.stored_size(),
            .same_elements = host.size == storage.stored_size() ? host.data : nullptr,
            .on_queued = [&queue](const hal::FencePtr& fence) { queue.note_queued(fence); }};
}

}  // namespace

void upload_rectangles(Queue& queue, Storage& to, const HostArray& from,
                       const Rectangles& rectangles) {
    runtime::StagedTransfer transfer = transfer_between(queue, to, from);
    transfer.host_copy = [&](std::byte* staging, const Rectangle& part, bool is_bulk) {
        copy_elements({staging, to.stored_size()}, from, part, is_bulk ? Bulk::yes : Bulk::no);
    };
    transfer.upload(rectangles);
}

void download_rectangles(Queue& queue, const HostArray& to, Storage& from,
                         const Rectangles& rectangles) {
    runtime::StagedTransfer transfer = transfer_between(queue, from, to);
    transfer.host_copy = [&](std::byte* staging, Rectangle part, bool is_bulk) {
        std::swap(part.to, part.from);
        copy_elements(to, {staging, from.stored_size()}, part, is_bulk ? Bulk::yes : Bulk::no);
    };
    transfer.download(rectangles);
}

}  // namespace polyglaze::halide
