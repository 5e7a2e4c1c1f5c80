#include <fmt/core.h>

#include "case_files/load.hpp"
#include "catch.hpp"
#include "cpu/memory.hpp"
#include "python/runner.hpp"
#include "support/process.hpp"
#include "temporary_folder.hpp"

namespace convcheck {
namespace {

// Enough of NumPy to pass bytes in and out, so that any python3 will do.
constexpr std::string_view stand_in_numpy = R"(
from types import SimpleNamespace
uint8 = 'uint8'
class ndarray:
    dtype = uint8
    def __init__(self, memory):
        self.shape = memory.__array_interface__['shape']
        self.ctypes = SimpleNamespace(data=memory.__array_interface__['data'][0])
    def view(self, dtype): return self
asarray = ndarray
def ascontiguousarray(array): return array
)";

class HostModule : public Module {
  double launch(const Work&) override { return 0; }
  std::unique_ptr<DeviceBuffer> allocate(size_t bytes) override { return allocate_on_cpu(bytes); }
  size_t free_bytes() const override { return free_cpu_bytes(); }
  DeviceTraits traits() const override { return {}; }
  void blame_machine_for(int driver_status) const override {
    if (driver_status == 214) throw DeviceError("ECC");
  }
  std::vector<bool> differing_periods(const DeviceBuffer&, size_t, size_t, size_t) override {
    return {};
  }
};

// A folder with a case for the function `f` of m.py, from u8 to u8.
class Project : TemporaryFolder {
 public:
  Project() {
    write("site-packages/numpy.py", stand_in_numpy);
    write("c.json", R"({"cases": [{"id": "f", "from": "u8", "to": "u8",
                                   "subject": {"python": "app/m.py:f", "array": "numpy"}}]})");
    setenv("PYTHONPATH", path("site-packages").c_str(), 1);
  }

  void load(std::string_view code) {
    write("app/m.py", fmt::format("import ctypes, sys\n{}", code));
    cases_ = load_cases({path("c.json")});
    std::map<std::string, std::string> versions;
    runner_ = python_runner(
        cases_.at(0),
        {find_program("python3").value(), 1, path("scratch"), path("scratch/journal")}, device_,
        versions);
  }

  // Returns the source afterwards, and then the result.
  std::string run(std::string_view bytes = "abc", Fence fence = Fence::none, size_t align = 1) {
    const Extent extent{.row_bytes = bytes.size()};
    Arrays arrays{{.cols = bytes.size()}, {device_, src_slot, extent}, {device_, dst_slot, extent}};
    arrays.fence = fence;
    arrays.fence_align = align;
    arrays.src.upload(0, std::as_bytes(std::span(bytes)));
    runner_->run(arrays);
    std::string both(2 * bytes.size(), 0);
    arrays.src.download(0, std::as_writable_bytes(std::span(both).first(bytes.size())));
    arrays.dst.download(0, std::as_writable_bytes(std::span(both).last(bytes.size())));
    return both;
  }

 private:
  HostModule device_;
  std::vector<Case> cases_;
  std::unique_ptr<ArrayRunner> runner_;
};

TEST_CASE("a fence stops a read of the first byte outside, and none inside", "[python]") {
  struct Read {
    Fence fence;
    size_t align;
    int at;
    bool faults;
  };
  const auto [fence, align, at, faults] =
      GENERATE(Read{Fence::none, 1, 3, false}, Read{Fence::after, 1, 2, false},
               Read{Fence::after, 1, 3, true}, Read{Fence::after, 16, 15, false},
               Read{Fence::after, 16, 16, true}, Read{Fence::after, 1, 1 << 25, true},
               Read{Fence::before, 1, 0, false}, Read{Fence::before, 1, -1, true},
               Read{Fence::before, 1, -(1 << 25), true});
  CAPTURE(at);
  Project project;
  project.load(
      fmt::format("sys.modules['faulthandler'].disable()\ndef f(x): ctypes.string_at(x.ctypes.data "
                  "+ {}, 1); return x",
                  at));
  if (faults) {
    CHECK_THROWS_WITH(project.run("abc", fence, align),
                      "Python died of signal 11 (Segmentation fault)");
  } else {
    CHECK(project.run("abc", fence, align) == "abcabc");
  }
}

TEST_CASE("after an exception, the driver's status says who is at fault", "[python]") {
  const int status = GENERATE(214, 700);
  Project project;
  project.load(fmt::format(R"(
from convcheck_adapter import memory
def wait(_): raise memory.DriverError('sick', {})
def f(x): memory.HostMemory.wait = wait; raise RuntimeError('from the framework'))",
                           status));
  if (status == 214) {
    CHECK_THROWS_AS(project.run(), DeviceError);
  } else {
    CHECK_THROWS_AS(project.run(), SubjectFault);
  }
}

TEST_CASE("a change to a fenced input shows in the original", "[python]") {
  Project project;
  project.load("def f(x): ctypes.memset(x.ctypes.data, ord('X'), 1); return x");
  CHECK(project.run("abc", Fence::after) == "XbcXbc");
}

}  // namespace
}  // namespace convcheck
