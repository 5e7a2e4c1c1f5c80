// The keys of a ledger file. Each `for_each_key` calls `key(name, member, presence)` for one
// struct's keys, in the order in which they are written. Reading and writing both follow it.
#pragma once

#include <type_traits>

#include "ledger/ledger.hpp"

namespace convcheck::schema {

enum class Presence {
  required,  // A file without it is refused.
  written,   // Always written, so that scripts can index it.
  optional,  // Left out at its initial value.
  internal,  // Likewise, and only in a row that passes between processes, never in a file.
};
using enum Presence;

// A member with a spelling of its own is given as a function that wraps it in one of these.
template <class Number>
struct Hex {  // As a string, because jq and JavaScript round numbers past 2^53.
  Number& value;
};
template <class Number>
struct Signed {  // Any other number is refused if it is negative.
  Number& value;
};
template <class Number>
Hex(Number&) -> Hex<Number>;
template <class Number>
Signed(Number&) -> Signed<Number>;

struct Version {
  static constexpr std::uint64_t value = 1;
};

template <class T>
using Of = std::type_identity<T>;

void for_each_key(Of<DeviceEntry>, auto key) {
  key("id", &DeviceEntry::id, required);  // It gives the kind too.
  key("model", &DeviceEntry::model, written);
  key("architecture", &DeviceEntry::architecture, written);
  key("driver", &DeviceEntry::driver, written);
  key("toolkit", &DeviceEntry::toolkit, written);
  key("compiler", &DeviceEntry::compiler, optional);
  key("unusable", &DeviceEntry::unusable, optional);
  key("runner", &DeviceEntry::runner, optional);
  key("load", &DeviceEntry::load, optional);
}

void for_each_key(Of<Strictness>, auto key) {
  key("rule", &Strictness::rule, optional);
  key("code", &Strictness::code, optional);
  key("checks", &Strictness::checks, optional);
  key("waives", &Strictness::waives, optional);
  key("min", &Strictness::min, optional);
  key("max", &Strictness::max, optional);
  key("approximate_ulps", &Strictness::approximate_ulps, optional);
  key("arch", &Strictness::arch, optional);
  key("min_toolkit", &Strictness::min_toolkit, optional);
  key("arrays", &Strictness::arrays, optional);
  key("src_align", &Strictness::src_align, optional);
  key("dst_align", &Strictness::dst_align, optional);
  key("multiple_of", &Strictness::multiple_of, optional);
  key("min_length", &Strictness::min_length, optional);
  key("large", &Strictness::large, optional);
}

void for_each_key(Of<CaseEntry>, auto key) {
  key("id", &CaseEntry::id, required);
  key("on", &CaseEntry::on, required);
  key("from", &CaseEntry::from, optional);
  key("to", &CaseEntry::to, optional);
  key("modes", &CaseEntry::modes, optional);
  key("file", &CaseEntry::file, optional);
  key("line", &CaseEntry::line, optional);
  key("note", &CaseEntry::note, optional);
  key("digest", &CaseEntry::digest, optional);
  key("demands", &CaseEntry::demands, optional);
  key("witnesses", &CaseEntry::witnesses, optional);
  key("known_failures", &CaseEntry::known_failures, optional);
  key("terms", &CaseEntry::strictness, optional);
  key("sources", &CaseEntry::sources, optional);
  key("absent", &CaseEntry::absent, optional);
  key("unsteady", &CaseEntry::unsteady, optional);
  key("uncommitted", &CaseEntry::uncommitted, optional);
  key("scanned", &CaseEntry::scanned, optional);
  key("routine", &CaseEntry::routine, optional);
  key("conflicting", &CaseEntry::conflicting, optional);
}

void for_each_key(Of<AbsentList>, auto key) {
  key("id", &AbsentList::id, required);
  key("paths", &AbsentList::paths, required);
}

void for_each_key(Of<Finding>, auto key) {
  key("kind", &Finding::kind, required);
  key("in", &Finding::in, written);
  key("want", &Finding::want, written);
  key("got", &Finding::got, written);
  key("rbits", &Finding::rbits, optional);
  key("scale", &Finding::scale, optional);
  key("zero_point", &Finding::zero_point, optional);
  key("block_scale", &Finding::block_scale, optional);
  key("lanes", &Finding::lanes, optional);
  key("constant", &Finding::constant, optional);
  key("message", &Finding::message, optional);
}

void for_each_key(Of<Diagnosis>, auto key) {
  key("kind", &Diagnosis::kind, required);
  key("text", &Diagnosis::text, required);
  key("matched", &Diagnosis::matched, optional);
  key("declare", &Diagnosis::declare, optional);
  key("cause", &Diagnosis::cause, internal);
  key("case_patch", &Diagnosis::case_patch, internal);
}

void for_each_key(Of<ClassCount>, auto key) {
  key("class", &ClassCount::name, required);
  key("count", &ClassCount::count, required);
  key("witness", &ClassCount::witness, written);
}

void for_each_key(Of<Breakdown>, auto key) {
  key("inputs", &Breakdown::inputs, required);
  key("classes", &Breakdown::classes, written);
  key("lanes", &Breakdown::lanes, written);
  key(
      "lowest_exponent", [](auto& of) { return Signed{of.lowest_exponent}; }, written);
  key("exponents", &Breakdown::exponents, written);
  key("worst_ulps", &Breakdown::worst_ulps, written);
}

void for_each_key(Of<Sample>, auto key) {
  key("in", &Sample::in, required);
  key("out", &Sample::out, required);
  key("constant", &Sample::constant, optional);
}

void for_each_count(auto key) {
  for (const CountedKind& each : counted_kinds) {
    key(
        each.key, [&](auto& of) -> decltype(auto) { return of.failures[each.kind]; },
        each.kind == FindingKind::value ? written : optional);
  }
}

void for_each_key(Of<Counts>, auto key) {
  key("inputs", &Counts::inputs, required);
  for_each_count(key);
  key(
      "wrong_results", [](auto& counts) { return Hex{counts.wrong_results}; }, optional);
}

void for_each_key(Of<Row>, auto key) {
  key("case", &Row::case_id, required);
  key("device", &Row::device, required);
  key("status", &Row::status, required);
  key("reason", &Row::reason, optional);
  key("known", &Row::known, written);
  key("unexpected_pass", &Row::unexpected_pass, written);
  key("lacks_known_fault", &Row::lacks_known_fault, optional);
  key("not_offered", &Row::not_offered, optional);
  key("coverage", &Row::coverage, written);
  key("inputs", &Row::inputs, written);
  key("excluded", &Row::excluded, optional);
  for_each_count(key);
  key("witnessed", &Row::witnessed, optional);
  key("directed", &Row::directed, optional);
  key("swept", &Row::swept, optional);
  key("statistical", &Row::statistical, optional);
  key("subject", &Row::subject, optional);
  key("frameworks", &Row::frameworks, optional);
  key("message", &Row::message, optional);
  key("findings", &Row::findings, written);
  key("diagnosis", &Row::diagnosis, written);
  key("breakdown", &Row::breakdown, optional);
  key("replay", &Row::replay, optional);
  key(
      "digest", [](auto& row) { return Hex{row.digest}; }, written);
  key("samples", &Row::samples, optional);
  key("case_digest", &Row::case_digest, optional);
}

void for_each_key(Of<Request>, auto key) {
  key("devices", &Request::devices, written);
  key("filters", &Request::filters, written);
  key("inputs", &Request::inputs, required);
  key("load", &Request::load, written);
  key("generator", &Request::generator, written);
}

void for_each_key(Of<LedgerPart>, auto key) {
  key("runner", &LedgerPart::runner, required);
  key("shard", &LedgerPart::shard, required);
  key("complete", &LedgerPart::complete, required);
  key("tool", &LedgerPart::tool, optional);
  key("commit", &LedgerPart::commit, optional);
  key("commit_compared", &LedgerPart::commit_compared, optional);
  key("ci_run", &LedgerPart::ci_run, optional);
  key("asked", &LedgerPart::asked, required);
  key("plan", &LedgerPart::plan, required);
  key("devices", &LedgerPart::devices, required);
  key("missing_rows", &LedgerPart::missing_rows, optional);
}

void for_each_key(Of<Ledger>, auto key) {
  key(
      "version", [](auto&) { return Version{}; }, required);
  key("complete", &Ledger::complete, required);
  key("tool", &Ledger::tool, written);
  key("commit", &Ledger::commit, written);
  key("commit_compared", &Ledger::commit_compared, optional);
  key("ci_run", &Ledger::ci_run, optional);
  key("runner", &Ledger::runner, written);
  key("shard", &Ledger::shard, required);
  key("asked", &Ledger::asked, required);
  key("parts", &Ledger::parts, optional);
  key("devices", &Ledger::devices, required);
  key("cases", &Ledger::cases, required);
  key("absent", &Ledger::absent, optional);
  key("results", &Ledger::results, required);
}

}  // namespace convcheck::schema
