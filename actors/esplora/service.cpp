#include "actors/esplora/service.hpp"

#include "actors/esplora/arguments.hpp"
#include "config/networks.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::esplora {
namespace {

refusal no_endpoint(std::string_view path, std::string_view cause = {}) {
  return {404, fmt::format("endpoint does not exist {}{}", in_quotes(path, 300), cause)};
}

/// The public servers, and so mempool.js, have short names for Bitcoin's networks.
std::string bitcoin_network_called(const std::string& name) {
  return name == "testnet" ? "btc-testnet3" : "btc-" + name;
}

}  // namespace

bool is_esplora_path(std::string_view path) {
  const auto parts = path_parts(path);
  return (!parts.empty() && parts[0] == "api") || (parts.size() > 1 && parts[1] == "api");
}

service::site::site(service& owner, const network& net)
    : desk{*owner.world_.reads, owner.post_},
      reads{desk, owner.later_, owner.world_.wall_clock},
      questions{owner.settings_.http, owner.fees_, owner.verdicts_} {
  desk.set_terms({.net = net,
                  .scan = owner.settings_.scan,
                  .allow_partial = owner.settings_.http.allow_partial});
}

service::service(const actor_setting& setting, serve::desk_address::events post,
                 http::fee_waits& fees, http::verdict_waits& verdicts, http::timers& later)
    : settings_{setting.plan.settings},
      world_{setting.world},
      post_{std::move(post)},
      fees_{fees},
      verdicts_{verdicts},
      later_{later},
      choices_{settings_.http.nodes} {}

void service::follow(const sync_status& status, turn& current) {
  for (const std::string& move : choices_.update(status, current.now()))
    current.info("Esplora now answers from node {}", move);
  for (const auto& [name, choice] : choices_.by_network()) {
    const network* net = config::find_network(name, settings_.networks);
    if (net == nullptr) continue;
    site& at = sites_.try_emplace(name, *this, *net).first->second;
    if (serving_terms terms = at.desk.terms();
        std::exchange(terms.node, choice.node()) != choice.node())
      at.desk.set_terms(std::move(terms));
    const auto node = std::ranges::find(status.nodes, choice.node(), &node_status::internal_id);
    if (node == status.nodes.end()) continue;
    at.is_syncing = node->is_syncing();
    if (node->history_complete && !at.is_syncing) at.reads.note_complete(current.now());
  }
}

service::site& service::site_named(std::string_view name, std::string_view path) {
  if (!name.empty()) {
    auto found = sites_.find(to_lower(name));
    if (found == sites_.end()) found = sites_.find(bitcoin_network_called(to_lower(name)));
    if (found != sites_.end()) return found->second;
  }
  // A network whose nodes were removed still counts. Otherwise `/api` would pass to another coin.
  if (name.empty() && sites_.size() == 1) return sites_.begin()->second;
  if (sites_.empty()) throw refusal{503, "the server has no node yet"};
  std::vector<std::string> prefixes;
  for (const auto& [network, at] : sites_) prefixes.push_back(fmt::format("/{}/api", network));
  const std::string choices = fmt::format("use {}", fmt::join(prefixes, " or "));
  // Clients take status 404 to mean that what they asked for does not exist.
  if (name.empty()) throw refusal{400, "this server follows several networks: " + choices};
  throw no_endpoint(path, ": this server does not follow that network; " + choices);
}

void service::serve(http::call from, turn& current) {
  const std::string_view path = from.asked->path();
  const auto parts = path_parts(path);
  const bool names_network = parts[0] != "api";
  const auto rest = std::span{parts}.subspan(names_network ? 2 : 1);
  try {
    site& at = site_named(names_network ? parts[0] : "", path);
    const route_match match = match_route(from.asked->method, rest);
    if (match.found != nullptr) return carry_out(at, match, std::move(from), current);
    if (!rest.empty() && rest[0] == "address-prefix") throw refusal{400, "address search disabled"};
    throw no_endpoint(path);
  } catch (const refusal& why) {
    from.respond(refused(why), current.now());
  }
}

void service::carry_out(site& at, const route_match& match, http::call from, turn& current) {
  const route& chosen = *match.found;
  from.respond = [&chosen, &use = at.uses[&chosen], began = current.now(),
                  respond = std::move(from.respond)](net::response reply, instant now) {
    ++use.requests;
    use.time += now - began;
    if (reply.status != 200) {
      ++use.errors;
    } else {
      reply.content_type = content_type_of(chosen.gives);
      if (chosen.is_fixed)
        reply.headers.emplace_back("Cache-Control", "public, max-age=31536000, immutable");
    }
    respond(std::move(reply), now);
  };
  try {
    if (const auto* action = std::get_if<node_action>(&chosen.action))
      return at.questions.serve(*action, from, at.desk.terms(), at.is_syncing, current);
    at.reads.serve(std::get<store_action>(chosen.action),
                   read_question(match, *from.asked, at.desk.terms().net, settings_.networks), from,
                   current.now());
  } catch (const refusal& why) {
    from.respond(refused(why), current.now());
  }
}

void service::finish(const msg::read_finished& finished, turn& current) {
  for (auto& [network, at] : sites_) at.desk.finish(finished, current);
}

void service::flush() {
  for (auto& [network, at] : sites_) at.desk.flush();
}

std::vector<http::esplora_load> service::load() const {
  std::vector<http::esplora_load> all;
  for (const auto& [network, at] : sites_) {
    auto& routes = all.emplace_back(http::esplora_load{network}).methods;
    for (const auto& [chosen, use] : at.uses) routes.emplace_back(use).method = chosen->path;
  }
  return all;
}

}  // namespace dovetail::esplora
