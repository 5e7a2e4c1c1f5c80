// The module that counts the wrong results of a failing row's whole sweep, for its diagnosis.
#define CONVCHECK_MODULE
#include "harness/count_errors.hpp"

CONVCHECK_ENTRY(convcheck_count_errors, convcheck::count_errors)
