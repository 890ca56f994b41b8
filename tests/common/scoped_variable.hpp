#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace polyglaze::test {

// NOLINTBEGIN(concurrency-mt-unsafe): a test changes the environment while no other thread reads it

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const char* value) : name_(name) {
        if (const char* before = std::getenv(name)) {
            before_ = before;
        }
        setenv(name, value, 1);
    }

    ~ScopedVariable() {
        if (before_) {
            setenv(name_, before_->c_str(), 1);
        } else {
            unsetenv(name_);
        }
    }

    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;

private:
    const char* name_;
    std::optional<std::string> before_;
};

// NOLINTEND(concurrency-mt-unsafe)

}  // namespace polyglaze::test
