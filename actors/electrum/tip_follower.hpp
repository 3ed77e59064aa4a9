#pragma once

#include <set>

#include "actors/electrum/client_list.hpp"
#include "actors/serve/desk.hpp"
#include "storage/follow/served_chain.hpp"

namespace dovetail::electrum {

/// The server's own reads take turns as those of connections do.
namespace own_reads {
constexpr serve::read_order numbered(std::uint64_t number) {
  return {{0, UINT64_MAX - number}, serve::read_lane::subscriptions, limits::read_time};
}
inline constexpr serve::read_order tip = numbered(0);
inline constexpr serve::read_order spends = numbered(1);
inline constexpr serve::read_order watches = numbered(2);
}  // namespace own_reads

inline serve::read_order reads_of(const session& client) {
  return {{client.address, client.id.value}, serve::read_lane::requests, limits::read_time};
}

/// Knows the state of the served chain, and tells header subscribers of each new tip.
///
/// 1. A chain that was caught up is given `node_choice::arrival_time` to be so again, during which
/// reads wait
///    for its blocks. So no client sees a reorganisation or a jump half done.
/// 2. One that has no header yet is given as long.
class tip_follower {
public:
  using action = std::function<void(turn&)>;

  /// `on_read` is called after each reading of the state.
  tip_follower(serve::desk& desk, client_list& clients, std::function<void()> on_read)
      : desk_{desk}, clients_{clients}, on_read_{std::move(on_read)} {}

  /// As last read.
  const chain_state& state() const { return state_; }
  void read_again();
  void tick(instant now);

  /// Does `next` once subscribers have been told of a tip that is read from now on. That is no
  /// older than the one that any earlier read saw.
  void after_next_reading(action next);

  void subscribe(const session& client, const request_ptr& asked, instant now);
  bool unsubscribe(client_id client) { return subscribers_.erase(client) > 0; }

private:
  struct reading {
    chain_state state;
    std::string tip;
  };

  void take(reading read, turn& current);
  void judge_patience(instant now);

  serve::desk& desk_;
  client_list& clients_;
  std::function<void()> on_read_;
  chain_state state_;
  /// As JSON text; empty until there is one.
  std::string tip_;
  bool is_reading_ = false;
  bool is_stale_ = false;
  bool has_failed_ = false;
  bool was_caught_up_ = false;
  std::optional<instant> behind_since_;
  /// For a reading that has yet to begin.
  std::vector<action> held_;
  std::set<client_id> subscribers_;
};

}  // namespace dovetail::electrum
