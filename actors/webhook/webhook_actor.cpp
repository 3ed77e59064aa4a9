#include "actors/webhook/webhook_actor.hpp"

namespace dovetail {

webhook_actor::webhook_actor(const actor_setting& setting)
    : desk_{*setting.world.reads, setting.poster_for<webhook_actor>()} {
  while (endpoints_.size() < setting.plan.settings.webhooks.size())
    endpoints_.emplace_back(endpoints_.size(), setting, setting.poster_for<webhook_actor>(), desk_);
}

void webhook_actor::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  // Another actor's message may come before the start.
  if (!requests_) return;
  instant again = instant::max();
  for (auto& each : endpoints_) again = std::min(again, each.proceed(requests_, current));
  desk_.flush();
  // A later time is left to a later tick, so that timers cannot pile up.
  if (again >= alarm_ || again > current.now() + tick_interval) return;
  alarm_ = again;
  current.after(*this, again - current.now(), msg::retry_due{});
}

void webhook_actor::handle(const msg::start& started, turn& current) {
  requests_ = request_id::first(started.incarnation);
  news_.keep_for(1, current);
  handle(msg::tick{}, current);
}

void webhook_actor::handle(const msg::tick& /*tick*/, turn& current) {
  for (auto& each : endpoints_) each.wake();
  const auto now = statuses();
  if (std::exchange(reported_, now) != now) current.send(to::monitor, msg::webhook_report{now});
  current.after(*this, tick_interval, msg::tick{});
}

void webhook_actor::handle(const msg::retry_due& /*due*/, turn& /*current*/) {
  alarm_ = instant::max();
}

void webhook_actor::handle(const msg::actor_restarted& restarted, turn& current) {
  news_.renew_after(restarted, current);
  if (restarted.who == to::monitor) reported_.clear();
  if (restarted.who != to::store_writer) return;
  for (auto& each : endpoints_) each.repeat_to_writer(current);
}

void webhook_actor::handle(const msg::store_changed& /*news*/, turn& /*current*/) {
  for (auto& each : endpoints_) each.wake();
}

void webhook_actor::handle(const msg::status_report& report, turn& current) {
  for (auto& each : endpoints_) each.follow(report.status.value, current);
}

void webhook_actor::handle(const msg::read_finished& finished, turn& current) {
  desk_.finish(finished, current);
}

void webhook_actor::handle(const msg::job_finished& finished, turn& current) {
  const auto done = result_worker<webhooks::endpoint::delivery>::take(finished);
  endpoints_.at(done.endpoint).finished(done.result, current);
}

void webhook_actor::handle(const msg::webhook_saved& saved, turn& /*current*/) {
  for (auto& each : endpoints_) each.saved(saved.request);
}

std::vector<webhook_status> webhook_actor::statuses() const {
  std::vector<webhook_status> all;
  all.reserve(endpoints_.size());
  for (const auto& each : endpoints_) all.push_back(each.status());
  return all;
}

std::unique_ptr<actor_logic> make_webhook(const actor_setting& setting) {
  return std::make_unique<webhook_actor>(setting);
}

}  // namespace dovetail
