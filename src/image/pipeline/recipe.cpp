#include "image/pipeline/recipe.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/linked_release.hpp"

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
                             const std::vector<Argument>& arguments,
                             std::span<const VariablePtr> variables) {
    ImageValue result = filter->applications.apply(*filter, first_input, arguments);
    const auto has_recipe = [](const Argument& argument) {
        const auto* image = std::get_if<ImageValue>(&argument.value);
        return image != nullptr && image->recipe;
    };
    if (variables.empty() && !first_input.recipe && std::ranges::none_of(arguments, has_recipe)) {
        return result;
    }
    const auto recipe = std::make_shared<Recipe>();
    recipe->filter = filter;
    recipe->operands.push_back({{"", first_input}});
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        recipe->operands.push_back(
            {arguments[index], variables.empty() ? nullptr : variables[index]});
    }
    for (const Recipe::Operand& operand : recipe->operands) {
        const Recipe* const input = operand.recipe();
        recipe->has_placeholder |= input != nullptr && input->has_placeholder;
    }
    result.recipe = recipe;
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
