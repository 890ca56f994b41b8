// Memory on the devices, pinned memory on the host, and copies.

#include "memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/immortal.hpp"
#include "os/environment.hpp"
#include "streams.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

using cuda::Copy2d;
using cuda::MemoryType;
using cuda::PointerAttribute;
using cuda::StreamHandle;

constexpr std::size_t device_bytes = std::size_t{2} << 30;

/// No address from here on is valid on the host.
constexpr Address first_device_address = Address{1} << 60;

constexpr Address alignment = 256;

struct Block {
    std::vector<std::byte> storage;
    ptx::Allocation allocation;
    int device = 0;
    bool is_pinned = false;
};

struct Memory {
    std::map<Address, Block> blocks;
    std::map<int, std::size_t> bytes_in_use;  ///< By device.
    Address next_address = first_device_address;
};

Memory& memory() {
    static base::Immortal<Memory> instance;
    return *instance;
}

Address aligned(Address address) {
    return (address + alignment - 1) / alignment * alignment;
}

const Block* block_at(Address address) {
    const auto after = memory().blocks.upper_bound(address);
    if (after == memory().blocks.begin()) {
        return nullptr;
    }
    const auto& [start, block] = *std::prev(after);
    return address - start < block.allocation.bytes.size() ? &block : nullptr;
}

ptx::Allocation allocate(std::size_t bytes, bool is_pinned) {
    const int device = current_context().device;
    std::size_t& in_use = memory().bytes_in_use[device];
    require(bytes > 0);
    require(bytes <= device_bytes - (is_pinned ? 0 : in_use), Status::out_of_memory);
    Block block{std::vector(bytes + alignment, std::byte{0xcd}), {}, device, is_pinned};
    const auto start = reinterpret_cast<Address>(block.storage.data());
    block.allocation = {aligned(start),
                        std::span(block.storage).subspan(aligned(start) - start, bytes)};
    if (!is_pinned) {
        block.allocation.address = memory().next_address;
        memory().next_address += aligned(bytes) + (Address{1} << 36);  // Beyond any 32-bit index.
        in_use += bytes;
    }
    const Address address = block.allocation.address;
    return memory().blocks.emplace(address, std::move(block)).first->second.allocation;
}

void free_block(Address address, bool is_pinned) {
    const Block* const block = block_at(address);
    require(block != nullptr && block->allocation.address == address &&
            block->is_pinned == is_pinned);
    begin_unsafe_call();
    free_allocation(address);
    --counter(is_pinned ? "pinned" : "allocations");
}

/// One side of a copy.
class Rows {
public:
    Rows(Address first, std::size_t pitch, std::size_t row_bytes, std::size_t count)
        : first_(first), pitch_(pitch), extent_((count - 1) * pitch + row_bytes) {
        const Block* const block = block_at(first);
        is_pageable_ = block == nullptr && !is_on_device();
        device_ = block != nullptr ? block->device : 0;
        require(pitch >= row_bytes && (is_pageable_ || fits_in(block)));
    }

    bool is_on_device() const { return first_ >= first_device_address; }
    bool is_pageable() const { return is_pageable_; }
    int device() const { return device_; }

    /// Loses the context if the memory has been freed.
    std::byte* row(std::size_t index) const {
        if (is_pageable_) {
            return reinterpret_cast<std::byte*>(first_ + index * pitch_);  // NOLINT(*-int-to-ptr)
        }
        const Block* const block = block_at(first_);
        if (!fits_in(block)) {
            fmt::print(stderr, "mock CUDA: a copy uses freed memory at {:#x}\n", first_);
            throw Failure{Status::illegal_address};
        }
        return &block->allocation.bytes[first_ - block->allocation.address + index * pitch_];
    }

private:
    bool fits_in(const Block* block) const {
        return block != nullptr &&
               first_ - block->allocation.address + extent_ <= block->allocation.bytes.size();
    }

    Address first_;
    std::size_t pitch_;
    std::size_t extent_;
    bool is_pageable_ = false;
    int device_ = 0;
};

/// Counts a copy, and returns its kind of call.
Call classify(const Rows& to, const Rows& from) {
    if (to.is_on_device() == from.is_on_device()) {
        ++counter(to.device() == from.device() ? "copies" : "peer copies");
        return Call::any;
    }
    ++counter(to.is_on_device() ? "uploads" : "downloads");
    return to.is_on_device() ? Call::write : Call::read;
}

