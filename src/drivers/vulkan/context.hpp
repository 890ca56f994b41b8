#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "drivers/vulkan/physical_device.hpp"
#include "polyglaze/vulkan_handles.hpp"

// A `VkDevice`, ours or the application's, and the ownership of the objects that we make on it.

namespace polyglaze::vulkan {

struct DeviceQueue {
    VkQueue handle = nullptr;
    std::uint32_t family = 0;
};

/// Everything that is made on the device shares this, so a device of ours lasts as long as any of
/// its objects. Safe from any thread.
class Context {
public:
    using Deleters = std::list<std::function<void()>>;

    /// Makes a device with all the features that are of use.
    explicit Context(const PhysicalDevice& physical_device);

    /// Works on the application's device.
    Context(PhysicalDevice physical_device, const Features& enabled, VulkanHandles lent);

    ~Context();

    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    const PhysicalDevice& physical() const { return physical_; }
    const Features& features() const { return features_; }
    VkDevice device() const { return handles_.device; }
    const DeviceApi& vk() const { return vk_; }
    bool is_lent() const { return is_lent_; }

    /// Their queue is the first of `queues`. Only that one needs their lock.
    const VulkanHandles& handles() const { return handles_; }

    /// The first runs kernels. Up to two more only transfer, and are of one family.
    const std::vector<DeviceQueue>& queues() const { return queues_; }

    /// Like the free function, and notes a loss.
    void check(VkResult result, std::string_view call);

    bool is_lost() const { return is_lost_; }
    void note_loss() { is_lost_ = true; }
    void require_not_lost() const;

    /// Destroys all objects now, so that the application can destroy its device even while some of
    /// their owners live. No work may use them, and none may be made afterward.
    void destroy_objects();

    // For `Owned`.
    Deleters::iterator add_object(std::function<void()> deleter);
    void destroy_object(Deleters::iterator deleter);

private:
    PhysicalDevice physical_;
    Features features_;
    bool is_lent_;
    VulkanHandles handles_;
    DeviceApi vk_;
    std::vector<DeviceQueue> queues_;
    std::atomic<bool> is_lost_ = false;

    std::mutex objects_mutex_;
    Deleters deleters_;  // The newest first.
    bool has_destroyed_objects_ = false;
};

using ContextPtr = std::shared_ptr<Context>;

/// Owns one object of a device.
template <class Handle>
class Owned {
public:
    using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

    Owned() = default;

    Owned(ContextPtr context, Handle handle, Destroy destroy)
        : context_(std::move(context)),
          handle_(handle),
          deleter_(context_->add_object([device = context_->device(), handle, destroy] {
              destroy(device, handle, nullptr);
          })) {}

    /// Calls a function such as `vkCreateBuffer`, whose name is `call`.
    template <class Create, class Info>
    static Owned make(const ContextPtr& context, std::string_view call, Create create,
                      Destroy destroy, const Info& info) {
        Handle handle = VK_NULL_HANDLE;
        context->check(create(context->device(), &info, nullptr, &handle), call);
        return {context, handle, destroy};
    }

    Owned(Owned&& other) noexcept { swap(other); }

    Owned& operator=(Owned&& other) noexcept {
        swap(other);
        return *this;
    }

    ~Owned() {
        if (context_) {
            context_->destroy_object(deleter_);
        }
    }

    const Handle& get() const { return handle_; }

private:
    void swap(Owned& other) noexcept {
        std::swap(context_, other.context_);
        std::swap(handle_, other.handle_);
        std::swap(deleter_, other.deleter_);
    }

    ContextPtr context_;
    Handle handle_ = VK_NULL_HANDLE;
    Context::Deleters::iterator deleter_;
};

/// Makes an `Owned<VkBuffer>` with `vkCreateBuffer`, and likewise for other types.
#define POLYGLAZE_VULKAN_CREATE(context, Type, info)                               \
    Owned<Vk##Type>::make(context, "vkCreate" #Type, (context)->vk().Create##Type, \
                          (context)->vk().Destroy##Type, info)

}  // namespace polyglaze::vulkan
