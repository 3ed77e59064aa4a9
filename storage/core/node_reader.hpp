#pragma once

// What is stored about nodes. Hold a `read_transaction` to make several answers agree.

#include <map>

#include "messages/chain/network.hpp"
#include "messages/standing.hpp"
#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// A row of `node_chain`, with the node's saved ranges.
struct stored_chain {
  node_progress progress;
  block_height pruned_below = 0;
  /// Nothing in a row that format 1 wrote, or that has not changed since it was added.
  std::optional<std::int64_t> checksum;
  bool is_sound = true;

  /// What `checksum` should be.
  std::int64_t right_checksum() const;
};
/// Sound or not, in order of id, and without their conditions.
std::vector<stored_chain> read_stored_chains(database& connection);

/// Fills in `followed`, `condition` and `has_caught_up`, for a chain that has been read.
void read_condition(database& connection, node_progress& progress);
void write_condition(database& connection, const node_progress& progress);

/// Every node's header tip and saved heights, in order of id. Throws `fault::damaged`.
std::vector<node_progress> read_progress(database& connection);
std::string read_network_name(database& connection, node_id node);
/// The node's header chain within `heights`; shorter if the chain ends first.
std::vector<hash256> read_header_chain(database& connection, node_id node, height_range heights);
/// The same for heights that the chain must have.
std::vector<hash256> read_every_hash(database& connection, node_id node, height_range heights);
[[noreturn]] void chain_has_hole(const database& connection);
/// The saved block at `height` on the node's chain.
std::optional<block_id> linked_block(database& connection, node_id node, block_height height);
bool is_linked(database& connection, node_id node, block_id block);

/// Name, family, magic, genesis and address parameters, as last registered.
std::optional<network> read_network(database& connection, const std::string& name);
void write_network(database& connection, const network& parameters);

/// A row of `header_page` holds this many hashes of one node's chain, in wire order, and then
/// their checksum. Format 1 wrote none, which shows in a row's length.
inline constexpr block_height header_page_hashes = 250;
constexpr std::int64_t header_page_id(node_id node, block_height height) {
  return (std::int64_t{node} << 32) + height / header_page_hashes;
}

}  // namespace dovetail::storage
