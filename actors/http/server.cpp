#include "actors/http/server.hpp"

#include <fmt/format.h>

#include "actors/http/graphql_route.hpp"
#include "actors/http/monitoring.hpp"
#include "actors/http/search_route.hpp"
#include "actors/http/subscriptions.hpp"
#include "status_page.hpp"

namespace dovetail::http {
namespace {

constexpr std::string_view graphql_path = "/v1/graphql";

response page_file(std::string_view text, std::string_view type) {
  return {200,
          std::string{text},
          fmt::format("text/{}; charset=utf-8", type),
          {{"Content-Security-Policy",
            "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"}}};
}

}  // namespace

struct server::state {
  state(const config::settings& settings, transaction_sender sender)
      : networks{settings.networks},
        send{std::move(sender)},
        options{settings.http.allow_partial, std::bind_front(&state::send_transaction, this)},
        wire{std::make_unique<transport>(settings.http.listen.value())},
        pool{settings.database, *wire},
        hub{*wire, pool, options} {
    wire->start({std::bind_front(&state::route, this),
                 graphql_path,
                 {modern_protocol, legacy_protocol},
                 std::bind_front(&subscription_hub::open, &hub)});
  }

  /// Jobs hold connections, and connections hold sessions of the hub.
  ~state() {
    wire->stop();
    pool.stop();
    wire.reset();
  }

  std::shared_ptr<const sync_status> latest() const {
    const std::lock_guard lock{mutex};
    return status;
  }

  server_load load() const {
    return {wire->connections(), hub.running,  pool.waiting(), requests,
            pool.finished(),     pool.slowed()};
  }

  std::optional<std::string> send_transaction(node_id id, shared_bytes raw) const {
    const auto now = latest();
    const auto node = std::ranges::find(now->nodes, id, &node_status::internal_id);
    if (node == now->nodes.end()) return "no running node has that node_internal_id";
    if (node->state == link_state::connecting || node->state == link_state::down) {
      return fmt::format("node {} is not connected", node->name);
    }
    send(id, std::move(raw));
    return {};
  }

  void route(request asked, const responder& respond) {
    ++requests;
    if (asked.path() == graphql_path)
      return serve_graphql(std::move(asked), respond, pool, options);
    if (asked.method != "GET") {
      auto refused =
          refusal(405, "bad-request", "only GET is allowed here; GraphQL is at /v1/graphql");
      refused.headers.emplace_back("Allow", "GET, HEAD");
      return respond(std::move(refused));
    }
    if (asked.path() == "/page/search") return serve_search(asked, respond, pool, networks);
    respond(from_memory(asked));
  }

  response from_memory(const request& asked) const {
    const auto path = asked.path();
    if (path == "/") return page_file(page::index_html, "html");
    if (path == "/page/style.css") return page_file(page::style_css, "css");
    if (path == "/page/script.js") return page_file(page::script_js, "javascript");
    if (path == "/page/status") {
      return {200,
              to_json(*latest()).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
    }
    if (path == "/metrics") return metrics(*latest(), load());
    if (path == "/healthz") return {200, "OK", "text/plain"};
    if (path != "/health") {
      return refusal(404, "not-found", "no such page: try /, /v1/graphql, /metrics or /health");
    }
    const auto needed = asked.parameter("require").value_or("tip");
    if (needed == "tip" || needed == "history") return health(*latest(), needed == "history");
    return refusal(400, "bad-request", "require is tip or history");
  }

  std::vector<network> networks;
  transaction_sender send;
  graphql::execution_options options;
  mutable std::mutex mutex;
  std::shared_ptr<const sync_status> status = std::make_shared<sync_status>();
  std::atomic<std::uint64_t> requests = 0;
  std::unique_ptr<transport> wire;
  query_pool pool;
  subscription_hub hub;
};

server::server(const config::settings& settings, transaction_sender send_transaction)
    : state_{std::make_unique<state>(settings, std::move(send_transaction))} {}

server::~server() = default;

config::endpoint server::address() const { return state_->wire->address(); }

void server::publish(const sync_status& status) {
  auto copy = std::make_shared<const sync_status>(status);
  const std::lock_guard lock{state_->mutex};
  state_->status = std::move(copy);
}

void server::store_changed() { ++state_->hub.store_version; }

nlohmann::json server::inspect() const {
  auto report = to_json(state_->load());
  report["address"] = to_string(address());
  return report;
}

}  // namespace dovetail::http
