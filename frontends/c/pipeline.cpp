// Prepared pipelines, with their placeholders and variables.

#include <future>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include "handles.hpp"
#include "pixels.hpp"
#include "render_options.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

/// A `Pipeline`, and what a C++ caller would keep beside it: the report, the stop source and the
/// futures of background preparations.
struct pgz_pipeline {
    pgz_pipeline(const Image& result, const pgz_render_options& options)
        : report(options.report != nullptr ? new pgz_report(RenderReport()) : nullptr),
          value(result, converted(options)),
          graph_(result),
          color_space_(options.color_space != nullptr
                           ? new pgz_color_space(options.color_space->value)
                           : nullptr) {}

    ~pgz_pipeline() { stop_.request_stop(); }
    pgz_pipeline(const pgz_pipeline&) = delete;
    pgz_pipeline& operator=(const pgz_pipeline&) = delete;

    PixelFormat result_format(pgz_format format) const {
        return format_of(format, color_space_.get());
    }

    template <class Target>
    void prepare(const Target& target) {
        value.set_stop(stop_.get_token());
        value.prepare(target);
    }

    void prepare_async(pgz_format format) {
        value.set_stop(stop_.get_token());
        preparations_.push_back(value.prepare_async(result_format(format)));
    }

    void wait() {
        for (std::future<void>& preparation : preparations_) {
            preparation.wait();
        }
        for (std::future<void>& preparation : std::exchange(preparations_, {})) {
            preparation.get();
        }
    }

    template <class Destination>
    void run(const Destination& destination) {
        pass_stop_token();
        value.run(destination);
    }

    pgz_image* run_to_device(pgz_format format) {
        pass_stop_token();
        pgz_image& handle = recycle_result_handle();
        handle.value = value.run_to_device(result_format(format));
        return add_reference(&handle);
    }

    void request_stop() {
        const std::scoped_lock lock(stop_mutex_);
        stop_.request_stop();
    }

    void clear_stop() {
        const std::scoped_lock lock(stop_mutex_);
        if (stop_.stop_requested()) {
            stop_ = std::stop_source();
        }
    }

    Reference<pgz_report> report;  ///< Null unless the options ask for one.
    Pipeline value;
    bool is_interruptible = false;
    std::atomic<std::size_t> references = 1;

private:
    /// A `Pipeline` with a stop token runs large images tile by tile, so it gets one only if
    /// needed.
    void pass_stop_token() {
        const bool is_needed = is_interruptible || stop_.stop_requested();
        value.set_stop(is_needed ? stop_.get_token() : std::stop_token());
    }

    RenderOptions converted(const pgz_render_options& given) const {
        RenderOptions options = render_options(given);
        options.report = report ? &report->value : nullptr;
        return options;
    }

    /// Returns a handle that the caller no longer holds, so that a run need not allocate one. The
    /// earlier results in all such handles are dropped, which lets the run reuse their memory.
    pgz_image& recycle_result_handle() {
        pgz_image* unused = nullptr;
        for (const Reference<pgz_image>& handle : results_) {
            if (handle->references == 1) {
                handle->value = graph_;  // An `Image` has no empty state.
                unused = handle.get();
            }
        }
        if (unused == nullptr) {
            unused = results_.emplace_back(Reference<pgz_image>(new pgz_image(graph_))).get();
        }
        return *unused;
    }

    Image graph_;
    Reference<pgz_color_space> color_space_;  // Of results that are given only a format.
    std::vector<Reference<pgz_image>> results_;
    std::mutex stop_mutex_;
    std::stop_source stop_;
    std::vector<std::future<void>> preparations_;  // Last, so that they end before the rest goes.
};

namespace {

Pipeline& pipeline_of(pgz_pipeline* handle) {
    return non_null(handle, "pipeline")->value;
}

}  // namespace

pgz_status pgz_image_placeholder(int64_t width, int64_t height, pgz_format format,
                                 const pgz_color_space* color_space, pgz_image** image) {
    return produce(
        image, [&] { return Image::placeholder(width, height, format_of(format, color_space)); });
}

pgz_status pgz_variable_from_number(double initial, pgz_variable** variable) {
    return produce(variable, [&] { return Variable(initial); });
}

pgz_status pgz_variable_from_numbers(const double* initial, size_t count, pgz_variable** variable) {
    return produce(variable, [&] {
        const std::span numbers = list_of(initial, count, "initial");
        return Variable(std::vector(numbers.begin(), numbers.end()));
    });
}

pgz_status pgz_variable_from_choice(const char* initial, pgz_variable** variable) {
    return produce(variable, [&] { return Variable(std::string(non_null(initial, "initial"))); });
}

pgz_status pgz_variable_in_range(double initial, double minimum, double maximum,
                                 pgz_variable** variable) {
    return produce(variable, [&] { return Variable::in_range(initial, minimum, maximum); });
}

