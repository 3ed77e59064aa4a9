#pragma once

#include "actors/http/graphql_socket.hpp"
#include "actors/http/limits.hpp"
#include "actors/http/live_operation.hpp"
#include "actors/http/recent_commits.hpp"

namespace dovetail::http {

/// Every WebSocket and its operations. A subscription runs again when a commit touches what it
/// looked at, once it has rested and its client has taken the last results.
class subscription_hub {
public:
  subscription_hub(net::server_port& clients, serve::desk& desk, graphql_runs& runs,
                   serve::allowances& allowances, timers& later);

  void open(const call& upgrade, turn& current);
  void receive(client_id client, std::string_view text, turn& current);
  void drained(client_id client, turn& current);
  void closed(client_id client, turn& current);

  void store_changed(const std::shared_ptr<const commit_effect>& effect, turn& current);

  std::size_t operations() const { return operations_.used(); }
  /// Queries and mutations end with their first answer, and need no news of commits.
  bool wants_news() const { return wants_news_; }
  nlohmann::json state() const;

private:
  struct held_operation {
    live_operation operation;
    /// Tells it from any other that has had its id.
    request_id serial;
    std::size_t counted_bytes = 0;
    bool has_timer = false;
  };
  struct session {
    graphql_socket socket;
    std::string peer;
    serve::address_id address = 0;
    instant opened;
    std::map<std::string, held_operation> operations;
    std::size_t held_bytes = 0;
  };
  /// Names an operation across turns, in which it may end.
  struct handle {
    client_id client;
    std::string id;
    request_id serial;
  };

  held_operation* find(const handle& named);
  void keep_up(client_id client, turn& current);
  void begin(client_id client, graphql_socket::begin_operation asked, std::size_t size,
             turn& current);
  /// Returns false if the socket or the server is now over its limit.
  bool recount(session& owner, held_operation& counted);
  bool end(session& owner, const std::string& id, turn& current);
  void run_if_due(client_id client, const std::string& id, held_operation& one, turn& current);
  void deliver(const handle& named, live_operation::evaluation& back, const query_end& finished,
               std::uint64_t position, turn& current);

  net::server_port* clients_;
  serve::desk* desk_;
  graphql_runs* runs_;
  serve::allowances* allowances_;
  timers* later_;
  std::map<client_id, session> sessions_;
  recent_commits commits_;
  request_id next_serial_ = request_id::first();
  serve::quota sockets_;
  serve::quota operations_{limits::subscriptions};
  serve::quota memory_{limits::subscription_bytes};
  std::size_t running_ = 0;
  std::uint64_t runs_begun_ = 0;
  bool wants_news_ = false;
};

}  // namespace dovetail::http
