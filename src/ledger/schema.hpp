// The keys of a ledger file.
#pragma once

#include "ledger/codec.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

const StructCodec& ledger_codec();
const StructCodec& case_codec();
const StructCodec& row_codec();

}  // namespace convcheck
