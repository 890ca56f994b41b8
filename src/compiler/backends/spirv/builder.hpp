#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/frontend/spirv/module.hpp"
#include "compiler/ir/types.hpp"

namespace polyglaze::compiler {

/// A scalar in the module that is being built.
struct SpirvValue {
    spirv::Id id = 0;
    ir::Scalar type = ir::Scalar::i32;
    std::optional<ir::Bits> constant = std::nullopt;
};

using SpirvValues = std::vector<SpirvValue>;

/// Builds a module whose only function is the compute shader `main`. Declarations may be made at
/// any time, and each goes into its own section. All integer types are unsigned.
class SpirvBuilder {
public:
    using Id = spirv::Id;
    using Words = spirv::Words;

    /// `native_types` are those that the device computes in.
    SpirvBuilder(ir::TypeSet native_types, bool preserves_nan);

    Id new_id() { return next_id_++; }

    // Declarations.

    void require(spv::Capability capability) { capabilities_.insert(capability); }
    void require_extension(std::string name) { extensions_.insert(std::move(name)); }
    void decorate(Id target, spv::Decoration decoration, const Words& literals = {});

    /// Declares a type, or finds the one that was declared in the same way.
    Id type(spv::Op op, const Words& operands = {});

    /// A scalar type, or a vector of `count` such scalars.
    Id type(ir::Scalar scalar, std::size_t count = 1);

    Id array_type(Id element, std::uint64_t length);
    Id pointer_type(spv::StorageClass storage, Id pointee);

    /// A block whose only member is an array with an explicit layout. A length of 0 leaves the
    /// array's length to the buffer.
    Id block_type(ir::Scalar scalar, std::size_t scalars_per_element, std::uint64_t length);

    /// The type in which a value is computed. A narrow integer that the device lacks only comes
    /// from a load or goes to a store, and lies in the low bits of a word in between.
    ir::Scalar register_type(ir::Scalar scalar) const;

    SpirvValue constant(ir::Scalar scalar, ir::Bits bits);
    SpirvValue integer(std::uint64_t number) { return constant(ir::Scalar::i32, number); }
    Id constant_composite(Id composite_type, const Words& parts);

    Id variable(spv::StorageClass storage, Id pointee, std::optional<Id> initializer = {});

    /// Loads a built-in input of `count` words.
    Id load_built_in(spv::BuiltIn built_in, std::size_t count);

    // Code. Each call appends to the current block.

    void start_block(Id label) { code_.push_back({spv::OpLabel, 0, label, {}}); }

    /// Appends an instruction that has no result.
    void emit(spv::Op op, Words operands = {});

    /// Appends an instruction with a result of any type.
    Id emit(spv::Op op, Id result_type, Words operands);
    Id emit(GLSLstd450 function, Id result_type, const Words& operands);

    /// Appends an instruction from scalars to a scalar.
    SpirvValue apply(spv::Op op, ir::Scalar result_type, const SpirvValues& operands);
    SpirvValue apply(GLSLstd450 function, ir::Scalar result_type, const SpirvValues& operands);

    /// Makes a vector of several scalars. One scalar stays as it is.
    Id join(const SpirvValues& scalars);

    /// The reverse of `join`.
    SpirvValues split(Id vector, ir::Scalar scalar, std::size_t count);

    /// Returns the module. The last block must have been ended.
    Words finish(const std::array<std::uint32_t, 3>& group_size);

private:
    using Instructions = std::vector<spirv::Instruction>;

    Id declare_once(spv::Op op, Id result_type, const Words& operands);
    Id declare(spv::Op op, Id result_type, Words operands);
    Instructions preamble(const std::array<std::uint32_t, 3>& group_size) const;

    ir::TypeSet native_types_;
    bool preserves_nan_;
    Id next_id_ = 1;
    Id main_ = new_id();
    Id first_block_ = new_id();
    Id standard_functions_ = new_id();

    std::set<spv::Capability> capabilities_{spv::CapabilityShader};
    std::set<std::string> extensions_;
    std::map<std::tuple<spv::Op, Id, Words>, Id> declared_;
    std::map<spv::BuiltIn, Id> built_ins_;
    Words global_variables_;

    Instructions decorations_;
    Instructions declarations_;
    Instructions local_variables_;
    Instructions code_;
};

}  // namespace polyglaze::compiler
