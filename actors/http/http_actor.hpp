#pragma once

#include "actors/esplora/service.hpp"
#include "actors/http/monitoring.hpp"
#include "actors/http/page_routes.hpp"
#include "actors/http/payment_streams.hpp"
#include "actors/http/subscription_hub.hpp"
#include "actors/http/wallet_route.hpp"
#include "actors/serve/store_news.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail {

/// Serves GraphQL, Esplora, payments, metrics, health and the page. Bytes are moved by the
/// network's thread and queries are run by the read pool; all else is decided here.
///
/// When it fails, its ports go with it: every client is told to try again, and the listener keeps
/// new ones waiting for the next.
class http_actor final : public actor_logic {
public:
  using accepts = msg::to_http;

  explicit http_actor(const actor_setting& setting);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::status_report& report, turn& current);
  void handle(const msg::store_changed& changed, turn& current);
  void handle(const msg::client_event& news, turn& current);
  void handle(const msg::read_finished& finished, turn& current);
  void handle(const msg::retry_due& due, turn& current);
  void handle(const msg::broadcast_result& result, turn& current) {
    verdicts_.finish(result, current);
  }
  void handle(const msg::electrum_report& report, turn& /*current*/) {
    electrum_ = *report.servers.value;
  }
  void handle(const msg::package_result& result, turn& current) {
    verdicts_.finish(result, current);
  }
  void handle(const msg::fee_estimated& answer, turn& current) { fees_.finish(answer, current); }
  void handle(const msg::policy_described& answer, turn& current) { fees_.finish(answer, current); }
  void handle(const msg::mempool_measured& answer, turn& current) { fees_.finish(answer, current); }

private:
  /// Answers what needs no route: files, preflights, and requests that are not let in.
  void admit(const std::shared_ptr<const net::event>& event, turn& current);
  void route(http::call from, turn& current);
  http::response from_memory(const http::request& asked) const;
  http::server_load load() const;

  const config::http_settings& settings_;
  serve::allowances& allowances_;
  std::shared_ptr<net::server_port> clients_;
  std::shared_ptr<const sync_status> status_ = std::make_shared<const sync_status>();
  http::timers later_;
  serve::desk desk_;
  serve::store_news news_;
  http::verdict_waits verdicts_{allowances_, *clients_, later_};
  http::fee_waits fees_{later_};
  http::graphql_runs runs_{desk_, verdicts_, later_, settings_.allow_partial};
  http::subscription_hub hub_{*clients_, desk_, runs_, allowances_, later_};
  http::payment_streams payments_;
  http::wallet_route wallets_;
  http::page_routes page_;
  esplora::service esplora_;
  std::vector<msg::electrum_load> electrum_;
  std::uint64_t requests_ = 0;
};

}  // namespace dovetail
