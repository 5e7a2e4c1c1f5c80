#include "arrays/python_runner.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cases/load.hpp"
#include "catch.hpp"
#include "device/memory.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

namespace fs = std::filesystem;
using Files = std::map<fs::path, std::string>;

template <>
struct Catch::StringMaker<Files::value_type> {
  static std::string convert(const Files::value_type& file) {
    return file.first.string() + ": " + file.second;
  }
};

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
  std::vector<bool> differing_periods(const DeviceBuffer&, size_t, size_t, size_t) override {
    return {};
  }
};

// A folder with a case for the function `f` of m.py, from u8 to u8.
class Project {
 public:
  Project() {
    std::string name = fs::canonical(fs::temp_directory_path()) / "convcheck-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    folder_ = name;
    write("site-packages/numpy.py", stand_in_numpy);
    write("c.json", R"({"cases": [{"id": "f", "from": "u8", "to": "u8",
                                   "subject": {"python": "app/m.py:f", "array": "numpy"}}]})");
    setenv("PYTHONPATH", fmt::format("{0}/path:{0}/site-packages", name).c_str(), 1);
    setenv("XDG_CACHE_HOME", (folder_ / "cache").c_str(), 1);
  }
  ~Project() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, std::string_view text) const {
    replace_file(path(name), text, Durability::best_effort);
  }

  // The code runs in the project's folder.
  void load(std::string_view code) {
    write("app/m.py",
          fmt::format("import ctypes, os, sys\nos.chdir('{}')\n{}", folder_.string(), code));
    cases_ = load_cases({path("c.json")});
    std::map<std::string, std::string> versions;
    runner_ = load_function(cases_.at(0), {find_program("python3").value(), -1, 1, path("scratch")},
                            device_, versions);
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

  Files files_read() const { return runner_->files_read(); }

  Files as_they_are(const std::vector<std::string>& names) const {
    Files files;
    for (const std::string& name : names) files[path(name)] = content_hash(read_file(path(name)));
    return files;
  }

 private:
  fs::path folder_;
  HostModule device_;
  std::vector<Case> cases_;
  std::unique_ptr<ArrayRunner> runner_;
};

TEST_CASE("the user's files are listed by whatever route they are read", "[python]") {
  Project project;
  std::vector<std::string> read{"app/near.py",  "far/away.py", "path/sitecustomize.py",
                                "path/lazy.py", "by_spec.py",  "executed.py",
                                "data/a table", "raw.bin",     "given_to_cat",
                                "linked.py"};
  for (const std::string& name : read) project.write(name, "# " + name);
  for (const char* name : {"app/unused.py", "site-packages/installed.py", "cache/kernel", "log"})
    project.write(name, "");
  fs::create_symlink(project.path("linked.py"), project.path("site-packages/editable.py"));
  project.load(R"(
import importlib.util, json, subprocess, tempfile, near, installed, editable
sys.path.append('app/../far')
import away
spec = importlib.util.spec_from_file_location('x', 'by_spec.py')
spec.loader.exec_module(importlib.util.module_from_spec(spec))
exec(open('executed.py').read())
def f(x):
    import lazy
    open('data/a table'), os.open(b'raw.bin', os.O_RDONLY), subprocess.run(['cat', 'given_to_cat'], capture_output=True)
    open('/etc/passwd'), open('/proc/self/maps'), open('cache/kernel'), open('log', 'a')
    open('draft', 'w'), os.replace('draft', 'made'), open('made')
    with tempfile.TemporaryDirectory(dir='.') as folder:
        os.system(f'touch {folder}/built'), open(f'{folder}/built')
    return x
)");
  project.run();
  read.back() = "site-packages/editable.py";
  read.emplace_back("app/m.py");
  CHECK(project.files_read() == project.as_they_are(read));
}

TEST_CASE("a library is listed, and so is one that it links", "[python]") {
  Project project;
  project.write("inner.cpp", "int inner() { return 0; }");
  project.write("outer.cpp", "int inner(); int outer() { return inner(); }");
  REQUIRE(
      run_program({"sh", "-c",
                   "c++ -shared -fPIC inner.cpp -o libinner.so && "
                   "c++ -shared -fPIC outer.cpp -o libouter.so -L. -linner '-Wl,-rpath,$ORIGIN'"},
                  project.path(""))
          .succeeded);
  project.load("def f(x): ctypes.CDLL('./libouter.so'); return x");
  project.run();
  CHECK(project.files_read() == project.as_they_are({"app/m.py", "libouter.so", "libinner.so"}));
}

TEST_CASE("a file that changes after it is read has no hash", "[python]") {
  Project project;
  for (const char* name : {"kept", "restored", "removed", "first", "second"})
    project.write(name, name);
  fs::create_symlink("first", project.path("link"));
  project.load(R"(
def f(x):
    for name in ['kept', 'restored', 'removed', 'link']: open(name)
    before = os.stat('restored')
    for text in ['RESTORED', 'restored']: open('restored', 'w').write(text)
    os.utime('restored', ns=(before.st_atime_ns, before.st_mtime_ns))
    os.remove('removed'), os.remove('link'), os.symlink('second', 'link')
    return x
)");
  project.run();
  Files expected = project.as_they_are({"app/m.py", "kept"});
  for (const char* name : {"restored", "removed", "link"}) expected[project.path(name)] = "";
  CHECK(project.files_read() == expected);
}

TEST_CASE("the files are listed after a fault", "[python]") {
  Project project;
  project.write("app/near.py", "");
  Files files;
  SECTION("in a call") {
    project.load(fmt::format("def f(x): import near; {}", GENERATE("1 / 0", "os._exit(1)")));
    CHECK_THROWS(project.run());
    files = project.files_read();
  }
  SECTION("in the import") {
    try {
      project.load("import near; 1 / 0");
    } catch (const ImportFault& fault) {
      files = fault.files_read;
    }
  }
  CHECK(files == project.as_they_are({"app/m.py", "app/near.py"}));
}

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

TEST_CASE("a change to a fenced input shows in the original", "[python]") {
  Project project;
  project.load("def f(x): ctypes.memset(x.ctypes.data, ord('X'), 1); return x");
  CHECK(project.run("abc", Fence::after) == "XbcXbc");
}

}  // namespace
}  // namespace convcheck
