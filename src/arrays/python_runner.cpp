#include "arrays/python_runner.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <deque>

#include "arrays/interpreter.hpp"
#include "convcheck/formats.hpp"
#include "device/cuda_driver.hpp"
#include "support/utf8.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

constexpr size_t longest_traceback = 4000;
// A subject may read random bits and scales by whole vectors.
constexpr size_t other_inputs_align = 16;

// As NumPy and ml_dtypes spell it. A format that they lack travels as unsigned integers.
std::string dtype_name(const Format& format) {
  if (is_integer(format)) return fmt::format("{}int{}", format.is_signed ? "" : "u", width(format));
  if (format == formats::tf32) return "float32";
  if (format == formats::ue4m3) return "float8_e4m3fn";
  for (const char* name :
       {"float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2",
        "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu", "float8_e4m3", "float8_e3m4",
        "float8_e4m3b11fnuz", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"}) {
    if (find_format(name) == format) return name;
  }
  return fmt::format("uint{}", 8 * item_bytes(format));
}

// Throws unless the reply says that the request was met.
void heed(const PythonReply& reply, FindingKind kind_of_an_exception) {
  const std::string& outcome = reply.outcome;
  if (outcome == "done" || outcome == "paired") return;
  const std::string message = reply.message.substr(0, longest_traceback);
  if (outcome == "missing") throw DeviceError(message, Reason::no_framework);
  throw SubjectFault(outcome == "wrong" ? FindingKind::result_type : kind_of_an_exception, message,
                     outcome == "ruined" ? Aftermath::ruined : Aftermath::sound);
}

// One of `count` equal parts of the arrays, which have no rows if there are several.
struct Part {
  size_t index = 0;
  size_t count = 1;
};

class PythonRunner : public ArrayRunner {
 public:
  PythonRunner(const Case& subject_case, PythonSetting setting, Module& device)
      : contract_(subject_case.contract),
        block_(subject_case.block),
        function_(subject_case.subject.array),
        setting_(std::move(setting)),
        device_(device),
        src_dtype_(dtype_name(contract_.conversion.from)),
        dst_dtype_(dtype_name(target(contract_.conversion))),
        server_(ForkServer::shared(setting_.program, setting_.gpu, setting_.scratch,
                                   word(function_.framework))) {
    server_->begin_row(setting_.journal);
  }

  // Starts interpreters until there are `count`, and returns the versions that they run under.
  // They import one after another, since an import may build or write a file.
  std::map<std::string, std::string> load(size_t count) {
    PythonReply reply;
    while (interpreters_.size() < count) {
      Interpreter& interpreter = interpreters_.emplace_back(*server_);
      interpreter.send(fmt::format(
          R"({{"verb": "load", "path": {}, "function": {}, "array": "{}", "dtype": "{}"}})",
          json_string(function_.path.lexically_normal().string()), json_string(function_.name),
          word(function_.framework), src_dtype_));
      reply = receive(interpreter);
      try {
        heed(reply, FindingKind::build);
      } catch (...) {
        interpreters_.pop_back();
        throw;
      }
    }
    return reply.versions;
  }

  void run(Arrays& arrays) override {
    if (setting_.gpu >= 0) cuda_call("cuCtxSynchronize");
    const size_t parts = part_count(arrays);
    load(parts);
    const auto replies = ask(parts, [&](Part part) { return call_request(arrays, part); });
    const bool is_paired = replies.front().outcome == "paired";
    if (block_ && block_->quantises) return fetch_scales(arrays, is_paired);
    arrays.src_after.reset();
    if (!is_paired) return;
    if (block_) {
      throw SubjectFault(FindingKind::result_type,
                         "the function returned a pair, not the values alone", Aftermath::sound);
    }
    const PlacedArray& after =
        arrays.src_after.emplace(device_, src_after_slot, Extent{.row_bytes = arrays.src.size()});
    ask(parts, [&](Part part) {
      return fmt::format(R"({{"verb": "fetch", "result": {}, "scales": false}})",
                         source_place(after, arrays.shape, part));
    });
  }

  bool is_given_dst() const override { return false; }
  bool changed_fp_state() const override { return changed_fp_state_; }

 private:
  PythonReply receive(Interpreter& interpreter) {
    PythonReply reply = interpreter.receive();
    changed_fp_state_ |= reply.changed_fp_state;
    return reply;
  }

  template <class Request>
  std::vector<PythonReply> ask(size_t count, Request request) {
    std::vector<std::string> requests;
    for (size_t i = 0; i < count; ++i) requests.push_back(request(Part{i, count}));
    for (size_t i = 0; i < count; ++i) interpreters_[i].send(requests[i]);
    std::vector<PythonReply> replies;
    for (size_t i = 0; i < count; ++i) replies.push_back(receive(interpreters_[i]));
    for (const PythonReply& reply : replies) heed(reply, FindingKind::crash);
    return replies;
  }

  // NumPy uses one core, so a sweep takes a process for each.
  size_t part_count(const Arrays& arrays) const {
    const ArrayRules& rules = function_.rules;
    if (!arrays.may_be_split || arrays.fence != Fence::none) return 1;
    if (function_.framework != Framework::numpy || rules.has_rows) return 1;
    const size_t parts = std::bit_floor(static_cast<size_t>(setting_.cores));
    const u64 unit = 8 * rules.multiple_of * static_cast<u64>(contract_.lane_count);
    const u64 length = arrays.shape.length();
    return length % (parts * unit) == 0 && length / parts >= rules.min_length ? parts : 1;
  }

  static std::string place(const PlacedArray& array, const std::string& dtype, size_t item_size,
                           std::optional<size_t> rows, Part part) {
    const size_t bytes = array.size() / part.count;
    const size_t items = bytes / item_size;
    const size_t gap = array.extent().gap_bytes / item_size;
    return fmt::format(
        R"({{"buffer": ["{}", {}], "start": {}, "item_bytes": {}, "dtype": "{}", "shape": [{}], "stride": {}}})",
        array.buffer().shared_name(), array.buffer().size(), array.start() + part.index * bytes,
        item_size, dtype,
        rows ? fmt::format("{}, {}", *rows, items / *rows) : std::to_string(items),
        (rows ? items / *rows : 1) + gap);
  }

  // JAX copies its inputs to memory of its own, and an empty array has no address to fence.
  std::string input(std::string_view where, const PlacedArray& array, Fence fence,
                    size_t align) const {
    if (fence == Fence::none || function_.framework == Framework::jax || array.size() == 0)
      return fmt::format(R"({{"place": {}, "fence": null}})", where);
    const size_t reach = array.size() + array.extent().rows * array.extent().gap_bytes;
    return fmt::format(R"({{"place": {}, "fence": {{"side": "{}", "bytes": {}}}}})", where,
                       fence == Fence::before ? "before" : "after",
                       (reach + align - 1) / align * align);
  }

  std::optional<size_t> rows_of(const Shape& shape) const {
    return function_.rules.has_rows ? std::optional<size_t>(shape.rows) : std::nullopt;
  }

  std::string source_place(const PlacedArray& array, const Shape& shape, Part part) const {
    return place(array, src_dtype_, item_bytes(contract_.conversion.from), rows_of(shape), part);
  }

  // Tiled scales have no rows.
  std::string scales_place(const BlockRule& rule, const Arrays& arrays) const {
    return place(arrays.block_scales.value(), dtype_name(rule.format.scale), 1,
                 rule.layout == ScaleLayout::tiled ? std::nullopt : rows_of(arrays.shape), {});
  }

  void fetch_scales(const Arrays& arrays, bool is_paired) {
    if (!is_paired) {
      throw SubjectFault(FindingKind::result_type,
                         "a block quantiser returns a pair: the elements, then the scales",
                         Aftermath::sound);
    }
    ask(1, [&](Part) {
      return fmt::format(R"({{"verb": "fetch", "result": {}, "scales": true}})",
                         scales_place(block_.value(), arrays));
    });
  }

  std::string call_request(const Arrays& arrays, Part part) const {
    std::vector<std::string> inputs{input(source_place(arrays.src, arrays.shape, part), arrays.src,
                                          arrays.fence, arrays.fence_align)};
    if (arrays.rbits) {
      // PyTorch has few operations on unsigned words.
      const char* dtype = function_.framework == Framework::torch ? "int32" : "uint32";
      inputs.push_back(input(place(*arrays.rbits, dtype, sizeof(u32), {}, part), *arrays.rbits,
                             arrays.fence, other_inputs_align));
    }
    if (block_ && !block_->quantises) {
      inputs.push_back(input(scales_place(*block_, arrays), arrays.block_scales.value(),
                             arrays.fence, other_inputs_align));
    }
    std::vector<std::string> operands;
    if (has_scale(contract_)) {
      const double scale = std::bit_cast<float>(arrays.operands.scale);
      operands.push_back(std::isnan(scale)   ? "NaN"
                         : std::isinf(scale) ? scale < 0 ? "-Infinity" : "Infinity"
                                             : fmt::format("{:.17e}", scale));
    }
    if (contract_.adjustment.has_zero_point)
      operands.push_back(std::to_string(arrays.operands.zero_point));
    return fmt::format(R"({{"verb": "call", "inputs": [{}], "operands": [{}], "result": {}}})",
                       fmt::join(inputs, ", "), fmt::join(operands, ", "),
                       place(arrays.dst, dst_dtype_, item_bytes(target(contract_.conversion)),
                             rows_of(arrays.shape), part));
  }

  const Contract& contract_;
  const std::optional<BlockRule>& block_;
  const ArraySubject& function_;
  PythonSetting setting_;
  Module& device_;
  std::string src_dtype_;
  std::string dst_dtype_;
  std::shared_ptr<ForkServer> server_;
  std::deque<Interpreter> interpreters_;
  bool changed_fp_state_ = false;
};

}  // namespace

std::unique_ptr<ArrayRunner> load_function(const Case& subject_case, const PythonSetting& setting,
                                           Module& device,
                                           std::map<std::string, std::string>& versions) {
  auto runner = std::make_unique<PythonRunner>(subject_case, setting, device);
  for (const auto& [name, version] : runner->load(1)) versions[name] = version;
  return runner;
}

}  // namespace convcheck
