#include "compiler/lower/memory.hpp"

#include <set>
#include <span>

#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Type;

std::uint32_t columns_of(const Type& type) {
    if (type.kind != Type::Kind::structure) {
        return type.element == nullptr ? 1 : columns_of(*type.element);
    }
    std::uint32_t columns = 0;
    for (const Type* member : type.members) {
        columns += columns_of(*member);
    }
    return columns;
}

/// Whether a block holds only an unsized array that std430 packs with no gaps.
bool is_plain_array(const Type& block) {
    if (block.members.size() != 1 || block.members[0]->kind != Type::Kind::array) {
        return false;
    }
    const Type& element = *block.members[0]->element;
    return element.kind == Type::Kind::scalar ||
           (element.kind == Type::Kind::vector && element.count != 3);
}

bool takes_vector_accesses(ir::Space space) {
    return space == ir::Space::buffer || space == ir::Space::shared;
}

}  // namespace

Memory::Memory(const spirv::Module& module, Context& context, KernelResources* kernel)
    : context_(context), builder_(context.builder), kernel_(kernel) {
    find_constant_variables(module);
}

/// Finds the variables that only ever hold one constant, which become constant arrays. To index a
/// constant array, glslang copies it into such a variable, again for every access.
void Memory::find_constant_variables(const spirv::Module& module) {
    const spirv::Definitions& definitions = context_.definitions;
    std::set<Id> modified;
    for (const Instruction& instruction : module.instructions) {
        const bool is_store = instruction.op == spv::OpStore;
        // modf and frexp write through their last operand.
        const bool may_write = is_store || instruction.op == spv::OpExtInst;
        if (!may_write || (is_store && kernel_ == nullptr && is_zero_fill(instruction))) {
            continue;
        }
        const Id target = is_store ? instruction.operands[0] : instruction.operands.back();
        Id variable = target;
        while (definitions.instruction(variable).op == spv::OpAccessChain) {
            variable = definitions.instruction(variable).operands[0];
        }
        const Id value = instruction.operands[1];
        if (!is_store || variable != target || !definitions.is_constant(value) ||
            constant_variables_.try_emplace(variable, value).first->second != value) {
            modified.insert(variable);
        }
    }
    std::erase_if(constant_variables_, [&](const auto& entry) {
        const spirv::Words& operands = definitions.instruction(entry.first).operands;
        return modified.contains(entry.first) || operands.empty() ||
               (operands[0] != spv::StorageClassFunction &&
                operands[0] != spv::StorageClassPrivate);
    });
}

/// Whether a store is the one that gives a variable without an initializer its zeros.
bool Memory::is_zero_fill(const Instruction& instruction) const {
    const spirv::Definitions& definitions = context_.definitions;
    return definitions.instruction(instruction.operands[0]).op == spv::OpVariable &&
           definitions.instruction(instruction.operands[1]).op == spv::OpConstantNull;
}

ir::Space Memory::space_of(const Instruction& variable) const {
    const spirv::Definitions& definitions = context_.definitions;
    const Type& type = *definitions.type(variable.type).element;
    const auto builtin = definitions.decoration(variable.result, spv::DecorationBuiltIn);
    const std::uint32_t storage = variable.operands[0];
    if (storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate) {
        return ir::Space::local;
    }
    if (storage == spv::StorageClassWorkgroup) {
        return ir::Space::shared;
    }
    if (kernel_ != nullptr && builtin) {
        return ir::Space::invocation_id;  // A placeholder: `load_run` computes each built-in.
    }
    if (kernel_ != nullptr) {
        base::fail(ErrorCode::unsupported,
                   "the variable '{}' is not supported; arrays of blocks are not, for one",
                   definitions.name(variable.result));
    }
    if (storage == spv::StorageClassUniformConstant && type.is_numeric()) {
        return ir::Space::uniform;
    }
    if ((storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer) &&
        is_plain_array(type)) {
        return ir::Space::buffer;
    }
    if (builtin == spv::BuiltInLocalInvocationId) {
        return ir::Space::invocation_id;
    }
    base::fail(ErrorCode::unsupported, "the variable '{}' is not supported",
               definitions.name(variable.result));
}

