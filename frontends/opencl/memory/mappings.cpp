#include "memory/mappings.hpp"

namespace polyglaze::icd {

void Mappings::add(const Mapping& mapping) {
    const std::scoped_lock lock(mutex_);
    mappings_.push_back(mapping);
}

Mapping Mappings::take(const void* address) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(mappings_, address, &Mapping::address);
    require(found != mappings_.end(), CL_INVALID_VALUE);
    const Mapping mapping = *found;
    mappings_.erase(found);
    return mapping;
}

cl_uint Mappings::count() {
    const std::scoped_lock lock(mutex_);
    return mappings_.size();
}

std::byte* Mappings::shadow(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (!shadow_) {
        shadow_ = hal::allocate_on_heap(bytes);
    }
    return shadow_->host_address();
}

bool Mappings::has_shadow() {
    const std::scoped_lock lock(mutex_);
    return shadow_ != nullptr;
}

}  // namespace polyglaze::icd
