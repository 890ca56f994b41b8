#include "compiler/lower/interface_blocks.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace polyglaze::compiler {
namespace {

/// The type of the elements that a scalar is stored as: one narrow integer, or one or two words.
ir::Scalar stored_element(ir::Scalar type) {
    return ir::narrow_types.contains(type) ? ir::integer_of_size(ir::size_of(type))
                                           : ir::Scalar::i32;
}

}  // namespace

bool InterfaceBlocks::owns(spirv::Id pointer) {
    if (pointers_.contains(pointer)) {
        return true;
    }
    const spirv::Definitions& definitions = context_.definitions;
    const bool is_variable = definitions.instruction(pointer).op == spv::OpVariable;
    const auto resource = is_variable ? bindings_.resource_of(pointer) : std::nullopt;
    if (resource) {
        pointers_.emplace(pointer, Pointer{*resource, {definitions.type_of(pointer).element}});
    }
    return resource.has_value();
}

void InterfaceBlocks::descend(Pointer& pointer, ir::Value part) {
    const spirv::Type& type = *pointer.layout.type;
    Number index = number(part);
    if (type.parts() == 0 && bindings_.resource(pointer.resource).kind == Resource::Kind::buffer) {
        pointer.is_unbounded = true;
    } else if (type.parts() == 0) {
        base::fail(ErrorCode::invalid_filter, "an array in a uniform has no size");
    } else {
        index = index.apply(ir::Op::umin, type.parts() - 1);
    }
    const std::optional<ir::Bits> known = context_.builder.known(index.value());
    if (!known) {
        pointer.terms.push_back({index, pointer.layout.stride()});
        bindings_.resource(pointer.resource).indexed = true;
    }
    pointer.layout = pointer.layout.part(static_cast<std::uint32_t>(known.value_or(0)));
}

void InterfaceBlocks::access_chain(const spirv::Instruction& instruction) {
    Pointer result = pointers_.at(instruction.operands[0]);
    for (const spirv::Id index : std::span(instruction.operands).subspan(1)) {
        descend(result, context_.index(index));
    }
    pointers_.emplace(instruction.result, std::move(result));
}

/// Splits an object into the longest aligned runs of up to four elements.
std::vector<InterfaceBlocks::Run> InterfaceBlocks::runs_of(const Pointer& pointer) {
    std::vector<Run> singles;
    pointer.layout.for_each_scalar([&](const spirv::ObjectLayout& scalar) {
        for (Run run{scalar.offset, stored_element(scalar.type->scalar)}; run.offset < scalar.end();
             run.offset += run.bytes()) {
            singles.push_back(run);
        }
    });
    std::uint64_t strides = 0;
    for (const Term& term : pointer.terms) {
        strides |= term.stride;
    }
    const auto are_apart = [](const Run& a, const Run& b) {
        return a.element != b.element || a.offset + a.bytes() != b.offset;
    };
    std::vector<Run> runs;
    for (std::span rest(singles); !rest.empty(); rest = rest.subspan(runs.back().count)) {
        const auto is_possible = [&](const Run& run) {
            const auto members = rest.first(std::min<std::size_t>(run.count, rest.size()));
            return members.size() == run.count && (run.offset | strides) % run.bytes() == 0 &&
                   std::ranges::adjacent_find(members, are_apart) == members.end();
        };
        Run& run = runs.emplace_back(Run{rest[0].offset, rest[0].element, ir::max_run_length});
        while (run.count > 1 && !is_possible(run)) {
            run.count /= 2;
        }
    }
    return runs;
}

/// The run's index in its buffer, counted in runs of its length.
Number InterfaceBlocks::index_of(const Pointer& pointer, const Run& run) const {
    const auto constant = [&](std::uint64_t bytes) {
        return number(context_.builder.integer(static_cast<std::uint32_t>(bytes / run.bytes())));
    };
    Number index = constant(0);
    for (const Term& term : pointer.terms) {
        index = index + term.index * constant(term.stride);
    }
    return index + constant(run.offset);
}

/// One of the buffer's two uniform words, converted from the buffer's units to such runs.
Number InterfaceBlocks::in_runs(const Pointer& pointer, const Run& run, std::uint32_t word) {
    const Resource& resource = bindings_.resource(pointer.resource);
    return bindings_.word(resource.word + word) >>
           std::countr_zero(run.bytes() / resource.unit_bytes);
}

