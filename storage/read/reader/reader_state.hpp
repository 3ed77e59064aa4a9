#pragma once

#include "storage/core/block_reader.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/read/reader/reader.hpp"
#include "storage/read/reader/wide_copies.hpp"

namespace dovetail::query {

using copy_visitor = std::function<bool(transaction_id, byte_view)>;

struct reader::state {
  /// What holds for one snapshot.
  struct current {
    explicit current(storage::database& connection)
        : index{connection}, blocks{connection}, scanned_blocks{connection} {
      index.limit(candidates_max);
    }

    storage::index_reader index;
    storage::block_reader blocks;
    /// A second reader for scans, so that look-ups during one do not overwrite the bytes that it is
    /// visiting.
    storage::block_reader scanned_blocks;
    interest looked_at;
    std::size_t candidates_allowed = candidates_max;
    std::optional<std::vector<stored_node>> nodes;
    /// By node, the link that was checked last.
    std::map<node_id, std::optional<std::int64_t>> last_links;
    std::optional<bool> has_mempool;
    std::optional<std::int64_t> mined_ids;
    std::int64_t repeat_questions = 0;
    /// By id, once `may_repeat` has made its pass.
    std::vector<bool> repeats;
  };

  explicit state(const std::filesystem::path& file)
      : owned{std::in_place, file}, connection{*owned} {}
  explicit state(storage::database& borrowed) : connection{borrowed} {}

  /// Throws `std::bad_optional_access` outside a snapshot.
  current& now() { return open.value(); }
  bool has_mempool();
  /// Returns whether the visitor wants more.
  bool scan_mempool(transaction_range ids, direction way, const copy_visitor& visit);
  std::optional<transaction_id> mempool_id(const hash256& txid);
  const std::vector<stored_node>& nodes();
  transaction_copy copy_from(reader& source, transaction_id id, byte_view raw);
  /// Empty for a node that is not stored.
  const node_progress& chain_of(node_id node);
  std::optional<hash256> header_hash(node_id node, block_height height);
  /// The saved block of the node's chain at that height.
  std::optional<std::int64_t> link_at(node_id node, block_height height);

  std::optional<storage::database> owned;
  storage::database& connection;
  std::optional<current> open;
  /// How many nested snapshots live now.
  int snapshots = 0;
  /// Rises with each outermost snapshot.
  std::uint64_t snapshot_number = 0;
  wide_copies kept;
};

}  // namespace dovetail::query
