#include "runtime/devices/cache.hpp"

#include <algorithm>
#include <utility>

#include "base/archive.hpp"
#include "base/fail.hpp"

namespace polyglaze::runtime {

Cache::Cache(base::BlobStore disk, std::string version, std::size_t objects_in_memory)
    : disk_(std::move(disk)), version_(std::move(version)), objects_in_memory_(objects_in_memory) {}

Cache::MemoryKey Cache::memory_key_of(const Key& key) const {
    return {base::digest(base::pack(version_, key.inputs)), key.owner};
}

bool Cache::is_ready(const Key& key) {
    const MemoryKey memory_key = memory_key_of(key);
    const std::scoped_lock lock(mutex_);
    const auto found = memory_.find(memory_key);
    return found != memory_.end() && found->second.is_ready();
}

Cache::Object Cache::get_any(const Key& key, const Make& make, const Restore& restore) {
    const MemoryKey memory_key = memory_key_of(key);
    Entry evicted;  // Declared first, since freeing it may call a driver.
    std::unique_lock lock(mutex_);
    if (const auto found = memory_.find(memory_key); found != memory_.end()) {
        found->second.last_used = ++clock_;
        const std::shared_future<Object> object = found->second.object;
        lock.unlock();
        return object.get();
    }
    if (memory_.size() >= objects_in_memory_) {
        const auto last_used = [](const auto& entry) { return entry.second.last_used; };
        evicted =
            std::move(memory_.extract(std::ranges::min_element(memory_, {}, last_used)).mapped());
    }
    std::promise<Object> promise;
    memory_[memory_key] = {promise.get_future().share(), ++clock_};
    lock.unlock();

    try {
        Object object = restore_or_make(memory_key.first, make, restore);
        promise.set_value(object);
        return object;
    } catch (const Error& error) {
        if (!base::is_permanent(error.code())) {
            forget(memory_key);
        }
        promise.set_exception(std::current_exception());
        throw;
    } catch (...) {
        forget(memory_key);
        promise.set_exception(std::current_exception());
        throw;
    }
}

Cache::Object Cache::restore_or_make(const base::Digest& name, const Make& make,
                                     const Restore& restore) {
    if (const auto bytes = restore ? disk_.load(name) : std::nullopt) {
        try {
            return restore(*bytes);
        } catch (const Error&) {
            // A driver may refuse a binary that it made itself. A new one then replaces it.
        }
    }
    Made<void> made = make();
    if (!made.bytes.empty()) {
        disk_.save(name, made.bytes);
    }
    return std::move(made.object);
}

bool Cache::replace(const Key& key, const Made<void>& made) {
    const MemoryKey memory_key = memory_key_of(key);
    disk_.save(memory_key.first, made.bytes);
    std::promise<Object> promise;
    promise.set_value(made.object);
    Entry entry{promise.get_future().share()};  // The old one is freed outside the lock.
    {
        const std::scoped_lock lock(mutex_);
        entry.last_used = ++clock_;
        std::swap(memory_[memory_key], entry);
        ++revision_;
    }
    return disk_.load(memory_key.first) == made.bytes;
}

void Cache::forget(const MemoryKey& key) {
    const std::scoped_lock lock(mutex_);
    memory_.erase(key);
}

/// In a forked child, the threads that were making objects are gone.
void Cache::forget_unfinished() {
    std::erase_if(memory_, [](const auto& entry) { return !entry.second.is_ready(); });
}

void Cache::clear() {
    std::map<MemoryKey, Entry> evicted;  // Freed outside the lock.
    {
        const std::scoped_lock lock(mutex_);
        evicted.swap(memory_);
    }
    disk_.clear();
}

}  // namespace polyglaze::runtime
