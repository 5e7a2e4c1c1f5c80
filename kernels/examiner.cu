// The module that examines a failing row's whole sweep.
#define CONVCHECK_MODULE
#include "harness/examine.hpp"

CONVCHECK_ENTRY(convcheck_examine, convcheck::examine)
