#include "drivers/cuda/commands.hpp"

#include "base/fail.hpp"
#include "drivers/cuda/memory.hpp"
#include "drivers/cuda/program/kernel_launch.hpp"

namespace polyglaze::cuda {
namespace {

Copy2d::Side side_on_host(const std::byte* first, std::uint64_t pitch) {
    return {.type = MemoryType::host, .host = first, .pitch = pitch};
}

Copy2d::Side side_on_device(const hal::Memory* memory, std::uint64_t offset, std::uint64_t pitch) {
    return {.device = static_cast<const Memory*>(memory)->address() + offset, .pitch = pitch};
}

/// The host and all devices have one address space.
Address address_of(const Copy2d::Side& side) {
    return side.type == MemoryType::host ? reinterpret_cast<Address>(side.host) : side.device;
}

struct Enqueue {
    const Context& context;
    StreamHandle stream;

    void copy(const Copy2d& rows) const {
        constexpr std::size_t max_pitch = (std::size_t{1} << 31) - 1;
        const auto& [from, to, row_bytes, count] = rows;
        if (count == 1 || (from.pitch == row_bytes && to.pitch == row_bytes)) {
            copy(address_of(to), address_of(from), count * row_bytes);
        } else if (from.pitch <= max_pitch && to.pitch <= max_pitch) {
            context.check(api().cuMemcpy2DAsync(&rows, stream), "cuMemcpy2DAsync");
        } else {
            for (std::size_t row = 0; row < count; ++row) {
                copy(address_of(to) + row * to.pitch, address_of(from) + row * from.pitch,
                     row_bytes);
            }
        }
    }

    void copy(Address to, Address from, std::size_t bytes) const {
        context.check(api().cuMemcpyAsync(to, from, bytes, stream), "cuMemcpyAsync");
    }

    void operator()(const hal::Launch& launch) const {
        KernelLaunch(*launch.program, launch.arguments, launch.grid).enqueue(context, stream);
    }

    void operator()(const hal::Upload& upload) const {
        const hal::Region& region = upload.region;
        copy({side_on_host(upload.from, region.host_pitch),
              side_on_device(upload.to, region.offset, region.device_pitch), region.row_bytes,
              region.rows});
    }

    void operator()(const hal::Download& download) const {
        const hal::Region& region = download.region;
        copy({side_on_device(download.from, region.offset, region.device_pitch),
              side_on_host(download.to, region.host_pitch), region.row_bytes, region.rows});
    }

    void operator()(const hal::Copy& command) const {
        const hal::RowCopy& rows = command.rows;
        copy({side_on_device(command.from, rows.from.offset, rows.from.pitch),
              side_on_device(command.to, rows.to.offset, rows.to.pitch), rows.row_bytes,
              rows.rows});
    }

    /// The device has no textures, so no program draws.
    void operator()(const hal::Draw& /*draw*/) const {
        base::fail(ErrorCode::internal, "a CUDA device cannot draw");
    }
};

}  // namespace

void enqueue(const Context& context, StreamHandle stream, const hal::Command& command) {
    std::visit(Enqueue{context, stream}, command);
}

}  // namespace polyglaze::cuda
