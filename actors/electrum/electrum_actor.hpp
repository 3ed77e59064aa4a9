#pragma once

#include "actors/electrum/listening.hpp"
#include "actors/electrum/server.hpp"
#include "actors/serve/store_news.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail {

/// Serves the Electrum protocol, with a server for each network. Bytes are moved by the network's
/// thread and the store is read by the read pool; all else is decided here.
///
/// When it fails, its clients are told to try again, and the listeners keep new ones waiting.
class electrum_actor final : public actor_logic {
public:
  using accepts = msg::to_electrum;
  static constexpr duration tick_interval = 1s;

  explicit electrum_actor(const actor_setting& setting);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& ticked, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::status_report& report, turn& current);
  void handle(const msg::store_changed& changed, turn& current);
  void handle(const msg::client_event& news, turn& current);
  void handle(const msg::read_finished& finished, turn& current);
  template <listed_in<msg::node_answers> Answer>
  void handle(const Answer& answer, turn& current) {
    for (auto& server : servers_) server.questions().take(answer, current.now());
  }

private:
  const config::settings& settings_;
  std::vector<electrum::entrance> entrances_;
  const surroundings& world_;
  poster<accepts> post_;
  /// One for each entrance. They are opened at the start, so that no client comes before it.
  std::vector<std::shared_ptr<net::server_port>> ports_;
  serve::store_news news_;
  request_id ids_;
  std::deque<electrum::server> servers_;
  instant now_{};
};

}  // namespace dovetail
