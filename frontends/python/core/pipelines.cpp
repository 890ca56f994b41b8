// The hot path of `polyglaze.PreparedPipeline`. The usual arguments of a call (contiguous NumPy
// arrays of the prepared type, numbers, lists of numbers and choices) are handled here without
// running any Python code. Anything else goes through a conversion function of the package.

#include <chrono>
#include <deque>
#include <future>
#include <stop_token>
#include <utility>

#include "bindings.hpp"
#include "gil.hpp"
#include "memory.hpp"
#include "rendering.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using Value = std::variant<std::string, std::vector<double>>;

/// NumPy arrays whose pixels have one format.
class ArrayFormat {
public:
    explicit ArrayFormat(PixelFormat format) : format_(std::move(format)) {
        const nb::module_ numpy = nb::module_::import_("numpy");
        array_type_ = numpy.attr("ndarray");
        empty_ = numpy.attr("empty");
        dtype_ = numpy.attr("dtype")(word_for(format_.type));
    }

    const PixelFormat& format() const { return format_; }

    /// Returns true, with the object's buffer in `memory`, if the object is a plain contiguous
    /// array of this format. A subclass, such as a masked array, is not plain.
    bool open(nb::handle object, std::optional<Memory>& memory) const {
        if (!object.type().is(array_type_) || !nb::getattr(object, dtype_name_).equal(dtype_)) {
            return false;
        }
        memory.emplace(object, PyBUF_STRIDES);
        return memory->is_contiguous() && memory->holds_pixels(format_);
    }

    nb::object new_array(std::int64_t height, std::int64_t width, bool has_channel_axis) const {
        return empty_(has_channel_axis ? nb::make_tuple(height, width, format_.channels)
                                       : nb::make_tuple(height, width),
                      dtype_);
    }

private:
    PixelFormat format_;
    nb::object array_type_;
    nb::object empty_;
    nb::object dtype_;
    nb::object dtype_name_ = nb::steal(PyUnicode_InternFromString("dtype"));
};

/// A placeholder, and what keeps its pixels alive during a call.
struct Input {
    Input(nb::object keyword, Image stands_for, nb::object initial, PixelFormat format,
          nb::callable converter)
        : name(std::move(keyword)),
          placeholder(std::move(stands_for)),
          example(std::move(initial)),
          arrays(std::move(format)),
          to_node(std::move(converter)) {}

    nb::object name;  ///< None for the first input, which is positional.
    Image placeholder;
    nb::object example;  ///< The `Node` that stands in if a call leaves the input out.
    ArrayFormat arrays;
    nb::callable to_node;  ///< Converts any other argument to a `Node` of the package.

    std::optional<Memory> memory;
    nb::object node;
};

/// A variable, with the keyword that sets it.
struct Setting {
    nb::object name;
    Variable variable;
    Value initial;
    nb::callable to_value;    ///< Converts any other argument to a `Value`.
    bool is_changed = false;  ///< Whether an earlier call has replaced the initial value.
};

/// True for Python's and NumPy's scalars, and false for arrays.
bool is_number(nb::handle object) {
    return PyNumber_Check(object.ptr()) != 0 && PySequence_Check(object.ptr()) == 0;
}

class PreparedPipeline {
public:
    /// `to_output` converts an unusual `out` to a NumPy array of `format`. `fixed_tensors` are the
    /// sources of `result`, and must outlive this object.
    PreparedPipeline(const Image& result, const RenderRequest& request, const PixelFormat& format,
                     bool has_channel_axis, nb::callable to_output, Tensors fixed_tensors)
        : runner_(request),
          pipeline_(result, runner_.options()),
          results_(format),
          has_channel_axis_(has_channel_axis),
          to_output_(std::move(to_output)),
          fixed_tensors_(std::move(fixed_tensors)) {
        pipeline_.set_stop(stop_.get_token());
    }

    ~PreparedPipeline() { stop_.request_stop(); }
    PreparedPipeline(const PreparedPipeline&) = delete;
    PreparedPipeline& operator=(const PreparedPipeline&) = delete;

    void add_input(const nb::object& name, const Image& placeholder, const nb::object& example,
                   const PixelFormat& array_format, const nb::callable& to_node) {
        pipeline_.set(placeholder, nb::cast<const Image&>(example.attr("native")));
        inputs_.emplace_back(name, placeholder, example, array_format, to_node);
    }

    void add_variable(const nb::str& name, const Variable& variable, const Value& initial,
                      const nb::callable& to_value) {
        settings_.push_back({name, variable, initial, to_value});
    }

    void start_preparing() {
        runner_.run({}, [&] { preparation_ = pipeline_.prepare_async(results_.format()); });
    }

