#include "compute/strided_copy.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/archive.hpp"
#include "compiler/dsl/statements.hpp"
#include "compute/built_kernel.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::compute {
namespace {

/// The arguments of the kernel. It moves *units* of 1, 2 or 4 bytes, and all numbers count those.
/// The axes are the units of an element, then x, y and z.
struct CopyArguments {
    struct Side {
        std::uint32_t offset = 0;
        std::array<std::uint32_t, 3> strides{};  ///< Negative ones wrap around.
    };

    // The index of each field among the words.
    static constexpr std::uint32_t total_word = 0;
    static constexpr std::uint32_t counts_word = 1;
    static constexpr std::uint32_t to_word = 4;
    static constexpr std::uint32_t from_word = 8;
    static constexpr std::uint32_t word_count = 12;

    std::uint32_t total = 0;
    std::array<std::uint32_t, 3> counts{};  ///< Along all axes but z.
    Side to;
    Side from;
};

constexpr std::uint32_t copy_group_size = 128;
constexpr std::uint64_t max_copy_groups = 32768;
constexpr std::uint64_t max_copy_invocations = copy_group_size * max_copy_groups;

/// Leaves room for a last step of the kernel's loop, which counts in signed words.
constexpr std::uint64_t max_copy_units = (std::uint64_t{1} << 31) - max_copy_invocations;

KernelProgram copy_program(ir::Scalar unit) {
    using ir::Number;
    ir::Builder builder;
    builder.program().group_size = {copy_group_size, 1, 1};
    const ir::ArrayRef group(builder, {ir::Space::group_id, "group_id", ir::Scalar::i32, 3});
    const ir::ArrayRef invocation(builder,
                                  {ir::Space::invocation_id, "invocation_id", ir::Scalar::i32, 3});
    const ir::ArrayRef words(
        builder, {ir::Space::uniform, "arguments", ir::Scalar::i32, CopyArguments::word_count});
    const ir::ArrayRef to(builder,
                          {.space = ir::Space::buffer, .name = "to", .type = unit, .slot = 0});
    const ir::ArrayRef from(builder,
                            {.space = ir::Space::buffer, .name = "from", .type = unit, .slot = 1});

    const auto copy_unit = [&](Number index) {
        ir::Numbers position;
        for (std::int64_t axis = 0; axis < 3; ++axis) {
            const Number count = words[CopyArguments::counts_word + axis];
            position.push_back(index % count);
            index = index / count;
        }
        const auto place_in = [&](std::int64_t side) {
            return words[side] + position[0] + position[1] * words[side + 1] +
                   position[2] * words[side + 2] + index * words[side + 3];
        };
        to.store(place_in(CopyArguments::to_word), {from[place_in(CopyArguments::from_word)]});
    };
    ir::for_range(group[0] * copy_group_size + invocation[0], words[CopyArguments::total_word],
                  max_copy_invocations, copy_unit);
    return {std::move(builder.program())};
}

/// The most bytes, up to a word, to which everything in a layout is aligned.
std::uint64_t widest_unit_of(const Layout& layout) {
    std::uint64_t bits = 4 | layout.offset | layout.element_size;
    for (const std::int64_t stride : layout.strides) {
        bits |= static_cast<std::uint64_t>(stride);
    }
    return std::uint64_t{1} << std::countr_zero(bits);
}

CopyArguments::Side side_of(const Layout& layout, std::uint64_t unit) {
    CopyArguments::Side side{static_cast<std::uint32_t>(layout.offset / unit)};
    std::ranges::transform(layout.strides, side.strides.begin(), [&](std::int64_t stride) {
        return static_cast<std::uint32_t>(stride / static_cast<std::int64_t>(unit));
    });
    return side;
}

}  // namespace

std::optional<runtime::Task> strided_copy_task(const runtime::DevicePtr& device, const Layout& to,
                                               const Layout& from) {
    const std::uint64_t unit = std::min(widest_unit_of(to), widest_unit_of(from));
    if (std::max({to.size(), to.hull().end, from.hull().end}) / unit > max_copy_units) {
        return std::nullopt;
    }
    const CopyArguments arguments{.total = static_cast<std::uint32_t>(to.size() / unit),
                                  .counts = {static_cast<std::uint32_t>(to.element_size / unit),
                                             static_cast<std::uint32_t>(to.shape[0]),
                                             static_cast<std::uint32_t>(to.shape[1])},
                                  .to = side_of(to, unit),
                                  .from = side_of(from, unit)};
    auto run = [arguments, unit](const runtime::Resources& resources) {
        const BuiltKernel kernel(
            runtime::cache(), resources.device, base::pack(std::string_view("strided copy"), unit),
            [&] { return copy_program(ir::integer_of_size(unit)); }, "copy");
        base::SmallVector<hal::Memory*, 2> memory;
        for (const compiler::KernelInterface::Memory& used : kernel.kernel_interface().memory) {
            memory.push_back(resources.memory[used.slot]);
        }
        const std::uint64_t groups = (arguments.total - 1) / copy_group_size + 1;
        const auto words =
            std::bit_cast<std::array<std::uint32_t, CopyArguments::word_count>>(arguments);
        return kernel.enqueue(*resources.device, memory, words,
                              kernel.grid({std::min(groups, max_copy_groups), 1, 1}),
                              resources.after);
    };
    return runtime::Task{.name = "copy", .device = device, .run = std::move(run)};
}

}  // namespace polyglaze::compute
