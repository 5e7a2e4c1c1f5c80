#include "run/runner.hpp"

#include <fmt/core.h>

#include "case_files/load.hpp"
#include "catch.hpp"
#include "temporary_folder.hpp"
#include "workers/messages.hpp"

namespace convcheck {
namespace {

std::vector<Case> widening(const TemporaryFolder& folder) {
  return load_cases_from_text(R"({"cases": [{"id": "widen", "from": "u8", "to": "u16", "on": "cpu",
      "subject": {"include": "widen.h", "body": "dst[0] = widen(src[0] & 255);"}}]})",
                              folder.path());
}

TEST_CASE("a runner tests itself once, and sees a header that is written again", "[run]") {
  const TemporaryFolder folder;
  setenv("XDG_CACHE_HOME", folder.path("cache").c_str(), 1);
  Runner runner({.ledger = {}, .asked = {.devices = {"cpu"}}});
  const auto wrong_inputs = [&](std::string_view result) {
    folder.write("widen.h",
                 fmt::format("inline unsigned widen(unsigned x) {{ return {}; }}", result));
    const Row row = runner.run(widening(folder)).results.at(0);
    REQUIRE(row.status != Status::unverified);
    return row.failures[FindingKind::value];
  };
  CHECK(wrong_inputs("x & 255") == 0);
  CHECK(runner.self_tests_run() == 1);
  CHECK(wrong_inputs("x & 127") == 128);
  CHECK(wrong_inputs("x & 255") == 0);
  CHECK(runner.self_tests_run() == 1);
}

TEST_CASE("a self-test that failed is run again, and withdraws passes again", "[run]") {
  const TemporaryFolder folder;
  setenv("XDG_CACHE_HOME", folder.path("cache").c_str(), 1);
  folder.write("widen.h", "inline unsigned widen(unsigned x) { return x; }");
  // A compiler that refuses the self-test alone.
  folder.write("c++", "#!/bin/sh\ngrep -qs self_test -- \"$1\" && exit 1\nexec c++ \"$@\"\n");
  std::filesystem::permissions(folder.path("c++"), std::filesystem::perms::owner_all);
  setenv("CXX", folder.path("c++").c_str(), 1);
  Runner runner({.ledger = {}, .asked = {.devices = {"cpu"}}});
  for (const size_t runs : {1, 2}) {
    CHECK(runner.run(widening(folder)).results.at(0).reason == Reason::self_test_failed);
    CHECK(runner.self_tests_run() == runs);
  }
  unsetenv("CXX");
}

TEST_CASE("a path that is not UTF-8 arrives as it was sent", "[run]") {
  auto [near, far] = Channel::make_pair();
  const FileStates files{{"/caf\xe9/\n.h", "a1"}, {"/caf\xc3\xa9.h", "-"}};
  send(near, {.tag = Tag::inputs, .files = files});
  send(near, {.tag = Tag::inputs});
  CHECK(receive(far).value().files == files);
  CHECK_FALSE(receive(far).value().files.has_value());
}

TEST_CASE("what a subject writes to a worker's socket is no message", "[run]") {
  auto [near, far] = Channel::make_pair();
  const std::string noise = GENERATE("\x01\xff\n", "{}\n", "[3]\n", "\n");
  REQUIRE(write(near.socket(), noise.data(), noise.size()) == std::ssize(noise));
  CHECK(receive(far).value().tag == Tag::garbled);
}

}  // namespace
}  // namespace convcheck
