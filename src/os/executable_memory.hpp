#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace polyglaze::os {

/// A copy of some machine code, which starts at a page boundary and can be run but not written.
class ExecutableMemory {
public:
    ExecutableMemory() = default;

    /// Raises `out_of_memory`, or `unsupported` if the system forbids generated code.
    explicit ExecutableMemory(std::string_view code);

    template <class FunctionPointer>
    FunctionPointer function_at(std::size_t offset) const {
        return reinterpret_cast<FunctionPointer>(pages_.get() + offset);
    }

private:
    std::shared_ptr<char> pages_;
};

}  // namespace polyglaze::os
