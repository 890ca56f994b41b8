#include "drivers/cuda/memory.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace polyglaze::cuda {
namespace {

using DeviceBlock = Owned<Address, &Api::cuMemFree>;
using HostBlock = Owned<void*, &Api::cuMemFreeHost>;

class DeviceMemory final : public Memory {
public:
    DeviceMemory(DeviceBlock block, std::uint64_t bytes)
        : Memory(block.get(), bytes), block_(std::make_shared<DeviceBlock>(std::move(block))) {}

    std::shared_ptr<void> owner() const override { return block_; }

private:
    std::shared_ptr<DeviceBlock> block_;
};

class PinnedMemory final : public hal::Memory {
public:
    explicit PinnedMemory(HostBlock block) : block_(std::move(block)) {}

    std::byte* host_address() override { return static_cast<std::byte*>(block_.get()); }

private:
    HostBlock block_;
};

class ImportedMemory final : public Memory {
public:
    ImportedMemory(ContextPtr context, const NativeView& view, std::uint64_t bytes)
        : Memory(view.handle, bytes),
          context_(std::move(context)),
          stream_(checked_stream(*context_, view.stream)) {}

    std::optional<StreamHandle> stream() const override { return stream_; }
    bool may_be_destroyed_in_use() const override { return true; }
    bool has_user_queue() const override { return true; }

    void set_user_queue(void* queue) override {
        if (queue != stream_) {
            stream_ = checked_stream(*context_, queue);
        }
    }

private:
    ContextPtr context_;
    std::atomic<StreamHandle> stream_;
};

/// What CUDA knows about an address. All is zero for one that it does not know.
struct PointerFacts {
    MemoryType type = MemoryType::unknown;
    unsigned is_managed = 0;
    Ordinal device = 0;
    Address start = 0;
    std::size_t size = 0;
};

PointerFacts facts_about(const Context& context, Address address) {
    using enum PointerAttribute;
    PointerFacts facts;
    std::array attributes{memory_type, is_managed, device_ordinal, range_start, range_size};
    std::array<void*, attributes.size()> values{&facts.type, &facts.is_managed, &facts.device,
                                                &facts.start, &facts.size};
    const Context::Scope scope(context);
    context.check(
        api().cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address),
        "cuPointerGetAttributes");
    return facts;
}

}  // namespace

NativeView Memory::native_view() const {
    is_exposed_ = !stream();
    return {.kind = NativeKind::cuda_pointer, .handle = address_};
}

std::unique_ptr<Memory> allocate_on_device(const ContextPtr& context, std::uint64_t bytes) {
    DeviceBlock block(context, "cuMemAlloc", [&](Address* address) {
        return api().cuMemAlloc(address, std::max<std::uint64_t>(bytes, 1));
    });
    return std::make_unique<DeviceMemory>(std::move(block), bytes);
}

std::unique_ptr<hal::Memory> allocate_pinned_on_host(const ContextPtr& context,
                                                     std::uint64_t bytes) {
    return std::make_unique<PinnedMemory>(HostBlock(context, "cuMemHostAlloc", [&](void** address) {
        return api().cuMemHostAlloc(address, std::max<std::uint64_t>(bytes, 1),
                                    host_memory_portable);
    }));
}

std::unique_ptr<Memory> import_pointer(const ContextPtr& context, const NativeView& view,
                                       std::uint64_t bytes) {
    const Address address = view.handle;
    const PointerFacts facts = address == 0 ? PointerFacts() : facts_about(*context, address);
    if (facts.type == MemoryType::unknown) {
        base::fail(ErrorCode::invalid_argument, "{:#x} is not an address of CUDA's memory",
                   address);
    }
    if (facts.type == MemoryType::device && facts.is_managed == 0 &&
        facts.device != context->device()) {
        base::fail(ErrorCode::invalid_argument, "the memory is on CUDA's device {}, not on {}",
                   facts.device, context->device());
    }
    if (const std::uint64_t left = facts.start + facts.size - address; bytes > left) {
        base::fail(ErrorCode::invalid_argument,
                   "the view needs {} bytes, and its allocation has only {} bytes from there",
                   bytes, left);
    }
    return std::make_unique<ImportedMemory>(context, view, bytes);
}

/// Another thread may issue the work, and has a per-thread stream of its own. The legacy stream
/// takes the place of such a stream, since the two wait for each other.
StreamHandle checked_stream(const Context& context, void* stream) {
    if (reinterpret_cast<std::uintptr_t>(stream) <= per_thread_stream) {
        return nullptr;
    }
    auto* const handle = static_cast<StreamHandle>(stream);
    const Context::Scope scope(context);
    ContextHandle owner = nullptr;
    if (api().cuStreamGetCtx(handle, &owner) != Status::success || owner != context.handle()) {
        base::fail(ErrorCode::invalid_argument,
                   "the stream is not one of the primary context of CUDA's device {}",
                   context.device());
    }
    return handle;
}

}  // namespace polyglaze::cuda
