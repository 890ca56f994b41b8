#include "compute/portable/portable_call.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace polyglaze::compute {
namespace {

using compiler::Formal;
using compiler::Resource;

/// Generated code can address a buffer at offsets that are multiples of this.
constexpr std::uint64_t offset_alignment = 16;

void require_size(std::string_view name, std::uint64_t bytes, const Resource& resource) {
    if (const std::uint64_t least = std::max<std::uint64_t>(resource.bytes, resource.unit_bytes);
        bytes < least) {
        base::fail(ErrorCode::invalid_argument, "'{}' needs at least {} bytes, and has {}", name,
                   least, bytes);
    }
}

void require_addressable(std::string_view name, const runtime::Range& range,
                         const Resource& resource) {
    if (const std::uint64_t limit = compiler::max_buffer_bytes(resource.unit_bytes);
        range.end > limit) {
        base::fail(ErrorCode::limit_exceeded, "'{}' reaches past the limit of {}", name,
                   base::describe_bytes(limit));
    }
}

void require_glsl_sampler(std::string_view name, const Sampler& sampler) {
    if (!sampler.normalized) {
        base::fail(ErrorCode::invalid_argument, "'{}': samplers in GLSL are always normalized",
                   name);
    }
}

void require_format(std::string_view name, const TexelFormat& format, const Resource& resource) {
    if (resource.has_format && format != resource.format) {
        base::fail(ErrorCode::invalid_argument,
                   "the texture for '{}' does not have the format that the kernel declares", name);
    }
    if (compiler::numbers_in(format.type) != resource.numbers) {
        constexpr std::array<std::string_view, 3> kinds{"unorm, snorm or floating-point",
                                                        "signed integer", "unsigned integer"};
        base::fail(ErrorCode::invalid_argument, "'{}' takes a texture of {} texels", name,
                   kinds.at(static_cast<std::size_t>(resource.numbers)));
    }
}

bool has_aliases(std::span<const runtime::Access> accesses) {
    return std::ranges::any_of(accesses, [&](const runtime::Access& access) {
        const auto is_alias = [&](const runtime::Access& other) {
            return &other != &access && access.buffer->shares_storage_with(*other.buffer);
        };
        return access.mode != runtime::Mode::read && std::ranges::any_of(accesses, is_alias);
    });
}

}  // namespace

compiler::Variant::Choice default_choice(const Resource& resource) {
    return {.by_value = resource.contents_word != 0, .format = resource.format};
}

/// Checks each argument against its resource, and stores it in the call's words or operands.
class PortableCall::Binder {
public:
    Binder(PortableCall& call, const compiler::Signature& signature,
           std::span<const Argument* const> arguments, Operands& operands,
           compiler::Variant& variant)
        : call_(call),
          signature_(signature),
          arguments_(arguments),
          operands_(operands),
          variant_(variant) {}

    /// The formals of one resource are adjacent, and the specialization constants come last.
    void bind_all() {
        const std::vector<Formal>& formals = signature_.formals;
        for (std::size_t first = 0, end = 0; first < formals.size(); first = end) {
            end = first + 1;
            if (is_constant(first)) {
                refuse_constant(first);
                continue;
            }
            while (end < formals.size() && !is_constant(end) &&
                   formals[end].resource == formals[first].resource) {
                ++end;
            }
            bind_resource(first, end);
        }
    }

private:
    bool is_constant(std::size_t formal) const {
        return signature_.formals[formal].parameter.kind == KernelParameter::Kind::constant;
    }

    void refuse_constant(std::size_t formal) const {
        if (arguments_[formal] != nullptr) {
            base::fail(ErrorCode::invalid_argument,
                       "'{}' is a specialization constant; give it to Kernel::specialize",
                       arguments_[formal]->name);
        }
    }

    const Resource& resource_of(std::size_t formal) const {
        return signature_.resources[signature_.formals[formal].resource];
    }

    compiler::Variant::Choice& choice_of(std::size_t formal) const {
        return variant_.choices[signature_.formals[formal].resource];
    }

    const Argument& required(std::size_t formal) const {
        if (arguments_[formal] == nullptr) {
            fail_missing_argument(signature_.formals[formal].parameter);
        }
        return *arguments_[formal];
    }

    void bind_resource(std::size_t first, std::size_t end) {
        const Resource& resource = resource_of(first);
        if (!resource.used) {
            return;
        }
        switch (resource.kind) {
            case Resource::Kind::buffer: bind_buffer(first); break;
            case Resource::Kind::block: bind_block(first, end); break;
            case Resource::Kind::texture: bind_texture(first); break;
            case Resource::Kind::sampler:
                choice_of(first).sampler = std::get<Sampler>(required(first).value);
                require_glsl_sampler(required(first).name, choice_of(first).sampler);
                break;
        }
        call_.slots_.resize(operands_.accesses.size(), signature_.formals[first].resource);
    }

