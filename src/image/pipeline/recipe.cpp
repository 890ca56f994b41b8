#include "image/pipeline/recipe.hpp"

#include "base/fail.hpp"
#include "base/linked_release.hpp"
#include "image/graph/apply/apply.hpp"

namespace polyglaze::image {
namespace {

/// Views are checked for a null address. Nothing reads through this one.
constexpr std::byte never_read{};

}  // namespace

const Recipe* Recipe::Operand::recipe() const {
    const auto* image = std::get_if<ImageValue>(&argument.value);
    return image == nullptr ? nullptr : image->recipe.get();
}

Recipe::~Recipe() {
    base::release_links(operands);
}

ImageValue source_without_pixels(const ConstImageView& declared) {
    return host_value({&never_read, declared.width, declared.height, declared.format});
}

bool lacks_pixels(const Node& node) {
    const auto* host = std::get_if<HostSource>(&node.operation);
    return host != nullptr && host->view.data == &never_read;
}

ImageValue placeholder_value(const Size& size, const PixelFormat& format) {
    const auto recipe = std::make_shared<Recipe>();
    recipe->has_placeholder = true;
    recipe->declared = {nullptr, size.width, size.height, format};
    ImageValue placeholder = source_without_pixels(recipe->declared);
    placeholder.recipe = recipe;
    return placeholder;
}

Argument argument_from(std::string name, const Variable::Value& value) {
    return std::visit([&](const auto& held) { return Argument{std::move(name), held}; }, value);
}

ImageValue apply_with_recipe(const FilterPtr& filter, const ImageValue& first_input,
                             std::vector<Recipe::Operand> arguments) {
    std::vector<Argument> present;
    present.reserve(arguments.size());
    for (const Recipe::Operand& operand : arguments) {
        present.push_back(operand.argument);
    }
    ImageValue result = apply(*filter, first_input, present);
    result.recipe = nullptr;  // A step that does nothing passes on its input's.

    const auto recipe = std::make_shared<Recipe>();
    recipe->filter = filter;
    recipe->operands = std::move(arguments);
    recipe->operands.insert(recipe->operands.begin(), Recipe::Operand{{"", first_input}});
    for (const Recipe::Operand& operand : recipe->operands) {
        const Recipe* const input = operand.recipe();
        recipe->has_placeholder |= input != nullptr && input->has_placeholder;
        if (input != nullptr || operand.variable) {
            result.recipe = recipe;
        }
    }
    return result;
}

void require_pixels(const ImageValue& image) {
    if (image.recipe && image.recipe->has_placeholder) {
        base::fail(
            ErrorCode::invalid_argument,
            "the image depends on a placeholder, which has no pixels; make a Pipeline of it, "
            "and set the placeholder there");
    }
}

}  // namespace polyglaze::image
