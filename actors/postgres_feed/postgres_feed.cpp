#include "actors/postgres_feed/postgres_feed.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {
namespace {

bool has_all_it_can_get(const node_status& node) {
  if (node.history_complete) return true;
  height_set missing = node.saved.missing_from({node.floor, node.tip_height});
  for (const gap& hole : node.gaps) {
    if (hole.reason != gap_reason::unreachable) missing.erase({hole.first, hole.last});
  }
  return !node.gaps.empty() && missing.empty();
}

bool changes_a_chain(const msg::node_changes& node) {
  return node.headers_changed || !node.linked.empty();
}

}  // namespace

void postgres_feed::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  const bool may_try = pause_.is_over(current.now()) && long_pause_.is_over(current.now());
  if (is_due_ && !running_ && may_try) start_step(current);
}

void postgres_feed::handle(const msg::start& /*started*/, turn& current) {
  lagging_since_ = last_block_ = current.now();
  news_.keep_for(1, current);
  current.send(to::monitor, msg::feed_report{status_});
  current.after(*this, tick_interval, msg::tick{});
}

void postgres_feed::handle(const msg::tick& /*tick*/, turn& current) {
  is_due_ |= store_has_changed_ || current.now() - last_step_ >= step_interval_max;
  report(current);
  current.after(*this, tick_interval, msg::tick{});
}

void postgres_feed::handle(const msg::actor_restarted& restarted, turn& current) {
  news_.renew_after(restarted, current);
  if (restarted.who == to::monitor) current.send(to::monitor, msg::feed_report{reported_});
  if (restarted.who == to::store_writer && fed_)
    current.send(to::store_writer, msg::chains_fed{*fed_});
}

void postgres_feed::handle(const msg::store_changed& news, turn& current) {
  store_has_changed_ = true;
  if (!lagging_since_) lagging_since_ = current.now();
  if (running_ && !running_->changed_at) running_->changed_at = current.now();
  if (std::ranges::none_of(news.summary.value->nodes, changes_a_chain)) return;
  last_block_ = current.now();
  is_due_ = true;
}

void postgres_feed::handle(const msg::status_report& report, turn& current) {
  const bool was_over = sync_is_over(current.now());
  sync_ = report.status.value;
  if (on_every_network(*sync_, &node_status::following_tip)) last_at_tips_ = current.now();
  is_due_ |= !was_over && sync_is_over(current.now());
}

void postgres_feed::handle(const msg::settle& request, turn& /*current*/) {
  settling_ = request.request;
  is_due_ = true;
}

bool postgres_feed::sync_is_over(instant now) const {
  if (settling_) return true;
  if (!sync_ || sync_->nodes.empty()) return false;
  const auto is_done = [&](const node_status& node) {
    return has_all_it_can_get(node) && (!node.behind || now - last_block_ >= quiet_time);
  };
  return on_every_network(*sync_, is_done);
}

void postgres_feed::start_step(turn& current) {
  is_due_ = store_has_changed_ = false;
  last_step_ = current.now();
  const bool follows_tips = last_at_tips_ && current.now() - *last_at_tips_ < tip_patience;
  const postgres::step_request request{current.now(), sync_is_over(current.now()),
                                       follows_tips || settling_};
  running_ = step{current.now(), settling_};
  worker_.run([request, feed = feed_]() -> step_outcome {
    try {
      return feed->step(request);
    } catch (const postgres::error& failure) {
      return failure;
    } catch (const std::exception& failure) {
      return postgres::error{failure.what()};
    }
  });
}

void postgres_feed::handle(const msg::job_finished& finished, turn& current) {
  const step done = std::exchange(running_, std::nullopt).value();
  ++steps_;
  step_outcome outcome = result_worker<step_outcome>::take(finished);
  if (const auto* failure = std::get_if<postgres::error>(&outcome)) {
    take_failure(done, *failure, current);
  } else {
    take_result(done, std::get<postgres::step_result>(outcome), current);
  }
  report(current);
}

