#include "gl/compute_source.hpp"

#include <charconv>
#include <map>

#include "base/text.hpp"

namespace polyglaze::halide {
namespace {

/// Finds the buffers that a shader only reads. Halide does not mark its inputs. But it writes one
/// statement on each line, so a store is a line that starts with the buffer's name.
class ReadOnlyBuffers {
public:
    void take(std::string_view line) {
        constexpr std::string_view declaration = "layout(binding=";
        if (line.starts_with(declaration) && line.ends_with(';')) {
            std::size_t binding = 0;
            std::from_chars(&line[declaration.size()], &line.back(), binding);
            line.remove_suffix(1);
            bindings_[base::trim(line.substr(line.rfind('}') + 1))] = binding;
        } else {
            bindings_.erase(line.substr(0, line.find(".data[")));
        }
    }

    std::set<std::size_t> bindings() const {
        std::set<std::size_t> all;
        for (const auto& [name, binding] : bindings_) {
            all.insert(binding);
        }
        return all;
    }

private:
    std::map<std::string_view, std::size_t> bindings_;
};

}  // namespace

std::vector<ComputeShader> split_compute_source(std::string_view source, bool es) {
    constexpr std::string_view ending = "// end of kernel ";
    const std::string version =
        es ? "#version 310 es\n#extension GL_EXT_shader_implicit_conversions : enable\n"
           : "#version 430\n";
    std::vector<ComputeShader> shaders;
    std::string text = version;
    ReadOnlyBuffers buffers;
    for (const std::string_view written : base::split(source, '\n')) {
        const std::string_view line = base::trim(written);
        if (line.starts_with(ending)) {
            shaders.push_back({std::string(line.substr(ending.size())),
                               std::exchange(text, version),
                               std::exchange(buffers, {}).bindings()});
        } else if (!line.starts_with("#version") && !line.starts_with("#extension GL_ANDROID_")) {
            text.append(written) += '\n';
            buffers.take(line);
        }
    }
    return shaders;
}

}  // namespace polyglaze::halide
