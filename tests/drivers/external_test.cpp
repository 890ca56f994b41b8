// Memory and fences that are exchanged with the application, and copies between devices.

#include "common/raises.hpp"
#include "driver_case.hpp"
#include "drivers/opencl/describe.hpp"
#include "drivers/opencl/device.hpp"

namespace polyglaze::test {
namespace {

using FenceKind = hal::ExternalFence::Kind;

/// Devices whose objects the application can reach.
class Sharing : public DriverCase {};

TEST_P(Sharing, AnImportedBufferIsTheSameMemoryAndIsNeverDeleted) {
    const auto original = buffer_with(counting);
    const NativeView view = original->native_view();
    EXPECT_EQ(device->type_of(view.kind), hal::ObjectType::buffer);

    auto imported = device->import_memory({view, sizeof(Words)});
    EXPECT_EQ(contents_of(*imported), counting);
    EXPECT_TRUE(imported->may_be_destroyed_in_use());

    imported.reset();
    EXPECT_EQ(contents_of(*original), counting);
}

TEST_P(Sharing, RefusesABufferThatIsTooSmallAndHandlesThatItLacks) {
    const auto buffer = buffer_with(counting);
    const hal::FencePtr fence = device->upload(*buffer, bytes_of(counting), all_words, {});
    fence->wait();
    const auto declines = [](const std::function<void()>& action) {
        return raises(action, {ErrorCode::unsupported}, {"file descriptor"});
    };

    EXPECT_TRUE(raises(
        [&] {
            device->import_memory({buffer->native_view(), 64});
        },
        {ErrorCode::invalid_argument}, {"32 bytes"}));
    EXPECT_TRUE(raises([&] { device->import_fence({}); }, {ErrorCode::invalid_argument}));
    EXPECT_TRUE(declines([&] { device->import_memory({hal::FileDescriptor{}, 4}); }));
    EXPECT_TRUE(declines([&] { device->import_fence({FenceKind::file_descriptor}); }));
    EXPECT_TRUE(declines([&] { device->export_fence(*fence, FenceKind::file_descriptor); }));
}

TEST_P(Sharing, AnExportedFenceOutlivesItsSourceAndCanBeImported) {
    const auto program = build_double_and_add();
    const auto buffer = buffer_with(counting);
    const std::uint32_t value = 9;
    const std::array<hal::Argument, 2> arguments{buffer.get(), std::as_bytes(std::span(&value, 1))};
    hal::ExternalFence exported = device->export_fence(
        *device->launch(*program, arguments, {.awaited = false}, {}), FenceKind::api_object);

    const hal::FencePtr imported = device->import_fence(exported);
    exported = {};
    EXPECT_EQ(contents_of(*buffer, {&imported, 1})[0], 9);
    imported->wait();
    EXPECT_TRUE(imported->finished());
}

INSTANTIATE_TEST_SUITE_P(On, Sharing, testing::ValuesIn(devices_where([](const auto& device) {
                             const hal::Description& info = device.adapter.info;
                             return info.has_buffers && (device.adopts_gl || info.api == "opencl");
                         })));

class GlSharing : public DriverCase {};

TEST_P(GlSharing, OnlyAnAdoptedContextExportsASyncObjectAndTheOwnerDeletesIt) {
    const auto buffer = buffer_with(counting);
    const hal::FencePtr fence = device->upload(*buffer, bytes_of(counting), all_words, {});
    const auto export_it = [&] { return device->export_fence(*fence, FenceKind::api_object); };
    if (!gl) {
        fence->wait();
        EXPECT_TRUE(raises(export_it, {ErrorCode::invalid_argument}, {"adopt your context"}));
        return;
    }
    hal::ExternalFence exported = export_it();
    auto* const sync = reinterpret_cast<GLsync>(exported.handle);  // NOLINT(*-int-to-ptr)
    const GLenum status = gl->ClientWaitSync(sync, 0, 10'000'000'000);
    EXPECT_TRUE(status == GL_ALREADY_SIGNALED || status == GL_CONDITION_SATISFIED);

    exported = {};
    device->require_usable();  // Any call runs the deferred deletions.
    EXPECT_EQ(gl->IsSync(sync), GL_FALSE);
    EXPECT_EQ(gl->GetError(), GL_NO_ERROR);
}

INSTANTIATE_TEST_SUITE_P(On, GlSharing, testing::ValuesIn(devices_where([](const auto& device) {
                             return device.adapter.info.api == "gl-compute";
                         })));

class OpenClSharing : public DriverCase {
protected:
    static opencl::Event make_user_event(const opencl::Context& in) {
        return opencl::create<opencl::Event>("clCreateUserEvent", in->clCreateUserEvent, in.get());
    }

    static hal::ExternalFence external(const opencl::Event& event) {
        return {FenceKind::api_object, reinterpret_cast<std::uintptr_t>(event.get())};
    }

    cl_device_id id = static_cast<cl_device_id>(GetParam().adapter.native_handle);
    opencl::Context context = dynamic_cast<opencl::Device&>(*device).context();
};

TEST_P(OpenClSharing, ACommandWaitsForAnImportedEventAndTheHostDoesNot) {
    const auto buffer = buffer_with(counting);
    const opencl::Event gate = make_user_event(context);
    const hal::FencePtr imported = device->import_fence(external(gate));
    Words words{};
    const hal::FencePtr downloaded =
        device->download(bytes_of(words), *buffer, all_words, {&imported, 1});
    downloaded->wait_until(base::Clock::now() + std::chrono::milliseconds(20));
    EXPECT_FALSE(downloaded->finished());
    EXPECT_FALSE(imported->finished());

    gate->clSetUserEventStatus(gate.get(), CL_COMPLETE);
    downloaded->wait();
    EXPECT_EQ(words, counting);
    EXPECT_EQ(imported->timing().seconds(), 0);
}

TEST_P(OpenClSharing, RefusesAnEventOfAnotherContext) {
    const opencl::Event foreign = make_user_event(opencl::make_context(id));
    EXPECT_TRUE(raises([&] { device->import_fence(external(foreign)); },
                       {ErrorCode::invalid_argument}, {"another context"}));
    foreign->clSetUserEventStatus(foreign.get(), CL_COMPLETE);
}

TEST_P(OpenClSharing, TheDevicesOfOneContextCopyFromEachOther) {
    const std::vector<cl_device_id> ids =
        opencl::devices_of(opencl::device_property<cl_platform_id>(id, CL_DEVICE_PLATFORM));
    const auto common =
        opencl::create<opencl::Context>("clCreateContext", context->clCreateContext, nullptr,
                                        ids.size(), ids.data(), nullptr, nullptr);
    const std::vector<hal::Adapter> adapters =
        drivers::adopt(opencl::ExternalContext{common.get()});
    const auto sender = adapters.front().open();
    const auto receiver = adapters.back().open();
    const auto from = sender->allocate(sizeof(Words));
    const auto to = receiver->allocate(sizeof(Words));
    ASSERT_TRUE(receiver->can_copy_from(*sender));

    const hal::FencePtr uploaded = sender->upload(*from, bytes_of(counting), all_words, {});
    const hal::FencePtr copied =
        receiver->copy_from_peer(*to, *sender, *from, {.row_bytes = sizeof(Words)}, {&uploaded, 1});
    Words words{};
    receiver->download(bytes_of(words), *to, all_words, {&copied, 1})->wait();
    EXPECT_EQ(words, counting);

    EXPECT_FALSE(device->can_copy_from(*sender));
    EXPECT_TRUE(raises([&] { device->copy_from_peer(*to, *sender, *from, {}, {}); },
                       {ErrorCode::unsupported}, {"another device"}));
}

INSTANTIATE_TEST_SUITE_P(On, OpenClSharing, testing::ValuesIn(devices_where([](const auto& device) {
                             return device.adapter.info.api == "opencl";
                         })));

}  // namespace
}  // namespace polyglaze::test
