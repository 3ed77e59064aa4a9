#pragma once

#include "storage/ledger/account_writer.hpp"
#include "storage/ledger_build/key_census.hpp"
#include "storage/ledger_build/workspace.hpp"

namespace dovetail::ledger {

/// Adds up one round's sorted events into accounts, and lists every key of the round.
class event_folder {
public:
  event_folder(workspace& space, account_writer& writer)
      : space_{space},
        writer_{writer},
        keys_{space.keys, space.progress.round},
        events_{space.events, space.progress.round} {}

  /// Works through about so many events and keys. Returns whether any are left.
  bool fold_some(storage::database& connection, const stack& below, std::int64_t records);
  double share_done() const { return keys_.share_read(); }

private:
  struct open_key {
    key listed = 0;
    key_census::count outputs;
  };

  void add(const event_record& event);
  void end_entry();
  void end_account();

  workspace& space_;
  account_writer& writer_;
  sorted_stream<key_count> keys_;
  sorted_stream<event_record> events_;
  std::optional<open_key> key_;
  std::optional<subject_tag> tag_;
  subject owner_;
  std::optional<account_entry> entry_;
  totals sums_;
};

}  // namespace dovetail::ledger