void Memory::add_columns(const Type& type, std::uint64_t repeats, const ir::Array& pattern) {
    if (type.kind == Type::Kind::scalar) {
        ir::Array column = pattern;
        column.type = type.scalar;
        column.length = repeats;
        if (column.space == ir::Space::local) {
            local_bytes_ += repeats * ir::size_of(type.scalar);
            require_within(local_bytes_, max_local_array_bytes, "bytes of local and global arrays");
        }
        builder_.add_array(std::move(column));
    } else if (type.kind == Type::Kind::structure) {
        for (const Type* member : type.members) {
            add_columns(*member, repeats, pattern);
        }
    } else {
        add_columns(*type.element, repeats * type.count, pattern);
    }
}

Memory::Pointer Memory::declare(const Instruction& variable) {
    if (variable.op != spv::OpVariable) {
        base::fail(ErrorCode::unsupported, "a pointer from {} is not supported",
                   spirv::op_name(variable.op));
    }
    const Type& type = *context_.definitions.type(variable.type).element;
    require_within(type.scalars, max_numbers_in_value, "numbers in one variable");
    const auto constant = constant_variables_.find(variable.result);
    if (constant != constant_variables_.end() && arrays_by_constant_.contains(constant->second)) {
        return arrays_by_constant_.at(constant->second);
    }
    const auto first_column = static_cast<std::uint32_t>(builder_.program().arrays.size());
    add_columns(
        type, 1,
        {.space = constant == constant_variables_.end() ? space_of(variable) : ir::Space::constant,
         .name = context_.definitions.name(variable.result)});
    const Pointer whole{&type, first_column, builder_.integer(0)};
    const auto builtin = context_.definitions.decoration(variable.result, spv::DecorationBuiltIn);
    if (kernel_ != nullptr && builtin) {
        builtins_[first_column] = static_cast<spv::BuiltIn>(*builtin);
    }
    if (constant != constant_variables_.end()) {
        fill_constant_array(whole, constant->second);
        arrays_by_constant_.emplace(constant->second, whole);
    }
    return whole;
}

void Memory::fill_constant_array(const Pointer& array, Id constant) {
    const std::vector<spirv::Constant> scalars = context_.definitions.flatten(constant);
    auto next = scalars.begin();
    // Each column is visited in the order of its indices.
    for_each_run(array, [&](const Pointer& scalar, std::size_t) {
        array_of(scalar).contents.push_back((next++)->bits);
    });
}

const Memory::Pointer& Memory::pointer(Id id) {
    if (!pointers_.contains(id)) {
        pointers_.emplace(id, declare(context_.definitions.instruction(id)));
    }
    return pointers_.at(id);
}

ir::Array& Memory::array_of(const Pointer& pointer) {
    return builder_.program().arrays[pointer.column];
}

Memory::Pointer Memory::descend(const Pointer& whole, ir::Value part) {
    const Type& type = *whole.type;
    if (type.kind == Type::Kind::structure) {
        const auto member = static_cast<std::uint32_t>(*builder_.known(part));
        std::uint32_t column = whole.column;
        for (std::uint32_t earlier = 0; earlier < member; ++earlier) {
            column += columns_of(type.part(earlier));
        }
        return {&type.part(member), column, whole.index};
    }
    // Outside a user's kernel, only the library's wrapper has such memory, and indexes it in range.
    if (kernel_ != nullptr || !takes_vector_accesses(array_of(whole).space)) {
        part = builder_.compute(ir::Op::umin, {part, builder_.integer(type.count - 1)});
    }
    const ir::Value first =
        builder_.compute(ir::Op::imul, {whole.index, builder_.integer(type.count)});
    return {type.element, whole.column, builder_.compute(ir::Op::iadd, {first, part})};
}

void Memory::access_chain(const Instruction& instruction) {
    if (context_.definitions.type(instruction.type).element->kind == Type::Kind::opaque) {
        return;  // It leads to a texture, whose variable is looked up where the texture is used.
    }
    if (is_in_block(instruction.operands[0])) {
        kernel_->blocks.access_chain(instruction);
        return;
    }
    Pointer result = pointer(instruction.operands[0]);
    for (const Id index : std::span(instruction.operands).subspan(1)) {
        result = descend(result, context_.index(index));
    }
    pointers_.emplace(instruction.result, result);
}

