#include "compiler/backends/llvm/layout.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "compiler/backends/writing.hpp"
#include "hal/cpu_kernel.hpp"

namespace polyglaze::compiler::llvm {
namespace {

bool holds_barrier(const ir::Statements& statements) {
    bool found = false;
    ir::for_each_statement(statements, [&](const ir::Statement& statement, bool) {
        found |= statement.kind == ir::Statement::Kind::barrier;
    });
    return found;
}

/// Finds the storage of each value. It cuts the program into *epochs* at each barrier, and where a
/// loop with a barrier starts and ends. A value that only one epoch uses lives across no barrier.
class StorageAnalysis {
public:
    StorageAnalysis(const ir::Program& program, bool has_barriers)
        : has_barriers_(has_barriers), uses_(program.values.size()) {
        visit(program.body);
        for (ir::Value value = 0; value < uses_.size(); ++value) {
            result_.push_back(program.values[value].constant ? Storage::ssa : uses_[value].storage);
        }
    }

    const std::vector<Storage>& result() const { return result_; }

private:
    struct Uses {
        Storage storage = Storage::ssa;
        std::optional<std::size_t> epoch;
        bool is_in_scope = false;  ///< Whether an open list of statements has set it.
    };

    void touch(Uses& uses, bool fits_ssa) const {
        if (uses.epoch.value_or(epoch_) != epoch_) {
            uses.storage = Storage::frame;
        } else if (!fits_ssa) {
            uses.storage = std::max(uses.storage, Storage::variable);
        }
        uses.epoch = epoch_;
    }

    void visit(const ir::Statements& statements) {
        for (const ir::Statement& statement : statements) {
            visit(statement);
        }
        for (const ir::Statement& statement : statements) {
            for (const ir::Value result : statement.results) {
                uses_[result].is_in_scope = false;
            }
        }
    }

    void visit(const ir::Statement& statement) {
        for (const ir::Value operand : statement.operands) {
            touch(uses_[operand], uses_[operand].is_in_scope);
        }
        for (const ir::Value result : statement.results) {
            touch(uses_[result], !uses_[result].epoch);
            uses_[result].is_in_scope = true;
        }
        const bool cuts = has_barriers_ && (statement.kind == ir::Statement::Kind::barrier ||
                                            (is_loop(statement) && holds_barrier(statement.body)));
        epoch_ += cuts ? 1 : 0;
        visit(statement.body);
        visit(statement.otherwise);
        epoch_ += cuts ? 1 : 0;
    }

    bool has_barriers_;
    std::vector<Uses> uses_;
    std::size_t epoch_ = 0;
    std::vector<Storage> result_;
};

/// Adds that many bytes to an area, aligned as a vector of that size, and returns their offset.
std::uint64_t allocate(std::uint64_t& area, std::uint64_t bytes) {
    const std::uint64_t alignment = std::min(std::bit_ceil(bytes), hal::scratch_alignment);
    const std::uint64_t offset = (area + alignment - 1) / alignment * alignment;
    area = offset + bytes;
    return offset;
}

void round_up(std::uint64_t& area) {
    area = allocate(area, hal::scratch_alignment);
}

}  // namespace

Layout::Layout(const ir::Program& program) {
    const auto [x, y, z] = kernel_interface_.group_size = program.group_size;
    has_barriers_ = x * y * z > 1 && holds_barrier(program.body);
    frame_count_ = has_barriers_ ? x * y * z : 1;
    frame_bytes_ = has_barriers_ ? resume_offset + 4 : 0;
    storage_ = StorageAnalysis(program, has_barriers_).result();
    for (ir::Value value = 0; value < storage_.size(); ++value) {
        if (storage_[value] == Storage::frame) {
            frame_offsets_[value] =
                allocate(frame_bytes_, stored_type(program.values[value]).bytes());
        }
    }
    place_arrays(program);
    round_up(shared_bytes_);
    round_up(frame_bytes_);
}

void Layout::place_arrays(const ir::Program& program) {
    bool needs_slack = false;
    for (const auto& [index, use] : Usage(program).arrays) {
        const ir::Array& array = program.arrays[index];
        const std::uint64_t bytes = array.length * ir::size_of(stored_type(array));
        if (array.is_dynamic()) {
            dynamic_arrays_.push_back(index);
            positions_[index] = add_words({.length = 1, .slot = array.slot});
            continue;
        }
        if (array.prefetch_slot) {
            prefetch_positions_[index] = add_words({.length = 1, .slot = *array.prefetch_slot});
        }
        switch (array.space) {
            case ir::Space::local: positions_[index] = allocate(frame_bytes_, bytes); break;
            case ir::Space::shared: positions_[index] = allocate(shared_bytes_, bytes); break;
            case ir::Space::buffer: positions_[index] = add_buffer(array, use.written); break;
            case ir::Space::uniform:
                positions_[index] = add_words(array);
                needs_slack |= use.indexed_at_run_time;
                break;
            case ir::Space::constant:
            case ir::Space::group_id:
            case ir::Space::invocation_id: break;
            default: base::fail(ErrorCode::unsupported, "machine code has no textures");
        }
    }
    std::vector<std::uint32_t>& words = kernel_interface_.blocks[KernelInterface::values];
    words.resize(words.size() + (needs_slack ? array_slack / 4 : 0));
}

/// Arrays of different types may view one buffer.
std::uint64_t Layout::add_buffer(const ir::Array& array, bool is_written) {
    std::vector<KernelInterface::Memory>& memory = kernel_interface_.memory;
    auto found = std::ranges::find(memory, array.slot, &KernelInterface::Memory::slot);
    if (found == memory.end()) {
        found = memory.insert(found, {array.slot});
    }
    found->written |= is_written;
    return found - memory.begin();
}

std::uint64_t Layout::add_words(const ir::Array& array) {
    return 4 * kernel_interface_.add_uniform(array, KernelInterface::values).offset;
}

std::uint64_t Layout::word_bytes() const {
    return 4 * kernel_interface_.blocks[KernelInterface::values].size();
}

Scalar stored_type(const ir::Array& array) {
    if (array.type != Scalar::boolean) {
        return array.type;
    }
    return array.space == ir::Space::uniform ? Scalar::i32 : Scalar::i8;
}

Type stored_type(const ir::ValueInfo& value) {
    return {value.type == Scalar::boolean ? Scalar::i32 : value.type, value.lanes};
}

}  // namespace polyglaze::compiler::llvm
