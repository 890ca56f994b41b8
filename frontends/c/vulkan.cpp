#include "polyglaze/vulkan.h"

#include "handles.hpp"
#include "polyglaze/vulkan.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

POLYGLAZE_HANDLE(pgz_vulkan_requirements, VulkanRequirements);
POLYGLAZE_HANDLE(pgz_vulkan_recording, VulkanRecording);
POLYGLAZE_HANDLE(pgz_vulkan_memory, VulkanSharedMemory);

namespace {

std::function<void()> bound_to(void (*function)(void*), void* user) {
    if (function == nullptr) {
        return {};
    }
    return [function, user] { function(user); };
}

/// Calls one of the two functions that lock the queue of a `pgz_device`.
template <std::function<void()> VulkanHandles::*member>
void call_for_queue(void* device) {
    static_cast<void>(guarded([&] {
        const VulkanHandles handles = vulkan_handles(static_cast<pgz_device*>(device)->value);
        if (handles.*member) {
            (handles.*member)();
        }
    }));
}

}  // namespace

pgz_status pgz_vulkan_requirements_new(pgz_vulkan_loader get_instance_proc_addr,
                                       VkInstance_T* instance, VkPhysicalDevice_T* physical_device,
                                       pgz_vulkan_requirements** requirements) {
    return produce(requirements, [&] {
        return VulkanRequirements(get_instance_proc_addr, instance, physical_device);
    });
}

pgz_status pgz_vulkan_requirements_get(const pgz_vulkan_requirements* requirements,
                                       VkPhysicalDeviceFeatures2** features,
                                       const char* const** extensions, uint32_t* extension_count) {
    return guarded([&] {
        const VulkanRequirements& known = value_of(requirements, "requirements");
        *non_null(features, "features") = known.features();
        *non_null(extensions, "extensions") = known.extensions().data();
        *non_null(extension_count, "extension_count") =
            static_cast<uint32_t>(known.extensions().size());
    });
}

pgz_status pgz_adopt_vulkan_device(const pgz_vulkan_handles* handles,
                                   const VkDeviceCreateInfo* create_info, pgz_device** device) {
    return produce(device, [&] {
        const pgz_vulkan_handles lent = read_struct(handles, "handles");
        return adopt_vulkan_device(
            {lent.get_instance_proc_addr, lent.instance, lent.physical_device, lent.device,
             lent.queue, lent.queue_family, bound_to(lent.lock_queue, lent.user),
             bound_to(lent.unlock_queue, lent.user)},
            *non_null(create_info, "create_info"));
    });
}

pgz_status pgz_device_get_vulkan_handles(const pgz_device* device, pgz_vulkan_handles* handles) {
    return guarded([&] {
        const VulkanHandles known = vulkan_handles(value_of(device, "device"));
        write_struct({.get_instance_proc_addr = known.get_instance_proc_addr,
                      .instance = known.instance,
                      .physical_device = known.physical_device,
                      .device = known.device,
                      .queue = known.queue,
                      .queue_family = known.queue_family,
                      .lock_queue = call_for_queue<&VulkanHandles::lock_queue>,
                      .unlock_queue = call_for_queue<&VulkanHandles::unlock_queue>,
                      .user = const_cast<pgz_device*>(device)},
                     handles, "handles");
    });
}

pgz_native_view pgz_vulkan_buffer(VkBuffer_T* buffer, uint32_t usage, int64_t width, int64_t height,
                                  pgz_format format) {
    return {.struct_size = sizeof(pgz_native_view),
            .kind = PGZ_NATIVE_VULKAN_BUFFER,
            .handle = reinterpret_cast<uintptr_t>(buffer),
            .width = width,
            .height = height,
            .format = format,
            .vulkan_usage = usage};
}