void Memory::for_each_run(const Pointer& pointer, const RunVisitor& visit) {
    const Type& type = *pointer.type;
    const bool is_one_access = type.kind == Type::Kind::vector && type.count != 3 &&
                               ir::size_of(type.scalar) == 4 &&
                               takes_vector_accesses(array_of(pointer).space);
    if (type.kind == Type::Kind::scalar || is_one_access) {
        visit(pointer, type.scalars);
        return;
    }
    for (std::uint32_t part = 0; part < type.parts(); ++part) {
        for_each_run(descend(pointer, builder_.integer(part)), visit);
    }
}

std::uint32_t Memory::texture(Id image) {
    const spirv::Definitions& definitions = context_.definitions;
    Id variable = image;
    while (definitions.instruction(variable).op != spv::OpVariable) {
        variable = definitions.instruction(variable).operands[0];
    }
    if (!textures_.contains(variable)) {
        textures_[variable] =
            builder_.add_array({ir::Space::texture, definitions.name(variable), ir::Scalar::f32});
    }
    return textures_[variable];
}

ir::Values Memory::load_run(const Pointer& run, std::size_t count) {
    const auto builtin = builtins_.find(run.column);
    if (builtin == builtins_.end()) {
        return builder_.load(run.column, run.index, count);
    }
    const Numbers components = Subgroups::handles(builtin->second)
                                   ? kernel_->subgroups.builtin(builtin->second)
                                   : kernel_->bindings.builtin(builtin->second);
    return {component_at(components, {builder_, run.index}).value()};
}

AtomicAddress Memory::atomic_address(Id pointer) {
    if (ir::size_of(context_.definitions.type_of(pointer).element->scalar) < 4) {
        base::fail(ErrorCode::unsupported, "atomics on 8 and 16 bits are not supported");
    }
    const Instruction& source = context_.definitions.instruction(pointer);
    if (kernel_ != nullptr && source.op == spv::OpImageTexelPointer) {
        return kernel_->textures.atomic_address(source);
    }
    if (is_in_block(pointer)) {
        return kernel_->blocks.atomic_address(pointer);
    }
    const Pointer& word = this->pointer(pointer);
    const ir::Array& array = array_of(word);
    if (array.space != ir::Space::shared && array.space != ir::Space::buffer) {
        base::fail(ErrorCode::unsupported, "atomics work only in buffers and shared memory");
    }
    return {word.column, word.index, builder_.constant(ir::Scalar::boolean, 1)};
}

ir::Values Memory::load(Id pointer) {
    if (is_in_block(pointer)) {
        return kernel_->blocks.load(pointer);
    }
    ir::Values scalars;
    for_each_run(this->pointer(pointer), [&](const Pointer& run, std::size_t count) {
        const ir::Values loaded = load_run(run, count);
        scalars.insert(scalars.end(), loaded.begin(), loaded.end());
    });
    return scalars;
}

void Memory::store(const Instruction& instruction) {
    const Id target = instruction.operands[0];
    if (constant_variables_.contains(target)) {
        return;  // A constant array holds its contents from the start.
    }
    if (!is_zero_fill(instruction) || is_in_block(target)) {
        store(target, context_.values(instruction.operands[1]));
        return;
    }
    const Pointer whole = pointer(target);
    for (std::uint32_t column = 0; column < columns_of(*whole.type); ++column) {
        builder_.clear(whole.column + column);
    }
}

void Memory::store(Id pointer, const ir::Values& scalars) {
    if (is_in_block(pointer)) {
        kernel_->blocks.store(pointer, scalars);
        return;
    }
    std::span<const ir::Value> rest = scalars;
    for_each_run(this->pointer(pointer), [&](const Pointer& run, std::size_t count) {
        const auto stored = rest.first(count);
        builder_.store(run.column, run.index, {stored.begin(), stored.end()});
        rest = rest.subspan(count);
    });
}

}  // namespace polyglaze::compiler
