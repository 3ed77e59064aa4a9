#pragma once

// What the serving actors accept. Sending anything else does not compile.

#include "messages/protocol/blocks.hpp"
#include "messages/protocol/chains.hpp"
#include "messages/protocol/control.hpp"
#include "messages/protocol/mempools.hpp"
#include "messages/protocol/scanning.hpp"
#include "messages/protocol/store.hpp"

namespace dovetail::msg {

using to_http = list<start, status_report, store_changed, broadcast_transaction>;

}  // namespace dovetail::msg