void postgres_feed::show(const postgres::step_result& result, turn& current) {
  if (!failing_since_ && (result.state != status_.state || result.server != status_.server))
    current.info("postgres: {}: {}", result.server, to_string(result.state));
  status_.state = result.state;
  status_.server = result.server;
  status_.doing = result.indexing.doing;
  status_.percent = result.indexing.percent;
  status_.problem.clear();
}

void postgres_feed::take_result(const step& done, postgres::step_result& result, turn& current) {
  if (!result.has_just_begun) {
    pause_.reset();
    long_pause_.reset();
    failing_since_.reset();
  }
  if (!result.news.empty()) current.info("postgres: {}", result.news);
  // A new connection does not prove that a problem has passed, so the status waits for the next
  // step. It cannot wait if that step builds an index, which may take hours.
  if (!failing_since_ || result.state == feed_state::indexing) show(result, current);
  status_.transactions_written += result.transactions_written;
  if (fed_ != result.chains) current.send(to::store_writer, msg::chains_fed{result.chains});
  fed_ = std::move(result.chains);
  is_due_ |= result.has_more;
  if (!result.is_level) return;
  lagging_since_ = done.changed_at;
  answer(done, "", current);
}

void postgres_feed::take_failure(const step& done, const postgres::error& failure, turn& current) {
  const std::string problem = failure.what();
  if (!failing_since_ || problem != status_.last_error) current.warn("postgres: {}", problem);
  status_.state = feed_state::failing;
  status_.doing.clear();
  status_.problem = status_.last_error = problem;
  ++status_.failures;
  const bool is_lasting = failure.needed() == postgres::error::cure::operator_action;
  (is_lasting ? long_pause_ : pause_).begin(current.now());
  is_due_ = true;
  if (!failing_since_) failing_since_ = done.began;
  if (is_lasting || current.now() - *failing_since_ >= give_up_) {
    answer(done, problem, current);
  }
}

void postgres_feed::answer(const step& done, const std::string& problem, turn& current) {
  if (!done.answers) return;
  current.send(to::monitor, msg::settled{*done.answers, actor_kind::postgres_feed, problem});
  if (settling_ == done.answers) settling_.reset();
}

void postgres_feed::measure_lag(instant now) {
  status_.lag_seconds = lagging_since_ ? (now - *lagging_since_) / 1s : 0;
  if (!fed_ || !sync_) return;
  std::int64_t behind = 0;
  std::int64_t loaded = 0;
  std::int64_t total = 0;
  for (const node_status& node : sync_->nodes) {
    const auto fed = std::ranges::find(*fed_, node.internal_id, &fed_chain::node);
    const height_set has = fed == fed_->end() ? height_set{} : fed->heights;
    behind = std::max(behind, without(node.saved, has).count());
    loaded += has.within({node.floor, node.tip_height}).count();
    total += node.blocks_total;
  }
  status_.blocks_behind = behind;
  if (status_.state != feed_state::loading) return;
  status_.doing = "loading blocks";
  status_.percent = static_cast<std::int32_t>(100 * loaded / std::max<std::int64_t>(total, 1));
}

void postgres_feed::report(turn& current) {
  measure_lag(current.now());
  if (std::exchange(reported_, status_) != status_)
    current.send(to::monitor, msg::feed_report{status_});
}

nlohmann::json postgres_feed::state() const {
  nlohmann::json shown = to_json(status_);
  shown["steps"] = steps_;
  shown["waits_for_a_step"] = running_.has_value();
  return shown;
}

std::unique_ptr<actor_logic> make_postgres_feed(const actor_setting& setting) {
  return std::make_unique<postgres_feed>(
      setting.world.open_feed(),
      result_worker<postgres_feed::step_outcome>{setting.world, setting.poster_for<postgres_feed>(),
                                                 worker_priority::normal},
      setting.plan.settings.download.give_up);
}

}  // namespace dovetail
