// A libcuda.so.1 with one GPU, of compute capability $STAND_IN_SM, that runs nothing. Rows that
// build end as device_error, and rows that do not build fail.
#include <cstdlib>
#include <cstring>

namespace {

int number_in(const char* variable, int usual) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : usual;
}

// Out of memory, unless the test says otherwise.
int status_of_loading() { return number_in("STAND_IN_STATUS", 2); }

int give(const char** place, const char* text) {
  *place = text;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
extern "C" {

int cuInit() { return 0; }
int cuDevicePrimaryCtxSetFlags_v2() { return 0; }
int cuDevicePrimaryCtxRetain() { return number_in("STAND_IN_CONTEXT_STATUS", 0); }
int cuCtxSetCurrent() { return 0; }
int cuLinkCreate_v2() { return 0; }
int cuLinkDestroy() { return 0; }
int cuLinkAddData_v2() { return status_of_loading(); }
int cuModuleLoadData() { return status_of_loading(); }
int cuGetErrorName(int /*status*/, const char** name) { return give(name, "STAND_IN"); }
int cuGetErrorString(int /*status*/, const char** text) { return give(text, "it runs nothing"); }

int cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size) {
  std::strncpy(name, "Stand-in", static_cast<size_t>(size));
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute) {
  constexpr int capability_major = 75;
  const int capability = number_in("STAND_IN_SM", 90);
  *value = attribute == capability_major ? capability / 10 : capability % 10;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
