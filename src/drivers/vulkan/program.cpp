#include "drivers/vulkan/program.hpp"

#include <cstring>
#include <tuple>
#include <vector>

#include "base/archive.hpp"
#include "base/fail.hpp"
#include "drivers/vulkan/describe.hpp"

namespace polyglaze::vulkan {
namespace {

using SpirvWords = std::vector<std::uint32_t>;

constexpr std::size_t spirv_header_words = 5;

struct Binary {
    std::string spirv;
    std::string cache_data;

    static auto fields(auto& self) { return std::tie(self.spirv, self.cache_data); }
};

Binary binary_in(const hal::ProgramSource& source) {
    if (source.is_native) {
        base::fail(ErrorCode::unsupported, "a Vulkan device runs no native kernels");
    }
    if (source.format == hal::CodeFormat::spirv) {
        return {source.bytes};
    }
    try {
        return base::Unpacker(source.bytes).next<Binary>();
    } catch (const Error&) {
        base::fail(ErrorCode::build_failed, "the binary is not one of a Vulkan device");
    }
}

SpirvWords words_of(const std::string& spirv) {
    constexpr std::uint32_t magic_number = 0x07230203;
    SpirvWords words(spirv.size() / sizeof(std::uint32_t));
    if (words.size() >= spirv_header_words) {
        std::memcpy(words.data(), spirv.data(), std::span(words).size_bytes());
    }
    if (words.empty() || words.front() != magic_number) {
        base::fail(ErrorCode::build_failed, "the code is not SPIR-V");
    }
    return words;
}

/// A module starts with its capabilities, and that of any subgroup operation is in one range.
bool uses_subgroups(const SpirvWords& words) {
    constexpr std::uint32_t op_capability = (2U << 16U) | 17U;
    constexpr std::uint32_t group_non_uniform = 61;
    constexpr std::uint32_t group_non_uniform_quad = 68;
    for (std::size_t at = spirv_header_words; at + 1 < words.size() && words[at] == op_capability;
         at += 2) {
        if (words[at + 1] >= group_non_uniform && words[at + 1] <= group_non_uniform_quad) {
            return true;
        }
    }
    return false;
}

/// Makes the two layouts of a pipeline.
void lay_out(const ContextPtr& context, const hal::ProgramLayout& program, Pipeline& pipeline) {
    using Kind = hal::ArgumentLayout::Kind;
    const PhysicalDevice& physical = context->physical();
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                  program.draws() ? viewport_bytes : 0};
    std::uint32_t index = 0;
    const auto bind = [&](VkDescriptorType type) {
        bindings.push_back({index, type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    };
    for (const hal::ArgumentLayout& argument : program.arguments) {
        if (argument.kind == Kind::buffer) {
            bind(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
        } else if (argument.kind == Kind::sampled_texture) {
            bind(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
        } else if (constants.size + argument.bytes <= physical.limits().maxPushConstantsSize) {
            constants.size += static_cast<std::uint32_t>(argument.bytes);
            pipeline.pushes_values = true;
        } else {
            bind(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
        }
        ++index;
    }
    for (; index < program.arguments.size() + program.targets; ++index) {
        bind(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE);
    }
    pipeline.pushes_descriptors = context->features().push_descriptors &&
                                  bindings.size() <= physical.push_descriptors.maxPushDescriptors;

    VkDescriptorSetLayoutCreateInfo set{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<std::uint32_t>(bindings.size()),
        .pBindings = bindings.data()};
    if (pipeline.pushes_descriptors) {
        set.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    }
    pipeline.set_layout = POLYGLAZE_VULKAN_CREATE(context, DescriptorSetLayout, set);
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &pipeline.set_layout.get(),
                                            .pushConstantRangeCount = constants.size > 0 ? 1U : 0U,
                                            .pPushConstantRanges = &constants};
    pipeline.layout = POLYGLAZE_VULKAN_CREATE(context, PipelineLayout, layout);
}

Owned<VkPipeline> compile(const ContextPtr& context, const SpirvWords& words,
                          VkPipelineLayout layout, VkPipelineCache cache) {
    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = std::span(words).size_bytes(),
                                        .pCode = words.data()};
    const auto module = POLYGLAZE_VULKAN_CREATE(context, ShaderModule, code);
    VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module.get(),
                  .pName = "main"},
        .layout = layout};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
        context->physical().vulkan11.subgroupSize};
    if (has_varying_subgroups(context->physical()) && uses_subgroups(words)) {
        add_to_chain(info.stage, subgroups);
    }
    VkPipeline pipeline = VK_NULL_HANDLE;
    const DeviceApi& vk = context->vk();
    context->check(
        vk.CreateComputePipelines(context->device(), cache, 1, &info, nullptr, &pipeline),
        "vkCreateComputePipelines");
    return {context, pipeline, vk.DestroyPipeline};
}

/// Returns nothing if the driver fails to give the data, since the SPIR-V is enough.
std::string data_of(const Context& context, VkPipelineCache cache) {
    const auto get = context.vk().GetPipelineCacheData;
    std::size_t bytes = 0;
    if (get(context.device(), cache, &bytes, nullptr) != VK_SUCCESS) {
        return {};
    }
    std::string data(bytes, '\0');
    const VkResult result = get(context.device(), cache, &bytes, data.data());
    data.resize(result == VK_SUCCESS ? bytes : 0);
    return data;
}

}  // namespace

Program::Program(const ContextPtr& context, const hal::ProgramSource& source)
    : hal::Program(source.layout) {
    if (source.layout.draws() && !context->features().image_writes_without_format) {
        base::fail(ErrorCode::unsupported,
                   "writing a VkImage needs the feature shaderStorageImageWriteWithoutFormat");
    }
    Binary binary = binary_in(source);
    const SpirvWords words = words_of(binary.spirv);
    const VkPipelineCacheCreateInfo known{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = binary.cache_data.size(),
                                          .pInitialData = binary.cache_data.data()};
    const auto cache = POLYGLAZE_VULKAN_CREATE(context, PipelineCache, known);
    auto pipeline = std::make_shared<Pipeline>();
    lay_out(context, source.layout, *pipeline);
    try {
        pipeline->handle = compile(context, words, pipeline->layout.get(), cache.get());
    } catch (const Error& error) {
        if (error.code() != ErrorCode::device_failed) {
            throw;
        }
        base::fail(ErrorCode::build_failed, "{}", error.what());
    }
    pipeline_ = std::move(pipeline);
    if (binary.cache_data.empty()) {
        binary.cache_data = data_of(*context, cache.get());
    }
    binary_ = base::pack(binary);
}

}  // namespace polyglaze::vulkan
