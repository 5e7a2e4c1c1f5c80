// A second reference, on MPFR. It reads the fields of Format and Step, and calls nothing of the
// oracle's: MPFR does the rounding, and the limits are found by decoding codes.
#pragma once

#include <mpfr.h>

#include "convcheck/encode.hpp"

namespace convcheck::testing {

class Reference {
 public:
  // A value after rounding, before the limits of the target's range apply.
  struct Rounded {
    bool nan = false;
    bool infinite = false;
    bool negative = false;
    bool too_large = false;
    bool subnormal = false;
    bool at_least_one = false;
    u64 bits = 0;  // A float's code without its sign, or the low bits of an integer.
  };

  Reference(const Format& from, const Format& to);
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference();

  // In two halves, so that one rounding serves every saturation, relu and flush_result.
  Rounded round(u64 code, const Step& step, u32 random);
  u64 finish(const Rounded& rounded, const Step& step) const;

 private:
  void round_to_whole(Rounding mode, u32 random);
  void round_into_float(Rounding mode, u32 random, Rounded& rounded);
  void note_integer(Rounded& rounded);
  u64 finish_integer(const Rounded& rounded, const Step& step) const;

  Format from_;
  Format to_;
  u64 largest_code_ = 0;
  mpfr_t value_, scratch_, largest_, lowest_;
  mpz_t whole_;
};

}  // namespace convcheck::testing
