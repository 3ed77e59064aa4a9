#include "storage/core/node_reader.hpp"
#include "storage/maintenance/check_headers.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/write/chain_writer.hpp"

namespace dovetail::storage {
namespace {

void cut_chain(database& connection, node_id node, block_height top) {
  const hash256 tip = cut_header_chain(connection, node, top);
  connection.run("DELETE FROM node_block WHERE node_internal_id = ? AND block_internal_id > ?",
                 node, block_id_floor(top + 1));
  connection.run(
      "UPDATE node_chain SET tip_height = ?1, tip_hash = ?2,"
      " heads_from = min(heads_from, ?1 + 1) WHERE node_internal_id = ?3",
      top, tip, node);
}

/// Nothing else records these two. Too low a value only costs a scan, or pruning again.
void lower_cursors(database& connection, node_id node) {
  connection.run(
      "UPDATE node_chain SET heads_from = max(min(heads_from, tip_height + 1), -1),"
      " pruned_below = max(min(pruned_below, coalesce((SELECT min(block_internal_id) / ?2"
      " FROM node_block WHERE node_internal_id = ?1), 0)), 0) WHERE node_internal_id = ?1",
      node, block_ids_per_height);
}

}  // namespace

void mend_chains(database& connection, const damage_report& report) {
  const std::string now = stored_time(std::chrono::system_clock::now());
  for (const auto& [node, block] : report.missing_links) {
    connection.run("INSERT INTO node_block VALUES(?, ?, ?)", node, block, now);
  }
  for (const auto& [node, top] : report.bad_chains) cut_chain(connection, node, top);
  for (const stored_chain& chain : read_stored_chains(connection)) {
    if (!chain.is_sound) lower_cursors(connection, chain.progress.node);
  }
  // A node without its chain, or a chain without its node, starts again from nothing.
  connection.execute(R"sql(
    DELETE FROM node_chain WHERE node_internal_id NOT IN (SELECT internal_id FROM node);
    DELETE FROM header_page WHERE id >> 32 NOT IN (SELECT node_internal_id FROM node_chain);
    DELETE FROM node_block WHERE node_internal_id NOT IN (SELECT node_internal_id FROM node_chain);
    DELETE FROM node_block_history WHERE node_internal_id NOT IN (SELECT internal_id FROM node);
    DELETE FROM mempool_entry WHERE node_internal_id NOT IN (SELECT internal_id FROM node);
    INSERT OR IGNORE INTO node_chain(node_internal_id) SELECT internal_id FROM node;
    DELETE FROM saved_range;
    UPDATE node_chain SET checksum = NULL;
  )sql");
  for (const stored_chain& chain : read_stored_chains(connection)) {
    const node_progress& progress = chain.progress;
    const height_set saved = linked_heights(connection, progress.node);
    for (const height_range range : saved.ranges()) {
      connection.run("INSERT INTO saved_range VALUES(?, ?, ?)", progress.node, range.first,
                     range.last);
    }
  }
  seal_unsealed_chains(connection);
  mend_whole_headers(connection);
}

}  // namespace dovetail::storage
