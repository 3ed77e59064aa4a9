#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "config/settings.hpp"
#include "messages/store_records.hpp"

namespace dovetail {
struct sync_status;
}

namespace dovetail::http {

/// Serves GraphQL, metrics, health and the status page, on its own threads and from its own
/// read-only connections. Every member may be called from any thread.
class server {
public:
  /// Is called from the server's threads, for a node that the last status showed as connected.
  using transaction_sender = std::function<void(node_id node, shared_bytes raw_transaction)>;

  /// Listens on `settings.http.listen` at once, or throws `std::runtime_error` saying why not.
  /// Port 0 takes any free one. The database is first opened when a request needs it.
  server(const config::settings& settings, transaction_sender send_transaction);
  /// Abandons running queries and closes every connection.
  ~server();

  config::endpoint address() const;
  void publish(const sync_status& status);
  /// Wakes the subscriptions. Cheap enough to call after every commit.
  void store_changed();
  nlohmann::json inspect() const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace dovetail::http
