#include "actors/http/monitoring.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace dovetail::http {
namespace {

/// By Prometheus's convention, a name that ends in `_total` is a counter's.
class exposition {
public:
  explicit exposition(const sync_status& status) : status_{status} {}

  prometheus::ClientMetric& add(const std::string& name, const char* help, auto value) {
    return sample(family(name, help), value);
  }

  void per_node(const std::string& name, const char* help, auto read) {
    auto& each = family("node_" + name, help);
    for (const auto& node : status_.nodes) {
      sample(each, std::invoke(read, node)).label = {{"node", node.name},
                                                     {"network", node.network}};
    }
  }

  void per_server(std::span<const msg::electrum_load> servers, const std::string& name,
                  const char* help, auto read) {
    auto& each = family("electrum_" + name, help);
    for (const auto& server : servers)
      sample(each, std::invoke(read, server)).label = {{"network", server.network}};
  }

  /// The requests, errors and time of each of a protocol's methods or routes.
  void per_method(const auto& servers, const std::string& protocol, const char* label) {
    using use = msg::method_use;
    const auto add_family = [&](const char* name, const char* help, auto read) {
      auto& each = family(protocol + name, help);
      for (const auto& server : servers) {
        for (const use& one : server.methods) {
          sample(each, std::invoke(read, one)).label = {{"network", server.network},
                                                        {label, one.method}};
        }
      }
    };
    add_family("_requests_total", "Requests answered.", &use::requests);
    add_family("_errors_total", "Requests answered with an error.", &use::errors);
    add_family("_request_seconds_total", "Time from requests to their answers.",
               [](const use& each) { return std::chrono::duration<double>{each.time}.count(); });
  }

  void per_webhook(const std::string& name, const char* help, auto read) {
    auto& each = family("webhook_" + name, help);
    for (const auto& hook : status_.webhooks)
      sample(each, std::invoke(read, hook)).label = {{"webhook", hook.name}};
  }

  void webhook_errors() {
    auto& each = family("webhook_last_error", "Its last error, in a label; 0 once it has passed.");
    for (const auto& hook : status_.webhooks) {
      if (hook.last_error.empty()) continue;
      sample(each, hook.problem == hook.last_error).label = {{"webhook", hook.name},
                                                             {"error", hook.last_error}};
    }
  }

  void per_cause(const net::shut_out_counts& counts) {
    auto& each = family("clients_shut_out_total", "Clients and requests that were turned away.");
    for (std::size_t at = 0; at < counts.size(); ++at)
      sample(each, counts.at(at)).label = {
          {"cause", boost::describe::enum_to_string(static_cast<net::shut_out>(at), "")}};
  }

  std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

private:
  prometheus::MetricFamily& family(const std::string& name, const char* help) {
    using enum prometheus::MetricType;
    families_.push_back({"dovetail_" + name, help, name.ends_with("_total") ? Counter : Gauge});
    return families_.back();
  }

  static prometheus::ClientMetric& sample(prometheus::MetricFamily& parent, auto value) {
    auto& added = parent.metric.emplace_back();
    added.counter.value = added.gauge.value = static_cast<double>(value);
    return added;
  }

