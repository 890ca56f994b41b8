#include "recording.hpp"

#include <cmath>
#include <deque>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace halide_test {
namespace {

using nlohmann::json;

/// The recordings lie beside the program, so that it can be copied to another machine.
std::filesystem::path recordings_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "recordings";
}

/// Calls `visit` with a zero of the type of that name.
template <class Visit>
void with_type(const std::string& name, const Visit& visit) {
    if (name == "uint8") {
        visit(std::uint8_t{});
    } else if (name == "uint16") {
        visit(std::uint16_t{});
    } else if (name == "int16") {
        visit(std::int16_t{});
    } else if (name == "int32") {
        visit(std::int32_t{});
    } else {
        visit(float{});
    }
}

Buffer buffer_from(const json& described) {
    std::vector<halide_dimension_t> shape;
    for (const json& dimension : described["dim"]) {
        shape.emplace_back(dimension["min"], dimension["extent"], dimension["stride"]);
    }
    Buffer buffer;
    with_type(described["type"], [&]<class Type>(Type) {
        buffer = Buffer(halide_type_of<Type>(), nullptr, shape);
        if (described["has_host"]) {
            buffer.allocate();
        }
        if (described.contains("values")) {
            std::ranges::copy(described["values"].get<std::vector<Type>>(),
                              static_cast<Type*>(buffer.data()));
            buffer.set_host_dirty();
        }
    });
    return buffer;
}

std::vector<float> grid_from(const json& run, int edge) {
    const std::vector<float> corners = run["vertex_buffer"];
    const std::size_t numbers = run["num_attributes"];
    const auto last = static_cast<float>(edge - 1);
    std::vector<float> grid;
    for (int vertex = 0; vertex < edge * edge; ++vertex) {
        const std::div_t place = std::div(vertex, edge);
        const float x = static_cast<float>(place.rem) / last;
        const float y = static_cast<float>(place.quot) / last;
        for (std::size_t at = 0; at < numbers; ++at) {
            const float value =
                std::lerp(std::lerp(corners[at], corners[numbers + at], x),
                          std::lerp(corners[2 * numbers + at], corners[3 * numbers + at], x), y);
            grid.push_back(at < run["attributes_written"].get<std::size_t>() ? value : NAN);
        }
    }
    return grid;
}

int run_kernel(const json& run, void* state, std::map<std::string, Buffer>& buffers, int edge) {
    std::deque<std::uint64_t> scalars;
    std::vector<void*> values;
    for (const json& argument : run["args"]) {
        if (argument.contains("buffer")) {
            values.push_back(buffers.at(argument["buffer"]).raw_buffer());
            continue;
        }
        values.push_back(&scalars.emplace_back());
        with_type(argument["type"], [&]<class Type>(Type value) {
            value = argument["value"];
            std::memcpy(values.back(), &value, sizeof value);
        });
    }
    values.push_back(nullptr);
    std::vector<std::size_t> sizes = run["arg_sizes"];
    std::vector<std::int8_t> is_buffer = run["is_buffer"];
    std::vector<float> grid = grid_from(run, edge);
    return halide_opengl_run(nullptr, state, run["entry"].get<std::string>().c_str(),
                             run["blocks"][0], run["blocks"][1], 1, 1, 1, 1, 0, sizes.data(),
                             values.data(), is_buffer.data(), run["num_attributes"], grid.data(),
                             edge, edge);
}

int perform(const std::string& operation, Buffer& buffer) {
    if (operation == "device_free") {
        return halide_device_free(nullptr, buffer);
    }
    if (operation == "copy_to_device") {
        return halide_copy_to_device(nullptr, buffer, halide_opengl_device_interface());
    }
    return halide_device_malloc(nullptr, buffer, halide_opengl_device_interface());
}

}  // namespace

struct Recording::Document {
    json root;
};

std::vector<std::string> Recording::names() {
    return {"blur",       "int16_scalar", "lut",       "offset_min", "offset_position",
            "planar_u16", "pointwise",    "two_stage", "varying"};
}

Recording::Recording(const std::string& name) : document_(std::make_unique<Document>()) {
    std::ifstream(recordings_folder() / (name + ".json")) >> document_->root;
    for (const auto& entry : document_->root["buffers"].items()) {
        buffers[entry.key()] = buffer_from(entry.value());
    }
}

Recording::~Recording() = default;

int Recording::replay() {
    const json& root = document_->root;
    const std::string source = root["src"];
    for (const json& call : root["calls"]) {
        int code = 0;
        if (call["op"] == "initialize_kernels") {
            code = halide_opengl_initialize_kernels(nullptr, &state_, source.c_str(),
                                                    root["src_size"]);
        } else if (call["op"] == "run") {
            code = run_kernel(call, state_, buffers, is_refined_ ? 3 : 2);
        } else {
            code = perform(call["op"], buffers.at(call["buffer"]));
        }
        if (code != 0) {
            return code;
        }
    }
    buffers.at("out").set_device_dirty();
    return 0;
}

testing::AssertionResult Recording::is_right() {
    const json& expected = document_->root["expected"];
    const std::vector<double> values = expected["values"];
    Buffer& output = buffers.at("out");
    output.copy_to_host();
    std::vector<double> actual;
    with_type(document_->root["buffers"]["out"]["type"], [&]<class Type>(Type) {
        const auto* first = static_cast<const Type*>(output.data());
        actual.assign(first, first + values.size());
    });
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (!(std::abs(actual[at] - values[at]) <= expected["tolerance"].get<double>())) {
            return testing::AssertionFailure()
                   << at << " is " << actual[at] << ", not " << values[at];
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace halide_test
