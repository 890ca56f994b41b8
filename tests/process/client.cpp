// An application for the tests to start: `process_client SCENARIO [KEY=NUMBER...]`, where the keys
// are a scene's fields. It prints lines of a label and a value, and exits with 1 after an error.

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <clocale>
#include <csignal>
#include <locale>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "client_scenarios.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): changing process-wide state is what this application is for

namespace polyglaze::test {
namespace {

void render(const Scene& scene) {
    const Rendering rendering = render_and_check(scene);
    fmt::print("device {}\n", rendering.report.devices.at(0).info().name);
    fmt::print("compiled {}\n", rendering.report.programs_compiled);
    fmt::print("tiles {}\n", rendering.report.tiles);
    fmt::print("pixels {:016x}\n", rendering.pixel_hash);
}

void render_and_linger(const Scene& scene) {
    render(scene);
    fmt::print("done rendering\n");
    static_cast<void>(std::fflush(stdout));
    pause();
}

void list_devices(const Scene& /*scene*/) {
    for (const Device& device : Device::all()) {
        fmt::print("device {}\nprobed {}\n", device.info().name, device.info().was_probed);
    }
    for (const UnusableDriver& driver : Device::unusable_drivers()) {
        fmt::print("unusable {}: {}\n", driver.name, driver.reason);
    }
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    fmt::print("had-children {}\n", children.ru_maxrss > 0);
}

void list_without_probing(const Scene& scene) {
    Device::set_probing(Probing::off);
    list_devices(scene);
}

/// Does what a daemon may do: closes its standard streams, and has its children reaped for it.
void list_with_odd_habits(const Scene& scene) {
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
    list_devices(scene);
}

constexpr int sweep_steps = 200;

void sweep_sizes(Scene scene) {
    for (int step = 0; step < sweep_steps; ++step) {
        scene.width = 1 + step;
        scene.height = 1 + step * 37 % 61;
        render(scene);
    }
}

void sweep_sliders(Scene scene) {
    for (int step = 0; step < sweep_steps; ++step) {
        scene.sigma = 0.5 + 0.05 * step;
        scene.stops = 0.01 * step - 1;
        render(scene);
    }
}

/// The blur is wide enough to need images between its passes, and its reach stays the same.
void sweep_within_one_reach(Scene scene) {
    for (int step = 0; step < 10; ++step) {
        scene.sigma = 12 - 0.01 * step;
        scene.stops = 0.1 * step;
        render(scene);
    }
}

std::string locale_state() {
    return fmt::format("{} {} {} {}", std::setlocale(LC_ALL, nullptr), std::locale().name(),
                       static_cast<void*>(uselocale(nullptr)), std::localeconv()->decimal_point);
}

void render_with_decimal_comma(const Scene& scene) {
    const std::string before = locale_state();
    require(before.ends_with(','), "the locale has no decimal comma: " + before);
    render(scene);
    require(locale_state() == before, "the locale has become " + locale_state());
}

void render_in_c_locale(const Scene& scene) {
    static_cast<void>(std::setlocale(LC_ALL, ""));
    render_with_decimal_comma(scene);
}

void render_in_cpp_locale(const Scene& scene) {
    std::locale::global(std::locale(""));
    render_with_decimal_comma(scene);
}

volatile std::sig_atomic_t last_signal = 0;

void note_signal(int signal) {
    last_signal = signal;
}

void render_with_handlers(const Scene& scene) {
    constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGSEGV, SIGFPE, SIGABRT};
    for (const int signal : signals) {
        static_cast<void>(std::signal(signal, note_signal));
    }
    render(scene);
    Levels zeros(64);
    const ImageView view{zeros.data(), 8, 8, linear_grey};
    const Filter dividing = Filter::from_source(
        "vec4 mainColor(vec4 c) { return vec4(7 / int(c.r), 7 % int(c.r), 0, 1); }");
    Image(view).apply(dividing).render(view);
    require(last_signal == 0, "a division by zero has raised a signal");
    for (const int signal : signals) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        require(action.sa_handler == note_signal, fmt::format("signal {} was taken", signal));
        require(std::raise(signal) == 0 && last_signal == signal, "a handler did not run");
    }
}

