#pragma once

#include <array>
#include <optional>
#include <span>

#include "base/small_vector.hpp"
#include "drivers/vulkan/commands/queue.hpp"
#include "drivers/vulkan/memory/image.hpp"
#include "drivers/vulkan/program.hpp"
#include "hal/command.hpp"

namespace polyglaze::vulkan {

/// One launch or draw. Whatever can fail is done before `record` adds the first command, so that a
/// failure leaves no image in a layout that the application does not expect.
class Dispatch {
public:
    Dispatch(const ContextPtr& context, Batch& batch, Staging& uniforms, const Program& program,
             std::span<const hal::Argument> arguments);

    /// Makes it a draw.
    void set_targets(std::span<hal::Memory* const> targets, const hal::Viewport& viewport);

    void record(const std::array<std::uint64_t, 3>& groups);

private:
    static constexpr std::size_t most_operands = 64;

    /// What one binding refers to.
    struct Operand {
        std::uint32_t binding;
        VkDescriptorType type;
        VkDescriptorBufferInfo buffer_info{};
        VkDescriptorImageInfo image_info{};
        const Buffer* buffer = nullptr;
        Image* image = nullptr;
        Image* stand_in = nullptr;
    };

    void add_buffer(const BufferPtr& buffer);
    void add_image(const ImagePtr& image, VkDescriptorType type);
    void add_values(std::span<const std::byte> values, Staging& uniforms);
    void bind_descriptors();
    void prepare(const Operand& operand) const;
    void conclude(const Operand& operand) const;

    const ContextPtr& context_;
    Batch& batch_;
    const Pipeline& pipeline_;
    base::SmallVector<Operand, most_operands> operands_;
    std::uint32_t next_binding_ = 0;
    std::span<const std::byte> pushed_values_;
    std::optional<VkRect2D> viewport_;
};

}  // namespace polyglaze::vulkan
