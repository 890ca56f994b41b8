#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>

namespace polyglaze::os {

/// Whether `stdin`, `stdout` or `stderr` is a terminal.
bool is_terminal(std::FILE* stream);

/// Unbuffered binary input and output on the standard streams, for a program in a pipeline. One
/// thread may read while another writes. Failures raise `io`.
class StandardStreams {
public:
    /// From now on, a closed output makes `write` return false and does not end the process.
    StandardStreams();
    ~StandardStreams();

    StandardStreams(const StandardStreams&) = delete;
    StandardStreams& operator=(const StandardStreams&) = delete;

    /// Fills `bytes` and returns their number, which is smaller only at the end of the input.
    /// Returns nothing once the output is closed, and after `stop_reading`.
    std::optional<std::size_t> read(std::span<std::byte> bytes) const;

    /// Writes all of `bytes`. Returns false if the output is closed.
    bool write(std::span<const std::byte> bytes) const;

    /// Ends a `read` that is waiting, and all later ones. Any thread may call it.
    void stop_reading() const;

private:
    struct State;

    std::unique_ptr<State> state_;
};

}  // namespace polyglaze::os
