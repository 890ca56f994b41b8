#pragma once

#include <map>

#include "compiler/frontend/kernel/signature.hpp"
#include "compiler/lower/context.hpp"
#include "compiler/lower/numbers.hpp"

namespace polyglaze::compiler {

/// Gives a user's kernel access to what a launch supplies: buffers, uniform words and the grid.
/// Every use of a resource is recorded in the signature.
class Bindings {
public:
    Bindings(Context& context, Signature& signature, const Variant& variant);

    /// The index of a variable's resource, if it has one. This marks the resource as used.
    std::optional<std::uint32_t> resource_of(spirv::Id variable);

    Resource& resource(std::uint32_t index) { return signature_.resources[index]; }
    const std::array<std::uint32_t, 3>& group_size() const { return signature_.group_size; }
    const Variant& variant() const { return variant_; }

    /// Loads one of the launch's uniform words.
    Number word(std::uint32_t index);

    /// The IR array that views the resource with that index as elements of one type. Most accesses
    /// move words. Narrow scalars have views of their own, so that a store leaves its neighbors
    /// alone, and so have the types of atomic operations.
    std::uint32_t array_of(std::uint32_t index, ir::Scalar type = ir::Scalar::i32);

    /// The same, and marks the resource as written.
    std::uint32_t written_array_of(std::uint32_t index, ir::Scalar type = ir::Scalar::i32);

    /// The components of a compute shader's built-in variable.
    Numbers builtin(spv::BuiltIn variable);

private:
    Number id_along(ir::Space space, std::uint32_t axis);
    ir::Sharing sharing_of(const Resource& resource) const;

    Context& context_;
    Signature& signature_;
    const Variant& variant_;
    std::uint32_t words_;
    std::map<ir::Space, std::uint32_t> ids_;
    std::map<std::pair<std::uint32_t, ir::Scalar>, std::uint32_t> arrays_;
};

}  // namespace polyglaze::compiler
