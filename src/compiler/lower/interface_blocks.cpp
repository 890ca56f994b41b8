#include "compiler/lower/interface_blocks.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace polyglaze::compiler {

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
        descend(result, context_.values(index)[0]);
    }
    pointers_.emplace(instruction.result, std::move(result));
}

/// Splits an object into the longest aligned runs of up to four words.
std::vector<InterfaceBlocks::Run> InterfaceBlocks::runs_of(const Pointer& pointer) {
    std::vector<std::uint64_t> words;
    pointer.layout.for_each_scalar([&](const spirv::ObjectLayout& scalar) {
        for (std::uint64_t word = scalar.offset / 4; word < scalar.end() / 4; ++word) {
            words.push_back(word);
        }
    });
    std::uint64_t strides = 16;
    for (const Term& term : pointer.terms) {
        strides |= term.stride;
    }
    const std::uint32_t longest = std::max((1U << std::countr_zero(strides)) / 4, 1U);

    std::vector<Run> runs;
    for (std::size_t next = 0; next < words.size(); next += runs.back().count) {
        const auto is_aligned_run = [&](std::uint32_t count) {
            const auto are_apart = [](std::uint64_t a, std::uint64_t b) { return a + 1 != b; };
            const auto run = std::span(words).subspan(next).first(
                std::min<std::size_t>(count, words.size() - next));
            return run.size() == count && run[0] % count == 0 &&
                   std::ranges::adjacent_find(run, are_apart) == run.end();
        };
        Run& run = runs.emplace_back(Run{words[next], longest});
        while (!is_aligned_run(run.count)) {
            run.count /= 2;
        }
    }
    return runs;
}

/// The run's index in its buffer, counted in runs of its length.
Number InterfaceBlocks::index_of(const Pointer& pointer, const Run& run) const {
    const auto constant = [&](std::uint64_t value) {
        return number(context_.builder.integer(static_cast<std::uint32_t>(value / run.count)));
    };
    Number index = constant(0);
    for (const Term& term : pointer.terms) {
        index = index + term.index * constant(term.stride / 4);
    }
    return index + constant(run.first_word);
}

Number InterfaceBlocks::runs_in_buffer(const Pointer& pointer, const Run& run) {
    return bindings_.word(bindings_.resource(pointer.resource).word) >> std::countr_zero(run.count);
}

/// Adds the offset of the view that is bound, in a variant that has such offsets.
ir::Value InterfaceBlocks::with_offset(const Pointer& pointer, const Run& run, Number index) {
    const Resource& resource = bindings_.resource(pointer.resource);
    if (!bindings_.variant().has_offsets || resource.kind != Resource::Kind::buffer) {
        return index.value();
    }
    return (index + (bindings_.word(resource.word + 1) >> std::countr_zero(run.count))).value();
}

ir::Values InterfaceBlocks::load_run(const Pointer& pointer, const Run& run) {
    if (bindings_.variant().choices[pointer.resource].by_value) {
        const std::uint64_t first =
            bindings_.resource(pointer.resource).contents_word + run.first_word;
        ir::Values words;
        for (std::uint32_t word = 0; word < run.count; ++word) {
            words.push_back(bindings_.word(first + word).value());
        }
        return words;
    }
    Number index = index_of(pointer, run);
    if (pointer.is_unbounded) {
        // Memory is allocated in whole runs, so there is always a first one.
        index = index.apply(ir::Op::umin, runs_in_buffer(pointer, run).apply(ir::Op::umax, 1) - 1);
    }
    return context_.builder.load(bindings_.array_of(pointer.resource),
                                 with_offset(pointer, run, index), run.count);
}

ir::Values InterfaceBlocks::load(spirv::Id pointer) {
    const Pointer& from = pointers_.at(pointer);
    ir::Values words;
    for (const Run& run : runs_of(from)) {
        std::ranges::copy(load_run(from, run), std::back_inserter(words));
    }
    ir::Values scalars;
    auto next = words.begin();
    from.layout.for_each_scalar([&](const spirv::ObjectLayout& scalar) {
        Number value = number(*next++);
        switch (const ir::Scalar type = scalar.type->scalar) {
            case ir::Scalar::boolean: value = !value.equals(0); break;
            case ir::Scalar::f32: value = float_from_bits(value); break;
            case ir::Scalar::f64:
                value = value.to(type, ir::Op::double_from_words, number(*next++));
                break;
            default: break;
        }
        scalars.push_back(value.value());
    });
    return scalars;
}

void InterfaceBlocks::store(spirv::Id pointer, const ir::Values& scalars) {
    const Pointer& to = pointers_.at(pointer);
    ir::Values words;
    for (const ir::Value scalar : scalars) {
        std::ranges::transform(words_of(number(scalar)), std::back_inserter(words), &Number::value);
    }
    ir::Builder& builder = context_.builder;
    const std::uint32_t array = bindings_.written_array_of(to.resource);
    auto next = words.begin();
    for (const Run& run : runs_of(to)) {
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
    const Run run{to.layout.offset / 4};
    const Number index = index_of(to, run);
    return {bindings_.written_array_of(to.resource), with_offset(to, run, index),
            index.is_below_unsigned(runs_in_buffer(to, run)).value()};
}

ir::Value InterfaceBlocks::array_length(spirv::Id pointer, std::uint32_t member) {
    const Pointer& block = pointers_.at(pointer);
    const spirv::ObjectLayout array = block.layout.part(member);
    const Number words = runs_in_buffer(block, {}) - static_cast<std::uint32_t>(array.offset / 4);
    return words.apply(ir::Op::udiv, static_cast<std::uint32_t>(array.stride() / 4)).value();
}

}  // namespace polyglaze::compiler
