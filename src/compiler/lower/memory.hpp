#pragma once

#include <map>

#include "compiler/lower/subgroups.hpp"
#include "compiler/lower/textures.hpp"

namespace polyglaze::compiler {

/// Lowers the resources of a user's compute kernel. A filter's code has none of these.
struct KernelResources {
    KernelResources(Context& context, Signature& signature, const Variant& variant,
                    const std::optional<ir::SubgroupFeatures>& device)
        : bindings(context, signature, variant),
          blocks(context, bindings),
          textures(context, bindings),
          subgroups(context, bindings, device) {}

    Bindings bindings;
    InterfaceBlocks blocks;
    Textures textures;
    Subgroups subgroups;
};

/// Lowers variables and pointers.
///
/// A variable becomes one array for each of its *columns*: a struct has those of all its members,
/// and any other type has one. So each array holds scalars of a single type, and a pointer is a
/// first column with an index, counted in objects of the type that it points to.
class Memory {
public:
    /// `kernel` is null for a filter's code.
    Memory(const spirv::Module& module, Context& context, KernelResources* kernel);

    KernelResources* kernel() const { return kernel_; }

    void access_chain(const spirv::Instruction& instruction);
    ir::Values load(spirv::Id pointer);
    void store(spirv::Id pointer, const ir::Values& scalars);

    /// Lowers an OpStore.
    void store(const spirv::Instruction& instruction);

    AtomicAddress atomic_address(spirv::Id pointer);

    /// In a filter's stage, the array for the `sampler2D` that an image was taken from.
    std::uint32_t texture(spirv::Id image);

private:
    struct Pointer {
        const spirv::Type* type;
        std::uint32_t column;
        ir::Value index;
    };

    /// Visits a scalar, or a vector that moves in one access, with its number of scalars.
    using RunVisitor = std::function<void(const Pointer&, std::size_t)>;

    bool is_in_block(spirv::Id pointer) const {
        return kernel_ != nullptr && kernel_->blocks.owns(pointer);
    }
    ir::Values load_run(const Pointer& run, std::size_t count);
    bool is_zero_fill(const spirv::Instruction& instruction) const;
    void find_constant_variables(const spirv::Module& module);
    const Pointer& pointer(spirv::Id id);
    Pointer declare(const spirv::Instruction& variable);
    ir::Space space_of(const spirv::Instruction& variable) const;
    void add_columns(const spirv::Type& type, std::uint64_t repeats, const ir::Array& pattern);
    void fill_constant_array(const Pointer& array, spirv::Id constant);
    Pointer descend(const Pointer& whole, ir::Value part);
    void for_each_run(const Pointer& pointer, const RunVisitor& visit);
    ir::Array& array_of(const Pointer& pointer);

    Context& context_;
    ir::Builder& builder_;
    KernelResources* kernel_;
    std::map<std::uint32_t, spv::BuiltIn> builtins_;  // Of a user's kernel, by column.
    std::map<spirv::Id, Pointer> pointers_;
    std::map<spirv::Id, spirv::Id>
        constant_variables_;  // The constant of each variable that holds no other.
    std::map<spirv::Id, Pointer> arrays_by_constant_;
    std::map<spirv::Id, std::uint32_t> textures_;
    std::uint64_t local_bytes_ = 0;
};

}  // namespace polyglaze::compiler
