#pragma once

#include "devices/context.hpp"
#include "polyglaze/texels.hpp"

namespace polyglaze::icd {

/// A `cl_sampler`. It holds only the settings: the driver makes the vendor's sampler when a kernel
/// needs it.
class SamplerObject : public RefCounted<SamplerObject, cl_sampler, CL_INVALID_SAMPLER> {
public:
    SamplerObject(ContextPtr context, bool normalized, cl_addressing_mode addressing,
                  cl_filter_mode filter);
    ~SamplerObject() { Registry<SamplerObject>::instance().remove(handle()); }

    const ContextPtr& context() const { return context_; }
    const Sampler& settings() const { return settings_; }
    cl_addressing_mode addressing() const { return addressing_; }

private:
    ContextPtr context_;
    Sampler settings_;
    cl_addressing_mode addressing_;
};

}  // namespace polyglaze::icd
