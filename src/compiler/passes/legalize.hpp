#pragma once

#include "compiler/ir/subgroups.hpp"

namespace polyglaze::ir {

/// The lanes for which a back end has `pair_umin` and `pair_umax`.
enum class PairOperations : std::uint8_t {
    none,
    halves,  ///< Only the bits of normal, positive halves, whose order is that of the integers.
    integers,
};

/// A GPU's shared memory for one work group, in bytes.
struct SharedMemory {
    std::uint64_t preferred = 0;  ///< With more, too few work groups run at once.
    std::uint64_t limit = 0;
};

/// What a back end can express for one device.
struct Features {
    /// The types that it computes in. They must include booleans, `i32` and `f32`.
    TypeSet native_types = all_types;

    /// Whether integers have bitwise operations, shifts and unsigned arithmetic.
    bool has_bit_operations = true;

    /// Whether it has `permute_bytes`. Its `fma` must then be exact.
    bool has_byte_permutation = false;

    PairOperations pairs = PairOperations::none;

    /// Whether quotients of floats are correctly rounded. See guard_divisions.hpp.
    bool has_exact_division = true;

    /// How many vector registers a CPU has.
    std::uint32_t vector_registers = 16;

    /// Whether it can multiply and add with one rounding.
    bool has_fused_multiply_add = true;

    /// Whether it can keep the driver from fusing or reordering arithmetic.
    bool has_precise = true;

    /// The operations that it lacks. See expand_operations.hpp.
    std::vector<Op> missing_operations = {};

    /// Whether formulas for floats may compute in doubles. If not, they need an exact `fma`.
    bool has_fast_doubles = true;

    /// Whether a GPU's code goes to an assembler, which optimizes far less than a compiler.
    bool is_assembly = false;

    /// Whether passes must add no local array that is indexed at run time. Before NVIDIA's Vulkan
    /// driver enlarges its local memory for a new kernel, it waits for all queued work, which may
    /// itself be waiting for a semaphore of the application's.
    bool avoids_local_memory = false;

    /// Whether a value that is broadcast within a subgroup can stay in a register of the whole
    /// subgroup. See simplify/uniform_factors.hpp.
    bool has_uniform_registers = false;

    /// Whether it has atomic operations on `i64`.
    bool has_int64_atomics = false;

    /// The floating-point types that it can add atomically. See expand_atomics.hpp.
    TypeSet atomic_add_types = {};

    SubgroupFeatures subgroups = {};

    /// The buffers and textures that a kernel may use beside its table. It comes from the device.
    std::uint64_t max_buffers = 0;

    SharedMemory shared_memory = {};
};

/// Type legalization: rewrites a scalar program so that it computes only in native types.
///
/// An 8- or 16-bit integer that is not native becomes an `i32` that holds it zero-extended, and a
/// half becomes an `f32`. Results are wrapped or rounded after each operation, so they stay the
/// same, except for the payload of a NaN. Buffers keep their layout: a back end must still load and
/// store single `i8` and `i16` elements, and convert those to and from `i32`.
///
/// Raises `unsupported` if the program needs a 64-bit type that is not native.
void legalize_types(Program& program, const Features& features);

}  // namespace polyglaze::ir
