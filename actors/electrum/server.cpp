#include "actors/electrum/server.hpp"

#include "actors/serve/origins.hpp"
#include "actors/shell/setting.hpp"
#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {
namespace {

/// How many `admin clients` lists.
constexpr std::size_t clients_described = 1'000;

template <class Value>
std::string as_json(const Value& value) {
  return (json_text{} << value).take();
}

}  // namespace

server::server(const config::electrum_settings& settings, serving_terms terms,
               const std::vector<node_spec>& nodes, const surroundings& world,
               serve::desk_address::events post, request_id& ids)
    : settings_{settings},
      choice_{terms.net.name, settings.nodes, nodes},
      desk_{*world.reads, std::move(post)},
      clients_{*world.allowances, [this](session& client) { reads_.resume(client); }},
      questions_{clients_, ids, settings, terms.net} {
  terms.node = choice_.node();
  desk_.set_terms(std::move(terms));
}

void server::hear(const net::event& event, net::server_port& port, std::string_view transport,
                  turn& current) {
  const client_id from = event.from;
  const auto open = [&](const std::string& peer, const std::string& address_key) {
    clients_.open({from,
                   {port, from, event.room.source()},
                   transport,
                   peer,
                   serve::address_of(address_key),
                   current.now()});
  };
  if (const auto* line = std::get_if<net::text>(&event.what)) {
    session* client = clients_.find(from);
    if (client == nullptr) return;
    for (const request_ptr& asked :
         clients_.admit(*client, parse_line(line->content, desk_.terms().net), line->content.size(),
                        current.now())) {
      try {
        carry_out(*client, asked, current);
      } catch (const failure& why) {
        clients_.refuse(*asked, why, current.now());
      }
    }
  } else if (const auto* opened = std::get_if<net::opened>(&event.what)) {
    open(opened->peer, opened->address_key);
  } else if (const auto* asked = std::get_if<net::request>(&event.what)) {
    if (!asked->wants_websocket) {
      return port.respond(from, {426,
                                 "This is an Electrum server: connect by WebSocket.\n",
                                 "text/plain",
                                 {{"Upgrade", "websocket"}}});
    }
    if (const auto why = serve::refuse_origin(*asked, settings_.origins, "electrum", port))
      return port.respond(from, {403, *why + '\n', "text/plain"});
    port.accept_websocket(from, "");
    open(asked->peer, asked->address_key);
  } else if (std::holds_alternative<net::drained>(event.what)) {
    clients_.drained(from);
  } else {
    leave(from, current);
  }
}

void server::leave(client_id client, turn& current) {
  const session* gone = clients_.find(client);
  if (gone == nullptr) return;
  const serve::read_owner owner = reads_of(*gone).owner;
  clients_.closed(client);
  subscriptions_.forget(client, owner.address, current);
  reads_.forget(client, current.now());
  desk_.withdraw(owner, current);
}

void server::carry_out(session& client, const request_ptr& asked, turn& current) {
  const auto answer = [&](std::string_view result) {
    clients_.answer(*asked, result, current.now());
  };
  asked->version = client.version;
  switch (asked->method->action) {
    case action::version:
      return answer(greet(client, *asked));
    case action::ping:
      return answer("null");
    case action::banner:
      return answer(as_json(json_string{settings_.banner.empty()
                                            ? fmt::format("Connected to {}", questions_.software())
                                            : settings_.banner}));
    case action::donation_address:
      return answer(as_json(json_string{settings_.donation_address}));
    case action::list_peers:
      return answer("[]");
    case action::add_peer:
      return answer("false");
    case action::script_hash:
      return answer(as_json(asked->hash));
    case action::subscribe:
      return subscriptions_.subscribe(client, asked, current.now());
    case action::unsubscribe:
      return answer(subscriptions_.unsubscribe(client, {asked->method->topic, asked->hash})
                        ? "true"
                        : "false");
    case action::features:
    case action::broadcast:
    case action::broadcast_package:
    case action::estimate_fee:
    case action::relay_fee:
    case action::mempool_info:
    case action::fee_histogram:
      return questions_.ask(asked, desk_.terms().node, current);
    default:
      return reads_.add(client, asked);
  }
}

std::string server::greet(session& client, const open_request& asked) {
  if (client.software) throw failure{error_code::refused, "server.version already sent"};
  const auto wanted =
      asked.versions.empty() ? std::vector{to_string(oldest_version)} : asked.versions;
  const auto lowest = parse_version(wanted.front());
  const auto highest = parse_version(wanted.back());
  const auto agreed = lowest && highest ? common_version(*lowest, *highest) : std::nullopt;
  if (!agreed) {
    const std::string why = fmt::format("Unsupported protocol version: this server has {} to {}",
                                        to_string(oldest_version), to_string(newest_version));
    asked.line->farewell = why;
    throw failure{error_code::refused, why};
  }
  client.software = asked.text;
  client.version = *agreed;
  // A client that names one version compares the answer with it as text.
  const std::string version = wanted.size() == 1 ? wanted.front() : to_string(*agreed);
  return (json_text{} << "[" << json_string{questions_.software()} << "," << json_string{version}
                      << "]")
      .take();
}

void server::finish(const msg::read_finished& finished, turn& current) {
  // The blocks that it awaits may have come already.
  if (desk_.finish(finished, current)) subscriptions_.tip().read_again();
}

void server::follow(const sync_status& status, turn& current) {
  const auto reason = choice_.update(status, current.now());
  if (!reason) return;
  if (choice_.node() == 0) {
    current.warn("Electrum has no node to answer from: {}", *reason);
    clients_.disconnect_all("the server has no node");
  } else {
    current.info("Electrum now answers from node {}: {}", choice_.name(), *reason);
  }
  serving_terms terms = desk_.terms();
  terms.node = choice_.node();
  desk_.set_terms(std::move(terms));
  desk_.release();
  subscriptions_.lose_track();
}

void server::store_changed(const msg::store_changed& news) {
  subscriptions_.store_changed(news);
  reads_.look_for_parents_again();
}

void server::tick(instant now) {
  subscriptions_.tick(now);
  questions_.tick(now);
  reads_.look_for_parents_again();
}

void server::end_turn() {
  subscriptions_.refresh();
  desk_.flush();
}

msg::electrum_load server::load() const {
  msg::electrum_load now = clients_.load();
  now.network = desk_.terms().net.name;
  return now;
}

nlohmann::json server::state(instant now) const {
  const msg::electrum_load load = this->load();
  const chain_state& chain = subscriptions_.tip().state();
  return {{"network", load.network},
          {"node", choice_.name()},
          {"tip_height", chain.tip.height},
          {"history_complete", chain.is_whole},
          {"connections", load.connections},
          {"subscriptions", load.subscriptions},
          {"watched", subscriptions_.watches()},
          {"unanswered", load.unanswered},
          {"reads_waiting", desk_.open()},
          {"notifications", load.notifications},
          {"clients", clients_.describe(clients_described, now)}};
}

}  // namespace dovetail::electrum
