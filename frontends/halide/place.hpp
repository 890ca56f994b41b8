#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "runtime/devices/device.hpp"

namespace polyglaze::halide {

/// A device of a module's, with the kernels that were built there. It runs all commands in order,
/// so Halide's dirty flags are all the coherence that is needed. Safe from any thread.
class Place {
public:
    /// Keeps the device open. Raises `device_lost` if what was made there has gone.
    class Visit {
    public:
        explicit Visit(const Place& place);

    private:
        runtime::Device::Use use_;
    };

    explicit Place(runtime::DevicePtr device);
    virtual ~Place() = default;

    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;

    const runtime::DevicePtr& device() const { return device_; }
    const hal::Description& info() const { return device_->info(); }
    hal::Device& driver() const { return device_->driver(); }

    bool is_gone() const { return device_->serial() != serial_; }

    /// Whether its commands can use the other's memory.
    virtual bool reaches(const Place& other) const { return &other == this; }

    /// Where other queues can use its memory: the end of its commands so far, if there were any.
    virtual hal::FencePtr fence_for_others() { return nullptr; }

    /// The end of a block, as a kernel's argument. Null if the device cannot start there.
    virtual std::shared_ptr<hal::Memory> window(hal::Memory& whole, const runtime::Range& bytes);

    /// To be told of every command. See `Device::queued`.
    runtime::QueuedWork queued(hal::FencePtr fence, std::string_view engine, std::string_view name);

    /// The same for a command that the device has been told of already.
    void note_queued(const hal::FencePtr& fence);

    /// Waits for all commands so far.
    virtual void finish();

    /// What `build` made of a pipeline's source here, which it is called for only once.
    template <class Kernels>
    std::shared_ptr<const Kernels> kernels_of(const std::string& source,
                                              Kernels (*build)(Place&, const std::string&, void*),
                                              void* user_context) {
        std::shared_ptr<const void> kernels = find_kernels(source);
        if (!kernels) {
            kernels = std::make_shared<const Kernels>(build(*this, source, user_context));
            keep_kernels(source, kernels);
        }
        return std::static_pointer_cast<const Kernels>(std::move(kernels));
    }

    /// Frees all but what buffers still hold. With `is_empty`, there are none, and it closes.
    void release(bool is_empty);

protected:
    hal::FencePtr latest();

private:
    std::shared_ptr<const void> find_kernels(const std::string& source);
    void keep_kernels(const std::string& source, std::shared_ptr<const void> kernels);

    runtime::DevicePtr device_;
    std::uint64_t serial_;
    std::mutex mutex_;
    hal::FencePtr latest_;
    std::map<const std::string*, std::shared_ptr<const void>> kernels_;
};

using PlacePtr = std::shared_ptr<Place>;

/// How a module finds the place to work in, through the application's hooks. Safe from any thread.
class Contexts {
protected:
    struct Leave {
        void* user_context;
        void operator()(Contexts* contexts) const { contexts->leave(user_context); }
    };

    /// Calls `leave` when it ends.
    using Bracket = std::unique_ptr<Contexts, Leave>;

    Bracket bracket_for(void* user_context) { return {this, Leave{user_context}}; }

public:
    enum class Purpose { working, wrapping };

    /// One operation of a module.
    class Turn {
    public:
        Turn(Contexts& contexts, void* user_context, Purpose purpose = Purpose::working)
            : bracket_(contexts.bracket_for(user_context)),
              place_(contexts.enter(user_context, purpose)),
              visit_(*place_) {}

        const PlacePtr& place() const { return place_; }

    private:
        Bracket bracket_;
        PlacePtr place_;
        Place::Visit visit_;
    };

    virtual ~Contexts() = default;

    /// For `halide_device_release`.
    virtual void release(void* user_context) = 0;

private:
    virtual PlacePtr enter(void* user_context, Purpose purpose) = 0;

    /// Follows every `enter`, also one that raised.
    virtual void leave(void* /*user_context*/) {}
};

/// The first device of an API that POLYGLAZE_DEVICE selects. Null if it is unset, or selects none.
runtime::DevicePtr device_from_environment(std::string_view api);

}  // namespace polyglaze::halide
