#include "drivers/opencl/reflection.hpp"

#include <charconv>

#include "base/fail.hpp"

namespace polyglaze::opencl {
namespace {

/// Fills in a value's type from a name such as "uint" or "float4".
void read_value_type(std::string_view name, KernelParameter& parameter) {
    using enum ScalarType;
    constexpr std::array<std::pair<std::string_view, ScalarType>, 10> scalars{{{"char", i8},
                                                                               {"uchar", u8},
                                                                               {"short", i16},
                                                                               {"ushort", u16},
                                                                               {"int", i32},
                                                                               {"uint", u32},
                                                                               {"long", i64},
                                                                               {"ulong", u64},
                                                                               {"float", f32},
                                                                               {"double", f64}}};
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    for (const auto& [scalar, type] : scalars) {
        if (name.substr(0, digits) == scalar) {
            parameter.type = type;
            parameter.numbers = 1;
            std::from_chars(name.data() + digits, name.data() + name.size(), parameter.numbers);
        }
    }
}

KernelParameter reflect_parameter(const Kernel& kernel, cl_uint index) {
    using Kind = KernelParameter::Kind;
    const auto get = kernel->clGetKernelArgInfo;
    cl_kernel_arg_address_qualifier space = 0;
    if (get(kernel.get(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr) !=
        CL_SUCCESS) {
        return {std::to_string(index), Kind::unknown, true};
    }
    KernelParameter parameter{query<std::string>(get, kernel.get(), index, CL_KERNEL_ARG_NAME)};
    const auto type = query<std::string>(get, kernel.get(), index, CL_KERNEL_ARG_TYPE_NAME);
    const auto access = query<cl_kernel_arg_access_qualifier>(get, kernel.get(), index,
                                                              CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const auto qualifiers =
        query<cl_kernel_arg_type_qualifier>(get, kernel.get(), index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    if (type.starts_with("image") && type.ends_with("_t")) {
        parameter.written = access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
        parameter.kind = parameter.written ? Kind::storage_texture : Kind::sampled_texture;
        if (type != "image2d_t") {
            base::fail(ErrorCode::unsupported, "'{}' is an {}; only image2d_t is supported",
                       parameter.name, type);
        }
    } else if (type == "sampler_t") {
        parameter.kind = Kind::sampler;
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        parameter.kind = Kind::local_memory;
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        read_value_type(type, parameter);
    } else {
        parameter.kind = Kind::buffer;
        parameter.written =
            space == CL_KERNEL_ARG_ADDRESS_GLOBAL && (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0;
    }
    return parameter;
}

}  // namespace

hal::Reflection reflect_kernel(const Kernel& kernel, cl_device_id device) {
    hal::Reflection reflection;
    const auto count = query<cl_uint>(kernel->clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index) {
        reflection.parameters.push_back(reflect_parameter(kernel, index));
    }
    const auto required = query<std::array<std::size_t, 3>>(
        kernel->clGetKernelWorkGroupInfo, kernel.get(), device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    std::ranges::copy(required, reflection.group_size.begin());
    reflection.shared_bytes = query<cl_ulong>(kernel->clGetKernelWorkGroupInfo, kernel.get(),
                                              device, CL_KERNEL_LOCAL_MEM_SIZE);
    return reflection;
}

}  // namespace polyglaze::opencl
