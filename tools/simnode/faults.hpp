#pragma once

#include "messages/p2p/payloads.hpp"
#include "tools/simnode/outbox.hpp"
#include "tools/simnode/random.hpp"

/// What a misbehaving node sends.
namespace dovetail::simnode {

/// The `block` message for `raw`, spoiled if `kind` is a fault of blocks.
outgoing spoiled_block(fault kind, const network_magic& magic, byte_view raw);

/// The payload that answers `request`, if `kind` is a fault of headers.
std::optional<bytes> spoiled_headers(fault kind, const p2p::getheaders& request,
                                     random_source& random);

bool is_flood(fault kind);
/// The payload of a flood's next `inv`.
bytes flood_inventory(fault kind, random_source& random);

}  // namespace dovetail::simnode
