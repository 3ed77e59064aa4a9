#pragma once

// What is stored about nodes. Hold a `read_transaction` to make several answers agree.

#include <map>

#include "messages/chain/network.hpp"
#include "messages/standing.hpp"
#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// Every node's header tip and saved heights, in order of id.
std::vector<node_progress> read_progress(database& connection);
std::string read_network_name(database& connection, node_id node);
/// The node's header chain within `heights`; shorter if the chain ends first.
std::vector<hash256> read_header_chain(database& connection, node_id node, height_range heights);
/// The saved block at `height` on the node's chain.
std::optional<block_id> linked_block(database& connection, node_id node, block_height height);
bool is_linked(database& connection, node_id node, block_id block);

/// Name, family, magic, genesis and address parameters, as last registered.
std::optional<network> read_network(database& connection, const std::string& name);
void write_network(database& connection, const network& parameters);

/// A row of `header_page` holds this many hashes of one node's chain, in wire order.
inline constexpr block_height header_page_hashes = 250;
constexpr std::int64_t header_page_id(node_id node, block_height height) {
  return (std::int64_t{node} << 32) + height / header_page_hashes;
}

}  // namespace dovetail::storage
