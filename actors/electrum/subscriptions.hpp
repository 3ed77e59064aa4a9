#pragma once

#include "actors/electrum/tip_follower.hpp"
#include "actors/electrum/watch_table.hpp"
#include "storage/electrum/spent_scripts.hpp"

namespace dovetail::electrum {

/// Keeps subscribers up to date.
///
/// 1. A commit is matched against the table once, and each value that it may have changed is read
///    once, whatever the number of clients.
/// 2. A tip is announced before any value that was read on it.
/// 3. A client that is sent a history which does not give the last status it was told is then told
///    the status again, changed or not.
/// 4. A value that the store cannot give yet is read again when it can. If reading it fails for
///    any other reason, its clients are disconnected, so that they do not wait in vain.
class subscriptions {
public:
  subscriptions(serve::desk& desk, client_list& clients);

  tip_follower& tip() { return tip_; }
  const tip_follower& tip() const { return tip_; }
  std::size_t watches() const { return table_.size(); }

  /// Throws `failure` past a limit.
  void subscribe(session& client, const request_ptr& asked, instant now);
  bool unsubscribe(session& client, const subject& what);
  void forget(client_id client, serve::address_id address, turn& current);

  /// Null unless the client subscribes to the script.
  const watch* watch_of(client_id client, const hash256& script);
  /// Rule 3.
  void history_sent(client_id client, const hash256& script, const std::string& status);

  void store_changed(const msg::store_changed& news);
  /// Any value may have changed.
  void lose_track();
  void tick(instant now);
  /// Hands stale values to the desk. Call it at the end of each turn.
  void refresh();

private:
  struct reading;
  struct spend_search;

  bool can_read(topic about) const;
  void read(const subject& what, const serve::read_order& order);
  void take(const subject& what, observation seen, instant now);
  void fail(const reading& tried, const read_failure& why, bool is_refresh, instant now);
  void notify(const subscriber& to, const subject& what, const std::string& value);
  void find_spends(spend_search search);
  void sweep_if_due(bool even_if_behind);

  serve::desk& desk_;
  client_list& clients_;
  tip_follower tip_;
  watch_table table_;
  /// Requests that wait for a reading.
  std::multimap<subject, request_ptr> unanswered_;
  std::size_t refreshing_ = 0;
  std::size_t searched_bytes_ = 0;
  bool wants_sweep_ = false;
  /// Some values were read, or could not be, while the chain was not conclusive.
  bool wants_sweep_when_conclusive_ = false;
};

}  // namespace dovetail::electrum
