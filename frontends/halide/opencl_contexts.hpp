#pragma once

#include "drivers/opencl/device.hpp"
#include "drivers/opencl/finisher.hpp"
#include "place.hpp"

namespace polyglaze::halide {

/// One `cl_command_queue`, which takes all commands.
class OpenClPlace final : public Place {
public:
    OpenClPlace(cl_context context, cl_command_queue queue);

    /// Any place that `opencl_contexts` gives is one.
    static OpenClPlace& of(Place& place) { return static_cast<OpenClPlace&>(place); }

    opencl::Device& opencl() const { return static_cast<opencl::Device&>(driver()); }
    cl_context context() const { return context_; }
    cl_command_queue queue() const { return queue_; }
    cl_device_id device_id() const { return device_id_; }

    bool reaches(const Place& other) const override;
    std::shared_ptr<hal::Memory> window(hal::Memory& whole, const runtime::Range& bytes) override;
    hal::FencePtr fence_for_others() override { return latest(); }
    void finish() override;

private:
    // The device retains them.
    cl_context context_;
    cl_command_queue queue_;
    cl_device_id device_id_;
    opencl::Finisher finisher_;
    std::uint64_t alignment_;
};

/// They work in what `halide_acquire_cl_context` gives.
Contexts& opencl_contexts();

}  // namespace polyglaze::halide
