#include <fmt/format.h>

#include <algorithm>

#include "storage/core/node_reader.hpp"
#include "storage/maintenance/check_headers.hpp"
#include "storage/maintenance/checks.hpp"

namespace dovetail::storage {
namespace {

/// As much of a node's header chain as has no hole and no damaged page.
std::vector<hash256> unbroken_chain(database& connection, node_id node) {
  std::vector<hash256> chain = readable_hashes(connection, node);
  chain.erase(std::ranges::find(chain, hash256{}), chain.end());
  return chain;
}

class chain_check {
public:
  chain_check(database& connection, const node_progress& progress, damage_report& report)
      : connection_{connection},
        progress_{progress},
        report_{report},
        chain_{unbroken_chain(connection, progress.node)} {
    auto row = connection.query("SELECT name FROM node WHERE internal_id = ?", progress.node);
    name_ = row.step() ? std::string{row.text(0)} : std::to_string(progress.node);
  }

  void check_checksum(const stored_chain& stored) {
    if (!stored.is_sound) note("its tip and saved heights fail their checksum");
  }

  void check_headers() {
    const block_height top = static_cast<block_height>(chain_.size()) - 1;
    if (top != progress_.tip.height) {
      distrust(std::min(top, progress_.tip.height) + 1, "its header chain is broken");
    } else if (top >= 0 && chain_.back() != progress_.tip.hash) {
      distrust(top, "its tip differs from its header chain");
    }
  }

  void check_links() {
    auto row = connection_.query(
        "SELECT block_internal_id, hash, previous_block_hash FROM node_block"
        " LEFT JOIN block ON internal_id = block_internal_id WHERE node_internal_id = ? ORDER BY 1",
        progress_.node);
    while (row.step()) {
      const block_height height = height_of(row.integer(0));
      if (report_.bad_blocks.contains(row.integer(0))) continue;
      if (row.is_null(1)) {
        note(fmt::format("its block at height {} is missing", height));
        report_.bad_blocks.insert(row.integer(0));
      } else if (!is_on_chain(height, row.hash(1))) {
        distrust(height, "a linked block is not on its header chain");
      } else if (height > 0 && row.hash(2) != chain_[height - 1]) {
        distrust(height - 1, "a block does not follow the header before it");
      }
    }
    if (linked_heights(connection_, progress_.node) != progress_.saved) {
      note("its saved ranges differ from its links");
    }
  }

  void check_for_missing_links() {
    auto row = connection_.query(
        "SELECT internal_id, hash FROM node_chain CROSS JOIN block WHERE node_internal_id = ?1"
        " AND internal_id > pruned_below * ?2 AND NOT EXISTS (SELECT 1 FROM node_block AS link"
        " WHERE link.node_internal_id = ?1 AND block_internal_id = internal_id)",
        progress_.node, block_ids_per_height);
    while (row.step()) {
      const block_id block = row.integer(0);
      if (report_.bad_blocks.contains(block) || !is_on_chain(height_of(block), row.hash(1)))
        continue;
      note(fmt::format("its block at height {} is saved but not linked", height_of(block)));
    }
  }

private:
  bool is_on_chain(block_height height, const hash256& hash) const {
    return height >= 0 && height < std::ssize(chain_) && chain_[height] == hash;
  }

  void note(std::string_view problem) { report_.note(fmt::format("node {}: {}", name_, problem)); }

  /// One fault in a chain sets off many checks, so only the first is told.
  void distrust(block_height from, std::string_view problem) {
    if (report_.bad_chains.insert(progress_.node).second) {
      note(fmt::format("{} at height {}", problem, from));
    }
  }

  database& connection_;
  const node_progress& progress_;
  damage_report& report_;
  std::vector<hash256> chain_;
  std::string name_;
};

}  // namespace

height_set linked_heights(database& connection, node_id node) {
  height_set heights;
  auto row = connection.query(
      "SELECT block_internal_id FROM node_block WHERE node_internal_id = ? ORDER BY 1", node);
  while (row.step()) heights.insert({height_of(row.integer(0)), height_of(row.integer(0))});
  return heights;
}

void check_chains(database& connection, damage_report& report) {
  if (connection.integer(
          "SELECT internal_id FROM node EXCEPT SELECT node_internal_id FROM node_chain")) {
    report.note("a node has no chain");
  }
  if (connection.integer(
          "SELECT node_internal_id FROM node_chain EXCEPT SELECT internal_id FROM node")) {
    report.note("a chain has no node");
  }
  for (const stored_chain& stored : read_stored_chains(connection)) {
    chain_check check{connection, stored.progress, report};
    check.check_checksum(stored);
    check.check_headers();
    check.check_links();
    check.check_for_missing_links();
  }
  check_whole_headers(connection, report);
  if (connection.integer("SELECT 1 FROM node_block_history"
                         " WHERE block_internal_id NOT IN (SELECT internal_id FROM block)")) {
    report.note("node_block_history names a block that is missing");
  }
}

}  // namespace dovetail::storage
