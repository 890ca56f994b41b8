// Which signal handlers a guard undoes. No signal is raised, so any function serves as a handler.

#include "os/signal_guard.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "os/shared_library.hpp"

namespace polyglaze::test {
namespace {

using SignalHandler = void (*)(int);

class SignalGuards : public testing::Test {
protected:
    static void first_handler(int /*signal*/) {}
    static void second_handler(int /*signal*/) {}

    static void set_handler(SignalHandler handler) {
        ASSERT_NE(std::signal(SIGUSR1, handler), SIG_ERR);
    }

    static SignalHandler present_handler() {
        struct sigaction action {};
        sigaction(SIGUSR1, nullptr, &action);
        return action.sa_handler;
    }

    static SignalHandler function_in(const char* library, const char* symbol) {
        return os::SharedLibrary(library).find<SignalHandler>(symbol);
    }

    static SignalHandler function_in_driver() {
        return function_in("libEGL_mesa.so.0", "__egl_Main");
    }

    void SetUp() override { set_handler(first_handler); }
    void TearDown() override { set_handler(SIG_DFL); }
};

TEST_F(SignalGuards, WhatTheApplicationSetsOnAnotherThreadStays) {
    const SignalHandler in_library = function_in("libc.so.6", "_exit");
    for (const SignalHandler handler : {second_handler, in_library, SIG_IGN, SIG_DFL}) {
        {
            const os::SignalGuard guard;
            std::jthread(set_handler, handler).join();
        }
        EXPECT_EQ(present_handler(), handler);
    }
}

TEST_F(SignalGuards, TheHandlerOfADriverThatWasLoadedEarlierIsUndone) {
    const SignalHandler drivers = function_in_driver();
    {
        const os::SignalGuard guard;
        set_handler(drivers);
    }
    EXPECT_EQ(present_handler(), first_handler);
}

TEST_F(SignalGuards, TheHandlerOfALibraryThatADriverHasLoadedIsUndone) {
    SignalHandler libraries = nullptr;
    {
        const os::SignalGuard loading;
        libraries = function_in("libBrokenLocale.so.1", "__ctype_get_mb_cur_max");
    }
    ASSERT_NE(libraries, nullptr);
    {
        const os::SignalGuard building;
        set_handler(libraries);
    }
    EXPECT_EQ(present_handler(), first_handler);
}

TEST_F(SignalGuards, OverlappingGuardsRestoreTheApplicationsLatestHandler) {
    {
        const os::SignalGuard earlier;
        set_handler(second_handler);
        const os::SignalGuard later;
        set_handler(function_in_driver());
    }
    EXPECT_EQ(present_handler(), second_handler);
}

}  // namespace
}  // namespace polyglaze::test
