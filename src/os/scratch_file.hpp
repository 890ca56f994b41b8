#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace polyglaze::os {

/// A temporary file with no name, so that nothing is left of it however the process ends. It is in
/// `scratch_folder`. Safe from any thread. Its functions raise `io`.
class ScratchFile {
public:
    ScratchFile();
    ~ScratchFile();

    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;

    void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

    /// The bytes must have been written.
    void read(std::uint64_t offset, std::span<std::byte> bytes) const;

private:
    struct State;

    std::unique_ptr<State> state_;
};

}  // namespace polyglaze::os
