#pragma once

// Messages as bytes: their fields in order, integers as zigzag varints, lists after their length.

#include "messages/chain/codec.hpp"
#include "messages/trace/record.hpp"

namespace dovetail::trace {

/// Without `bodies`, the bytes of blocks and transactions are left out.
void encode_record(bytes& out, const trace_record& record, bool bodies);
}  // namespace dovetail::trace
