#include "compiler/frontend/filter/uniforms.hpp"

#include <algorithm>
#include <bit>

namespace polyglaze::compiler {

UniformLayout::UniformLayout(std::span<const Parameter> uniforms) {
    for (const Parameter& uniform : uniforms) {
        entries_.push_back({uniform.name, 0, static_cast<std::uint32_t>(uniform.defaults.size())});
    }
    std::ranges::sort(entries_, {}, &Entry::name);
    std::uint32_t offset = 0;
    for (Entry& entry : entries_) {
        entry.offset = offset;
        offset += entry.words;
    }
}

std::uint32_t UniformLayout::words() const {
    return entries_.empty() ? 0 : entries_.back().offset + entries_.back().words;
}

const UniformLayout::Entry* UniformLayout::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
    return found != entries_.end() && found->name == name ? &*found : nullptr;
}

std::uint32_t uniform_word(NumberType type, double number) {
    if (type == NumberType::real) {
        return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    }
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
}

}  // namespace polyglaze::compiler
