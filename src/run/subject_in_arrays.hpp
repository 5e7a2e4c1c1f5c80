#pragma once

#include "arrays/workbench.hpp"
#include "run/subject.hpp"

namespace convcheck {

// A kernel or a Python function. Its module holds only the checker: a sweep fills a chunk of
// spans in device memory, has the subject convert that, and judges it there.
class SubjectInArrays : public LoadedSubject {
 public:
  SubjectInArrays(const Case& subject_case, Module& checker, size_t number,
                  std::unique_ptr<ArrayRunner> runner, bool on_gpu, int cores);

  Judgement check(const Calls& calls) override;
  Judgement check_shapes(const Calls& calls) override;
  Judgement check_sweep_call(const Calls& call, u64 index) override;
  std::vector<u32> results(const Calls& calls) override;
  std::optional<std::vector<u32>> tail_results(const Calls& calls) override;
  std::optional<std::vector<u32>> constant_results(size_t /*call_count*/) override { return {}; }
  void audit(const Calls& calls, const ChunkReader& read) override;
  Tally sweep() override;
  SpanResults emit(u32 first_span, u32 most_spans) override;

 private:
  Arrays filled_chunk(u32 first_span, u32 spans);

  const Case& case_;
  Module& checker_;
  size_t number_;
  std::unique_ptr<ArrayRunner> runner_;
  Workbench bench_;
  bool on_gpu_;
  u32 chunk_spans_;
};

}  // namespace convcheck
