// The calls that this platform does not support. A loader calls an entry without checking it for
// null, so each has a function that returns CL_INVALID_OPERATION.

#include <tuple>

#include "dispatch/entry.hpp"

namespace polyglaze::icd {
namespace {

template <CallName name, class Result, class... Args>
Result CL_API_CALL unsupported_call([[maybe_unused]] Args... args) {
    const cl_int status =
        run_api_call(name.characters.data(), [] { fail_with(CL_INVALID_OPERATION); });
    if constexpr (std::is_same_v<Result, cl_int>) {
        return status;
    } else {
        constexpr std::size_t index = sizeof...(Args) - 1;
        if constexpr (std::is_same_v<std::tuple_element_t<index, std::tuple<Args...>>, cl_int*>) {
            if (cl_int* last = std::get<index>(std::tuple(args...))) {
                *last = status;
            }
        }
        return Result();
    }
}

template <CallName name, class Result, class... Args>
void mark_unsupported(Result(CL_API_CALL*& slot)(Args...)) {
    slot = unsupported_call<name, Result, Args...>;
}

/// Outside Windows, the entries for Direct3D have no function type.
template <CallName name>
void mark_unsupported(void*& slot) {
    slot = reinterpret_cast<void*>(unsupported_call<name, cl_int>);
}

#define POLYGLAZE_UNSUPPORTED(name) mark_unsupported<CallName(#name)>(table.name)

void refuse_gl_sharing(cl_icd_dispatch& table) {
    POLYGLAZE_UNSUPPORTED(clCreateFromGLBuffer);
    POLYGLAZE_UNSUPPORTED(clCreateFromGLTexture);
    POLYGLAZE_UNSUPPORTED(clCreateFromGLTexture2D);
    POLYGLAZE_UNSUPPORTED(clCreateFromGLTexture3D);
    POLYGLAZE_UNSUPPORTED(clCreateFromGLRenderbuffer);
    POLYGLAZE_UNSUPPORTED(clGetGLObjectInfo);
    POLYGLAZE_UNSUPPORTED(clGetGLTextureInfo);
    POLYGLAZE_UNSUPPORTED(clEnqueueAcquireGLObjects);
    POLYGLAZE_UNSUPPORTED(clEnqueueReleaseGLObjects);
    POLYGLAZE_UNSUPPORTED(clGetGLContextInfoKHR);
    POLYGLAZE_UNSUPPORTED(clCreateEventFromGLsyncKHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromEGLImageKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueAcquireEGLObjectsKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueReleaseEGLObjectsKHR);
    POLYGLAZE_UNSUPPORTED(clCreateEventFromEGLSyncKHR);
}

void refuse_direct3d_sharing(cl_icd_dispatch& table) {
    POLYGLAZE_UNSUPPORTED(clGetDeviceIDsFromD3D10KHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromD3D10BufferKHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromD3D10Texture2DKHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromD3D10Texture3DKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueAcquireD3D10ObjectsKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueReleaseD3D10ObjectsKHR);
    POLYGLAZE_UNSUPPORTED(clGetDeviceIDsFromD3D11KHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromD3D11BufferKHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromD3D11Texture2DKHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromD3D11Texture3DKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueAcquireD3D11ObjectsKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueReleaseD3D11ObjectsKHR);
    POLYGLAZE_UNSUPPORTED(clGetDeviceIDsFromDX9MediaAdapterKHR);
    POLYGLAZE_UNSUPPORTED(clCreateFromDX9MediaSurfaceKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueAcquireDX9MediaSurfacesKHR);
    POLYGLAZE_UNSUPPORTED(clEnqueueReleaseDX9MediaSurfacesKHR);
}

void refuse_other_versions(cl_icd_dispatch& table) {
    POLYGLAZE_UNSUPPORTED(clSetCommandQueueProperty);
    POLYGLAZE_UNSUPPORTED(clCreateSubDevicesEXT);
    POLYGLAZE_UNSUPPORTED(clRetainDeviceEXT);
    POLYGLAZE_UNSUPPORTED(clReleaseDeviceEXT);
    POLYGLAZE_UNSUPPORTED(clCreatePipe);
    POLYGLAZE_UNSUPPORTED(clGetPipeInfo);
    POLYGLAZE_UNSUPPORTED(clSVMAlloc);
    POLYGLAZE_UNSUPPORTED(clSVMFree);
    POLYGLAZE_UNSUPPORTED(clEnqueueSVMFree);
    POLYGLAZE_UNSUPPORTED(clEnqueueSVMMemcpy);
    POLYGLAZE_UNSUPPORTED(clEnqueueSVMMemFill);
    POLYGLAZE_UNSUPPORTED(clEnqueueSVMMap);
    POLYGLAZE_UNSUPPORTED(clEnqueueSVMUnmap);
    POLYGLAZE_UNSUPPORTED(clEnqueueSVMMigrateMem);
    POLYGLAZE_UNSUPPORTED(clCreateSamplerWithProperties);
    POLYGLAZE_UNSUPPORTED(clSetKernelArgSVMPointer);
    POLYGLAZE_UNSUPPORTED(clSetKernelExecInfo);
    POLYGLAZE_UNSUPPORTED(clGetKernelSubGroupInfoKHR);
    POLYGLAZE_UNSUPPORTED(clGetKernelSubGroupInfo);
    POLYGLAZE_UNSUPPORTED(clCloneKernel);
    POLYGLAZE_UNSUPPORTED(clCreateProgramWithIL);
    POLYGLAZE_UNSUPPORTED(clGetDeviceAndHostTimer);
    POLYGLAZE_UNSUPPORTED(clGetHostTimer);
    POLYGLAZE_UNSUPPORTED(clSetDefaultDeviceCommandQueue);
    POLYGLAZE_UNSUPPORTED(clSetProgramReleaseCallback);
    POLYGLAZE_UNSUPPORTED(clSetProgramSpecializationConstant);
    POLYGLAZE_UNSUPPORTED(clCreateBufferWithProperties);
    POLYGLAZE_UNSUPPORTED(clCreateImageWithProperties);
    POLYGLAZE_UNSUPPORTED(clSetContextDestructorCallback);
}

}  // namespace

void add_unsupported_calls(cl_icd_dispatch& table) {
    refuse_gl_sharing(table);
    refuse_direct3d_sharing(table);
    refuse_other_versions(table);
}

}  // namespace polyglaze::icd
