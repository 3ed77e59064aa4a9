#include "storage/upgrade/rewriting/chain_upgrade.hpp"

#include "storage/core/node_reader.hpp"
#include "storage/core/span_roots.hpp"
#include "storage/write/chain_writer.hpp"
#include "storage/write/header_writer.hpp"

namespace dovetail::storage {
namespace {

struct unsealed_chain {
  node_id node = 0;
  /// What is left to do, from the start of a page.
  height_range heights;
};

std::optional<unsealed_chain> first_unsealed(database& connection) {
  auto row = connection.query(
      "SELECT node_internal_id, unsealed_from, tip_height FROM node_chain"
      " WHERE unsealed_from NOTNULL");
  if (!row.step()) return {};
  const auto number = [&](int column) { return static_cast<std::int32_t>(row.integer(column)); };
  return unsealed_chain{number(0), {number(1), number(2)}};
}

std::optional<node_id> first_to_raise(database& connection) {
  auto row =
      connection.query("SELECT node_internal_id FROM node_chain WHERE whole_below <= tip_height");
  while (row.step()) {
    const auto node = static_cast<node_id>(row.integer(0));
    if (can_raise_whole_below(connection, node)) return node;
  }
  return {};
}

void seal_pages(database& connection, const unsealed_chain& chain, std::int64_t heights) {
  block_height next = chain.heights.first;
  for (; next <= chain.heights.last && heights > 0; heights -= header_page_hashes) {
    const height_range page{next, std::min(chain.heights.last, next + header_page_hashes - 1)};
    write_header_page(connection, chain.node, next, read_every_hash(connection, chain.node, page));
    write_span_roots(connection, chain.node, page);
    next += header_page_hashes;
  }
  connection.run(
      "UPDATE node_chain SET unsealed_from = iif(?1 <= tip_height, ?1, NULL)"
      " WHERE node_internal_id = ?2",
      next, chain.node);
}

}  // namespace

bool chain_upgrade_is_due(database& connection) {
  return first_unsealed(connection) || first_to_raise(connection);
}

void chain_upgrade_step(database& connection, std::int64_t heights) {
  heights = std::max<std::int64_t>(heights, 1);
  if (const auto chain = first_unsealed(connection)) {
    seal_unsealed_chains(connection);
    seal_pages(connection, *chain, heights);
  } else if (const auto node = first_to_raise(connection)) {
    raise_whole_below(connection, *node, heights);
  }
}

}  // namespace dovetail::storage
