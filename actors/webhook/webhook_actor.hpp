#pragma once

#include "actors/serve/store_news.hpp"
#include "actors/webhook/endpoint.hpp"

namespace dovetail {

/// Runs every `[[webhook]]`. They share only the desk, so none waits for another's receiver.
class webhook_actor final : public actor_logic {
public:
  using accepts = msg::to_webhook;

  /// How often the address files are looked at, and the status is told.
  static constexpr duration tick_interval = 500ms;

  explicit webhook_actor(const actor_setting& setting);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override { return {{"webhooks", to_json(statuses())}}; }

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::retry_due& due, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::store_changed& news, turn& current);
  void handle(const msg::status_report& report, turn& current);
  void handle(const msg::read_finished& finished, turn& current);
  void handle(const msg::job_finished& finished, turn& current);
  void handle(const msg::webhook_saved& saved, turn& current);

private:
  std::vector<webhook_status> statuses() const;

  serve::desk desk_;
  serve::store_news news_;
  std::deque<webhooks::endpoint> endpoints_;
  request_id requests_;
  /// When the earliest `retry_due` that is known to be on its way will come.
  instant alarm_ = instant::max();
  std::vector<webhook_status> reported_;
};

}  // namespace dovetail
