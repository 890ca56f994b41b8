#pragma once

#include "base/archive.hpp"
#include "polyglaze/kernel_parameter.hpp"
#include "polyglaze/texels.hpp"

// Tells `pack` the fields of those public structs that several layers serialize.

namespace polyglaze::base {

template <>
struct Fields<KernelParameter> {
    static auto of(auto& self) {
        return std::tie(self.name, self.kind, self.written, self.type, self.numbers, self.aliases);
    }
};

template <>
struct Fields<TexelFormat> {
    static auto of(auto& self) { return std::tie(self.type, self.channels); }
};

template <>
struct Fields<Sampler> {
    static auto of(auto& self) { return std::tie(self.filtering, self.wrapping, self.normalized); }
};

}  // namespace polyglaze::base
