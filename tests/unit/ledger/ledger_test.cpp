#include <algorithm>
#include <array>

#include "catch.hpp"
#include "ledger/io.hpp"
#include "ledger/shard.hpp"
#include "ledger/verdict.hpp"

using namespace convcheck;

namespace {

Row passed(const std::string& device) {
  return {.device = device, .status = Status::pass, .inputs = 1};
}

Row skipped(const std::string& device, Reason reason) {
  return {.device = device, .reason = reason};
}

ExitCode exit_of(std::vector<Row> rows, Shard shard = {}, bool allow_unverified = false) {
  return run_exit_code(
      {.complete = true,
       .shard = shard,
       .devices = {{.id = "cpu"}, {.id = "cuda:0"}, {.id = "cuda", .unusable = "no driver"}},
       .results = std::move(rows)},
      allow_unverified);
}

}  // namespace

TEST_CASE("a row survives the pipe, with bytes that are not UTF-8 replaced") {
  const Row sent{.case_id = "a \"b\"\n\xc3\xa9",
                 .device = "cuda:0",
                 .status = Status::fail,
                 .inputs = 1ULL << 32,
                 .digest = 0xfedcba9876543211,
                 .findings = {{.kind = FindingKind::build, .lanes = {0, 3}, .message = "x\xff"}},
                 .samples = {{.in = "0x7e01", .out = "0x7fff", .constant = true}}};
  const std::string json = row_to_json(sent);
  CHECK(json.find('\n') == std::string::npos);
  const Row received = row_from_json(json);
  CHECK(received.case_id == sent.case_id);
  CHECK(received.inputs == sent.inputs);
  CHECK(received.digest == sent.digest);
  CHECK(received.findings.at(0).message == "x\xef\xbf\xbd");
  CHECK(received.findings.at(0).lanes == std::vector{0, 3});
  CHECK(received.samples.at(0).constant);
}

TEST_CASE("a diagnosis's cause and patch cross the pipe, and are in no file") {
  const Row sent{.diagnosis = {{.text = "t", .cause = "the-cause", .case_patch = "{}"}}};
  const Diagnosis received = row_from_json(row_to_json(sent)).diagnosis.at(0);
  CHECK(received.cause == "the-cause");
  CHECK(received.case_patch == "{}");

  std::string file = ledger_to_json({.results = {sent}});
  CHECK(file.find("cause") == std::string::npos);
  CHECK(ledger_from_json(file, "f").results.at(0).diagnosis.at(0).text == "t");
  file.insert(file.find("\"text\""), R"("cause": "c", )");
  CHECK_THROWS_AS(ledger_from_json(file, "f"), InputError);
}

TEST_CASE("an error in a row names the line and the column of the value") {
  std::string message;
  try {
    row_from_json("{\"case\": \"a\",\n \"inputs\": 7, \"known\": 3}");
  } catch (const InputError& error) {
    message = error.what();
  }
  CHECK(message == "a worker's message:2:24: error: expected true or false");
}

TEST_CASE("no prefix of a row reads as a row") {
  const std::string json = row_to_json(passed("cpu"));
  for (size_t size = 0; size < json.size(); ++size) {
    CHECK_THROWS_AS(row_from_json(json.substr(0, size)), InputError);
  }
}

TEST_CASE("every case is in exactly one shard, and shards are about even") {
  std::array<int, 7> sizes{};
  for (int i = 0; i < 7000; ++i) {
    int homes = 0;
    for (int k = 1; k <= 7; ++k) {
      const int inside = in_shard("case/" + std::to_string(i), {k, 7}) ? 1 : 0;
      homes += inside;
      sizes.at(k - 1) += inside;
    }
    REQUIRE(homes == 1);
  }
  CHECK(std::ranges::min(sizes) > 850);
}

TEST_CASE("the shard hash is XXH3, so that releases agree") {
  // xxHash's published value for the empty input.
  CHECK(in_shard("", {static_cast<int>(0x2d06800538d394c2 % 1000) + 1, 1000}));
}

TEST_CASE("a shard is K/N with K from 1") {
  CHECK(parse_shard("3/12") == Shard{3, 12});
  for (const char* bad : {"", "1", "0/2", "3/2", "1/0", "-1/2", "1/2/3", "1/2x", "/2", "1/"}) {
    CHECK_THROWS_AS(parse_shard(bad), InputError);
  }
}

TEST_CASE("run exits 1 for a new failure or an unexpected pass, whatever else holds") {
  const Row absent = skipped("cuda:0", Reason::no_device);
  Row row{.device = "cpu", .status = Status::fail};
  CHECK(exit_of({row, absent}) == ExitCode::failed);
  CHECK(exit_of({row}, {}, true) == ExitCode::failed);
  row.known = true;
  CHECK(exit_of({row}) == ExitCode::ok);
  row = passed("cpu");
  row.unexpected_pass = true;
  CHECK(exit_of({row}) == ExitCode::failed);
}

TEST_CASE("run exits 3 for any gap but needs_arch, and for a device that verified nothing") {
  const Row too_old = skipped("cuda:0", Reason::needs_arch);
  const Row no_routine = skipped("cpu", Reason::no_subject);
  CHECK(exit_of({passed("cuda:0"), too_old}) == ExitCode::ok);
  CHECK(exit_of({passed("cpu"), too_old}) == ExitCode::not_verified);
  CHECK(exit_of({passed("cpu"), no_routine}) == ExitCode::not_verified);
  CHECK(exit_of({{.device = "cuda", .status = Status::fail, .known = true}}) ==
        ExitCode::not_verified);
  CHECK(exit_of({}) == ExitCode::not_verified);
  CHECK(exit_of({no_routine}, {}, true) == ExitCode::ok);
}

TEST_CASE("a shard may be empty, or hold only needs_arch rows") {
  CHECK(exit_of({}, {1, 2}) == ExitCode::ok);
  CHECK(exit_of({skipped("cuda:0", Reason::needs_arch)}, {1, 2}) == ExitCode::ok);
  CHECK(exit_of({skipped("cuda:0", Reason::no_device)}, {1, 2}) == ExitCode::not_verified);
}
