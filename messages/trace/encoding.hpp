#pragma once

// Messages as bytes: their fields in order, integers as zigzag varints, lists after their length.

#include "messages/chain/codec.hpp"
#include "messages/trace/record.hpp"

namespace dovetail::trace {

/// Without `bodies`, the bytes of blocks and transactions are left out.
void encode_record(bytes& out, const trace_record& record, bool bodies);
/// `types` maps the trace's message numbers to this program's. Throws `decode_error`.
trace_record decode_record(byte_view payload, const std::vector<std::size_t>& types);

/// Whether a trace would hold the same for both, bodies aside.
bool same_in_trace(const outgoing& a, const outgoing& b);

}  // namespace dovetail::trace
