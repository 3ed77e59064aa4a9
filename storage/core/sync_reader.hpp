#pragma once

#include <filesystem>

#include "messages/store_records.hpp"

namespace dovetail::storage {

class database;

/// The questions that a sync asks of the store. Each is answered from one snapshot, in time that
/// depends on the size of the question and not of the store.
class sync_reader {
public:
  /// Opens its own read-only connection.
  explicit sync_reader(const std::filesystem::path& file);
  /// Borrows one, as an in-memory store needs.
  explicit sync_reader(database& connection);
  ~sync_reader();

  /// The blocks of the node's header chain within `heights` that are not saved, lowest first.
  std::vector<block_ref> missing(node_id node, height_range heights);
  /// The node's header chain within `heights`; shorter if the chain ends first.
  std::vector<hash256> hashes(node_id node, height_range heights);
  std::vector<hash256> mempool(node_id node);
  std::vector<node_progress> progress();

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace dovetail::storage
