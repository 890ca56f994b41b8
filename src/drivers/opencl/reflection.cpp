#include "drivers/opencl/reflection.hpp"

#include <charconv>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "os/signal_guard.hpp"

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

ParameterFacts facts_of_parameter(const Kernel& kernel, cl_uint index) {
    const auto get = kernel->clGetKernelArgInfo;
    cl_kernel_arg_address_qualifier space = 0;
    if (get(kernel.get(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr) !=
        CL_SUCCESS) {
        return {};
    }
    return {space, query<cl_uint>(get, kernel.get(), index, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            query<cl_bitfield>(get, kernel.get(), index, CL_KERNEL_ARG_TYPE_QUALIFIER),
            query<std::string>(get, kernel.get(), index, CL_KERNEL_ARG_TYPE_NAME),
            query<std::string>(get, kernel.get(), index, CL_KERNEL_ARG_NAME)};
}

KernelFacts facts_of(const Kernel& kernel, cl_device_id device) {
    const auto get = kernel->clGetKernelInfo;
    KernelFacts facts{query<std::string>(get, kernel.get(), CL_KERNEL_FUNCTION_NAME),
                      query<std::string>(get, kernel.get(), CL_KERNEL_ATTRIBUTES)};
    const auto count = query<cl_uint>(get, kernel.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index) {
        facts.parameters.push_back(facts_of_parameter(kernel, index));
    }
    const auto ask = [&]<class Value>(cl_kernel_work_group_info what, Value /*type*/) {
        return query<Value>(kernel->clGetKernelWorkGroupInfo, kernel.get(), device, what);
    };
    std::ranges::copy(ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<std::size_t, 3>()),
                      facts.required_group_size.begin());
    facts.max_group_size = ask(CL_KERNEL_WORK_GROUP_SIZE, std::size_t());
    facts.preferred_group_multiple =
        ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, std::size_t());
    facts.local_bytes = ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong());
    facts.private_bytes = ask(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong());
    return facts;
}

KernelParameter reflect_parameter(const ParameterFacts& facts, std::size_t index) {
    using Kind = KernelParameter::Kind;
    if (facts.address_space == 0) {
        return {std::to_string(index), Kind::unknown, true};
    }
    KernelParameter parameter{.name = facts.name, .written = facts.is_written()};
    if (facts.is_image()) {
        parameter.kind = parameter.written ? Kind::storage_texture : Kind::sampled_texture;
        if (facts.type != "image2d_t") {
            base::fail(ErrorCode::unsupported, "'{}' is an {}; only image2d_t is supported",
                       parameter.name, facts.type);
        }
    } else if (facts.type == "sampler_t") {
        parameter.kind = Kind::sampler;
    } else if (facts.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        parameter.kind = Kind::local_memory;
    } else if (facts.address_space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        read_value_type(facts.type, parameter);
    } else {
        read_value_type(std::string_view(facts.type).substr(0, facts.type.find('*')), parameter);
        parameter.kind = Kind::buffer;
        parameter.numbers = 0;
    }
    return parameter;
}

}  // namespace

bool ParameterFacts::is_image() const {
    const bool has_access = address_space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !type.ends_with('*') &&
                            access != CL_KERNEL_ARG_ACCESS_NONE;
    const bool has_name = type.starts_with("image") && type.find("d_") == 6 && type.ends_with("_t");
    return has_access || has_name;
}

bool ParameterFacts::is_written() const {
    if (is_image()) {
        return access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
    }
    return address_space == 0 || (address_space == CL_KERNEL_ARG_ADDRESS_GLOBAL &&
                                  (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0);
}

std::vector<KernelFacts> facts_of_kernels(const Module& module) {
    const os::SignalGuard guard;
    const ProgramHandle& program = module.handle();
    const auto names =
        query<std::string>(program->clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES);
    std::vector<KernelFacts> kernels;
    for (const std::string_view name : base::split(names, ';')) {
        if (!name.empty()) {
            const auto kernel = create<Kernel>("clCreateKernel", program->clCreateKernel,
                                               program.get(), std::string(name).c_str());
            kernels.push_back(facts_of(kernel, module.device()));
        }
    }
    return kernels;
}

hal::Reflection reflect_kernel(const Kernel& kernel, cl_device_id device) {
    const KernelFacts facts = facts_of(kernel, device);
    hal::Reflection reflection{.shared_bytes = facts.local_bytes};
    for (std::size_t index = 0; index < facts.parameters.size(); ++index) {
        reflection.parameters.push_back(reflect_parameter(facts.parameters[index], index));
    }
    std::ranges::copy(facts.required_group_size, reflection.group_size.begin());
    return reflection;
}

}  // namespace polyglaze::opencl
