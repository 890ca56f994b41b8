#include "compiler/backends/opencl/vectors.hpp"

#include <fmt/ranges.h>

#include <span>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::compiler {

/// Joins the text for each lane with commas.
std::string OpenClVectors::for_each_lane(
    const std::function<std::string(std::size_t)>& write_lane) const {
    std::vector<std::string> lanes;
    lanes.reserve(program_.vector_width);
    for (std::size_t lane = 0; lane < program_.vector_width; ++lane) {
        lanes.push_back(write_lane(lane));
    }
    return fmt::to_string(fmt::join(lanes, ", "));
}

/// A vector whose lane k is component `source_of(k)` of the concatenated vectors r0, r1 and so on.
std::string OpenClVectors::shuffle(std::string_view type,
                                   const std::function<std::size_t(std::size_t)>& source_of) const {
    const std::size_t width = program_.vector_width;
    const auto component = [&](std::size_t lane) {
        return fmt::format("r{}.s{:x}", source_of(lane) / width, source_of(lane) % width);
    };
    return fmt::format("({})({})", type, for_each_lane(component));
}

std::string OpenClVectors::width_macros() const {
    const std::uint32_t width = program_.vector_width;
    if (width != 4 && width != 8 && width != 16) {
        base::fail(ErrorCode::unsupported, "OpenCL C is not written with vectors of {}", width);
    }
    std::string text;
    base::append_line(text, "#define PGZ_WIDTH {0}\n#define PGZ_VECTOR(name) name##{0}", width);
    base::append_line(text, "#define PGZ_STORE_HALVES vstore_half{}_rte", width);
    base::append_line(text, "#define PGZ_LANES ((uint{})({}))", width,
                      for_each_lane([](std::size_t lane) { return fmt::to_string(lane); }));
    base::append_line(
        text, "#define PGZ_GATHER(type, a, i) (type)({})",
        for_each_lane([](std::size_t lane) { return fmt::format("a[i.s{:x}]", lane); }));
    return text;
}

std::string OpenClVectors::load(const ir::Statement& statement, std::string_view memory,
                                std::string_view space) const {
    const ir::Values& results = statement.results;
    const ir::Array& array = program_.arrays[statement.target];
    const std::string index = syntax_.name(statement.operands[0]);
    const std::string type = syntax_.vector_type(array.type);
    const bool gathers = program_.values[statement.operands[0]].is_vector;
    // A launch passes true as 1, where a mask has -1.
    const bool negates = array.space == ir::Space::uniform && array.type == ir::Scalar::boolean;

    std::string line = "{";
    for (std::size_t i = 0; i < results.size() && !gathers; ++i) {
        line += fmt::format(" {0} r{1} = (({2} const pgz_{0}*)({3} + {4}))[{1}];", type, i, space,
                            memory, index);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
        std::string value = "r0";
        if (gathers) {
            value = fmt::format("PGZ_GATHER({}, ({} + {}), {})", type, memory, i, index);
        } else if (results.size() > 1) {
            value = shuffle(type, [&](std::size_t lane) { return lane * results.size() + i; });
        }
        line += fmt::format(" {} = {}{};", syntax_.name(results[i]), negates ? "-" : "", value);
    }
    return line + " }";
}

std::string OpenClVectors::store(const ir::Statement& statement, std::string_view memory,
                                 std::string_view space) const {
    const std::size_t width = program_.vector_width;
    const auto run = std::span(statement.operands).subspan(2);
    const std::string index = syntax_.name(statement.operands[0]);
    const std::string type = syntax_.vector_type(program_.arrays[statement.target].type);

    std::string line = "{";
    for (std::size_t i = 0; i < run.size(); ++i) {
        line += fmt::format(" {} r{} = {};", type, i, syntax_.vector(run[i]));
    }
    for (std::size_t i = 0; i < run.size(); ++i) {
        if (program_.values[statement.operands[0]].is_vector) {
            line += fmt::format(" PGZ_SCATTER({} + {}, {}, {}, r{});", memory, i, index,
                                syntax_.vector(statement.operands[1]), i);
            continue;
        }
        const auto interleave = [&](std::size_t lane) {
            const std::size_t offset = i * width + lane;
            return offset % run.size() * width + offset / run.size();
        };
        line += fmt::format(" (({} pgz_{}*)({} + {}))[{}] = {};", space, type, memory, index, i,
                            run.size() == 1 ? "r0" : shuffle(type, interleave));
    }
    return line + " }";
}

}  // namespace polyglaze::compiler
