#include "polyglaze/vulkan.hpp"

#include <functional>
#include <utility>

#include "api/internals.hpp"
#include "api/open_vulkan_device.hpp"
#include "base/fail.hpp"
#include "compute/transfers.hpp"
#include "drivers/vulkan/driver.hpp"
#include "drivers/vulkan/embedding.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

using api::OpenVulkanDevice;

/// Calls `visit` with the driver's memory of an external buffer.
void with_vulkan_memory(const runtime::DevicePtr& device, const runtime::BufferPtr& buffer,
                        const std::function<void(hal::Device&, hal::Memory&)>& visit) {
    const OpenVulkanDevice open(device);
    hal::Device& driver = open.driver_after_tasks();
    buffer->visit_memory_on(device, [&](hal::Memory& memory) { visit(driver, memory); });
}

}  // namespace

struct VulkanRequirements::Data : vulkan::Requirements {};

VulkanRequirements::VulkanRequirements(VulkanLoader get_instance_proc_addr, VkInstance_T* instance,
                                       VkPhysicalDevice_T* physical_device)
    : data_(std::make_shared<Data>(
          Data{vulkan::requirements_for(get_instance_proc_addr, instance, physical_device)})) {}

VkPhysicalDeviceFeatures2* VulkanRequirements::features() const noexcept {
    return data_->features.get();
}

std::span<const char* const> VulkanRequirements::extensions() const noexcept {
    return data_->extensions;
}

Device adopt_vulkan_device(const VulkanHandles& handles, const VkDeviceCreateInfo& create_info) {
    return Internals::wrap(runtime::adopt(vulkan::ExternalContext{handles, &create_info}).front());
}

VulkanHandles vulkan_handles(const Device& device) {
    return vulkan::handles_of(OpenVulkanDevice(Internals::of(device)).driver());
}

NativeView vulkan_image(const VulkanImage& image) {
    NativeView view{NativeKind::vulkan_image, reinterpret_cast<std::uintptr_t>(image.handle),
                    image.width, image.height, vulkan::pixel_format_of(image.format)};
    view.vulkan = {image.usage, image.format, image.flags, image.layout, image.final_layout};
    return view;
}

void set_vulkan_layouts(const Surface& surface, std::uint32_t layout, std::uint32_t final_layout) {
    const image::DeviceSource& source = Internals::of(surface).memory;
    with_vulkan_memory(source.device, source.buffer, [&](hal::Device& driver, hal::Memory& memory) {
        vulkan::set_layouts(driver, memory, layout, final_layout);
    });
}

void vulkan_wait(const Device& device, VkSemaphore_T* semaphore, std::uint64_t value) {
    const OpenVulkanDevice open(Internals::of(device));
    vulkan::wait_for_semaphore(open.driver_after_tasks(), semaphore, value);
}

void vulkan_signal(const Device& device, VkSemaphore_T* semaphore, std::uint64_t value) {
    const OpenVulkanDevice open(Internals::of(device));
    vulkan::signal_semaphore(open.driver_after_tasks(), semaphore, value);
}

class VulkanRecording::State {
public:
    State(const Device& device, VkCommandBuffer_T* commands) : open_(Internals::of(device)) {
        vulkan::begin_recording(open_.driver_after_tasks(), commands);
    }

    ~State() {
        try {
            if (!is_finished_) {
                vulkan::finish_recording(open_.driver_after_tasks(), false);
            }
        } catch (const std::exception&) {
            // The device is lost, which its next use reports.
        }
    }

    State(const State&) = delete;
    State& operator=(const State&) = delete;

    void end() {
        vulkan::end_recording(open_.driver_after_tasks());
        has_ended_ = true;
    }

    void require_ended() const {
        if (!has_ended_) {
            base::fail(ErrorCode::invalid_argument,
                       "the recording must end before its command buffer is submitted");
        }
    }

    void submitted() {
        is_finished_ = true;
        vulkan::finish_recording(open_.driver(), true);
    }

private:
    OpenVulkanDevice open_;
    bool has_ended_ = false;
    bool is_finished_ = false;
};

VulkanRecording::VulkanRecording(const Device& device, VkCommandBuffer_T* commands)
    : state_(std::make_unique<State>(device, commands)) {}

VulkanRecording::VulkanRecording(VulkanRecording&& other) noexcept = default;
VulkanRecording& VulkanRecording::operator=(VulkanRecording&& other) noexcept = default;
VulkanRecording::~VulkanRecording() = default;

VulkanRecording::State& VulkanRecording::state() const {
    if (!state_) {
        base::fail(ErrorCode::invalid_argument, "the recording has been submitted or moved from");
    }
    return *state_;
}

void VulkanRecording::end() {
    state().end();
}

void VulkanRecording::submitted() {
    state().require_ended();
    std::exchange(state_, nullptr)->submitted();
}

struct VulkanSharedMemory::Data {
    /// Allocates if the file has no descriptor.
    Data(const Device& on, const VulkanMemoryFile& given) : device(Internals::of(on)), file(given) {
        if (file.bytes == 0) {
            base::fail(ErrorCode::invalid_argument, "shared memory needs a size");
        }
        const OpenVulkanDevice open(device);
        compute::require_allocatable(file.bytes, device->info());
        std::unique_ptr<hal::Memory> memory = vulkan::share_memory(open.driver(), file);
        buffer = runtime::Buffer::wrap_external(device, std::move(memory), file.bytes);
    }

    runtime::DevicePtr device;
    VulkanMemoryFile file;
    runtime::BufferPtr buffer;  ///< Holds the memory, and gives it up when the device closes.
};

VulkanSharedMemory::VulkanSharedMemory(const Device& device, std::uint64_t bytes,
                                       VulkanFileKind kind)
    : data_(std::make_shared<Data>(device, VulkanMemoryFile{.kind = kind, .bytes = bytes})) {}

VulkanSharedMemory::VulkanSharedMemory(const Device& device, const VulkanMemoryFile& file) {
    if (file.descriptor < 0) {
        base::fail(ErrorCode::invalid_argument, "the file descriptor is {}", file.descriptor);
    }
    data_ = std::make_shared<Data>(device, file);
}

VulkanMemoryFile VulkanSharedMemory::export_file() const {
    VulkanMemoryFile file = data_->file;
    if (file.descriptor >= 0) {
        base::fail(ErrorCode::invalid_argument,
                   "imported memory cannot be exported; pass on the descriptor that it came from");
    }
    with_vulkan_memory(data_->device, data_->buffer, [&](hal::Device& driver, hal::Memory& memory) {
        file.descriptor = vulkan::export_descriptor(driver, memory, file.kind);
    });
    return file;
}

NativeView VulkanSharedMemory::view(std::int64_t width, std::int64_t height,
                                    const PixelFormat& format) const {
    NativeView whole = data_->buffer->native_view_on(data_->device);
    whole.width = width;
    whole.height = height;
    whole.format = format;
    return whole;
}

NativeArray VulkanSharedMemory::array(const Extent& shape, std::uint64_t element_size) const {
    const NativeView whole = data_->buffer->native_view_on(data_->device);
    return {.kind = whole.kind,
            .handle = whole.handle,
            .shape = shape,
            .element_size = element_size,
            .vulkan = whole.vulkan};
}

}  // namespace polyglaze
