#pragma once

#include "actors/http/timers.hpp"
#include "actors/net/port.hpp"
#include "actors/serve/allowances.hpp"

namespace dovetail::http {

/// Sends clients' transactions to the broadcaster, within each address's allowance, and gives every
/// one exactly one outcome.
class verdict_waits {
public:
  using taker = std::function<void(const broadcast_outcome&, turn&)>;
  using package_taker = std::function<void(const msg::package_result&, turn&)>;

  verdict_waits(serve::allowances& allowances, net::server_port& clients, timers& later)
      : allowances_{&allowances}, clients_{&clients}, later_{&later} {}

  /// So that a verdict meant for an earlier life of the actor matches nothing.
  void begin(std::int32_t incarnation) { next_ = request_id::first(incarnation); }

  /// `take` may be called before this returns.
  void send(serve::address_id address, node_id node, const shared_bytes& raw, taker take,
            turn& current);
  void finish(const msg::broadcast_result& result, turn& current);

  /// The same for a package, whose `asker` and `request` this fills in.
  void send(serve::address_id address, msg::package_request package, package_taker take,
            turn& current);
  void finish(const msg::package_result& result, turn& current);

private:
  template <class Taker>
  using awaited = std::map<request_id, std::pair<Taker, serve::allowances::broadcast_place>>;

  /// Null if the address has had its share.
  serve::allowances::broadcast_place take_place(serve::address_id address,
                                                std::span<const shared_bytes> transactions,
                                                instant now);

  serve::allowances* allowances_;
  net::server_port* clients_;
  timers* later_;
  request_id next_ = request_id::first();
  awaited<taker> awaited_;
  awaited<package_taker> awaited_packages_;
};

}  // namespace dovetail::http
