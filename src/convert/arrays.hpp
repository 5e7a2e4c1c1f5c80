// `convert` from one raw or .npy array to another.
#pragma once

#include "convert/options.hpp"

namespace convcheck {

// Writes nothing unless the whole input is good.
void convert_array(const ConvertRequest& request, const ConvertOptions& options);

}  // namespace convcheck
