#include "transfer.hpp"

#include "runtime/devices/process.hpp"
#include "runtime/memory/staging.hpp"

namespace polyglaze::halide {
namespace {

using compute::Rectangle;

runtime::StagedTransfer transfer_between(Place& place, const Storage& storage, const Cells& host) {
    return {.scheduler = runtime::scheduler(),
            .device = place.device(),
            .on_device = storage.memory(),
            .element_size = storage.cell_size(),
            .same_elements = host.size == storage.cell_size() ? host.data : nullptr,
            .on_queued = [&place](const hal::FencePtr& fence) { place.note_queued(fence); }};
}

}  // namespace

void upload_rectangles(Place& place, Storage& to, const Cells& from, const Rectangles& rectangles) {
    runtime::StagedTransfer transfer = transfer_between(place, to, from);
    transfer.host_copy = [&](std::byte* staging, const Rectangle& part, bool is_bulk) {
        copy_cells({staging, to.cell_size()}, from, part, is_bulk ? Bulk::yes : Bulk::no);
    };
    transfer.upload(rectangles);
}

void download_rectangles(Place& place, const Cells& to, Storage& from,
                         const Rectangles& rectangles) {
    runtime::StagedTransfer transfer = transfer_between(place, from, to);
    transfer.host_copy = [&](std::byte* staging, Rectangle part, bool is_bulk) {
        std::swap(part.to, part.from);
        copy_cells(to, {staging, from.cell_size()}, part, is_bulk ? Bulk::yes : Bulk::no);
    };
    transfer.download(rectangles);
}

}  // namespace polyglaze::halide