    bool is_prepared() const { return is_prepared_within(std::chrono::milliseconds(0)); }

    void wait() const {
        if (!preparation_.valid()) {
            return;
        }
        while (!is_prepared_within(std::chrono::milliseconds(50))) {
            check_signals();
        }
        preparation_.get();
    }

    /// Whether a call or the preparation is under way.
    bool is_in_use() const {
        return is_busy_ ||
               (preparation_.valid() &&
                preparation_.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
    }

    nb::object run(nb::handle pixels, nb::object out, const nb::dict& values) {
        const Call call(*this);
        set_arguments(pixels, values);
        if (out.is_none()) {
            out = results_.new_array(pipeline_.height(), pipeline_.width(), has_channel_axis_);
        }
        std::optional<Memory> memory;
        if (!results_.open(out, memory) || !memory->is_writable()) {
            out_tensor_ = Tensor::of(out);
            if (out_tensor_) {
                run_into(*out_tensor_);
                return out;
            }
            out = to_output_(out);
            memory.emplace(out, PyBUF_STRIDED);
        }
        const ImageView destination = memory->pixels(results_.format());
        runner_.run(StreamOrder(tensors_), [&] { pipeline_.run(destination); });
        return out;
    }

    Image run_to_device(nb::handle pixels, const nb::dict& values) {
        const Call call(*this);
        set_arguments(pixels, values);
        std::optional<Image> result;
        runner_.run(StreamOrder(tensors_),
                    [&] { result = pipeline_.run_to_device(results_.format()); });
        return *std::move(result);
    }

private:
    /// Marks the pipeline as busy, and releases the call's arrays at its end. The package's lock
    /// keeps other threads out, but a signal handler or a warning hook runs on the same thread.
    class Call {
    public:
        explicit Call(PreparedPipeline& owner) : owner_(owner) {
            if (std::exchange(owner.is_busy_, true)) {
                throw Error(ErrorCode::invalid_argument,
                            "a prepared pipeline cannot be called from inside its own call");
            }
        }

        ~Call() {
            // The pipeline still refers to the call's tensors, which must not keep their memory.
            for (Tensor* tensor : owner_.wrapped_for_call_) {
                tensor->detach();
            }
            owner_.wrapped_for_call_.clear();
            owner_.out_tensor_.reset();
            for (Input& input : owner_.inputs_) {
                input.memory.reset();
                input.node.reset();
            }
            owner_.is_busy_ = false;
        }

        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;

    private:
        PreparedPipeline& owner_;
    };

    void run_into(Tensor& out) {
        const PixelFormat& format = results_.format();
        if (const PixelFormat given = out.untagged_format();
            given.type != format.type || given.channels != format.channels) {
            throw Error(
                ErrorCode::invalid_argument,
                fmt::format("the pipeline is prepared for {} channels of {}, but 'out' has "
                            "{} of {}",
                            format.channels, word_for(format.type), given.channels, out.dtype()));
        }
        const Surface& destination = out.as_destination(format);
        wrapped_for_call_.push_back(&out);
        tensors_.push_back(&out);
        const StreamOrder order(tensors_);
        runner_.run(order, [&] {
            pipeline_.run(destination);
            if (!order.is_followed(out)) {
                destination.wait();
            }
        });
    }

    bool is_prepared_within(std::chrono::milliseconds time) const {
        const WithoutGil released;
        return !preparation_.valid() || preparation_.wait_for(time) == std::future_status::ready;
    }

    void set_arguments(nb::handle pixels, const nb::dict& values) {
        tensors_ = fixed_tensors_;
        std::size_t known = 0;
        const auto argument_for = [&](nb::handle name) {
            const nb::handle found = PyDict_GetItem(values.ptr(), name.ptr());
            known += found.is_valid() ? 1 : 0;
            return found.is_valid() && !found.is_none() ? found : nb::handle();
        };
        for (Input& input : inputs_) {
            set_input(input, input.name.is_none() ? pixels : argument_for(input.name));
        }
        for (Setting& setting : settings_) {
            set_variable(setting, argument_for(setting.name));
        }
        if (known != values.size()) {
            refuse_keywords(values);
        }
    }

    /// An invalid handle stands for an argument that was left out.
    void set_input(Input& input, nb::handle argument) {
        if (!argument.is_valid()) {
            set_node(input, input.example);
        } else if (input.arrays.open(argument, input.memory)) {
            pipeline_.set(input.placeholder, input.memory->pixels(input.arrays.format()));
        } else {
            input.node = input.to_node(argument);
            for (Tensor* tensor : set_node(input, input.node)) {
                if (tensor->producer().object().is(argument)) {
                    wrapped_for_call_.push_back(tensor);
                }
            }
        }
    }

    /// Returns the tensor that the node is made from, if it is.
    std::span<Tensor*> set_node(const Input& input, nb::handle node) {
        pipeline_.set(input.placeholder, nb::cast<const Image&>(node.attr("native")));
        const std::size_t before = tensors_.size();
        for (const nb::handle tensor : node.attr("tensors")) {
            tensors_.push_back(nb::cast<Tensor*>(tensor));
        }
        return std::span(tensors_).subspan(before);
    }

    void set_variable(Setting& setting, nb::handle argument) {
        if (!argument.is_valid()) {
            if (std::exchange(setting.is_changed, false)) {
                set_value(setting.variable, setting.initial);
            }
            return;
        }
        setting.is_changed = true;
        if (nb::isinstance<nb::str>(argument)) {
            pipeline_.set(setting.variable, nb::cast<std::string_view>(argument));
        } else if (read_numbers(argument)) {
            pipeline_.set(setting.variable, numbers_);
        } else {
            set_value(setting.variable, nb::cast<Value>(setting.to_value(argument)));
        }
    }

    void set_value(const Variable& variable, const Value& value) {
        std::visit([&](const auto& held) { pipeline_.set(variable, held); }, value);
    }

    /// Fills `numbers_` from a number, or a flat list or tuple of numbers. False for anything else.
    bool read_numbers(nb::handle argument) {
        numbers_.clear();
        const auto append = [&](nb::handle item) {
            return is_number(item) && nb::try_cast(item, numbers_.emplace_back());
        };
        if (!nb::isinstance<nb::tuple>(argument) && !nb::isinstance<nb::list>(argument)) {
            return append(argument);
        }
        // NOLINTNEXTLINE(modernize-use-ranges): nanobind's iterators do not satisfy the concepts.
        return std::all_of(argument.begin(), argument.end(), append);
    }

    [[noreturn]] void refuse_keywords(const nb::dict& values) const {
        std::vector<std::string> names;
        names.reserve(inputs_.size() + settings_.size());
        for (const Input& input : inputs_) {
            names.push_back(input.name.is_none() ? "out" : nb::cast<std::string>(input.name));
        }
        for (const Setting& setting : settings_) {
            names.push_back(nb::cast<std::string>(setting.name));
        }
        auto unknown = nb::cast<std::vector<std::string>>(values.keys());
        std::erase_if(unknown, [&](const auto& name) { return std::ranges::count(names, name); });
        const std::string message = fmt::format("unexpected keyword '{}'; there are: {}",
                                                fmt::join(unknown, "', '"), fmt::join(names, ", "));
        throw nb::type_error(message.c_str());
    }

    RenderRunner runner_;
    Pipeline pipeline_;
    ArrayFormat results_;
    bool has_channel_axis_;
    nb::callable to_output_;
    std::deque<Input> inputs_;  // An `Input` cannot be moved.
    std::vector<Setting> settings_;
    std::vector<double> numbers_;  // Kept between calls for its capacity.
    Tensors fixed_tensors_;
    Tensors tensors_;           // All those of the present call.
    Tensors wrapped_for_call_;  // Those that it was given as they are, and not in an `Image`.
    std::unique_ptr<Tensor> out_tensor_;
    bool is_busy_ = false;
    std::stop_source stop_;
    std::shared_future<void> preparation_;  // Last, so that it ends before the rest is destroyed.
};

}  // namespace

