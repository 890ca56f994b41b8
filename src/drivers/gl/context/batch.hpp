#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "drivers/gl/program/program.hpp"
#include "drivers/gl/transfers.hpp"

// Commands that wait to be run in a GL context.

namespace polyglaze::gl {

/// Commands with copies of all their operands, so that they can run later on another thread. A
/// batch keeps its storage when it is cleared, so filling it again allocates nothing.
class Batch {
public:
    /// The positions from `begin` up to, but not including, `end`.
    struct Range {
        std::size_t begin = 0;
        std::size_t end = 0;
    };

    Batch();

    std::size_t size() const { return commands_.size(); }
    void clear();

    void add_launch(const hal::Program& program, std::span<const hal::Argument> arguments,
                    const hal::Grid& grid);
    void add_draw(const hal::Program& program, std::span<const hal::Argument> arguments,
                  std::span<hal::Memory* const> targets, const hal::Viewport& viewport);
    void add(const hal::Upload& upload, Staging& staging);
    void add(const hal::Download& download, Staging& staging);
    void add(const hal::Copy& copy);

    /// Makes the GL calls for some of the commands. If they are timed, or a trace is recorded, it
    /// returns when the device ran them. That takes a wait before and after the calls.
    base::Interval run(const Session& session, Range commands, bool timed) const;

private:
    struct Launch {
        std::shared_ptr<const LinkedProgram> program;
        Range arguments;
        hal::Grid grid;
    };

    struct Draw {
        std::shared_ptr<const LinkedProgram> program;
        Range arguments;
        Range targets;
        hal::Viewport viewport;
    };

    struct Upload {
        Transfer transfer;
        const std::byte* from = nullptr;
    };

    struct Download {
        Transfer transfer;
        std::byte* to = nullptr;
    };

    struct Copy {
        GLuint to = 0;
        GLuint from = 0;
        hal::RowCopy rows;
    };

    Range store(std::span<const hal::Argument> arguments);
    StoredArgument store_value(std::span<const std::byte> bytes);
    Arguments arguments_in(Range range) const;

    void run_one(const Session& session, const Launch& launch) const;
    void run_one(const Session& session, const Draw& draw) const;
    static void run_one(const Session& session, const Upload& upload);
    static void run_one(const Session& session, const Download& download);
    static void run_one(const Session& session, const Copy& copy);

    std::vector<std::variant<Launch, Draw, Upload, Download, Copy>> commands_;
    std::vector<StoredArgument> arguments_;
    std::vector<Resource> targets_;
    std::vector<char> values_;
};

}  // namespace polyglaze::gl
