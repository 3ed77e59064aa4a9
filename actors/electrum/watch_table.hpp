#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <map>
#include <set>

#include "storage/electrum/observation.hpp"

namespace dovetail::electrum {

struct subscriber {
  client_id client;
  /// As it was sent; null for a subscription by hash.
  std::unique_ptr<const std::string> address;
  /// Where the watch is in its client's list.
  std::uint32_t listed_at = 0;
  /// It is told the next value even if that is the same.
  bool is_owed = false;
};

/// One subject, however many clients subscribe to it. There are millions, so the members are in the
/// order that leaves no padding.
struct watch {
  /// Its value is empty until the first reading ends.
  [[no_unique_address]] observation last;
  bool is_stale = false;
  bool is_being_read = false;
  /// The table's counts when its last reading began.
  std::uint32_t sweeps = 0;
  std::uint32_t chain_changes = 0;
  std::uint32_t mempool_changes = 0;
  boost::container::small_vector<subscriber, 1> subscribers;
};

/// Who watches what, and which values must be read again. A watch has one reading at a time, so its
/// values come in order, and whatever touches it meanwhile brings another.
class watch_table {
public:
  /// Null if nobody watches it.
  watch* find(const subject& what);
  std::size_t size() const { return watches_.size(); }

  /// False if the client has this very subscription already.
  bool subscribe(client_id client, const subject& what, const std::string& address);
  /// Returns how many it had: a script may be subscribed to by hash and by address.
  std::size_t unsubscribe(client_id client, const subject& what);
  void forget(client_id client);

  void touch(const subject& what);
  void touch(std::span<const interest_key> keys);
  void chain_changed();
  void mempool_changed();
  /// Has everything read again, after whatever is touched.
  void sweep() { ++sweeps_; }

  std::optional<subject> next_stale();
  /// Returns the memo for the reading.
  std::shared_ptr<const status_memo> begin_reading(const subject& what);
  /// With nothing, the old value stands. This may be the end of the watch.
  void end_reading(const subject& what, std::optional<observation> seen);

private:
  using watch_map = std::map<subject, watch>;
  using place = watch_map::iterator;

  void touch(place at);
  void touch_all(const std::set<subject>& subjects);
  void set_dependence(place at, dependence now);
  std::size_t remove(client_id client, place at);
  void erase_if_unused(place at);
  std::optional<subject> next_to_sweep();

  std::uint8_t& count_near(interest_key key) { return key_counts_[key % key_counts_.size()]; }

  watch_map watches_;
  /// Nearly all of a block's keys are unwatched, and this says so in one read where the map takes
  /// twenty. A count that reaches its top stays there.
  std::vector<std::uint8_t> key_counts_ = std::vector<std::uint8_t>(std::size_t{1} << 23U);
  /// Each once for a client.
  std::map<client_id, std::vector<place>> by_client_;
  std::deque<subject> stale_;
  std::set<subject> on_chain_;
  std::set<subject> on_mempool_;
  std::uint32_t chain_changes_ = 0;
  std::uint32_t mempool_changes_ = 0;
  std::uint32_t sweeps_ = 0;
  /// The count when the last lap of the table began, and where it has got to if it is under way.
  std::uint32_t swept_ = 0;
  std::optional<subject> sweep_from_;
};

}  // namespace dovetail::electrum
