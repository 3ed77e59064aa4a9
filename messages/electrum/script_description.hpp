#pragma once

#include "messages/chain/network.hpp"
#include "messages/json_text.hpp"

namespace dovetail::electrum {

/// Writes the JSON object that the nodes of `net` give as an output's `scriptPubKey`. Outside
/// Bitcoin Cash a script's own address is under both `address` and `addresses`, since wallets read
/// either.
void describe_script(byte_view locking_bytecode, const network& net, json_text& out);

}  // namespace dovetail::electrum
