#pragma once

#include <cstring>
#include <span>
#include <string>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::test {

/// Builds a program in which each work group handles one vector of the elements of its buffers.
class VectorProgram {
public:
    explicit VectorProgram(std::uint32_t lanes) : lanes_(lanes) {
        const ir::Value group = emit.variable(ir::Scalar::i32);
        const std::uint32_t ids = add_array({ir::Space::group_id, "", ir::Scalar::i32, 3});
        emit.append({Kind::load, ir::Op::copy, ids, {group}, {emit.integer(0)}});
        first_ = emit.compute(ir::Op::imul, {group, emit.integer(lanes)});
    }

    std::uint32_t add_array(ir::Array array) {
        program.arrays.push_back(std::move(array));
        return program.arrays.size() - 1;
    }

    /// Its slot is its index in `buffers`.
    std::uint32_t add_buffer(ir::Scalar type, std::span<const ir::Bits> elements) {
        std::string& bytes = buffers.emplace_back();
        for (const ir::Bits& bits : elements) {
            bytes.append(reinterpret_cast<const char*>(&bits), size_of(type));
        }
        const auto slot = static_cast<std::uint32_t>(buffers.size() - 1);
        return add_array({.space = ir::Space::buffer, .type = type, .slot = slot});
    }

    std::vector<ir::Bits> contents(std::uint32_t buffer) const {
        const std::string& bytes = buffers[program.arrays[buffer].slot];
        const std::size_t size = size_of(program.arrays[buffer].type);
        std::vector<ir::Bits> elements(bytes.size() / size);
        for (std::size_t i = 0; i < elements.size(); ++i) {
            std::memcpy(&elements[i], &bytes[i * size], size);
        }
        return elements;
    }

    /// The index of the group's first element, for runs of that length.
    ir::Value first(std::uint32_t run_length = 1) {
        return emit.compute(ir::Op::imul, {first_, emit.integer(run_length)});
    }

    ir::Values load(std::uint32_t array, ir::Values address, std::size_t run_length = 1) {
        ir::Values results;
        while (results.size() < run_length) {
            results.push_back(emit.variable(program.arrays[array].type, lanes_));
        }
        emit.append({lanes_ > 1 ? Kind::vector_load : Kind::load, ir::Op::copy, array, results,
                     std::move(address)});
        return results;
    }

    /// Loads the group's vector of a new buffer.
    ir::Value input(ir::Scalar type, std::span<const ir::Bits> elements) {
        return load(add_buffer(type, elements), {first()})[0];
    }

    void store(std::uint32_t array, ir::Value index, ir::Values run,
               std::optional<ir::Value> mask = {}) {
        if (lanes_ > 1) {
            run.insert(run.begin(), mask ? *mask : emit.boolean(true));
        }
        run.insert(run.begin(), index);
        emit.append({lanes_ > 1 ? Kind::vector_store : Kind::store, ir::Op::copy, array, {}, run});
    }

    ir::Program program;
    ir::Emitter emit{program};
    std::vector<std::string> buffers;

private:
    using Kind = ir::Statement::Kind;

    std::uint32_t lanes_;
    ir::Value first_ = 0;
};

}  // namespace polyglaze::test
