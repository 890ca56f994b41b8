#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/blob_store.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::runtime {

/// Keeps the results of compilers and of the planner, in memory and on disk. Safe from any thread:
/// when several threads want the same object, one makes it and the others wait.
class Cache {
public:
    struct Key {
        /// Everything that the result depends on. The cache adds the library's version.
        std::string inputs;

        /// Tells apart objects in memory that share an entry on disk, such as one program on two
        /// identical cards.
        std::uint64_t owner = 0;
    };

    template <class T>
    struct Made {
        std::shared_ptr<const T> object;
        std::string bytes;  ///< What to restore the object from. If empty, nothing goes to disk.
    };

    Cache(base::BlobStore disk, std::string version, std::size_t objects_in_memory = 512);

    /// Returns the object from memory. If it is not there, calls `restore` with the bytes on disk;
    /// and if there are none, or `restore` raises an error, calls `make`. Without a `restore`, the
    /// disk is not read. A permanent error of `make` is remembered in memory like a result, so a
    /// bad program is built only once.
    template <class T>
    std::shared_ptr<const T> get(
        const Key& key, const std::function<Made<T>()>& make,
        const std::function<std::shared_ptr<const T>(std::string_view)>& restore) {
        const auto make_any = [&] {
            Made<T> made = make();
            return Made<void>{std::move(made.object), std::move(made.bytes)};
        };
        return std::static_pointer_cast<const T>(get_any(key, make_any, restore));
    }

    /// Whether `get` would return from memory, without making the object or waiting for it.
    bool is_ready(const Key& key);

    /// Sets the object that `get` returns from now on, and advances `revision`. Returns whether its
    /// bytes have reached the disk.
    bool replace(const Key& key, const Made<void>& made);

    /// Belongs in the key of any object in memory that is derived from one that may be replaced.
    std::uint64_t revision() const { return revision_; }

    void clear();

    const base::BlobStore& disk() const { return disk_; }

private:
    using Object = std::shared_ptr<const void>;
    using Make = std::function<Made<void>()>;
    using Restore = std::function<Object(std::string_view)>;
    using MemoryKey = std::pair<base::Digest, std::uint64_t>;

    struct Entry {
        std::shared_future<Object> object;
        std::uint64_t last_used = 0;

        bool is_ready() const {
            return object.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        }
    };

    MemoryKey memory_key_of(const Key& key) const;
    Object get_any(const Key& key, const Make& make, const Restore& restore);
    Object restore_or_make(const base::Digest& name, const Make& make, const Restore& restore);
    void forget(const MemoryKey& key);
    void forget_unfinished();

    base::BlobStore disk_;
    std::string version_;
    std::size_t objects_in_memory_;
    std::mutex mutex_;
    std::map<MemoryKey, Entry> memory_;
    std::uint64_t clock_ = 0;
    std::atomic<std::uint64_t> revision_ = 0;
    os::ForkGuard fork_guard_{&mutex_, [this] { forget_unfinished(); }};
};

}  // namespace polyglaze::runtime
