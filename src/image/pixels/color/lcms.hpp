#pragma once

#include <lcms2.h>

#include <memory>
#include <type_traits>

// Owning handles for the objects of LittleCMS.

namespace polyglaze::color::lcms {

template <auto release>
struct Releaser {
    template <class Object>
    void operator()(Object* object) const {
        release(object);
    }
};

using Context = std::unique_ptr<std::remove_pointer_t<cmsContext>, Releaser<cmsDeleteContext>>;
using Profile = std::unique_ptr<void, Releaser<cmsCloseProfile>>;
using ColorTransform = std::unique_ptr<void, Releaser<cmsDeleteTransform>>;
using Pipeline = std::unique_ptr<cmsPipeline, Releaser<cmsPipelineFree>>;
using ToneCurve = std::unique_ptr<cmsToneCurve, Releaser<cmsFreeToneCurve>>;
using Text = std::unique_ptr<cmsMLU, Releaser<cmsMLUfree>>;

}  // namespace polyglaze::color::lcms
