#include "actors/http/http_actor.hpp"

#include "actors/esplora/openapi.hpp"
#include "actors/http/graphql_route.hpp"
#include "actors/http/listening.hpp"
#include "actors/serve/origins.hpp"

namespace dovetail {
namespace {

constexpr std::string_view graphql_path = "/v1/graphql";

std::set<node_id> nodes_behind(const sync_status& status) {
  std::set<node_id> behind;
  for (const auto& node : status.nodes) {
    if (node.behind) behind.insert(node.internal_id);
  }
  return behind;
}

double points_for(const std::string& body) {
  return serve::allowances::points_per_byte * static_cast<double>(body.size());
}

net::header_list preflight_headers(const http::request& asked) {
  return {{"Access-Control-Allow-Methods", "GET, POST, OPTIONS"},
          {"Access-Control-Allow-Headers", asked.header("access-control-request-headers")},
          {"Access-Control-Max-Age", "86400"}};
}

}  // namespace

http_actor::http_actor(const actor_setting& setting)
    : settings_{setting.plan.settings.http},
      allowances_{*setting.world.allowances},
      clients_{setting.world.serve_http(setting.poster_for<http_actor>())},
      desk_{*setting.world.reads, setting.poster_for<http_actor>()},
      payments_{*clients_, desk_, later_, setting.plan.settings},
      wallets_{desk_, later_, allowances_, setting.plan.settings},
      page_{desk_, fees_, setting.plan.settings.networks},
      esplora_{setting, setting.poster_for<http_actor>(), fees_, verdicts_, later_} {}

void http_actor::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  news_.keep_for(payments_.count() + (hub_.wants_news() ? 1 : 0), current);
  desk_.flush();
  esplora_.flush();
}

void http_actor::handle(const msg::start& started, turn& /*current*/) {
  verdicts_.begin(started.incarnation);
  fees_.begin(started.incarnation);
}

void http_actor::handle(const msg::actor_restarted& restarted, turn& current) {
  news_.renew_after(restarted, current);
}

void http_actor::handle(const msg::status_report& report, turn& current) {
  // A tip grows old without any commit, and that changes answers too.
  const bool standings_differ = nodes_behind(*status_) != nodes_behind(*report.status.value);
  status_ = report.status.value;
  payments_.follow(*status_, current);
  esplora_.follow(*status_, current);
  wallets_.follow(*status_, current.now());
  if (!standings_differ) return;
  hub_.store_changed(std::make_shared<const commit_effect>(commit_effect{.everything = true}),
                     current);
}

void http_actor::handle(const msg::store_changed& changed, turn& current) {
  hub_.store_changed(changed.effect.value, current);
  payments_.store_changed(current);
}

void http_actor::handle(const msg::read_finished& finished, turn& current) {
  desk_.finish(finished, current);
  esplora_.finish(finished, current);
}

void http_actor::handle(const msg::retry_due& due, turn& current) { later_.fire(due, current); }

void http_actor::handle(const msg::client_event& news, turn& current) {
  const net::event& event = *news.event.value;
  if (std::holds_alternative<net::request>(event.what)) {
    admit(news.event.value, current);
  } else if (const auto* text = std::get_if<net::text>(&event.what)) {
    hub_.receive(event.from, text->content, current);
  } else if (std::holds_alternative<net::drained>(event.what)) {
    hub_.drained(event.from, current);
    payments_.drained(event.from, current);
  } else if (std::holds_alternative<net::closed>(event.what)) {
    hub_.closed(event.from, current);
    payments_.closed(event.from);
  }
}

