#include "drivers/vulkan/memory/buffer.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "os/descriptor_copy.hpp"

namespace polyglaze::vulkan {
namespace {

constexpr VkBufferUsageFlags own_usage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

/// Kernels address a buffer in whole words.
std::uint64_t in_whole_words(std::uint64_t bytes) {
    return round_up(std::max<std::uint64_t>(bytes, 1), sizeof(std::uint32_t));
}

VkBufferCreateInfo buffer_info(std::uint64_t bytes) {
    return {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = own_usage};
}

Buffer unbound_buffer(const ContextPtr& context, const VkBufferCreateInfo& info) {
    Buffer buffer{.owned = POLYGLAZE_VULKAN_CREATE(context, Buffer, info),
                  .bytes = info.size,
                  .usage = info.usage};
    buffer.handle = buffer.owned.get();
    return buffer;
}

VkMemoryRequirements requirements_of(const Context& context, VkBuffer buffer) {
    VkMemoryRequirements needs{};
    context.vk().GetBufferMemoryRequirements(context.device(), buffer, &needs);
    return needs;
}

BufferPtr bound_to(Context& context, Buffer buffer, Allocator::Allocation memory) {
    buffer.memory = std::move(memory);
    context.check(context.vk().BindBufferMemory(context.device(), buffer.handle,
                                                buffer.memory->memory, buffer.memory->offset),
                  "vkBindBufferMemory");
    return std::make_shared<const Buffer>(std::move(buffer));
}

VkExternalMemoryHandleTypeFlagBits handle_type_of(VulkanFileKind kind) {
    return kind == VulkanFileKind::opaque ? VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
                                          : VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT;
}

/// Raises `unsupported` unless the device can import or export such memory. Returns whether the
/// memory must then be dedicated to one buffer.
bool require_sharing(const Context& context, VulkanFileKind kind, bool imports) {
    if (!context.features().memory_files) {
        base::fail(ErrorCode::unsupported, "memory in a file descriptor needs the extension {}",
                   VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
    }
    if (kind == VulkanFileKind::dma_buf && !context.features().dma_bufs) {
        base::fail(ErrorCode::unsupported, "a dma-buf needs the extension {}",
                   VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
    }
    const VkPhysicalDeviceExternalBufferInfo question{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = own_usage,
        .handleType = handle_type_of(kind)};
    VkExternalBufferProperties answer{VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    const PhysicalDevice& physical = context.physical();
    physical.instance.api.GetPhysicalDeviceExternalBufferProperties(physical.handle, &question,
                                                                    &answer);
    const VkExternalMemoryFeatureFlags offered =
        answer.externalMemoryProperties.externalMemoryFeatures;
    const VkExternalMemoryFeatureFlags needed = imports ? VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT
                                                        : VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
    if ((offered & needed) == 0) {
        base::fail(ErrorCode::unsupported, "the driver cannot {} that kind of file descriptor",
                   imports ? "import" : "export");
    }
    return (offered & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) != 0;
}

std::uint32_t type_for_import(Allocator& allocator, const VulkanMemoryFile& file,
                              std::uint32_t allowed) {
    Context& context = *allocator.context();
    if (file.kind == VulkanFileKind::dma_buf) {
        VkMemoryFdPropertiesKHR properties{VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR};
        context.check(
            context.vk().GetMemoryFdPropertiesKHR(context.device(), handle_type_of(file.kind),
                                                  file.descriptor, &properties),
            "vkGetMemoryFdPropertiesKHR");
        return allocator.type_for(allowed & properties.memoryTypeBits, Placement::device);
    }
    if (file.memory_type < 0) {
        return allocator.type_for(allowed, Placement::device);
    }
    const auto type = static_cast<std::uint32_t>(file.memory_type);
    if (type >= VK_MAX_MEMORY_TYPES || (allowed & (1U << type)) == 0) {
        base::fail(ErrorCode::invalid_argument, "memory of type {} cannot hold a buffer", type);
    }
    return type;
}

Allocator::Allocation import_file(Allocator& allocator, const VulkanMemoryFile& file,
                                  const VkMemoryRequirements& needs, VkMemoryAllocateInfo info) {
    if (needs.size > file.bytes) {
        base::fail(ErrorCode::invalid_argument,
                   "the memory has {} bytes, and the driver needs {} for a buffer of that size",
                   file.bytes, needs.size);
    }
    os::DescriptorCopy copy(file.descriptor);
    VkImportMemoryFdInfoKHR source{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, nullptr,
                                   handle_type_of(file.kind), copy.get()};
    add_to_chain(info, source);
    info.allocationSize = file.bytes;
    info.memoryTypeIndex = type_for_import(allocator, file, needs.memoryTypeBits);
    Allocator::Allocation memory = allocator.allocate_alone(info);
    copy.release();
    return memory;
}

Allocator::Allocation allocate_for_export(Allocator& allocator, VulkanMemoryFile& file,
                                          const VkMemoryRequirements& needs,
                                          VkMemoryAllocateInfo info) {
    VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr,
                                        handle_type_of(file.kind)};
    add_to_chain(info, exported);
    info.allocationSize = needs.size;
    info.memoryTypeIndex = allocator.type_for(needs.memoryTypeBits, Placement::device);
    file.bytes = needs.size;
    file.memory_type = static_cast<std::int32_t>(info.memoryTypeIndex);
    return allocator.allocate_alone(info);
}

}  // namespace

void Buffer::require(VkBufferUsageFlagBits needed) const {
    if ((usage & needed) != 0) {
        return;
    }
    std::string_view name = "STORAGE_BUFFER";
    if (needed != VK_BUFFER_USAGE_STORAGE_BUFFER_BIT) {
        name = needed == VK_BUFFER_USAGE_TRANSFER_SRC_BIT ? "TRANSFER_SRC" : "TRANSFER_DST";
    }
    base::fail(ErrorCode::invalid_argument, "the VkBuffer needs VK_BUFFER_USAGE_{}_BIT for this",
               name);
}

BufferPtr make_buffer(Allocator& allocator, std::uint64_t bytes, Placement placement) {
    const ContextPtr& context = allocator.context();
    VkBufferCreateInfo info = buffer_info(in_whole_words(bytes));
    const std::array families{context->queues().front().family, context->queues().back().family};
    if (families[0] != families[1]) {
        info.sharingMode = VK_SHARING_MODE_CONCURRENT;
        info.queueFamilyIndexCount = families.size();
        info.pQueueFamilyIndices = families.data();
    }
    Buffer buffer = unbound_buffer(context, info);
    const VkMemoryRequirements needs = requirements_of(*context, buffer.handle);
    return bound_to(*context, std::move(buffer), allocator.allocate(needs, placement));
}

BufferPtr wrap_buffer(const Context& context, const NativeView& view, std::uint64_t bytes) {
    auto* const handle = handle_from<VkBuffer>(view.handle);
    // Vulkan does not tell a buffer's size, but that of its memory is at least as large.
    if (const std::uint64_t most = requirements_of(context, handle).size; bytes > most) {
        base::fail(ErrorCode::invalid_argument,
                   "the view needs {} bytes, but the VkBuffer has at most {} bytes", bytes, most);
    }
    return std::make_shared<const Buffer>(Buffer{.handle = handle,
                                                 .bytes = in_whole_words(bytes),
                                                 .usage = view.vulkan.usage,
                                                 .is_exclusive = true});
}

BufferPtr make_shared_buffer(Allocator& allocator, VulkanMemoryFile& file) {
    const ContextPtr& context = allocator.context();
    const bool imports = file.descriptor >= 0;
    file.is_dedicated |= require_sharing(*context, file.kind, imports);

    VkBufferCreateInfo info = buffer_info(imports ? file.bytes : in_whole_words(file.bytes));
    VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                              nullptr, handle_type_of(file.kind)};
    add_to_chain(info, external);
    Buffer buffer = unbound_buffer(context, info);
    buffer.is_exclusive = true;
    buffer.is_shared = true;

    VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
    VkMemoryDedicatedAllocateInfo dedicated{
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = buffer.handle};
    if (file.is_dedicated) {
        add_to_chain(allocation, dedicated);
    }
    const VkMemoryRequirements needs = requirements_of(*context, buffer.handle);
    return bound_to(*context, std::move(buffer),
                    imports ? import_file(allocator, file, needs, allocation)
                            : allocate_for_export(allocator, file, needs, allocation));
}

int export_memory(Context& context, const Buffer& buffer, VulkanFileKind kind) {
    const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr,
                                    buffer.memory->memory, handle_type_of(kind)};
    int descriptor = -1;
    context.check(context.vk().GetMemoryFdKHR(context.device(), &info, &descriptor),
                  "vkGetMemoryFdKHR");
    return descriptor;
}

/// The entries of buffers that are gone are dropped first, since the new one may overlap them.
void BufferIndex::add(const BufferPtr& buffer, std::uintptr_t first, std::uint64_t length) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return entry.second.buffer.expired(); });
    entries_[first] = {buffer, length};
}

BufferIndex::Location BufferIndex::find(std::uintptr_t first, std::uint64_t length) {
    const std::scoped_lock lock(mutex_);
    const auto below = entries_.lower_bound(first);
    if (below == entries_.end() || first - below->first + length > below->second.length) {
        return {};
    }
    return {below->second.buffer.lock(), first - below->first};
}

}  // namespace polyglaze::vulkan