pgz_native_view pgz_vulkan_image(VkImage_T* image, int64_t width, int64_t height, uint32_t format,
                                 uint32_t usage, uint32_t layout, uint32_t final_layout) {
    return {.struct_size = sizeof(pgz_native_view),
            .kind = PGZ_NATIVE_VULKAN_IMAGE,
            .handle = reinterpret_cast<uintptr_t>(image),
            .width = width,
            .height = height,
            .vulkan_usage = usage,
            .vulkan_format = format,
            .vulkan_layout = layout,
            .vulkan_final_layout = final_layout};
}

pgz_status pgz_surface_set_vulkan_layouts(const pgz_surface* surface, uint32_t layout,
                                          uint32_t final_layout) {
    return guarded([&] { set_vulkan_layouts(value_of(surface, "surface"), layout, final_layout); });
}

pgz_status pgz_vulkan_wait(const pgz_device* device, VkSemaphore_T* semaphore, uint64_t value) {
    return guarded([&] { vulkan_wait(value_of(device, "device"), semaphore, value); });
}

pgz_status pgz_vulkan_signal(const pgz_device* device, VkSemaphore_T* semaphore, uint64_t value) {
    return guarded([&] { vulkan_signal(value_of(device, "device"), semaphore, value); });
}

pgz_status pgz_vulkan_recording_new(const pgz_device* device, VkCommandBuffer_T* commands,
                                    pgz_vulkan_recording** recording) {
    return produce(recording,
                   [&] { return VulkanRecording(value_of(device, "device"), commands); });
}

pgz_status pgz_vulkan_recording_end(pgz_vulkan_recording* recording) {
    return guarded([&] { non_null(recording, "recording")->value.end(); });
}

pgz_status pgz_vulkan_recording_submitted(pgz_vulkan_recording* recording) {
    return guarded([&] { non_null(recording, "recording")->value.submitted(); });
}

pgz_status pgz_vulkan_memory_new(const pgz_device* device, uint64_t bytes,
                                 pgz_vulkan_file_kind kind, pgz_vulkan_memory** memory) {
    return produce(memory, [&] {
        return VulkanSharedMemory(value_of(device, "device"), bytes,
                                  enumerator(kind, VulkanFileKind::dma_buf, "kind"));
    });
}

pgz_status pgz_vulkan_memory_import(const pgz_device* device, const pgz_vulkan_file* file,
                                    pgz_vulkan_memory** memory) {
    return produce(memory, [&] {
        const pgz_vulkan_file given = read_struct(file, "file");
        const auto type =
            static_cast<std::int32_t>(std::min<uint32_t>(given.memory_type, INT32_MAX));
        return VulkanSharedMemory(
            value_of(device, "device"),
            VulkanMemoryFile{given.descriptor,
                             enumerator(given.kind, VulkanFileKind::dma_buf, "kind"), given.bytes,
                             given.has_memory_type ? type : -1, given.is_dedicated});
    });
}

pgz_status pgz_vulkan_memory_export(const pgz_vulkan_memory* memory, pgz_vulkan_file* file) {
    return guarded([&] {
        size_of(file, "file");  // A refusal must come before there is a descriptor to close.
        const VulkanMemoryFile made = value_of(memory, "memory").export_file();
        write_struct({.descriptor = made.descriptor,
                      .kind = static_cast<pgz_vulkan_file_kind>(made.kind),
                      .is_dedicated = made.is_dedicated,
                      .has_memory_type = true,
                      .memory_type = static_cast<uint32_t>(made.memory_type),
                      .bytes = made.bytes},
                     file, "file");
    });
}

pgz_status pgz_vulkan_memory_get_buffer(const pgz_vulkan_memory* memory, VkBuffer_T** buffer,
                                        uint32_t* usage) {
    return guarded([&] {
        const NativeView view = value_of(memory, "memory").view(1, 1);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        *non_null(buffer, "buffer") = reinterpret_cast<VkBuffer_T*>(view.handle);
        *non_null(usage, "usage") = view.vulkan.usage;
    });
}

POLYGLAZE_COUNTING(pgz_vulkan_requirements, requirements)
POLYGLAZE_COUNTING(pgz_vulkan_recording, recording)
POLYGLAZE_COUNTING(pgz_vulkan_memory, memory)
