// Making kernels, giving them arguments, and asking about them.

#include "dispatch/entry.hpp"
#include "kernels/kernel.hpp"

namespace polyglaze::icd {
namespace {

cl_kernel create_kernel(cl_program handle, const char* name) {
    Program& program = Program::of(handle);
    require(name != nullptr, CL_INVALID_VALUE);
    return std::make_shared<Kernel>(program, name)->retain_handle();
}

void create_all_kernels(cl_program handle, cl_uint capacity, cl_kernel* list, cl_uint* count) {
    Program& program = Program::of(handle);
    const std::vector<std::string> names = program.kernel_names();
    if (list != nullptr) {
        require(capacity >= names.size(), CL_INVALID_VALUE);
        std::vector<std::shared_ptr<Kernel>> kernels;
        kernels.reserve(names.size());
        for (const std::string& name : names) {
            kernels.push_back(std::make_shared<Kernel>(program, name));
        }
        std::ranges::transform(kernels, list, &Kernel::retain_handle);
    }
    if (count != nullptr) {
        *count = names.size();
    }
}

void set_kernel_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    Kernel::of(kernel).set_argument(index, size, value);
}

void set_kernel_split(cl_kernel handle, cl_uint dimension, cl_uint count,
                      const cl_split_part_polyglaze* parts) {
    Kernel& kernel = Kernel::of(handle);
    require_list(count, parts);
    kernel.set_split(dimension, {parts, count});
}

InfoValue kernel_info(cl_kernel handle, cl_kernel_info what) {
    const Kernel& kernel = Kernel::of(handle);
    const opencl::KernelFacts& facts = kernel.function().facts();
    switch (what) {
        case CL_KERNEL_FUNCTION_NAME: return InfoValue::text(facts.name);
        case CL_KERNEL_NUM_ARGS: return InfoValue::of<cl_uint>(facts.parameters.size());
        case CL_KERNEL_REFERENCE_COUNT: return InfoValue::of<cl_uint>(kernel.references());
        case CL_KERNEL_CONTEXT:
            return InfoValue::of<cl_context>(kernel.program().context()->handle());
        case CL_KERNEL_PROGRAM: return InfoValue::of<cl_program>(kernel.program().handle());
        case CL_KERNEL_ATTRIBUTES: return InfoValue::text(facts.attributes);
        default: fail_with(CL_INVALID_VALUE);
    }
}

/// Whether clGetKernelArgInfo must fail. We always build with -cl-kernel-arg-info, but the
/// application gets the information only if it gave that option itself.
bool hides_parameters(const Program& program) {
    const auto has_asked = [](const BuildTarget& target) {
        return target.options.find("-cl-kernel-arg-info") != std::string::npos;
    };
    return program.source() && std::ranges::none_of(program.targets(), has_asked);
}

InfoValue argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info what) {
    const Kernel& kernel = Kernel::of(handle);
    const std::vector<opencl::ParameterFacts>& all = kernel.function().facts().parameters;
    require(index < all.size(), CL_INVALID_ARG_INDEX);
    const opencl::ParameterFacts& facts = all[index];
    require(facts.address_space != 0 && !hides_parameters(kernel.program()),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    switch (what) {
        case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return InfoValue::of<cl_uint>(facts.address_space);
        case CL_KERNEL_ARG_ACCESS_QUALIFIER: return InfoValue::of<cl_uint>(facts.access);
        case CL_KERNEL_ARG_TYPE_QUALIFIER: return InfoValue::of<cl_bitfield>(facts.qualifiers);
        case CL_KERNEL_ARG_TYPE_NAME: return InfoValue::text(facts.type);
        case CL_KERNEL_ARG_NAME: return InfoValue::text(facts.name);
        default: fail_with(CL_INVALID_VALUE);
    }
}

InfoValue group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info what) {
    Kernel& kernel = Kernel::of(handle);
    const std::vector<const Device*>& devices = kernel.program().devices();
    require(device != nullptr || devices.size() == 1, CL_INVALID_DEVICE);
    const DeviceKernel* device_kernel =
        kernel.function().on_device(device ? Device::of(device) : *devices.front());
    require(device_kernel != nullptr, CL_INVALID_DEVICE);
    const opencl::KernelFacts& facts = device_kernel->facts();
    const auto [x, y, z] = facts.required_group_size;
    switch (what) {
        case CL_KERNEL_WORK_GROUP_SIZE: return InfoValue::of<std::size_t>(facts.max_group_size);
        case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return InfoValue::of<Triple>({x, y, z});
        case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
            return InfoValue::of<std::size_t>(facts.preferred_group_multiple);
        case CL_KERNEL_LOCAL_MEM_SIZE:
            return InfoValue::of<cl_ulong>(facts.local_bytes + kernel.snapshot()->local_bytes());
        case CL_KERNEL_PRIVATE_MEM_SIZE: return InfoValue::of<cl_ulong>(facts.private_bytes);
        default: fail_with(CL_INVALID_VALUE);
    }
}

}  // namespace

void* kernel_split_entry() {
    const clSetKernelSplitPOLYGLAZE_fn entry =
        POLYGLAZE_ENTRY(clSetKernelSplitPOLYGLAZE, set_kernel_split);
    return reinterpret_cast<void*>(entry);
}

void add_kernel_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateKernel, create_kernel);
    POLYGLAZE_DISPATCH(clCreateKernelsInProgram, create_all_kernels);
    POLYGLAZE_DISPATCH(clRetainKernel, Kernel::retain);
    POLYGLAZE_DISPATCH(clReleaseKernel, Kernel::release);
    POLYGLAZE_DISPATCH(clSetKernelArg, set_kernel_argument);
    POLYGLAZE_DISPATCH(clGetKernelInfo, kernel_info);
    POLYGLAZE_DISPATCH(clGetKernelArgInfo, argument_info);
    POLYGLAZE_DISPATCH(clGetKernelWorkGroupInfo, group_info);
}

}  // namespace polyglaze::icd
