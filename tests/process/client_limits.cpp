// Input beyond the stated limits, in a process that has little memory, time or stack.

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>

#include <future>
#include <map>

#include "client_scenarios.hpp"

namespace polyglaze::test {
namespace {

/// Repeats `pattern`, in which {0} is the repetition's number and {1} is the number before it.
std::string repeated(std::string_view pattern, int times) {
    std::string text;
    for (int number = 1; number <= times; ++number) {
        text += fmt::format(fmt::runtime(pattern), number, number - 1);
    }
    return text;
}

struct Excess {
    std::string globals;
    std::string statements;
};

/// Each input is listed under the words that its error must contain.
std::multimap<std::string, Excess> excesses() {
    const auto nested = [](const char* opening, int depth) {
        return repeated(opening, depth) + "c" + repeated(")", depth) + ";";
    };
    return {
        {"longer than", {std::string(2 << 20, ' ')}},
        {"macros are expanded",
         {"#define M0\n" + repeated("#define M{0} M{1} M{1}\n", 60), "M60;"}},
        {"macros are expanded", {"#define D(x) (x + x)\n", nested("D(", 40)}},
        {"macros are expanded", {"#define D(x) x + x\n#define E D\n", nested("E(", 40)}},
        {"macros are expanded",
         {"#define D(x) x + x\n#define A(m, x) m(x)\n", nested("A(D, ", 40)}},
        {"macros within", {"#define D(x) x\n", nested("D(", 30'000)}},
        {"in a directive", {"#if " + repeated("!", 900'000) + "1\n#endif\n"}},
        {"brackets within", {"", nested("(", 100'000)}},
        {"in one expression", {"", "c = c" + repeated(" + c", 200'000) + ";"}},
        {"in one expression", {"", "c = (c" + repeated(", c", 200'000) + ");"}},
        {"in one expression", {"", "c = c" + repeated(".gbra", 150'000) + ";"}},
        {"nested statements", {"", repeated("if (c.r > {0}.0) ", 300) + "c *= c;"}},
        {"nested too deeply", {"", repeated("if (c.r > {0}.0) c *= c; else ", 3000) + ";"}},
        {"dimensions", {"float a" + repeated("[1]", 10'000) + ";"}},
        {"members", {"struct S0 { float a; };" + repeated("struct S{0} {{ S{1} a, b; }};", 40)}},
        {"functions", {"void f0() {}" + repeated("void f{0}() {{ f{1}(); }}\n", 20'000)}},
        {"cases", {"", "switch (int(c.r)) {" + repeated("case {0}: break;\n", 30'000) + "}"}},
        {"numbers", {"float a[2000000000];", "c.r = a[int(c.r)];"}},
        {"after inlining",
         {"void f0() {}" + repeated("void f{0}() {{ f{1}(); f{1}(); }}", 40), "f40();"}},
        {"after inlining", {"", repeated("if (c.r > 0.5) c *= c;", 40'000)}},
    };
}

void require_refusal(const std::string& words, const std::function<void()>& call) {
    try {
        call();
        require(false, "it was not refused: " + words);
    } catch (const Error& error) {
        const std::string message = error.what();
        require(
            error.code() == ErrorCode::limit_exceeded && message.find(words) != std::string::npos,
            fmt::format("not '{}', but: {}", words, message));
        fmt::print("refused {}\n", message);
    }
}

std::string filter_with(const Excess& excess) {
    return fmt::format("{}\nvec4 mainColor(vec4 c) {{ {} return c; }}", excess.globals,
                       excess.statements);
}

Image chain_of(int filters) {
    static const Filter halve = Filter::from_source(filter_with({"", "c /= 2.0;"}));
    Image image = Image::from_callback(8, 8, rgba32f, [](const Region&, const ImageView&) {});
    for (int index = 0; index < filters; ++index) {
        image = image.apply(halve);
    }
    return image;
}

void refuse_all_excesses() {
    for (const auto& entry : excesses()) {
        require_refusal(entry.first, [&] { Filter::from_source(filter_with(entry.second)); });
    }
    require_refusal("in one expression", [] {
        Kernel::from_glsl("#version 450\nvoid main() { int a = 1; a" + repeated(" + a", 99'000) +
                          "; }");
    });
    require_refusal("parameters", [] {
        Filter::from_source(filter_with({repeated("uniform float u{0};\n", 5000)}));
    });
    require_refusal("stages", [] { Filter::from_source(repeated("#pragma stage(s{0})\n", 5000)); });
    require_refusal("deep", [] { chain_of(100'000); });

    // Large input that is still realistic, and must be accepted.
    const std::string maxima = repeated("MAX(c, ", 10) + "c" + repeated(")", 10);
    generated_code(chain_of(1000), "opencl");
    for (const Excess& large :
         {Excess{"", "c = c" + repeated(" + c * {0}.0", 1000) + ";"},
          {"#define MAX(a, b) ((a).r > (b).r ? (a) : (b))\n",
           repeated("c = MAX(c, MAX(-c, c));", 20)},
          {"#define MAX(a, b) max(a, b)\n", "c = " + maxima + ";"},
          {"const float t[] = {" + repeated("-{0}.5, ", 20'000) + "};", "c.r = t[int(c.r)];"},
          {"", repeated("if (c.r > {0}.0) ", 190) + "c *= c;"}}) {
        generated_code(chain_of(0).apply(Filter::from_source(filter_with(large))), "opencl");
    }
}

}  // namespace

void go_beyond_the_limits(const Scene& /*scene*/) {
    const rlimit memory{1500 << 20, 1500 << 20};
    const rlimit seconds{60, 60};
    pthread_attr_t small_stack;
    require(setrlimit(RLIMIT_AS, &memory) == 0 && setrlimit(RLIMIT_CPU, &seconds) == 0 &&
                pthread_attr_init(&small_stack) == 0 &&
                pthread_attr_setstacksize(&small_stack, 512 << 10) == 0 &&
                pthread_setattr_default_np(&small_stack) == 0,
            "the process cannot be limited");
    std::async(std::launch::async, refuse_all_excesses).get();
}

}  // namespace polyglaze::test
