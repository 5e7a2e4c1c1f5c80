#include "python/runner.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <deque>

#include "convcheck/formats.hpp"
#include "python/interpreter.hpp"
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
void heed(const PythonReply& reply, FindingKind kind_of_an_exception, const Module& device) {
  const std::string& outcome = reply.outcome;
  if (outcome == "done" || outcome == "paired") return;
  device.blame_machine_for(reply.driver_status);
  const std::string message = reply.message.substr(0, longest_traceback);
  if (outcome == "missing") throw DeviceError(message, Reason::no_framework);
  throw SubjectFault(outcome == "wrong" ? FindingKind::result_type : kind_of_an_exception, message,
                     outcome == "ruined" ? ProcessState::damaged : ProcessState::sound);
}

// One of `count` equal parts of the arrays, which have no rows if there are several.
struct Part {
  size_t index = 0;
  size_t count = 1;
};

Json fetch_request(const Json& place, bool of_scales) {
  return {{"verb", "fetch"}, {"result", place}, {"scales", of_scales}};
}

class PythonRunner : public ArrayRunner {
 public:
  PythonRunner(const Case& subject_case, PythonOptions options, Module& device)
      : contract_(subject_case.contract),
        block_(block_rule(subject_case)),
        function_(std::get<PythonSubject>(subject_case.subject.kind)),
        options_(std::move(options)),
        device_(device),
        src_dtype_(dtype_name(contract_.conversion.from)),
        dst_dtype_(dtype_name(target(contract_.conversion))),
        server_(ForkServer::shared(options_.program, device.traits().cuda_ordinal, options_.scratch,
                                   word(function_.framework))) {
    server_->begin_row(options_.journal);
  }

  // Starts interpreters until there are `count`, and returns the versions that they run under.
  // They import one after another, since an import may build or write a file.
  std::map<std::string, std::string> load(size_t count) {
    PythonReply reply;
    while (interpreters_.size() < count) {
      Interpreter& interpreter = interpreters_.emplace_back(*server_);
      interpreter.send({{"verb", "load"},
                        {"path", function_.path.lexically_normal().string()},
                        {"function", function_.name},
                        {"array", word(function_.framework)},
                        {"dtype", src_dtype_}});
      reply = receive(interpreter);
      try {
        heed(reply, FindingKind::build, device_);
      } catch (...) {
        interpreters_.pop_back();
        throw;
      }
    }
    return reply.versions;
  }

  void run(Arrays& arrays) override {
    device_.wait();
    const size_t parts = part_count(arrays);
    load(parts);
    const auto replies = ask(parts, [&](Part part) { return call_request(arrays, part); });
    const bool is_paired = replies.front().outcome == "paired";
    if (block_ != nullptr && block_->quantises) return fetch_scales(arrays, is_paired);
    arrays.src_after.reset();
    if (!is_paired) return;
    if (block_ != nullptr) {
      throw SubjectFault(FindingKind::result_type,
                         "the function returned a pair, not the values alone", ProcessState::sound);
    }
    const PlacedArray& after =
        arrays.src_after.emplace(device_, src_after_slot, Extent{.row_bytes = arrays.src.size()});
    ask(parts,
        [&](Part part) { return fetch_request(source_place(after, arrays.shape, part), false); });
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
    std::vector<Json> requests;
    for (size_t i = 0; i < count; ++i) requests.push_back(request(Part{i, count}));
    for (size_t i = 0; i < count; ++i) interpreters_[i].send(requests[i]);
    std::vector<PythonReply> replies;
    for (size_t i = 0; i < count; ++i) replies.push_back(receive(interpreters_[i]));
    for (const PythonReply& reply : replies) heed(reply, FindingKind::crash, device_);
    return replies;
  }

  // NumPy uses one core, so a sweep takes a process for each.
  size_t part_count(const Arrays& arrays) const {
    const ArrayRules& rules = function_.rules;
    if (!arrays.may_be_split || arrays.fence != Fence::none) return 1;
    if (function_.framework != Framework::numpy || rules.has_rows) return 1;
    const size_t parts = std::bit_floor(static_cast<size_t>(options_.cores));
    const u64 unit = 8 * rules.multiple_of * static_cast<u64>(contract_.lane_count);
    const u64 length = arrays.shape.length();
    return length % (parts * unit) == 0 && length / parts >= rules.min_length ? parts : 1;
  }