Number InterfaceBlocks::runs_in_buffer(const Pointer& pointer, const Run& run) {
    return in_runs(pointer, run, 0);
}

/// Adds the offset of the view that is bound, in a variant that has such offsets.
ir::Value InterfaceBlocks::with_offset(const Pointer& pointer, const Run& run, Number index) {
    const Resource& resource = bindings_.resource(pointer.resource);
    if (!bindings_.variant().has_offsets || resource.kind != Resource::Kind::buffer) {
        return index.value();
    }
    return (index + in_runs(pointer, run, 1)).value();
}

/// For a block that lies among the launch's words.
Numbers InterfaceBlocks::load_by_value(const Pointer& pointer, const Run& run) {
    const std::uint32_t first_word = bindings_.resource(pointer.resource).contents_word;
    const std::uint64_t size = ir::size_of(run.element);
    Numbers elements;
    for (std::uint64_t byte = run.offset; byte < run.offset + run.bytes(); byte += size) {
        const Number word = bindings_.word(first_word + byte / 4);
        elements.push_back(reinterpreted({word}, run.element)[byte % 4 / size]);
    }
    return elements;
}

Numbers InterfaceBlocks::load_run(const Pointer& pointer, const Run& run) {
    if (bindings_.variant().choices[pointer.resource].by_value) {
        return load_by_value(pointer, run);
    }
    Number index = index_of(pointer, run);
    if (pointer.is_unbounded) {
        // Memory is allocated in whole runs, so there is always a first one.
        index = index.apply(ir::Op::umin, runs_in_buffer(pointer, run).apply(ir::Op::umax, 1) - 1);
    }
    ir::Builder& builder = context_.builder;
    return numbers_of(builder, builder.load(bindings_.array_of(pointer.resource, run.element),
                                            with_offset(pointer, run, index), run.count));
}

ir::Values InterfaceBlocks::load(spirv::Id pointer) {
    const Pointer& from = pointers_.at(pointer);
    Numbers elements;
    for (const Run& run : runs_of(from)) {
        std::ranges::copy(load_run(from, run), std::back_inserter(elements));
    }
    ir::Values scalars;
    auto next = elements.begin();
    from.layout.for_each_scalar([&](const spirv::ObjectLayout& scalar) {
        const ir::Scalar type = scalar.type->scalar;
        const Numbers own(next, next + (ir::size_of(type) == 8 ? 2 : 1));
        next += std::ssize(own);
        scalars.push_back(
            (type == ir::Scalar::boolean ? !own[0].equals(0) : reinterpreted(own, type)[0])
                .value());
    });
    return scalars;
}

void InterfaceBlocks::store(spirv::Id pointer, const ir::Values& scalars) {
    const Pointer& to = pointers_.at(pointer);
    ir::Builder& builder = context_.builder;
    ir::Values elements;
    for (const Number scalar : numbers_of(builder, scalars)) {
        std::ranges::transform(reinterpreted({scalar}, stored_element(scalar.type())),
                               std::back_inserter(elements), &Number::value);
    }
    auto next = elements.begin();
    for (const Run& run : runs_of(to)) {
        const std::uint32_t array = bindings_.written_array_of(to.resource, run.element);
        const Number index = index_of(to, run);
        const ir::Values stored(next, next + run.count);
        const auto write = [&] { builder.store(array, with_offset(to, run, index), stored); };
        if (to.is_unbounded) {
            builder.only_if(index.is_below_unsigned(runs_in_buffer(to, run)).value(), write);
        } else {
            write();
        }
        next += run.count;
    }
}

AtomicAddress InterfaceBlocks::atomic_address(spirv::Id pointer) {
    const Pointer& to = pointers_.at(pointer);
    const Run run{to.layout.offset, to.layout.type->scalar};
    const Number index = index_of(to, run);
    return {bindings_.written_array_of(to.resource, run.element), with_offset(to, run, index),
            index.is_below_unsigned(runs_in_buffer(to, run)).value()};
}

ir::Value InterfaceBlocks::array_length(spirv::Id pointer, std::uint32_t member) {
    const Pointer& block = pointers_.at(pointer);
    const Resource& resource = bindings_.resource(block.resource);
    const spirv::ObjectLayout array = block.layout.part(member);
    const Number units = bindings_.word(resource.word) - array.offset / resource.unit_bytes;
    return units.apply(ir::Op::udiv, array.stride() / resource.unit_bytes).value();
}

}  // namespace polyglaze::compiler
