#include <algorithm>

#include "storage/core/node_reader.hpp"
#include "storage/core/whole_headers.hpp"
#include "storage/maintenance/check_headers.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/write/chain_writer.hpp"

namespace dovetail::storage {
namespace {

constexpr hash256 unknown_hash{};

/// Finds a block's parent in its row or among the whole headers, both of which are sound by now.
class parent_finder {
public:
  explicit parent_finder(database& connection) : connection_{connection} {}

  std::optional<hash256> parent_of(block_height height, const hash256& hash) {
    if (height < 0 || height > INT32_MAX / 2 || hash == unknown_hash) return std::nullopt;
    auto row = connection_.query(
        "SELECT previous_block_hash FROM block WHERE internal_id BETWEEN ? AND ? AND hash = ?",
        block_id_floor(height), block_id_floor(height + 1) - 1, hash);
    if (row.step()) return row.hash(0);
    if (std::exchange(group_, header_run_floor(height)) != header_run_floor(height)) load(height);
    const auto found = parents_.find({height, hash});
    return found == parents_.end() ? std::nullopt : std::optional{found->second};
  }

private:
  void load(block_height within) {
    parents_.clear();
    for (const stored_run& run : read_header_runs(connection_, {within, within})) {
      block_ref parent{run.first - 1, run.previous};
      for (const hash256& hash : run.hashes_up_to(run.last())) {
        parents_[{++parent.height, hash}] = parent.hash;
        parent.hash = hash;
      }
    }
  }

