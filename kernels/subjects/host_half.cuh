// Comes before host_casts.cuh, through -include. Ledgers hold a hash of that file, so an edit there
// would make them stale even on machines whose code stays the same.
#pragma once

// On AArch64, GCC 12 announces _Float16 to C++ but gives it only to C. Arm's __fp16 is the same
// format, and a cast to it rounds once.
#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
namespace host {
using _Float16 = __fp16;
}
#endif
