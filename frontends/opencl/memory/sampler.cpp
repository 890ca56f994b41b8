#include "memory/sampler.hpp"

#include "dispatch/entry.hpp"

namespace polyglaze::icd {
namespace {

Wrapping wrapping_for(cl_addressing_mode addressing) {
    switch (addressing) {
        case CL_ADDRESS_NONE:  // It leaves the result open.
        case CL_ADDRESS_CLAMP_TO_EDGE: return Wrapping::edge;
        case CL_ADDRESS_CLAMP: return Wrapping::zero;
        case CL_ADDRESS_REPEAT: return Wrapping::repeat;
        case CL_ADDRESS_MIRRORED_REPEAT: return Wrapping::mirror;
        default: fail_with(CL_INVALID_VALUE);
    }
}

cl_sampler create_sampler(cl_context handle, cl_bool normalized, cl_addressing_mode addressing,
                          cl_filter_mode filter) {
    Context& context = Context::of(handle);
    const auto has_images = [](const Device* device) {
        return device->property<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE;
    };
    require(std::ranges::any_of(context.devices(), has_images), CL_INVALID_OPERATION);
    const auto sampler = std::make_shared<SamplerObject>(
        context.shared_from_this(), normalized != CL_FALSE, addressing, filter);
    Registry<SamplerObject>::instance().add(sampler);
    return sampler->retain_handle();
}

InfoValue sampler_info(cl_sampler handle, cl_sampler_info what) {
    const SamplerObject& sampler = SamplerObject::of(handle);
    const bool is_linear = sampler.settings().filtering == Filtering::linear;
    switch (what) {
        case CL_SAMPLER_REFERENCE_COUNT: return InfoValue::of<cl_uint>(sampler.references());
        case CL_SAMPLER_CONTEXT: return InfoValue::of<cl_context>(sampler.context()->handle());
        case CL_SAMPLER_NORMALIZED_COORDS:
            return InfoValue::of<cl_bool>(sampler.settings().normalized ? CL_TRUE : CL_FALSE);
        case CL_SAMPLER_ADDRESSING_MODE:
            return InfoValue::of<cl_addressing_mode>(sampler.addressing());
        case CL_SAMPLER_FILTER_MODE:
            return InfoValue::of<cl_filter_mode>(is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
        default: fail_with(CL_INVALID_VALUE);
    }
}

}  // namespace

SamplerObject::SamplerObject(ContextPtr context, bool normalized, cl_addressing_mode addressing,
                             cl_filter_mode filter)
    : context_(std::move(context)),
      settings_{filter == CL_FILTER_LINEAR ? Filtering::linear : Filtering::nearest,
                wrapping_for(addressing), normalized},
      addressing_(addressing) {
    const bool repeats =
        addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT;
    require(filter == CL_FILTER_LINEAR || filter == CL_FILTER_NEAREST, CL_INVALID_VALUE);
    require(normalized || !repeats, CL_INVALID_VALUE);
}

void add_sampler_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateSampler, create_sampler);
    POLYGLAZE_DISPATCH(clRetainSampler, SamplerObject::retain);
    POLYGLAZE_DISPATCH(clReleaseSampler, SamplerObject::release);
    POLYGLAZE_DISPATCH(clGetSamplerInfo, sampler_info);
}

}  // namespace polyglaze::icd