void bind_pipelines(nb::module_& module) {
    nb::class_<PreparedPipeline>(module, "PreparedPipeline")
        .def(nb::init<const Image&, const RenderRequest&, const PixelFormat&, bool, nb::callable,
                      Tensors>(),
             "result"_a, "request"_a, "format"_a, "has_channel_axis"_a, "to_output"_a,
             "fixed_tensors"_a, nb::keep_alive<1, 3>())
        .def("add_input", &PreparedPipeline::add_input, "name"_a.none(), "placeholder"_a,
             "example"_a, "array_format"_a, "to_node"_a)
        .def("add_variable", &PreparedPipeline::add_variable, "name"_a, "variable"_a, "initial"_a,
             "to_value"_a)
        .def("start_preparing", &PreparedPipeline::start_preparing)
        .def("is_prepared", &PreparedPipeline::is_prepared)
        .def("is_in_use", &PreparedPipeline::is_in_use)
        .def("never_destroy", [](nb::handle self) { self.inc_ref(); })
        .def("wait", &PreparedPipeline::wait)
        .def("run", &PreparedPipeline::run, "pixels"_a.none(), "out"_a.none(), "values"_a)
        .def("run_to_device", &PreparedPipeline::run_to_device, "pixels"_a.none(), "values"_a);
}

}  // namespace polyglaze::python
