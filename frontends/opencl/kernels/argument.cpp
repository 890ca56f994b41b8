#include "kernels/argument.hpp"

#include "memory/sampler.hpp"

namespace polyglaze::icd {
namespace {

const void* handle_in(const void* value) {
    const void* handle = nullptr;
    std::memcpy(static_cast<void*>(&handle), value, sizeof handle);
    return handle;
}

/// Returns null unless the bytes are the handle of such an object in this context.
template <class Object>
std::shared_ptr<Object> object_in(const Context& context, std::size_t size, const void* value) {
    if (size != sizeof(void*) || value == nullptr) {
        return nullptr;
    }
    std::shared_ptr<Object> object = Registry<Object>::instance().find(handle_in(value));
    return object && object->context().get() == &context ? object : nullptr;
}

/// A kernel that writes need not write every byte, so the old contents are kept whatever the flags.
MemoryArgument bound(const MemoryPtr& memory, bool may_write) {
    const bool is_written = may_write && !memory->has(CL_MEM_READ_ONLY);
    return {memory, memory->window(), is_written ? runtime::Mode::write : runtime::Mode::read};
}

Argument buffer_argument(const Context& context, bool may_write, std::size_t size,
                         const void* value) {
    require(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE);
    if (value == nullptr || handle_in(value) == nullptr) {
        return NullBuffer();
    }
    const MemoryPtr buffer = object_in<Memory>(context, size, value);
    require(buffer && !buffer->image(), CL_INVALID_MEM_OBJECT);
    return bound(buffer, may_write);
}

Argument image_argument(const Context& context, bool may_write, std::size_t size,
                        const void* value) {
    require(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE);
    require(value != nullptr, CL_INVALID_ARG_VALUE);
    const MemoryPtr image = object_in<Memory>(context, size, value);
    require(image && image->image(), CL_INVALID_MEM_OBJECT);
    require(!image->has(may_write ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY), CL_INVALID_ARG_VALUE);
    return bound(image, may_write);
}

Argument sampler_argument(const Context& context, std::size_t size, const void* value) {
    require(size == sizeof(cl_sampler), CL_INVALID_ARG_SIZE);
    const auto sampler = object_in<SamplerObject>(context, size, value);
    require(sampler != nullptr, CL_INVALID_SAMPLER);
    return sampler->settings();
}

/// Also recognizes a sampler, whose type may be hidden by a typedef.
Argument value_argument(const Context& context, std::size_t size, const void* value) {
    require(value != nullptr, CL_INVALID_ARG_VALUE);
    require(size > 0, CL_INVALID_ARG_SIZE);
    if (const auto sampler = object_in<SamplerObject>(context, size, value)) {
        return sampler->settings();
    }
    return std::string(static_cast<const char*>(value), size);
}

/// Guesses the kind of argument from its value, for a binary whose driver does not describe its
/// parameters.
Argument guessed_argument(const Context& context, std::size_t size, const void* value) {
    if (value == nullptr) {
        return LocalMemory{size};  // A null buffer reaches the driver in the same form.
    }
    const MemoryPtr memory = object_in<Memory>(context, size, value);
    return memory ? bound(memory, true) : value_argument(context, size, value);
}

}  // namespace

Argument read_argument(const Context& context, const KernelFunction& function, cl_uint index,
                       std::size_t size, const void* value) {
    const opencl::ParameterFacts& parameter = function.facts().parameters[index];
    if (parameter.is_image()) {
        return image_argument(context, function.may_write(index), size, value);
    }
    if (parameter.type == "sampler_t") {
        return sampler_argument(context, size, value);
    }
    switch (parameter.address_space) {
        case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        case CL_KERNEL_ARG_ADDRESS_CONSTANT:
            return buffer_argument(context, function.may_write(index), size, value);
        case CL_KERNEL_ARG_ADDRESS_LOCAL:
            require(value == nullptr, CL_INVALID_ARG_VALUE);
            require(size > 0, CL_INVALID_ARG_SIZE);
            return LocalMemory{size};
        case CL_KERNEL_ARG_ADDRESS_PRIVATE: return value_argument(context, size, value);
        default: return guessed_argument(context, size, value);
    }
}

}  // namespace polyglaze::icd