    void bind_buffer(std::size_t formal) {
        const Resource& resource = resource_of(formal);
        const Argument& argument = required(formal);
        const View& view = *std::get<const View*>(argument.value);
        require_size(argument.name, view.layout.size(), resource);
        const runtime::Range range =
            operands_.add(formal, view, resource.written, offset_alignment);
        require_addressable(argument.name, range, resource);
        call_.words_[resource.word] = range.size() / resource.unit_bytes;
        call_.words_[resource.word + 1] = range.begin / resource.unit_bytes;
        variant_.has_offsets = variant_.has_offsets || range.begin != 0;
    }

    void bind_texture(std::size_t formal) {
        const Resource& resource = resource_of(formal);
        const Argument& argument = required(formal);
        const auto& [view, sampler] = std::get<TextureValue>(argument.value);
        const auto& [width, height, format] = *view->storage->texels();
        require_format(argument.name, format, resource);
        require_glsl_sampler(argument.name, sampler);
        compiler::require_within(std::max(width, height), compiler::max_texture_edge,
                                 "texels along an edge");
        compiler::require_within(width * height, compiler::max_texels, "texels");
        if (sampler.filtering == Filtering::linear &&
            resource.numbers != compiler::TexelNumbers::real) {
            base::fail(ErrorCode::invalid_argument, "'{}': integer texels cannot be filtered",
                       argument.name);
        }
        require_addressable(argument.name, operands_.add(formal, *view, resource.written, 0),
                            resource);
        call_.words_[resource.word] = width;
        call_.words_[resource.word + 1] = height;
        choice_of(formal) = {.format = format, .sampler = sampler};
    }

    /// A block is given whole or member by member. A uniform outside any block has only members.
    void bind_block(std::size_t first, std::size_t end) {
        const Resource& resource = resource_of(first);
        const bool has_whole =
            signature_.formals[first].parameter.kind != KernelParameter::Kind::value;
        const Argument* whole = has_whole ? arguments_[first] : nullptr;
        const std::size_t members = first + (has_whole ? 1 : 0);
        for (std::size_t member = members; whole != nullptr && member < end; ++member) {
            if (arguments_[member] != nullptr) {
                base::fail(ErrorCode::invalid_argument, "'{}' is given, and so is its block '{}'",
                           arguments_[member]->name, whole->name);
            }
        }
        if (whole != nullptr && std::holds_alternative<const View*>(whole->value)) {
            const View& view = *std::get<const View*>(whole->value);
            require_size(whole->name, view.layout.size(), resource);
            operands_.add(first, view, false, 0);
            choice_of(first).by_value = false;
            return;
        }
        const bool by_value = choice_of(first).by_value;
        std::vector<std::byte> contents(by_value ? 0 : resource.bytes);
        std::byte* block = by_value
                               ? reinterpret_cast<std::byte*>(&call_.words_[resource.contents_word])
                               : contents.data();
        if (whole != nullptr) {
            const auto bytes = std::get<std::span<const std::byte>>(whole->value);
            require_size(whole->name, bytes.size(), resource);
            std::ranges::copy(bytes.first(resource.bytes), block);
        } else {
            store_members(members, end, block);
        }
        if (!by_value) {
            operands_.add_bytes(first, contents);
        }
    }

    void store_members(std::size_t first, std::size_t end, std::byte* block) const {
        const std::string& defaults = resource_of(first).defaults;
        std::ranges::copy(std::as_bytes(std::span(defaults)), block);
        for (std::size_t member = first; member < end; ++member) {
            const Formal& formal = signature_.formals[member];
            if (arguments_[member] != nullptr || defaults.empty()) {
                store_numbers(required(member), formal.parameter, block, formal.offsets);
            }
        }
    }

    PortableCall& call_;
    const compiler::Signature& signature_;
    std::span<const Argument* const> arguments_;
    Operands& operands_;
    compiler::Variant& variant_;
};

PortableCall::PortableCall(const compiler::Signature& signature,
                           std::span<const Argument* const> arguments, Operands& operands,
                           compiler::Variant& variant) {
    words_.resize(signature.words);
    std::ranges::transform(signature.resources, std::back_inserter(variant.choices),
                           default_choice);
    Binder(*this, signature, arguments, operands, variant).bind_all();
    variant.has_aliases = has_aliases(operands.accesses);
}

hal::FencePtr PortableCall::issue(const runtime::Resources& resources, const hal::Grid& part,
                                  const Triple& all) const {
    const std::shared_ptr<const KernelBuild> build = builds->on(resources.device);
    const auto& kernel = std::get<BuiltKernel>(*build);

    // The driver's grid starts at zero, and the generated code adds the part's first work group.
    auto words = words_;
    std::ranges::copy(part.first_group, &words[compiler::first_group_word]);
    std::ranges::copy(all, &words[compiler::group_count_word]);
    hal::Grid grid = part;
    grid.first_group = {};
    grid.group_size = kernel.kernel_interface().group_size;

    base::SmallVector<hal::Memory*, 8> memory;
    for (const compiler::KernelInterface::Memory& used : kernel.kernel_interface().memory) {
        const auto access = std::ranges::find(slots_, used.slot) - slots_.begin();
        memory.push_back(resources.memory[access]);
    }
    return kernel.enqueue(*resources.device, memory, words, grid, resources.after);
}

}  // namespace polyglaze::compute
