// Plain calls of CUDA's driver API, which the benchmarks use as the baseline for Polyglaze's
// overheads. They go through the library's own table of functions, so no toolkit is needed.

#pragma once

#include <array>

#include "drivers/cuda/events.hpp"
#include "drivers/cuda/memory.hpp"
#include "drivers/cuda/program/program.hpp"
#include "polyglaze/polyglaze.hpp"

namespace bench {

/// Adds to a sum as an application would by hand: in a stream of its own, with the context current
/// throughout, and with no events.
class RawCuda {
public:
    RawCuda(const polyglaze::Device& device, std::uint32_t step)
        : context_(std::make_shared<polyglaze::cuda::Context>(polyglaze::cuda_ordinal(device))),
          step_(step) {
        context_->check(api_.cuCtxSetCurrent(context_->handle()), "cuCtxSetCurrent");
        const std::uint32_t zero = 0;
        copy(address_, reinterpret_cast<polyglaze::cuda::Address>(&zero));
    }

    void launch() const {
        std::array<const void*, 2> parameters{&address_, &step_};
        context_->check(
            api_.cuLaunchKernel(program_->function(), 1, 1, 1, 1, 1, 1, 0, stream_.get(),
                                const_cast<void**>(parameters.data()), nullptr),
            "cuLaunchKernel");
    }

    void wait() const {
        context_->check(api_.cuStreamSynchronize(stream_.get()), "cuStreamSynchronize");
    }

    std::uint32_t sum() const {
        std::uint32_t result = 0;
        copy(reinterpret_cast<polyglaze::cuda::Address>(&result), address_);
        return result;
    }

private:
    static constexpr const char* ptx = R"(
        .version 6.0
        .target sm_50
        .address_size 64
        .visible .entry run(.param .u64 sum, .param .u32 step) {
            .reg .b32 %sum, %step;
            .reg .b64 %address;
            ld.param.u64 %address, [sum];
            ld.param.u32 %step, [step];
            ld.global.u32 %sum, [%address];
            add.u32 %sum, %sum, %step;
            st.global.u32 [%address], %sum;
            ret;
        })";

    void copy(polyglaze::cuda::Address to, polyglaze::cuda::Address from) const {
        context_->check(api_.cuMemcpyAsync(to, from, sizeof step_, stream_.get()), "cuMemcpyAsync");
        wait();
    }

    const polyglaze::cuda::Api& api_ = polyglaze::cuda::load_api();
    polyglaze::cuda::ContextPtr context_;
    std::uint32_t step_;
    polyglaze::cuda::Stream stream_ = make_stream(context_);
    std::unique_ptr<polyglaze::cuda::Program> program_ = polyglaze::cuda::Program::build(
        context_, {.format = polyglaze::hal::CodeFormat::ptx, .bytes = ptx, .entry_point = "run"});
    std::unique_ptr<polyglaze::cuda::Memory> memory_ = allocate_on_device(context_, sizeof step_);
    polyglaze::cuda::Address address_ = memory_->address();
};

}  // namespace bench