/// Made before any driver is loaded, so destroyed after the drivers' own globals.
std::optional<Image> global_image;

void leave_work_queued(const Scene& scene) {
    for (int frame = 0; frame < 4; ++frame) {
        global_image = start_rendering(scene);
    }
    fmt::print("queued {}x{}\n", global_image->width(), global_image->height());
}

template <class Number>
void parse_field(std::string_view word, std::string_view prefix, Number& field) {
    if (word.starts_with(prefix)) {
        const auto parsed = std::from_chars(word.begin() + prefix.size(), word.end(), field);
        require(parsed.ec == std::errc(), fmt::format("no number in {}", word));
    }
}

Scene parse_scene(std::span<char*> words) {
    Scene scene;
    for (const std::string_view word : words) {
        parse_field(word, "width=", scene.width);
        parse_field(word, "height=", scene.height);
        parse_field(word, "gain=", scene.gain);
        parse_field(word, "stops=", scene.stops);
        parse_field(word, "seconds=", scene.seconds);
    }
    return scene;
}

void run(std::span<char*> words) {
    const std::map<std::string_view, std::function<void(const Scene&)>> scenarios{
        {"render", render},
        {"linger", render_and_linger},
        {"devices", list_devices},
        {"sizes", sweep_sizes},
        {"nudges", sweep_within_one_reach},
        {"sliders", sweep_sliders},
        {"c-locale", render_in_c_locale},
        {"cpp-locale", render_in_cpp_locale},
        {"signals", render_with_handlers},
        {"exit", leave_work_queued},
        {"exit-early", leave_renders_running},
        {"unprobed", list_without_probing},
        {"daemon", list_with_odd_habits},
        {"fork", fork_before_and_after},
        {"leaks", repeat_without_leaking},
        {"full-disk", render_on_a_full_disk},
        {"each-call", fail_each_call},
        {"one-launch", fail_one_launch},
        {"split-fault", fail_in_a_split_render},
        {"pipeline-faults", fail_each_call_of_a_pipeline},
        {"stop-builds", stop_waiting_for_builds},
        {"soak", soak},
        {"threads", count_threads},
        {"one-core", count_threads_on_one_core},
        {"no-threads", render_without_threads},
        {"little-memory", render_with_little_memory},
        {"wide-median", rank_with_little_memory},
        {"busy-fork", fork_while_rendering},
        {"in-order", use_drivers_in_order},
        {"copies", count_copies},
        {"wide-group", launch_one_wide_group},
        {"remainders", take_remainders_of_multiples},
        {"fences", sum_across_groups},
        {"arguments", pass_many_arguments},
        {"parameters", pass_many_parameters},
        {"thumbnail", shrink_to_thumbnail},
        {"again", render_again_after_failure},
        {"small-disk", compile_on_a_small_disk},
        {"small-files", compile_with_small_files},
        {"passes", take_each_kind_of_pass},
        {"pages", read_in_pages},
        {"race", race_and_overrun},
        {"limits", go_beyond_the_limits},
    };
    require(!words.empty() && scenarios.contains(words.front()), "no such scenario");
    const Scene scene = parse_scene(words.subspan(1));
    alarm(300 + scene.seconds);  // A hang fails its own test, and leaves no process behind.
    scenarios.at(words.front())(scene);
}

}  // namespace
}  // namespace polyglaze::test

// NOLINTEND(concurrency-mt-unsafe)

int main(int argc, char** argv) {
    try {
        polyglaze::test::run(std::span(argv, argc).subspan(1));
    } catch (const std::exception& error) {
        fmt::print("error {}\n", error.what());
        return 1;
    }
    return 0;
}
