#include "compiler/frontend/kernel/compile.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "compiler/backends/writing.hpp"
#include "compiler/frontend/filter/source.hpp"
#include "compiler/frontend/glslang.hpp"
#include "compiler/frontend/kernel/reflection.hpp"
#include "compiler/frontend/spirv/memory_model.hpp"
#include "compiler/frontend/spirv/normalize.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/limits.hpp"
#include "compiler/lower/lower.hpp"
#include "os/large_stack.hpp"

namespace polyglaze::compiler {
namespace {

spirv::Words validated(const std::string& bytes) {
    require_within(bytes.size(), max_module_bytes, "bytes of SPIR-V");
    spirv::Words words(bytes.size() / 4);
    std::copy_n(bytes.begin(), 4 * words.size(), reinterpret_cast<char*>(words.data()));
    if (bytes.size() % 4 != 0 || words.empty() || words[0] != spv::MagicNumber) {
        base::fail(ErrorCode::invalid_filter, "it is not SPIR-V in this machine's byte order");
    }
    if (const std::string errors = spirv::validation_errors(words); !errors.empty()) {
        base::fail(ErrorCode::invalid_filter, "the SPIR-V is invalid: {}", errors);
    }
    return words;
}

void require_supported(spv::Capability capability) {
    switch (capability) {
        case spv::CapabilityMatrix:
        case spv::CapabilityShader:
        case spv::CapabilityFloat16:
        case spv::CapabilityFloat64:
        case spv::CapabilityInt8:
        case spv::CapabilityInt16:
        case spv::CapabilityInt64:
        case spv::CapabilityStorageBuffer8BitAccess:
        case spv::CapabilityUniformAndStorageBuffer8BitAccess:
        case spv::CapabilityStoragePushConstant8:
        case spv::CapabilityStorageBuffer16BitAccess:
        case spv::CapabilityUniformAndStorageBuffer16BitAccess:
        case spv::CapabilityStoragePushConstant16:
        case spv::CapabilityInt64Atomics:
        case spv::CapabilityAtomicFloat32AddEXT:
        case spv::CapabilityAtomicFloat64AddEXT:
        case spv::CapabilityAtomicFloat32MinMaxEXT:
        case spv::CapabilityAtomicFloat64MinMaxEXT:
        case spv::CapabilityGroupNonUniform:
        case spv::CapabilityGroupNonUniformVote:
        case spv::CapabilityGroupNonUniformBallot:
        case spv::CapabilityGroupNonUniformShuffle:
        case spv::CapabilityGroupNonUniformShuffleRelative:
        case spv::CapabilityGroupNonUniformArithmetic:
        case spv::CapabilityGroupNonUniformClustered:
        case spv::CapabilityGroupNonUniformQuad:
        case spv::CapabilityVulkanMemoryModel:
        case spv::CapabilityVulkanMemoryModelDeviceScope:
        case spv::CapabilityAtomicStorage:
        case spv::CapabilityAtomicStorageOps:
        case spv::CapabilityImageQuery:
        case spv::CapabilityImageGatherExtended:
        case spv::CapabilityStorageImageExtendedFormats:
        case spv::CapabilityStorageImageReadWithoutFormat:
        case spv::CapabilityStorageImageWriteWithoutFormat: return;
        default:
            base::fail(ErrorCode::unsupported, "it needs the capability {}, which is not supported",
                       spirv::capability_name(capability));
    }
}

/// Removes non-semantic debug information. SPIRV-Tools crashes on some of it, even when asked only
/// to strip it.
void drop_non_semantic(spirv::Module& module) {
    std::set<spirv::Id> sets;
    for (const spirv::Instruction& instruction : module.instructions) {
        if (instruction.op == spv::OpExtInstImport &&
            instruction.text(0).starts_with("NonSemantic.")) {
            sets.insert(instruction.result);
        }
    }
    std::erase_if(module.instructions, [&](const spirv::Instruction& instruction) {
        return sets.contains(instruction.op == spv::OpExtInst ? instruction.operands[0]
                                                              : instruction.result);
    });
}

/// Gives the resources their places among the kernel's uniform words. The two words of each buffer
/// and texture come first, so that a large uniform block cannot crowd them out.
void place_words(Signature& signature) {
    for (Resource& resource : signature.resources) {
        if (resource.used &&
            (resource.kind == Resource::Kind::buffer || resource.kind == Resource::Kind::texture)) {
            resource.word = std::exchange(signature.words, signature.words + 2);
        }
    }
    require_within((signature.words - grid_words) / 2, max_kernel_resources,
                   "buffers and textures");
    for (Resource& resource : signature.resources) {
        const std::uint64_t words = (resource.bytes + 3) / 4;
        if (resource.used && resource.kind == Resource::Kind::block && !resource.indexed &&
            signature.words + words <= max_words_by_value) {
            resource.contents_word =
                std::exchange(signature.words, signature.words + static_cast<std::uint32_t>(words));
        }
    }
}

/// Members of two blocks may have one name. Each then takes its first alias as its name, such as
/// "light.color".
void make_names_distinct(std::vector<Formal>& formals) {
    std::map<std::string, int> name_counts;
    for (const Formal& formal : formals) {
        ++name_counts[formal.parameter.name];
    }
    for (Formal& formal : formals) {
        if (name_counts.at(formal.parameter.name) > 1 && !formal.parameter.aliases.empty()) {
            formal.parameter.name = formal.parameter.aliases.front();
            formal.parameter.aliases.erase(formal.parameter.aliases.begin());
        }
    }
}

KernelModule compile_module(const spirv::Words& binary, const KernelSource& source) {
    spirv::Module original(binary);
    drop_non_semantic(original);
    spirv::choose_entry_point(original, source.entry_point);
    for (const spirv::Instruction& instruction : original.instructions) {
        if (instruction.op == spv::OpCapability) {
            require_supported(static_cast<spv::Capability>(instruction.operands[0]));
        }
    }
    spirv::Module specialized(
        spirv::specialize(original.binary(), {source.constants.begin(), source.constants.end()}));
    spirv::normalize(specialized);

    KernelModule module{spirv::inline_and_simplify(specialized.binary()),
                        reflect_kernel(specialized)};
    std::ranges::copy(reflect_constants(original), std::back_inserter(module.signature.formals));
    make_names_distinct(module.signature.formals);
    module.signature.has_coherent_accesses = spirv::has_coherent_accesses(original);
    record_resource_uses(module.binary, module.signature);
    for (Formal& formal : module.signature.formals) {
        formal.parameter.written = formal.parameter.kind != KernelParameter::Kind::constant &&
                                   module.signature.resources[formal.resource].written;
    }
    place_words(module.signature);
    return module;
}

KernelModule compile_source(const KernelSource& source, std::string_view name) {
    const spirv::Words compiled =
        source.is_spirv ? spirv::Words()
                        : compile_compute_shader(plain_source(source.bytes, name), name);
    try {
        return compile_module(source.is_spirv ? validated(source.bytes) : compiled, source);
    } catch (const Error& error) {
        base::fail_within(name, error);
    } catch (const std::out_of_range&) {
        base::fail(ErrorCode::unsupported, "{}: the module has a form that is not supported", name);
    }
}

}  // namespace

std::string plain_source(std::string_view text, std::string_view name) {
    return fmt::to_string(fmt::join(FilterSource(text, name).lines(), "\n")) + '\n';
}

KernelModule compile_kernel(const KernelSource& source, std::string_view name) {
    return os::with_large_stack([&] { return compile_source(source, name); });
}

}  // namespace polyglaze::compiler