  static Json place(const PlacedArray& array, const std::string& dtype, size_t item_size,
                    std::optional<size_t> rows, Part part) {
    const size_t bytes = array.size() / part.count;
    const size_t items = bytes / item_size;
    const size_t gap = array.extent().gap_bytes / item_size;
    return {{"buffer", Json::array({array.buffer().shared_name(), array.buffer().size()})},
            {"start", array.start() + part.index * bytes},
            {"item_bytes", item_size},
            {"dtype", dtype},
            {"shape", rows ? Json::array({*rows, items / *rows}) : Json::array({items})},
            {"stride", (rows ? items / *rows : 1) + gap}};
  }

  // JAX copies its inputs to memory of its own, and an empty array has no address to fence.
  Json input(const Json& where, const PlacedArray& array, Fence fence, size_t align) const {
    if (fence == Fence::none || function_.framework == Framework::jax || array.size() == 0)
      return {{"place", where}, {"fence", nullptr}};
    const size_t reach = array.size() + array.extent().rows * array.extent().gap_bytes;
    return {{"place", where},
            {"fence",
             {{"side", fence == Fence::before ? "before" : "after"},
              {"bytes", round_up(reach, align)}}}};
  }

  std::optional<size_t> rows_of(const Shape& shape) const {
    return function_.rules.has_rows ? std::optional<size_t>(shape.rows) : std::nullopt;
  }

  Json source_place(const PlacedArray& array, const Shape& shape, Part part) const {
    return place(array, src_dtype_, item_bytes(contract_.conversion.from), rows_of(shape), part);
  }

  // Tiled scales have no rows.
  Json scales_place(const BlockRule& rule, const Arrays& arrays) const {
    return place(arrays.block_scales.value(), dtype_name(rule.format.scale), 1,
                 rule.layout == ScaleLayout::tiled ? std::nullopt : rows_of(arrays.shape), {});
  }

  void fetch_scales(const Arrays& arrays, bool is_paired) {
    if (!is_paired) {
      throw SubjectFault(FindingKind::result_type,
                         "a block quantiser returns a pair: the elements, then the scales",
                         ProcessState::sound);
    }
    ask(1, [&](Part) { return fetch_request(scales_place(*block_, arrays), true); });
  }

  Json call_request(const Arrays& arrays, Part part) const {
    Json inputs = Json::array({input(source_place(arrays.src, arrays.shape, part), arrays.src,
                                     arrays.fence, arrays.fence_align)});
    if (arrays.rbits) {
      // PyTorch has few operations on unsigned words.
      const char* dtype = function_.framework == Framework::torch ? "int32" : "uint32";
      inputs.push_back(input(place(*arrays.rbits, dtype, sizeof(u32), {}, part), *arrays.rbits,
                             arrays.fence, other_inputs_align));
    }
    if (block_ != nullptr && !block_->quantises) {
      inputs.push_back(input(scales_place(*block_, arrays), arrays.block_scales.value(),
                             arrays.fence, other_inputs_align));
    }
    Json operands = Json::array();
    if (has_scale(contract_)) {
      // As text, since JSON has no NaN and no infinity.
      const double scale = std::bit_cast<float>(arrays.operands.scale);
      operands.push_back(std::isnan(scale) ? "nan" : fmt::to_string(scale));
    }
    if (contract_.adjustment.has_zero_point) operands.push_back(arrays.operands.zero_point);
    return {{"verb", "call"},
            {"inputs", inputs},
            {"operands", operands},
            {"result", place(arrays.dst, dst_dtype_, item_bytes(target(contract_.conversion)),
                             rows_of(arrays.shape), part)}};
  }

  const Contract& contract_;
  const BlockRule* block_;
  const PythonSubject& function_;
  PythonOptions options_;
  Module& device_;
  std::string src_dtype_;
  std::string dst_dtype_;
  std::shared_ptr<ForkServer> server_;
  std::deque<Interpreter> interpreters_;
  bool changed_fp_state_ = false;
};

}  // namespace

std::unique_ptr<ArrayRunner> python_runner(const Case& subject_case, const PythonOptions& options,
                                           Module& device,
                                           std::map<std::string, std::string>& versions) {
  auto runner = std::make_unique<PythonRunner>(subject_case, options, device);
  for (const auto& [name, version] : runner->load(1)) versions[name] = version;
  return runner;
}

}  // namespace convcheck