  const sync_status& status_;
  std::vector<prometheus::MetricFamily> families_;
};

double or_nan(std::optional<std::int64_t> value) {
  return value ? static_cast<double>(*value) : std::numeric_limits<double>::quiet_NaN();
}

void add_electrum_metrics(exposition& out, std::span<const msg::electrum_load> servers) {
  using load = msg::electrum_load;
  out.per_server(servers, "connections", "Open Electrum connections.", &load::connections);
  out.per_server(servers, "subscriptions",
                 "Subscriptions to scripts, transactions and double-spend proofs.",
                 &load::subscriptions);
  out.per_server(servers, "unanswered_requests", "Requests under way.", &load::unanswered);
  out.per_server(servers, "notifications_total", "Notifications sent.", &load::notifications);
  out.per_server(servers, "certificate_expiry_timestamp_seconds",
                 "When the certificate expires; NaN without TLS.", [](const load& each) {
                   return or_nan(each.certificate_expiry > 0
                                     ? std::optional{each.certificate_expiry}
                                     : std::nullopt);
                 });
  out.per_method(servers, "electrum", "method");
}

void add_node_metrics(exposition& out) {
  using node = node_status;
  out.per_node("up", "Whether the node is connected and its tip is known.",
               [](const node& each) { return each.state == link_state::ready; });
  out.per_node("stalled", "Whether the node is leaving requests unanswered.", &node::stalled);
  out.per_node("following_tip", "Whether the node is up and current, and its tip is saved.",
               &node::following_tip);
  out.per_node("behind", "Whether the node's tip is old, or far under another node's.",
               &node::behind);
  out.per_node("out_of_touch", "Whether the node has fallen silent.", &node::out_of_touch);
  out.per_node("catching_up", "Whether the node is rebuilding a chain that it had.",
               &node::catching_up);
  out.per_node("syncing", "Whether the node is in its first sync or catching up.",
               &node::is_syncing);
  out.per_node("tip_age_seconds", "The age of the node's tip by its timestamp; NaN if unknown.",
               [](const node& each) { return or_nan(each.tip_age_seconds); });
  out.per_node("history_complete", "Whether every block from floor to tip is saved.",
               &node::history_complete);
  out.per_node("tip_height", "The height of the node's best header.", &node::tip_height);
  out.per_node("settled_height", "The highest block that the ledger covers.",
               &node::settled_height);
  out.per_node("pruned_height",
               "The highest block that the node has deleted; NaN without prune_behind.",
               [](const node& each) {
                 return each.prune_behind ? each.prune_behind->pruned_height : std::nan("");
               });
  out.per_node(
      "prune_blocked", "Whether prune_behind is set and cannot go on.",
      [](const node& each) { return each.prune_behind && !each.prune_behind->problem.empty(); });
  out.per_node("heads_height", "The height of the heads scanner.", &node::heads_height);
  out.per_node("tails_height", "The height of the tails scanner.", &node::tails_height);
  out.per_node("saved_blocks", "Blocks of the node's chain that are saved.", &node::blocks_saved);
  out.per_node("missing_blocks", "Blocks from floor to tip that are not saved.",
               [](const node& each) { return each.blocks_total - each.blocks_saved; });
  out.per_node("gaps", "Ranges of blocks that no node can serve.",
               [](const node& each) { return each.gaps.size(); });
  out.per_node("download_bytes_per_second", "What came from the node in the last second.",
               &node::bytes_per_second);
  out.per_node("pending_downloads", "Blocks requested from the node.", &node::pending_downloads);
  out.per_node("mempool_transactions", "Transactions in the node's mempool.",
               &node::mempool_transactions);
}

void add_feed_metrics(exposition& out, const feed_status& feed) {
  using enum feed_state;
  out.add("postgres_up", "Whether the feed's last step succeeded.",
          feed.state != connecting && feed.state != failing);
  out.add("postgres_standby", "Whether another Dovetail feeds the database.",
          feed.state == standby);
  out.add("postgres_following", "Whether history is loaded and indexed, and this Dovetail feeds.",
          feed.state == following);
  out.add("postgres_lag_blocks", "Saved blocks that PostgreSQL lacks; NaN if unknown.",
          or_nan(feed.blocks_behind));
  out.add("postgres_lag_seconds", "For how long PostgreSQL has lacked something that is stored.",
          feed.lag_seconds);
  out.add("postgres_transactions_total", "Transactions written to PostgreSQL in this run.",
          feed.transactions_written);
  out.add("postgres_failures_total", "Steps of the feed that failed.", feed.failures);
  if (feed.last_error.empty()) return;
  out.add("postgres_last_error", "The feed's last error, in a label; 0 once it has passed.",
          !feed.problem.empty())
      .label = {{"error", feed.last_error}};
}

void add_webhook_metrics(exposition& out) {
  using hook = webhook_status;
  out.per_webhook("up", "Whether nothing keeps the webhook from reading and delivering.",
                  [](const hook& each) { return each.problem.empty(); });
  out.per_webhook("lag_blocks", "Blocks that are not wholly delivered; NaN if unknown.",
                  [](const hook& each) { return or_nan(each.blocks_behind); });
  out.per_webhook("lag_seconds", "The age of the oldest event that waits.", &hook::lag_seconds);
  out.per_webhook("waiting_events", "Events that are queued.", &hook::waiting);
  out.per_webhook("deliveries_total", "Events delivered in this run.", &hook::delivered);
  out.per_webhook("failures_total", "Requests and reads that failed.", &hook::failures);
  out.webhook_errors();
}

}  // namespace

