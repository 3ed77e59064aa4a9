#include "actors/electrum/electrum_actor.hpp"

namespace dovetail {

electrum_actor::electrum_actor(const actor_setting& setting)
    : settings_{setting.plan.settings},
      entrances_{electrum::entrances_of(settings_)},
      world_{setting.world},
      post_{setting.poster_for<electrum_actor>()} {}

void electrum_actor::receive(const message& body, turn& current) {
  now_ = current.now();
  dispatch(*this, body, current);
  for (auto& server : servers_) server.end_turn();
}

void electrum_actor::handle(const msg::start& started, turn& current) {
  ids_ = request_id::first(started.incarnation);
  for (const config::electrum_settings& own : settings_.electrum) {
    const auto& nodes = settings_.nodes;
    const auto any = own.nodes.empty() ? nodes.begin()
                                       : std::ranges::find(nodes, own.nodes.front(),
                                                           &config::node_settings::name);
    const serving_terms terms{.net = any->network,
                              .scan = settings_.scan,
                              .allow_partial = own.allow_partial,
                              .may_wait = true};
    servers_.emplace_back(own, terms, started.nodes, world_, post_, ids_);
  }
  ports_ = world_.serve_electrum(post_);
  news_.keep_for(servers_.size(), current);
  current.after(*this, tick_interval, msg::tick{});
}

void electrum_actor::handle(const msg::tick& /*ticked*/, turn& current) {
  std::vector<msg::electrum_load> loads;
  for (auto& server : servers_) {
    server.tick(current.now());
    loads.push_back(server.load());
  }
  for (std::size_t at = 0; at < ports_.size(); ++at) {
    std::int64_t& expiry = loads[entrances_[at].server].certificate_expiry;
    expiry = std::max(expiry, ports_[at]->load().certificate_expiry);
  }
  current.send(to::http, msg::electrum_report{{std::make_shared<const decltype(loads)>(loads)}});
  current.after(*this, tick_interval, msg::tick{});
}

void electrum_actor::handle(const msg::actor_restarted& restarted, turn& current) {
  news_.renew_after(restarted, current);
}

void electrum_actor::handle(const msg::status_report& report, turn& current) {
  for (auto& server : servers_) server.follow(*report.status.value, current);
}

void electrum_actor::handle(const msg::store_changed& changed, turn& /*current*/) {
  for (auto& server : servers_) server.store_changed(changed);
}

void electrum_actor::handle(const msg::client_event& news, turn& current) {
  const electrum::entrance& way_in = entrances_.at(news.listener);
  servers_.at(way_in.server)
      .hear(*news.event.value, *ports_.at(news.listener), way_in.transport, current);
}

void electrum_actor::handle(const msg::read_finished& finished, turn& current) {
  for (auto& server : servers_) server.finish(finished, current);
}

nlohmann::json electrum_actor::state() const {
  auto servers = nlohmann::json::array();
  for (const auto& server : servers_) servers.push_back(server.state(now_));
  for (std::size_t at = 0; at < ports_.size(); ++at) {
    servers[entrances_[at].server]["addresses"].push_back(
        fmt::format("{}://{}", entrances_[at].transport, ports_[at]->address()));
  }
  return {{"servers", servers}};
}

std::unique_ptr<actor_logic> make_electrum(const actor_setting& setting) {
  return std::make_unique<electrum_actor>(setting);
}

}  // namespace dovetail
