#pragma once

#include <functional>

#include "client_scene.hpp"

namespace polyglaze::test {

/// Requires the forked child to succeed. It ends by `exit`, so its globals are destroyed.
void in_a_child(const std::function<void()>& work);

void print_refusal_of(const std::function<void()>& call);

// With MOCK_FAULTS, and a second device.
void fail_each_call(const Scene& scene);
void fail_one_launch(const Scene& scene);
void fail_in_a_split_render(const Scene& scene);
void fail_each_call_of_a_pipeline(const Scene& scene);
void soak(const Scene& scene);

// With a driver whose builds never end.
void stop_waiting_for_builds(const Scene& scene);

// In the life of a process.
void fork_before_and_after(const Scene& scene);
void leave_renders_running(const Scene& scene);
void repeat_without_leaking(const Scene& scene);
void render_on_a_full_disk(const Scene& scene);

// On the native device.
void count_threads(const Scene& scene);
void count_threads_on_one_core(const Scene& scene);
void render_without_threads(const Scene& scene);
void render_with_little_memory(const Scene& scene);
void rank_with_little_memory(const Scene& scene);
void fork_while_rendering(const Scene& scene);
void use_drivers_in_order(const Scene& scene);
void count_copies(const Scene& scene);

// With the limits and habits of other vendors' drivers.
void launch_one_wide_group(const Scene& scene);
void take_remainders_of_multiples(const Scene& scene);
void sum_across_groups(const Scene& scene);
void pass_many_arguments(const Scene& scene);
void pass_many_parameters(const Scene& scene);
void shrink_to_thumbnail(const Scene& scene);
void render_again_after_failure(const Scene& scene);
void compile_on_a_small_disk(const Scene& scene);
void compile_with_small_files(const Scene& scene);

// Under Oclgrind.
void take_each_kind_of_pass(const Scene& scene);
void read_in_pages(const Scene& scene);
void race_and_overrun(const Scene& scene);

void go_beyond_the_limits(const Scene& scene);

}  // namespace polyglaze::test
