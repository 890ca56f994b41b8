#ifndef POLYGLAZE_VULKAN_H
#define POLYGLAZE_VULKAN_H

// polyglaze/vulkan.hpp for C, which explains each function. The rules of polyglaze.h apply.

// NOLINTBEGIN(modernize-*): this is C.

#include "polyglaze/polyglaze.h"

#ifdef __cplusplus
extern "C" {
#endif

// These are the types behind Vulkan's own handles, so a `VkDevice` and the like need no cast, and
// this header needs none of Vulkan's.
struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkQueue_T;
struct VkCommandBuffer_T;
struct VkSemaphore_T;
struct VkBuffer_T;
struct VkImage_T;
struct VkDeviceCreateInfo;
struct VkPhysicalDeviceFeatures2;

typedef struct pgz_vulkan_requirements pgz_vulkan_requirements;
typedef struct pgz_vulkan_recording pgz_vulkan_recording;
typedef struct pgz_vulkan_memory pgz_vulkan_memory;

// ---- Devices ----

/// The type of `vkGetInstanceProcAddr`.
typedef void (*(*pgz_vulkan_loader)(struct VkInstance_T* instance, const char* name))(void);

typedef struct pgz_vulkan_handles {
    size_t struct_size;
    pgz_vulkan_loader get_instance_proc_addr;
    struct VkInstance_T* instance;
    struct VkPhysicalDevice_T* physical_device;
    struct VkDevice_T* device;
    struct VkQueue_T* queue;
    uint32_t queue_family;

    // Whoever submits to the queue calls these with `user`, on any thread. Both may be NULL.
    void (*lock_queue)(void* user);
    void (*unlock_queue)(void* user);
    void* user;
} pgz_vulkan_handles;

PGZ_API pgz_status pgz_vulkan_requirements_new(pgz_vulkan_loader get_instance_proc_addr,
                                               struct VkInstance_T* instance,
                                               struct VkPhysicalDevice_T* physical_device,
                                               pgz_vulkan_requirements** requirements);

/// Gives what `VkDeviceCreateInfo` takes as `pNext`, `ppEnabledExtensionNames` and
/// `enabledExtensionCount`. They last as long as the handle.
PGZ_API pgz_status pgz_vulkan_requirements_get(const pgz_vulkan_requirements* requirements,
                                               struct VkPhysicalDeviceFeatures2** features,
                                               const char* const** extensions,
                                               uint32_t* extension_count);

PGZ_API pgz_vulkan_requirements* pgz_vulkan_requirements_ref(pgz_vulkan_requirements* requirements);
PGZ_API void pgz_vulkan_requirements_unref(pgz_vulkan_requirements* requirements);

/// Call `pgz_device_free_resources` before destroying the `VkDevice`.
PGZ_API pgz_status pgz_adopt_vulkan_device(const pgz_vulkan_handles* handles,
                                           const struct VkDeviceCreateInfo* create_info,
                                           pgz_device** device);

/// The functions that lock the queue may be called for as long as the handle `device` lives.
PGZ_API pgz_status pgz_device_get_vulkan_handles(const pgz_device* device,
                                                 pgz_vulkan_handles* handles);

// ---- Views, for pgz_surface_new ----

PGZ_API pgz_native_view pgz_vulkan_buffer(struct VkBuffer_T* buffer, uint32_t usage, int64_t width,
                                          int64_t height, pgz_format format);

/// The view's `format` is 0, which stands for that of the image. Set its `vulkan_flags` if the
/// image has any.
PGZ_API pgz_native_view pgz_vulkan_image(struct VkImage_T* image, int64_t width, int64_t height,
                                         uint32_t format, uint32_t usage, uint32_t layout,
                                         uint32_t final_layout);

PGZ_API pgz_status pgz_surface_set_vulkan_layouts(const pgz_surface* surface, uint32_t layout,
                                                  uint32_t final_layout);

// ---- Ordering ----

PGZ_API pgz_status pgz_vulkan_wait(const pgz_device* device, struct VkSemaphore_T* semaphore,
                                   uint64_t value);
PGZ_API pgz_status pgz_vulkan_signal(const pgz_device* device, struct VkSemaphore_T* semaphore,
                                     uint64_t value);

PGZ_API pgz_status pgz_vulkan_recording_new(const pgz_device* device,
                                            struct VkCommandBuffer_T* commands,
                                            pgz_vulkan_recording** recording);
PGZ_API pgz_status pgz_vulkan_recording_end(pgz_vulkan_recording* recording);
PGZ_API pgz_status pgz_vulkan_recording_submitted(pgz_vulkan_recording* recording);

PGZ_API pgz_vulkan_recording* pgz_vulkan_recording_ref(pgz_vulkan_recording* recording);

/// If the last reference goes before `pgz_vulkan_recording_submitted`, the work is not done.
PGZ_API void pgz_vulkan_recording_unref(pgz_vulkan_recording* recording);

// ---- Memory that is shared through a file descriptor ----

typedef int32_t pgz_vulkan_file_kind;
enum { PGZ_VULKAN_FILE_OPAQUE, PGZ_VULKAN_FILE_DMA_BUF };

typedef struct pgz_vulkan_file {
    size_t struct_size;
    int32_t descriptor;
    pgz_vulkan_file_kind kind;
    bool is_dedicated;
    bool has_memory_type;  ///< If not, it is the first type of memory on the device.
    uint32_t memory_type;
    uint64_t bytes;
} pgz_vulkan_file;

PGZ_API pgz_status pgz_vulkan_memory_new(const pgz_device* device, uint64_t bytes,
                                         pgz_vulkan_file_kind kind, pgz_vulkan_memory** memory);

/// The descriptor stays the caller's.
PGZ_API pgz_status pgz_vulkan_memory_import(const pgz_device* device, const pgz_vulkan_file* file,
                                            pgz_vulkan_memory** memory);

/// The caller must close the descriptor.
PGZ_API pgz_status pgz_vulkan_memory_export(const pgz_vulkan_memory* memory, pgz_vulkan_file* file);

/// Gives the memory's buffer and its usage, for `pgz_vulkan_buffer` or a `pgz_native_array`.
PGZ_API pgz_status pgz_vulkan_memory_get_buffer(const pgz_vulkan_memory* memory,
                                                struct VkBuffer_T** buffer, uint32_t* usage);

PGZ_API pgz_vulkan_memory* pgz_vulkan_memory_ref(pgz_vulkan_memory* memory);
PGZ_API void pgz_vulkan_memory_unref(pgz_vulkan_memory* memory);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)

#endif