void http_actor::admit(const std::shared_ptr<const net::event>& event, turn& current) {
  const auto& asked = std::get<net::request>(event->what);
  const client_id client = event->from;
  requests_ += asked.wants_websocket ? 0 : 1;
  // A page that may not call this server still has to load, to show the line that would let it.
  if (auto file = asked.method == "GET" ? http::page_file(asked.path()) : std::nullopt)
    return clients_->respond(client, std::move(*file));
  const bool is_esplora = esplora::is_esplora_path(asked.path());
  const auto refusal = [is_esplora](unsigned status, const char* code, const std::string& why) {
    return is_esplora ? esplora::refused(status, why) : http::refusal(status, code, why);
  };
  if (const auto why = serve::refuse_origin(asked, settings_.origins, "http", *clients_))
    return clients_->respond(client, refusal(403, "forbidden-origin", *why));

  const serve::address_id address = serve::address_of(asked.address_key);
  auto respond = [this, client, address, origin = asked.header("origin")](http::response answer,
                                                                          instant now) {
    allowances_.spend(address, points_for(answer.body), now);
    answer.headers.emplace_back("Vary", "Origin");
    if (!origin.empty()) answer.headers.emplace_back("Access-Control-Allow-Origin", origin);
    clients_->respond(client, std::move(answer));
  };
  if (asked.method == "OPTIONS")
    return respond({.status = 204, .headers = preflight_headers(asked)}, current.now());
  // Probes and scrapers are answered from memory, and must see an address that is asking too much.
  const bool is_limited =
      is_esplora || asked.path().starts_with("/v1/") || asked.path().starts_with("/page/");
  const double left = allowances_.spend(address, 1 + points_for(asked.body), current.now());
  if (left < 0 && is_limited) {
    clients_->note(net::shut_out::address_rate, fmt::format("{} is asking too much over HTTP; {}",
                                                            asked.peer, net::address_cure));
    auto refused =
        refusal(429, graphql::code::server_busy, "this address is asking too much: slow down");
    refused.headers.emplace_back(
        "Retry-After",
        std::to_string(std::lround(1 - left / serve::allowances::points_per_second)));
    return respond(std::move(refused), current.now());
  }
  // The request keeps its event alive, and with it its share of the network's budget.
  http::call from{client, {event, &asked}, address, event->room.source(), std::move(respond)};
  is_esplora ? esplora_.serve(std::move(from), current) : route(std::move(from), current);
}

void http_actor::route(http::call from, turn& current) {
  const http::request& asked = *from.asked;
  if (asked.path() == graphql_path) {
    return asked.wants_websocket ? hub_.open(from, current)
                                 : serve_graphql(std::move(from), runs_, current.now());
  }
  if (asked.path() == http::payments_path) return payments_.open(std::move(from), current);
  if (asked.path() == http::wallet_route::path) return wallets_.serve(from, current);
  if (asked.method != "GET") {
    return from.respond(
        http::wrong_method("bad-request", "only GET is allowed here; GraphQL is at /v1/graphql",
                           "GET, HEAD"),
        current.now());
  }
  if (!page_.serve(from, *status_, current)) from.respond(from_memory(asked), current.now());
}

http::response http_actor::from_memory(const http::request& asked) const {
  const auto path = asked.path();
  const sync_status& status = *status_;
  if (path == "/metrics")
    return metrics(status, load(), clients_->load().shut_outs, electrum_, esplora_.load());
  if (path == esplora::openapi_path) return {200, esplora::openapi_text()};
  if (path == "/healthz") return {200, "OK", "text/plain"};
  if (path != "/health") {
    return http::refusal(404, "not-found",
                         "no such page: try /, /api/blocks, /v1/graphql, /v1/payments, /v1/wallet, "
                         "/v1/openapi.json, /metrics or /health");
  }
  const auto needed = asked.parameter("require").value_or("tip");
  if (needed == "tip" || needed == "history") return http::health(status, needed == "history");
  return http::refusal(400, "bad-request", "require is tip or history");
}

http::server_load http_actor::load() const {
  const net::listener_load clients = clients_->load();
  const serve::read_load reads = desk_.load();
  return {.connections = clients.connections,
          .subscriptions = hub_.operations(),
          .payment_streams = payments_.count(),
          .queries_waiting = reads.waiting,
          .requests = requests_,
          .queries = reads.finished,
          .slow_queries = reads.slowed,
          .buffered_bytes = clients.buffered_bytes};
}

nlohmann::json http_actor::state() const {
  nlohmann::json report = to_json(load());
  report["address"] = clients_->address();
  report["payment_stream_bytes"] = payments_.size_bytes();
  report.update(hub_.state());
  return report;
}

std::unique_ptr<actor_logic> make_http(const actor_setting& setting) {
  return std::make_unique<http_actor>(setting);
}

}  // namespace dovetail
