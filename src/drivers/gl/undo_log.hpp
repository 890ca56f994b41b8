#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>

#include "base/small_vector.hpp"

// A stack of actions that undo changes to GL's state.

namespace polyglaze::gl {

/// Runs its actions in reverse order when it is destroyed. Unlike a vector of `std::function`, it
/// allocates nothing for the changes that one command makes.
class UndoLog {
public:
    UndoLog() = default;

    ~UndoLog() {
        for (; !entries_.empty(); entries_.pop_back()) {
            entries_.back().run(entries_.back().action.data());
        }
    }

    UndoLog(const UndoLog&) = delete;
    UndoLog& operator=(const UndoLog&) = delete;

    template <class Action>
    void add(const Action& action) {
        static_assert(std::is_trivially_copyable_v<Action> && sizeof action <= largest_action &&
                      alignof(Action) <= alignof(std::max_align_t));
        Entry& entry = entries_.emplace_back();
        new (entry.action.data()) Action(action);
        entry.run = [](const void* stored) {
            (*std::launder(static_cast<const Action*>(stored)))();
        };
    }

private:
    static constexpr std::size_t largest_action = 56;

    struct Entry {
        alignas(std::max_align_t) std::array<std::byte, largest_action> action;
        void (*run)(const void* stored);
    };

    base::SmallVector<Entry, 128> entries_;
};

}  // namespace polyglaze::gl