  database& connection_;
  std::int64_t group_ = -1;
  std::map<std::pair<block_height, hash256>, hash256> parents_;
};

hash256 linked_hash(database& connection, node_id node, block_height height) {
  const auto id = linked_block(connection, node, height);
  auto row = connection.query("SELECT hash FROM block WHERE internal_id = ?", id.value_or(0));
  return row.step() ? row.hash(0) : unknown_hash;
}

/// Makes `chain` as long as the node's is, as far as its tip or its links tell.
void find_top(database& connection, const stored_chain& stored, parent_finder& headers,
              std::vector<hash256>& chain) {
  const auto [height, hash] = stored.progress.tip;
  const auto top = static_cast<block_height>(chain.size()) - 1;
  if ((stored.is_sound && stored.checksum) || (height >= top && headers.parent_of(height, hash))) {
    chain.resize(height + 1);
    if (!chain.empty()) chain.back() = hash;
  } else if (height == top && top >= 0 && chain.back() != hash) {
    if (!headers.parent_of(top, chain.back())) chain.back() = unknown_hash;
  } else if (const auto highest = connection.integer(
                 "SELECT max(height) FROM node_block CROSS JOIN block"
                 " ON internal_id = block_internal_id WHERE node_internal_id = ?",
                 stored.progress.node);
             highest > top) {
    chain.resize(*highest + 1);
  }
}

/// Each header names its parent, so a chain is worked out from the top down. It ends below the
/// lowest hash that is still unknown, or in doubt; the node is then asked again from there.
std::vector<hash256> rebuilt_chain(database& connection, const stored_chain& stored) {
  const node_id node = stored.progress.node;
  parent_finder headers{connection};
  std::vector<hash256> chain = readable_hashes(connection, node);
  find_top(connection, stored, headers, chain);
  std::optional<hash256> named_by_child;
  for (auto height = static_cast<block_height>(chain.size()) - 1; height >= 0; --height) {
    hash256& hash = chain[height];
    if (named_by_child) {
      hash = *named_by_child;
    } else if (const hash256 linked = linked_hash(connection, node, height); hash == unknown_hash) {
      hash = linked;
    } else if (linked != unknown_hash && !headers.parent_of(height, hash)) {
      hash = unknown_hash;
    }
    named_by_child = headers.parent_of(height, hash);
  }
  chain.erase(std::ranges::find(chain, unknown_hash), chain.end());
  return chain;
}

void write_chain(database& connection, node_id node, std::span<const hash256> chain) {
  cut_header_chain(connection, node, -1);
  for (std::size_t start = 0; start < chain.size(); start += header_page_hashes) {
    write_header_page(
        connection, node, static_cast<block_height>(start),
        chain.subspan(start, std::min<std::size_t>(header_page_hashes, chain.size() - start)));
  }
  connection.run(
      "UPDATE node_chain SET tip_height = ?1 - 1, tip_hash = ?2, heads_from = min(heads_from, ?1),"
      " pruned_below = min(pruned_below, ?1), checksum = NULL WHERE node_internal_id = ?3",
      chain.size(), chain.empty() ? hash256{} : chain.back(), node);
}

/// Nothing else records these two. Too low a value only costs a scan, or pruning again.
void lower_cursors(database& connection, node_id node) {
  connection.run(
      "UPDATE node_chain SET heads_from = max(heads_from, -1),"
      " pruned_below = max(min(pruned_below, coalesce((SELECT min(block_internal_id) / ?2"
      " FROM node_block WHERE node_internal_id = ?1), 0)), 0) WHERE node_internal_id = ?1",
      node, block_ids_per_height);
}

/// Links exactly the stored blocks that are on `chain`.
void relink(database& connection, const stored_chain& stored, std::span<const hash256> chain) {
  const node_id node = stored.progress.node;
  std::vector<block_id> on_chain;
  for (auto row = connection.query("SELECT internal_id, hash FROM block ORDER BY 1"); row.step();) {
    const block_height height = height_of(row.integer(0));
    if (height < std::ssize(chain) && chain[height] == row.hash(1))
      on_chain.push_back(row.integer(0));
  }
  // SQLite allows the row that a statement is on to be deleted.
  auto link =
      connection.query("SELECT block_internal_id FROM node_block WHERE node_internal_id = ?", node);
  while (link.step()) {
    if (std::ranges::binary_search(on_chain, link.integer(0))) continue;
    connection.run("DELETE FROM node_block WHERE node_internal_id = ? AND block_internal_id = ?",
                   node, link.integer(0));
  }
  if (!stored.is_sound) lower_cursors(connection, node);
  const std::string now = stored_time(std::chrono::system_clock::now());
  const auto floor =
      connection.integer("SELECT pruned_below FROM node_chain WHERE node_internal_id = ?", node);
  for (const block_id block : on_chain) {
    if (height_of(block) < floor) continue;
    connection.run("INSERT OR IGNORE INTO node_block VALUES(?, ?, ?)", node, block, now);
  }
  const height_set saved = linked_heights(connection, node);
  for (const height_range range : saved.ranges()) {
    connection.run("INSERT INTO saved_range VALUES(?, ?, ?)", node, range.first, range.last);
  }
}

}  // namespace

std::vector<hash256> readable_hashes(database& connection, node_id node) {
  // A page of format 1 has no checksum to show that its id is damaged.
  const auto pages_max = connection.integer(
      "SELECT (SELECT count(*) FROM header_page) + (SELECT count(*) FROM block) / ? + 1000",
      header_page_hashes);
  std::vector<hash256> chain;
  auto row = connection.query("SELECT id - ?1 FROM header_page WHERE id >= ?1 AND id < ?1 + ?2",
                              header_page_id(node, 0), pages_max.value_or(0));
  while (row.step()) {
    const auto start = static_cast<block_height>(row.integer(0) * header_page_hashes);
    try {
      const auto page =
          read_header_chain(connection, node, {start, start + header_page_hashes - 1});
      chain.resize(start);
      chain.insert(chain.end(), page.begin(), page.end());
    } catch (const error& problem) {
      if (problem.kind() != fault::damaged) throw;
    }
  }
  return chain;
}

void mend_chains(database& connection) {
  // A block that loses its link here must not be taken for one that only a forgotten node held.
  // Nothing tells the name of a node that has lost its row, so it starts again from its blocks.
  connection.execute(R"sql(
    DELETE FROM orphaned_block WHERE block_internal_id IN (SELECT block_internal_id FROM node_block);
    DELETE FROM node_chain WHERE node_internal_id NOT IN (SELECT internal_id FROM node);
    DELETE FROM header_page WHERE id >> 32 NOT IN (SELECT internal_id FROM node);
    DELETE FROM node_block WHERE node_internal_id NOT IN (SELECT internal_id FROM node);
    DELETE FROM node_block_history WHERE node_internal_id NOT IN (SELECT internal_id FROM node)
      OR block_internal_id NOT IN (SELECT internal_id FROM block);
    DELETE FROM mempool_entry WHERE node_internal_id NOT IN (SELECT internal_id FROM node);
    INSERT OR IGNORE INTO node_chain(node_internal_id) SELECT internal_id FROM node;
  )sql");
  drop_damaged_headers(connection);
  const std::vector<stored_chain> chains = read_stored_chains(connection);
  connection.execute("DELETE FROM saved_range");
  for (const stored_chain& stored : chains) {
    const std::vector<hash256> chain = rebuilt_chain(connection, stored);
    write_chain(connection, stored.progress.node, chain);
    relink(connection, stored, chain);
  }
  seal_unsealed_chains(connection);
  mend_whole_headers(connection);
}

}  // namespace dovetail::storage
