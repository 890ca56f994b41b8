#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

#include "batch_files.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "files/output_file.hpp"
#include "parallel.hpp"
#include "progress_bar.hpp"
#include "rendering.hpp"

namespace polyglaze::cli {
namespace {

/// Reports a batch's progress and failures to the user. Any thread may use it.
class BatchLog {
public:
    explicit BatchLog(std::size_t files) : files_(files) { bar_.show("Filtering", 0); }

    void add_success(const BatchFile& file, const RenderReport& report) {
        const std::scoped_lock lock(mutex_);
        if (!report.explanation.empty()) {
            bar_.clear();
            fmt::print(stderr, "file: {}\n{}", file.input.string(), report.explanation);
        }
        add_counters(total_, report);
        advance();
    }

    void add_failure(const BatchFile& file, const std::exception& error) {
        const std::scoped_lock lock(mutex_);
        std::string message = message_of(error);
        if (message.find(fmt::format("'{}'", file.input.string())) == std::string::npos) {
            message = fmt::format("{}: {}", file.input.string(), message);
        }
        bar_.clear();
        print_error(message.c_str());
        ++failures_;
        advance();
    }

    /// Raises an error if any file has failed.
    void finish(bool explain) {
        bar_.clear();
        if (explain) {
            print_report(total_);
        }
        if (failures_ > 0) {
            throw Error(ErrorCode::io, fmt::format("{} of {} files failed", failures_, files_));
        }
    }

private:
    void advance() {
        ++finished_;
        bar_.show("Filtering", static_cast<double>(finished_) / static_cast<double>(files_));
    }

    std::mutex mutex_;
    ProgressBar bar_;
    RenderReport total_;
    std::size_t files_;
    std::size_t finished_ = 0;
    std::size_t failures_ = 0;
};

/// Refuses a filter's name among the input files. Otherwise a forgotten `--` would copy all the
/// files unfiltered before the mistake showed.
void refuse_steps_among_files(const BatchRequest& request) {
    if (!request.steps.empty()) {
        return;
    }
    for (const std::string& input : request.inputs) {
        if (names_filter(input)) {
            throw usage_error("'{}' is a filter, and steps come after --", input);
        }
    }
}

/// How many files to process at once. Most codecs use one core, so it takes several files to keep a
/// device busy.
std::size_t files_in_flight(const BatchRequest& request, std::size_t files) {
    const int cores = static_cast<int>(std::thread::hardware_concurrency());
    const std::size_t jobs = request.jobs.value_or(std::clamp(cores, 3, 8));
    return std::min(jobs, files);
}

/// Whether to retry a failed file with all of the memory. Each codec reports a lack of memory in
/// its own way, so any error but a usage error qualifies. A pipe cannot be read again.
bool may_succeed_alone(const BatchFile& file, const std::exception& error) {
    std::error_code unreachable;
    return !is_usage_error(error) && std::filesystem::is_regular_file(file.input, unreachable);
}

void create_folder(const std::string& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) {
        throw Error(ErrorCode::io,
                    fmt::format("cannot create the folder '{}': {}", folder, error.message()));
    }
}

/// One run of `polyglaze batch`. The constructor makes every check that does not depend on a
/// particular file.
class Batch {
public:
    explicit Batch(const BatchRequest& request)
        : request_(request),
          steps_(parse_steps(request.steps)),
          inputs_(list_inputs(request.inputs)),
          images_(images_of(inputs_, steps_)),
          files_(name_outputs(request, inputs_, images_)),
          further_inputs_(steps_, read_options(request.render)) {
        further_inputs_.keep_what_fits();
        refuse_steps_that_suit_no_image(steps_, [this](const std::string& path) {
            return further_inputs_.kept_or_placeholder(path);
        });
        // Check for a device now, so that having none is one error and not one for each file.
        devices_for(render_options(request.render));
        for (const BatchFile& file : files_) {
            images_.add(file.output);
        }
    }

    void run() const {
        const Trace trace(request_.render, images_);
        create_folder(request_.folder);
        BatchLog log(files_.size());
        const std::size_t jobs = files_in_flight(request_, files_.size());
        const std::vector<BatchFile> retries = filter_files(files_, jobs, log);
        filter_files(retries, 1, log);
        trace.save();
        log.finish(request_.render.explain);
    }

private:
    /// Filters the files on `jobs` threads, each with an equal share of the memory. Returns the
    /// failed files that should be retried with all of the memory.
    std::vector<BatchFile> filter_files(const std::vector<BatchFile>& files, std::size_t jobs,
                                        BatchLog& log) const {
        std::vector<BatchFile> retries;
        std::mutex retries_mutex;
        std::atomic<std::size_t> next = 0;
        run_on_threads(jobs, [&](std::size_t /*thread*/) {
            for (std::size_t index = next++; index < files.size(); index = next++) {
                const BatchFile& file = files[index];
                try {
                    log.add_success(file, filter(file, jobs));
                } catch (const std::exception& error) {
                    if (jobs > 1 && may_succeed_alone(file, error)) {
                        const std::scoped_lock lock(retries_mutex);
                        retries.push_back(file);
                    } else {
                        log.add_failure(file, error);
                    }
                }
            }
        });
        return retries;
    }

    RenderReport filter(const BatchFile& file, std::size_t jobs) const {
        FilteredPages pages(InputFile(file.input), request_.page, steps_, further_inputs_,
                            read_options(request_.render, jobs));
        OutputFile output(file.output, request_.storage, request_.render.raw);
        RenderReport report;
        RenderOptions options = render_options(request_.render, jobs);
        options.report = request_.render.explain ? &report : nullptr;
        output.write(pages, options);
        output.commit();
        return report;
    }

    const BatchRequest& request_;
    std::vector<Step> steps_;
    std::vector<std::string> inputs_;
    FileSet images_;
    std::vector<BatchFile> files_;
    FurtherInputs further_inputs_;
};

}  // namespace

void run_batch(const BatchRequest& request) {
    if (request.folder.empty()) {
        throw usage_error("--out-dir takes the name of a folder");
    }
    refuse_steps_among_files(request);
    Batch(request).run();
}

}  // namespace polyglaze::cli
