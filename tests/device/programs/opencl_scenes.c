// usage: opencl_scenes SCENE [MIB]. Programs whose OpenCL memory is known by construction.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static size_t chosen_bytes;
static const cl_image_format kRgba = {CL_RGBA, CL_UNSIGNED_INT8};

static void expect(cl_int result, cl_int wanted) {
  if (result == wanted) return;
  fprintf(stderr, "a call gave %d instead of %d\n", result, wanted);
  exit(1);
}

static void mark(const char* edge, const char* phase) {
  void (*function)(const char*) = dlsym(RTLD_DEFAULT, edge);
  if (function != NULL) function(phase);
}

static cl_mem hold_buffer(size_t bytes) {
  cl_int error = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  expect(error, CL_SUCCESS);
  return buffer;
}

static void plain(void) {
  clReleaseMemObject(hold_buffer(chosen_bytes));
  mark("peakmark_phase_begin", "small");
  hold_buffer(MIB);
  clCreateBufferWithProperties(context, NULL, CL_MEM_READ_WRITE, MIB, NULL, NULL);
  mark("peakmark_phase_end", "small");
}

static void retained(void) {
  cl_mem buffer = hold_buffer(4 * MIB);
  clRetainMemObject(buffer);
  clReleaseMemObject(buffer);
  hold_buffer(MIB);
  clReleaseMemObject(buffer);
}

static void views(void) {
  cl_mem buffer = hold_buffer(4 * MIB);
  const cl_buffer_region region = {0, MIB};
  const cl_image_desc row = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1024, .buffer = buffer};
  cl_int error = CL_SUCCESS;
  cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  expect(error, CL_SUCCESS);
  cl_mem image = clCreateImage(context, 0, &kRgba, &row, NULL, &error);
  expect(error, CL_SUCCESS);
  clReleaseMemObject(image);
  clReleaseMemObject(buffer);
  hold_buffer(MIB);
  clReleaseMemObject(part);
}

static void pending(void) {
  cl_mem buffer = hold_buffer(4 * MIB);
  cl_event gate = clCreateUserEvent(context, NULL);
  expect(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 16, 1, &gate, NULL), CL_SUCCESS);
  clReleaseMemObject(buffer);
  hold_buffer(MIB);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
}

static void images(void) {
  const cl_image_desc square = {CL_MEM_OBJECT_IMAGE2D, 1024, 1024};
  cl_mem image = clCreateImage(context, 0, &kRgba, &square, NULL, NULL);
  clCreateImage2D(context, 0, &kRgba, 512, 512, 0, NULL, NULL);
  clReleaseMemObject(image);
}

static void shared(void) {
  void* first = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * MIB, 0);
  cl_int error = CL_SUCCESS;
  cl_mem view = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4 * MIB, first, &error);
  expect(error, CL_SUCCESS);
  clReleaseMemObject(view);
  expect(clEnqueueSVMFree(queue, 1, &first, NULL, NULL, 0, NULL, NULL), CL_SUCCESS);
  clFinish(queue);
  clSVMAlloc(context, CL_MEM_READ_WRITE, MIB, 0);
  clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * MIB, 0));
}

static void contexts(void) {
  hold_buffer(MIB);
  for (size_t bytes = 2 * MIB; bytes <= 3 * MIB; bytes += MIB) {
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    clReleaseMemObject(hold_buffer(bytes));
    clReleaseContext(context);
  }
}

// Under a limit of 4 MiB.
static void refusals(void) {
  cl_int error = CL_SUCCESS;
  hold_buffer(3 * MIB);
  expect(clCreateImage2D(context, 0, &kRgba, 1024, 1024, 0, NULL, &error) == NULL, 1);
  expect(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  expect(clSVMAlloc(context, CL_MEM_READ_WRITE, MIB + 1, 0) == NULL, 1);
  clReleaseMemObject(hold_buffer(MIB));
  expect(clCreateBuffer(context, 0, 2 * MIB, NULL, &error) == NULL, 1);
  expect(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

static void too_large(void) {
  cl_int error = CL_SUCCESS;
  clCreateBuffer(context, 0, 0, NULL, &error);
  expect(error, CL_INVALID_BUFFER_SIZE);
  clCreateBuffer(NULL, 0, MIB, NULL, &error);
  expect(error, CL_INVALID_CONTEXT);
  clCreateBuffer(context, 0, MIB * MIB * 100, NULL, &error);
  expect(error, CL_INVALID_BUFFER_SIZE);
}

static void killed(void) {
  hold_buffer(5 * MIB);
  raise(SIGKILL);
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {{"plain", plain},       {"retained", retained}, {"views", views},
                {"pending", pending},   {"images", images},     {"shared", shared},
                {"contexts", contexts}, {"refusals", refusals}, {"too_large", too_large},
                {"killed", killed}};
  if (count < 2) return 0;
  chosen_bytes = (count > 2 ? strtoul(arguments[2], NULL, 10) : 8) * MIB;
  cl_platform_id platform = NULL;
  expect(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
  expect(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; ++i) {
    if (strcmp(scenes[i].name, arguments[1]) == 0) scenes[i].play();
  }
  mark("peakmark_phase_begin", "end");
  return 0;
}
