#pragma once

#include "messages/actors.hpp"
#include "storage/write/writer.hpp"

namespace dovetail {

/// What to do in one visit to the store.
struct write_job {
  std::vector<msg::register_node> registrations;
  std::vector<msg::forget_node> forgettings;
  std::optional<std::set<node_id>> followed;
  std::vector<msg::write_chain> chains;
  std::vector<msg::decoded_block> blocks;
  std::vector<mempool_change> mempools;
  std::vector<node_id> mempools_to_load;
  std::vector<msg::save_ledger> ledger;
  std::vector<msg::save_webhook> webhooks;
  /// The latest word of each follower.
  std::map<std::string, msg::chains_fed> fed;
  bool upkeep = false;
  /// Upkeep is not to wait for the store to be quiet.
  std::optional<request_id> settling;

  bool writes() const {
    return followed || !chains.empty() || !blocks.empty() || !mempools.empty();
  }
  bool empty() const {
    return !writes() && registrations.empty() && forgettings.empty() && mempools_to_load.empty() &&
           ledger.empty() && webhooks.empty() && fed.empty();
  }
};

struct write_outcome {
  /// Its blocks no longer have their contents.
  write_job job;
  std::vector<msg::node_registered> registered;
  std::vector<msg::node_forgotten> forgotten;
  storage::write_result written;
  msg::commit_summary summary;
  std::vector<msg::mempool_loaded> mempools_loaded;
  std::vector<node_progress> progress;
  std::vector<size_sample> sizes;
  std::optional<storage::disk_room> disk;
  bool more_upkeep = false;
  bool in_debt = false;
  bool pruning_due = false;
  background_work upgrade;
  std::exception_ptr failure;
};

write_outcome carry_out(write_job job, storage::writer& store) noexcept;

}  // namespace dovetail
