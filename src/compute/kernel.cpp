#include "compute/kernel.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compute/transfers.hpp"

namespace polyglaze::compute {

runtime::Range Operands::add(std::size_t formal, const View& view, bool written,
                             std::uint64_t alignment) {
    const Layout& layout = view.layout;
    const std::uint64_t misalignment = alignment == 0 ? layout.offset : layout.offset % alignment;
    if (misalignment != 0 || !layout.is_packed()) {
        const View temporary = view.packed_temporary();
        copy(scheduler_, temporary, view);
        if (written) {
            view.access(runtime::Mode::write);  // Raises now if the copy back would be refused.
            written_.push_back({view, temporary});
        }
        return add(formal, temporary, written, alignment);
    }
    formals.push_back(formal);
    return accesses.emplace_back(view.access(written ? runtime::Mode::write : runtime::Mode::read))
        .range;
}

void Operands::add_texture(std::size_t formal, const View& texels, bool written) {
    add(formal, texels, written, 0);
    accesses.back().as_texture = true;
}

void Operands::add_bytes(std::size_t formal, std::span<const std::byte> bytes) {
    const View view = View::of_new({bytes.size(), 1, 1}, 1);
    write(scheduler_, view, bytes);
    add(formal, view, false, 0);
}

void Operands::copy_back(Events& events) const {
    for (const auto& [original, temporary] : written_) {
        events.push_back(copy(scheduler_, original, temporary));
    }
}

Kernel::Interface::Interface(std::vector<compiler::Formal> all, const GroupSize& size)
    : formals(std::move(all)), group_size(size) {
    std::ranges::transform(formals, std::back_inserter(parameters), &compiler::Formal::parameter);
}

KernelPtr Kernel::specialize(std::span<const Argument> /*constants*/) const {
    base::fail(ErrorCode::invalid_argument, "a native kernel has no specialization constants");
}

std::string Kernel::binary(const runtime::DevicePtr& /*device*/) const {
    base::fail(ErrorCode::invalid_argument, "only a native OpenCL kernel has a binary");
}

}  // namespace polyglaze::compute