response health(const sync_status& status, bool needs_history) {
  const bool following = on_every_network(status, &node_status::following_tip);
  const bool complete = on_every_network(status, &node_status::history_complete);
  auto nodes = graphql::json::array();
  for (const auto& node : status.nodes) {
    nodes.push_back({{"name", node.name},
                     {"network", node.network},
                     {"state", boost::describe::enum_to_string(node.state, "")},
                     {"following_tip", node.following_tip},
                     {"history_complete", node.history_complete},
                     {"tip_height", node.tip_height},
                     {"blocks_missing", node.blocks_total - node.blocks_saved},
                     {"behind", node.behind},
                     {"out_of_touch", node.out_of_touch},
                     {"catching_up", node.catching_up},
                     {"tip_age_seconds", node.tip_age_seconds ? graphql::json(*node.tip_age_seconds)
                                                              : graphql::json{}}});
  }
  graphql::json body{
      {"following_tip", following}, {"history_complete", complete}, {"nodes", nodes}};
  if (status.postgres) body["postgres"] = to_json(*status.postgres);
  return {following && (complete || !needs_history) ? 200U : 503U, graphql::to_text(body)};
}

response metrics(const sync_status& status, const server_load& load,
                 const net::shut_out_counts& shut_outs,
                 std::span<const msg::electrum_load> electrum,
                 std::span<const esplora_load> esplora) {
  exposition out{status};
  out.add("uptime_seconds", "Time since this run began.", status.uptime_seconds);
  out.add("paused", "Whether the sync is paused.", status.paused);
  out.add("written_blocks_total", "Blocks saved in this run.", status.blocks_written);
  out.add("written_bytes_total", "Bytes of blocks saved in this run.", status.bytes_written);
  const auto& buffer = status.buffer;
  out.add("buffer_target_bytes", "The block buffer's target size.", buffer.target_bytes);
  out.add("buffer_held_bytes", "Blocks waiting to be saved.", buffer.held_bytes);
  out.add("buffer_reserved_bytes", "Space kept for requested blocks.", buffer.reserved_bytes);
  out.add("buffer_peak_bytes", "The most held and reserved at once.", buffer.peak_bytes);
  out.add("buffer_dropped_blocks_total", "Blocks dropped for lack of space.",
          buffer.blocks_dropped);
  const auto share_left = [](const background_work& work) {
    return work.doing.empty() ? 0 : 1 - work.percent / 100.0;
  };
  out.add("ledger_remaining_ratio", "The share of the ledger's largest job that is still to do.",
          share_left(status.ledger));
  out.add("ledger_failing", "Whether a problem keeps the ledger from being built.",
          !status.ledger.problem.empty());
  out.add("upgrade_remaining_ratio", "The share of an older file that is still to be upgraded.",
          share_left(status.upgrade));
  out.add("store_size_bytes", "The size of the database file.", status.disk.file_bytes);
  out.add("disk_free_bytes", "The free space on the database's disk.", status.disk.free_bytes);
  out.add("disk_reserve_bytes", "The free space at which old blocks and the ledger wait.",
          status.disk.reserve_bytes);
  add_node_metrics(out);
  if (status.postgres) add_feed_metrics(out, *status.postgres);
  if (!status.webhooks.empty()) add_webhook_metrics(out);
  out.add("http_connections", "Open HTTP and WebSocket connections.", load.connections);
  out.add("client_buffered_bytes", "Bytes on their way from or to clients.", load.buffered_bytes);
  out.add("http_requests_total", "HTTP requests received.", load.requests);
  out.add("subscriptions", "Operations running over WebSocket.", load.subscriptions);
  out.add("payment_streams", "Open streams of payments.", load.payment_streams);
  out.add("queries_waiting", "Reads of all protocols that wait for a thread.",
          load.queries_waiting);
  out.add("queries_total", "Reads of all protocols that have ended.", load.queries);
  out.add("slow_queries_total", "Reads moved to the slow lane.", load.slow_queries);
  out.per_cause(shut_outs);
  if (!electrum.empty()) add_electrum_metrics(out, electrum);
  out.per_method(esplora, "esplora", "route");
  return {200, out.text(), "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace dovetail::http
