#include "compiler/backends/llvm/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>

#include "hal/cpu_kernel.hpp"

namespace polyglaze::compiler::llvm {

ArrayMemory Arrays::memory_of(std::uint32_t array, const Pointer& frame) {
    const ir::Array& described = program_.arrays[array];
    if (described.space == ir::Space::local) {
        return {&described, stored_type(described), out_.offset(frame, layout_.position(array))};
    }
    if (!located_.contains(array)) {
        out_.in_entry([&] { located_.emplace(array, locate(array)); });
    }
    return located_.at(array);
}

/// A cache line between the arrays keeps those of equal size out of each other's sets of the cache.
Operand Arrays::after_dynamic_arrays(std::size_t count) {
    constexpr int line = hal::scratch_alignment;
    out_.in_entry([&] {
        while (dynamic_offsets_.size() <= count) {
            const std::uint32_t index = layout_.dynamic_arrays()[dynamic_offsets_.size() - 1];
            const Pointer word = out_.offset(words_parameter, layout_.position(index));
            const Operand length = out_.resize(out_.load({Scalar::i32}, word), Scalar::i64);
            const std::uint64_t size = ir::size_of(stored_type(program_.arrays[index]));
            const Operand bytes = out_.binary("mul", length, size);
            const Operand lines =
                out_.binary("and", out_.binary("add", bytes, 2 * line - 1), -line);
            dynamic_offsets_.push_back(out_.binary("add", dynamic_offsets_.back(), lines));
        }
    });
    return dynamic_offsets_[count];
}

ArrayMemory Arrays::locate(std::uint32_t index) {
    const ir::Array& array = program_.arrays[index];
    ArrayMemory memory{&array, stored_type(array), {}};
    if (array.space == ir::Space::constant) {
        memory.start = define_constant(index);
    } else if (array.is_dynamic()) {
        const std::vector<std::uint32_t>& all = layout_.dynamic_arrays();
        const Operand offset = after_dynamic_arrays(std::ranges::find(all, index) - all.begin());
        memory.start = out_.offset(scratch_parameter, Scalar::i8, offset);
    } else if (array.space == ir::Space::buffer) {
        const Pointer buffer =
            out_.offset(buffers_parameter, layout_.position(index) * sizeof(hal::CpuBuffer));
        memory.start = {out_.name("load ptr, {}", buffer)};
        memory.bytes =
            out_.load({Scalar::i64}, out_.offset(buffer, offsetof(hal::CpuBuffer, bytes)));
        if (array.prefetch_slot) {
            memory.prefetch_distance = out_.load(
                {Scalar::i32}, out_.offset(words_parameter, layout_.prefetch_position(index)));
        }
    } else {
        const bool is_uniform = array.space == ir::Space::uniform;
        memory.start =
            out_.offset(is_uniform ? words_parameter : scratch_parameter, layout_.position(index));
    }
    return memory;
}

Pointer Arrays::define_constant(std::uint32_t index) {
    const ir::Array& array = program_.arrays[index];
    const Type type{stored_type(array)};
    Operands elements;
    for (const ir::Bits bits : array.contents) {
        elements.push_back(constant_bits(type, bits));
    }
    const std::string table = fmt::format("[{} x {}]", elements.size(), type);
    out_.declare(fmt::format(
        "@a{0} = private constant {{ {1}, [{2} x i8] }} {{ {1} [{3}], [{2} x i8] zeroinitializer "
        "}}, align 64",
        index, table, array_slack, fmt::join(elements, ", ")));
    return {fmt::format("@a{}", index)};
}

}  // namespace polyglaze::compiler::llvm