pgz_status pgz_pipeline_new(const pgz_image* result, const pgz_render_options* options,
                            pgz_pipeline** pipeline) {
    return guarded([&] {
        pgz_pipeline*& handle = cleared(pipeline);
        pgz_report** const report = known_fields(or_defaults(options), "options").report;
        if (report != nullptr) {
            *report = nullptr;
        }
        handle = new pgz_pipeline(value_of(result, "result"),
                                  read_struct(or_defaults(options), "options"));
        if (report != nullptr) {
            *report = add_reference(handle->report.get());
        }
    });
}

pgz_status pgz_pipeline_set_view(pgz_pipeline* pipeline, const pgz_image* placeholder,
                                 const pgz_view* pixels) {
    return guarded([&] {
        pipeline_of(pipeline).set(value_of(placeholder, "placeholder"), view_of(pixels, "pixels"));
    });
}

pgz_status pgz_pipeline_set_image(pgz_pipeline* pipeline, const pgz_image* placeholder,
                                  const pgz_image* source) {
    return guarded([&] {
        pipeline_of(pipeline).set(value_of(placeholder, "placeholder"), value_of(source, "source"));
    });
}

pgz_status pgz_pipeline_set_number(pgz_pipeline* pipeline, const pgz_variable* variable,
                                   double number) {
    return guarded([&] { pipeline_of(pipeline).set(value_of(variable, "variable"), number); });
}

pgz_status pgz_pipeline_set_numbers(pgz_pipeline* pipeline, const pgz_variable* variable,
                                    const double* numbers, size_t count) {
    return guarded([&] {
        pipeline_of(pipeline).set(value_of(variable, "variable"),
                                  list_of(numbers, count, "numbers"));
    });
}

pgz_status pgz_pipeline_set_choice(pgz_pipeline* pipeline, const pgz_variable* variable,
                                   const char* choice) {
    return guarded([&] {
        pipeline_of(pipeline).set(value_of(variable, "variable"), non_null(choice, "choice"));
    });
}

pgz_status pgz_pipeline_get_info(pgz_pipeline* pipeline, pgz_pipeline_info* info) {
    return guarded([&] {
        Pipeline& known = pipeline_of(pipeline);
        write_struct(
            {.format = code_of(known.format()), .width = known.width(), .height = known.height()},
            info, "info");
    });
}

pgz_status pgz_pipeline_prepare(pgz_pipeline* pipeline, pgz_format format) {
    return guarded(
        [&] { non_null(pipeline, "pipeline")->prepare(pipeline->result_format(format)); });
}

pgz_status pgz_pipeline_prepare_for_view(pgz_pipeline* pipeline, const pgz_view* destination) {
    return guarded(
        [&] { non_null(pipeline, "pipeline")->prepare(view_of(destination, "destination")); });
}

pgz_status pgz_pipeline_prepare_for_surface(pgz_pipeline* pipeline,
                                            const pgz_surface* destination) {
    return guarded(
        [&] { non_null(pipeline, "pipeline")->prepare(value_of(destination, "destination")); });
}

pgz_status pgz_pipeline_prepare_async(pgz_pipeline* pipeline, pgz_format format) {
    return guarded([&] { non_null(pipeline, "pipeline")->prepare_async(format); });
}

pgz_status pgz_pipeline_wait(pgz_pipeline* pipeline) {
    return guarded([&] { non_null(pipeline, "pipeline")->wait(); });
}

pgz_status pgz_pipeline_run(pgz_pipeline* pipeline, const pgz_view* destination) {
    return guarded(
        [&] { non_null(pipeline, "pipeline")->run(view_of(destination, "destination")); });
}

pgz_status pgz_pipeline_run_to_surface(pgz_pipeline* pipeline, const pgz_surface* destination) {
    return guarded(
        [&] { non_null(pipeline, "pipeline")->run(value_of(destination, "destination")); });
}

pgz_status pgz_pipeline_run_to_device(pgz_pipeline* pipeline, pgz_format format,
                                      pgz_image** result) {
    return guarded([&] {
        pgz_image*& handle = cleared(result);
        handle = non_null(pipeline, "pipeline")->run_to_device(format);
    });
}

pgz_status pgz_pipeline_request_stop(pgz_pipeline* pipeline) {
    return guarded([&] { non_null(pipeline, "pipeline")->request_stop(); });
}

pgz_status pgz_pipeline_clear_stop(pgz_pipeline* pipeline) {
    return guarded([&] { non_null(pipeline, "pipeline")->clear_stop(); });
}

pgz_status pgz_pipeline_set_interruptible(pgz_pipeline* pipeline, bool is_interruptible) {
    return guarded([&] { non_null(pipeline, "pipeline")->is_interruptible = is_interruptible; });
}

pgz_pipeline* pgz_pipeline_ref(pgz_pipeline* pipeline) {
    return add_reference(pipeline);
}

void pgz_pipeline_unref(pgz_pipeline* pipeline) {
    DropReference()(pipeline);
}
