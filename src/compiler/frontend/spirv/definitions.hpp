#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/frontend/spirv/module.hpp"
#include "compiler/ir/program.hpp"

// Looks up what a SPIR-V module declares.

namespace polyglaze::spirv {

/// The name and the decorations of a struct's member.
struct Member {
    std::string name;
    std::optional<std::uint32_t> offset;
    std::uint32_t matrix_stride = 0;
    bool is_row_major = false;
    bool is_coherent = false;
};

struct Type {
    enum class Kind { opaque, scalar, vector, matrix, array, structure, pointer };

    Kind kind = Kind::opaque;
    ir::Scalar scalar = ir::Scalar::i32;  ///< Of the innermost elements, unless it holds a struct.
    bool is_signed = false;
    const Type* element = nullptr;  ///< For a pointer, the type that it points to.
    std::uint32_t count = 0;        ///< Of elements. 0 for an array that is sized at run time.
    std::vector<const Type*> members;
    std::uint64_t scalars = 0;  ///< How many it flattens to. The count saturates above all limits.

    Id id = 0;
    std::uint32_t array_stride = 0;  ///< 0 unless it is laid out explicitly.
    std::vector<Member> member_info;

    /// The type of an element or a member.
    const Type& part(std::uint32_t index) const {
        return kind == Kind::structure ? *members.at(index) : *element;
    }
    std::uint32_t parts() const {
        return kind == Kind::structure ? static_cast<std::uint32_t>(members.size()) : count;
    }

    /// How many scalars come before the part with that index.
    std::uint64_t offset_of(std::uint32_t index) const;

    /// Whether it consists of scalars, vectors, matrices and arrays alone.
    bool is_numeric() const;

    /// As GLSL writes a numeric type: "mat3x2[4]".
    std::string glsl_name() const;
};

/// The type that an OpTypeBool, an OpTypeInt or an OpTypeFloat declares.
Type scalar_type_of(const Instruction& declaration);

struct Constant {
    ir::Scalar type;
    ir::Bits bits;
};

/// A module's types, constants, names and decorations by id. The module must outlive it.
class Definitions {
public:
    explicit Definitions(const Module& module);

    const Instruction& instruction(Id id) const { return *instructions_.at(id); }
    const Type& type(Id id) const { return types_.at(id); }
    const Type& type_of(Id value) const { return type(instruction(value).type); }

    /// The debug name of an id. Empty if it has none.
    std::string name(Id id) const;

    /// The decoration's first operand (0 if it has none), if `id` is decorated so.
    std::optional<std::uint32_t> decoration(Id id, spv::Decoration decoration) const;

    /// Whether `id` is a constant or is undefined.
    bool is_constant(Id id) const;

    /// A constant's scalars, in order. An undefined value reads as zero.
    std::vector<Constant> flatten(Id constant) const;

private:
    void define_type(const Instruction& instruction);
    void read_member_info(const Instruction& instruction);

    std::unordered_map<Id, const Instruction*> instructions_;
    std::unordered_map<Id, Type> types_;
    std::unordered_map<Id, const Instruction*> names_;
    std::unordered_multimap<Id, const Instruction*> decorations_;
};

}  // namespace polyglaze::spirv
