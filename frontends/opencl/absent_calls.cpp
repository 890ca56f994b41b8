// The calls that this platform does not have. A loader calls a slot without looking, so each has a
// function that returns CL_INVALID_OPERATION.

#include <tuple>

#include "entry.hpp"

namespace polyglaze::icd {
namespace {

template <CallName name, class Result, class... Args>
Result CL_API_CALL absent_call([[maybe_unused]] Args... args) {
    const cl_int status = serve(name.letters.data(), [] { refuse(CL_INVALID_OPERATION); });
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
void mark_absent(Result(CL_API_CALL*& slot)(Args...)) {
    slot = absent_call<name, Result, Args...>;
}

/// Outside Windows, the slots for Direct3D have no type.
template <CallName name>
void mark_absent(void*& slot) {
    slot = reinterpret_cast<void*>(absent_call<name, cl_int>);
}

#define POLYGLAZE_ABSENT(name) mark_absent<CallName(#name)>(table.name)

void refuse_gl_sharing(cl_icd_dispatch& table) {
    POLYGLAZE_ABSENT(clCreateFromGLBuffer);
    POLYGLAZE_ABSENT(clCreateFromGLTexture);
    POLYGLAZE_ABSENT(clCreateFromGLTexture2D);
    POLYGLAZE_ABSENT(clCreateFromGLTexture3D);
    POLYGLAZE_ABSENT(clCreateFromGLRenderbuffer);
    POLYGLAZE_ABSENT(clGetGLObjectInfo);
    POLYGLAZE_ABSENT(clGetGLTextureInfo);
    POLYGLAZE_ABSENT(clEnqueueAcquireGLObjects);
    POLYGLAZE_ABSENT(clEnqueueReleaseGLObjects);
    POLYGLAZE_ABSENT(clGetGLContextInfoKHR);
    POLYGLAZE_ABSENT(clCreateEventFromGLsyncKHR);
    POLYGLAZE_ABSENT(clCreateFromEGLImageKHR);
    POLYGLAZE_ABSENT(clEnqueueAcquireEGLObjectsKHR);
    POLYGLAZE_ABSENT(clEnqueueReleaseEGLObjectsKHR);
    POLYGLAZE_ABSENT(clCreateEventFromEGLSyncKHR);
}

void refuse_direct3d_sharing(cl_icd_dispatch& table) {
    POLYGLAZE_ABSENT(clGetDeviceIDsFromD3D10KHR);
    POLYGLAZE_ABSENT(clCreateFromD3D10BufferKHR);
    POLYGLAZE_ABSENT(clCreateFromD3D10Texture2DKHR);
    POLYGLAZE_ABSENT(clCreateFromD3D10Texture3DKHR);
    POLYGLAZE_ABSENT(clEnqueueAcquireD3D10ObjectsKHR);
    POLYGLAZE_ABSENT(clEnqueueReleaseD3D10ObjectsKHR);
    POLYGLAZE_ABSENT(clGetDeviceIDsFromD3D11KHR);
    POLYGLAZE_ABSENT(clCreateFromD3D11BufferKHR);
    POLYGLAZE_ABSENT(clCreateFromD3D11Texture2DKHR);
    POLYGLAZE_ABSENT(clCreateFromD3D11Texture3DKHR);
    POLYGLAZE_ABSENT(clEnqueueAcquireD3D11ObjectsKHR);
    POLYGLAZE_ABSENT(clEnqueueReleaseD3D11ObjectsKHR);
    POLYGLAZE_ABSENT(clGetDeviceIDsFromDX9MediaAdapterKHR);
    POLYGLAZE_ABSENT(clCreateFromDX9MediaSurfaceKHR);
    POLYGLAZE_ABSENT(clEnqueueAcquireDX9MediaSurfacesKHR);
    POLYGLAZE_ABSENT(clEnqueueReleaseDX9MediaSurfacesKHR);
}

void refuse_other_versions(cl_icd_dispatch& table) {
    POLYGLAZE_ABSENT(clSetCommandQueueProperty);
    POLYGLAZE_ABSENT(clCreateSubDevicesEXT);
    POLYGLAZE_ABSENT(clRetainDeviceEXT);
    POLYGLAZE_ABSENT(clReleaseDeviceEXT);
    POLYGLAZE_ABSENT(clCreatePipe);
    POLYGLAZE_ABSENT(clGetPipeInfo);
    POLYGLAZE_ABSENT(clSVMAlloc);
    POLYGLAZE_ABSENT(clSVMFree);
    POLYGLAZE_ABSENT(clEnqueueSVMFree);
    POLYGLAZE_ABSENT(clEnqueueSVMMemcpy);
    POLYGLAZE_ABSENT(clEnqueueSVMMemFill);
    POLYGLAZE_ABSENT(clEnqueueSVMMap);
    POLYGLAZE_ABSENT(clEnqueueSVMUnmap);
    POLYGLAZE_ABSENT(clEnqueueSVMMigrateMem);
    POLYGLAZE_ABSENT(clCreateSamplerWithProperties);
    POLYGLAZE_ABSENT(clSetKernelArgSVMPointer);
    POLYGLAZE_ABSENT(clSetKernelExecInfo);
    POLYGLAZE_ABSENT(clGetKernelSubGroupInfoKHR);
    POLYGLAZE_ABSENT(clGetKernelSubGroupInfo);
    POLYGLAZE_ABSENT(clCloneKernel);
    POLYGLAZE_ABSENT(clCreateProgramWithIL);
    POLYGLAZE_ABSENT(clGetDeviceAndHostTimer);
    POLYGLAZE_ABSENT(clGetHostTimer);
    POLYGLAZE_ABSENT(clSetDefaultDeviceCommandQueue);
    POLYGLAZE_ABSENT(clSetProgramReleaseCallback);
    POLYGLAZE_ABSENT(clSetProgramSpecializationConstant);
    POLYGLAZE_ABSENT(clCreateBufferWithProperties);
    POLYGLAZE_ABSENT(clCreateImageWithProperties);
    POLYGLAZE_ABSENT(clSetContextDestructorCallback);
}

}  // namespace

void add_absent_calls(cl_icd_dispatch& table) {
    refuse_gl_sharing(table);
    refuse_direct3d_sharing(table);
    refuse_other_versions(table);
}

}  // namespace polyglaze::icd