/// CUDA reads pageable memory during the call, and returns only when it has written such memory.
void copy(const Rows& to, const Rows& from, std::size_t row_bytes, std::size_t count,
          StreamHandle handle) {
    const Call kind = classify(to, from);
    const bool fails = begin_call(kind);
    Stream& stream = stream_at(handle);
    std::vector<std::byte> staged;
    for (std::size_t row = 0; row < count && from.is_pageable(); ++row) {
        staged.insert(staged.end(), from.row(row), from.row(row) + row_bytes);
    }
    if (to.is_pageable() || from.is_pageable()) {
        require_not_capturing(stream);
    }
    const bool lies = kind == Call::read && from.device() == device_count() - 1 &&
                      os::environment("MOCK_LIE_ON_LAST_DEVICE");
    const auto action = [=, staged = std::move(staged)] {
        for (std::size_t row = 0; row < count; ++row) {
            std::memmove(to.row(row), staged.empty() ? from.row(row) : &staged[row * row_bytes],
                         row_bytes);
            *to.row(row) ^= lies ? std::byte{0x80} : std::byte{0};
        }
    };
    enqueue(stream, action, fails);
    if (to.is_pageable()) {
        wait_for(stream.last);
    }
}

Address address_of(const Copy2d::Side& side) {
    const Address start =
        side.type == MemoryType::host ? reinterpret_cast<Address>(side.host) : side.device;
    return start + side.y * side.pitch + side.x_bytes;
}

void describe(PointerAttribute attribute, const Block* block, void* value) {
    const auto give = [&]<class Number>(Number number) {
        *static_cast<Number*>(value) = block != nullptr ? number : Number();
    };
    const Block unknown;
    const Block& known = block != nullptr ? *block : unknown;
    switch (attribute) {
        case PointerAttribute::memory_type:
            return give(known.is_pinned ? MemoryType::host : MemoryType::device);
        case PointerAttribute::is_managed: return give(0U);
        case PointerAttribute::device_ordinal: return give(known.device);
        case PointerAttribute::range_start: return give(known.allocation.address);
        case PointerAttribute::range_size: return give(known.allocation.bytes.size());
        default: throw Failure{Status::invalid_value};
    }
}

}  // namespace

ptx::Allocation allocate_on_device(std::size_t bytes) {
    return allocate(bytes, false);
}

void free_allocation(Address address) {
    const Block& block = memory().blocks.at(address);
    memory().bytes_in_use[block.device] -= block.is_pinned ? 0 : block.allocation.bytes.size();
    memory().blocks.erase(address);
}

ptx::Allocation allocation_for_kernel(const Context& context, Address address) {
    const Block* const block = block_at(address);
    const bool is_mapped =
        block != nullptr && (block->is_pinned || block->device == context.device ||
                             context.peers.contains(block->device));
    return is_mapped ? block->allocation : ptx::Allocation();
}

MOCK_CUDA_FUNCTION cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
    *bytes = device_bytes;
    return Status::success;
}

MOCK_CUDA_FUNCTION cuMemAlloc_v2(Address* address, std::size_t bytes) {
    return guarded([&] {
        begin_call(Call::allocation);
        begin_unsafe_call();
        *address = allocate(bytes, false).address;
        ++counter("allocations");
    });
}

MOCK_CUDA_FUNCTION cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
    return guarded([&] {
        begin_call(Call::allocation);
        begin_unsafe_call();
        *address = allocate(bytes, true).bytes.data();
        ++counter("pinned");
    });
}

MOCK_CUDA_FUNCTION cuMemFree_v2(Address address) {
    return guarded([&] { free_block(address, false); });
}

MOCK_CUDA_FUNCTION cuMemFreeHost(void* address) {
    return guarded([&] { free_block(reinterpret_cast<Address>(address), true); });
}

MOCK_CUDA_FUNCTION cuPointerGetAttributes(unsigned count, const PointerAttribute* attributes,
                                          void** values, Address address) {
    return guarded([&] {
        for (unsigned index = 0; index < count; ++index) {
            describe(attributes[index], block_at(address), values[index]);
        }
    });
}

MOCK_CUDA_FUNCTION cuMemcpyAsync(Address to, Address from, std::size_t bytes, StreamHandle stream) {
    return guarded([&] {
        if (bytes > 0) {
            copy({to, bytes, bytes, 1}, {from, bytes, bytes, 1}, bytes, 1, stream);
        }
    });
}

MOCK_CUDA_FUNCTION cuMemcpy2DAsync_v2(const Copy2d* rows, StreamHandle stream) {
    return guarded([&] {
        const auto rows_of = [&](const Copy2d::Side& side) {
            const Rows found(address_of(side), side.pitch, rows->row_bytes, rows->rows);
            require(found.is_on_device() == (side.type == MemoryType::device) ||
                    !found.is_pageable());
            return found;
        };
        if (rows->row_bytes > 0 && rows->rows > 0) {
            copy(rows_of(rows->to), rows_of(rows->from), rows->row_bytes, rows->rows, stream);
        }
    });
}

}  // namespace polyglaze::test::mock_cuda
