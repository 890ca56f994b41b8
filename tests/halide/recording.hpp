#pragma once

#include <map>
#include <memory>

#include "halide_case.hpp"

namespace halide_test {

/// What a pipeline that Halide 11.0.1 compiled passed to the `opengl` module, from a file in
/// `recordings`: the source, the buffers, the calls, and the same pipeline's result on a CPU.
class Recording {
public:
    static std::vector<std::string> names();

    explicit Recording(const std::string& name);
    ~Recording();

    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    /// Replays the calls, and returns the first failure's code. A vertex's padding is NaN, as it
    /// may be in a real call.
    int replay();

    /// Puts a vertex in the middle of each edge and cell of the grids.
    void refine_grids() { is_refined_ = true; }

    /// Copies the output to the host, and compares it with the recorded result.
    testing::AssertionResult is_right();

    std::map<std::string, Buffer> buffers;

private:
    struct Document;

    std::unique_ptr<Document> document_;
    bool is_refined_ = false;
    void* state_ = nullptr;
};

}  // namespace halide_test
