#include "actors/webhook/endpoint.hpp"

#include "config/networks.hpp"
#include "storage/maintenance/read_back.hpp"

namespace dovetail::webhooks {

endpoint::endpoint(std::size_t number, const actor_setting& setting,
                   const worker_port::events& post, serve::desk& desk)
    : number_{number},
      settings_{setting.plan.settings},
      hook_{settings_.webhooks.at(number)},
      desk_{desk},
      nodes_{hook_.nodes, fmt::format("webhook {}: payments", hook_.name)},
      totals_{hook_.name, hook_.server},
      courier_{setting.world.make_courier(hook_)},
      worker_{setting.world, post, worker_priority::normal} {}

instant endpoint::proceed(request_id& requests, turn& current) {
  const auto change = queue_ ? queue_->take_change() : nullptr;
  if (change || (!has_heard_writer_ && !saving_)) {
    saving_ = msg::save_webhook{requests.take(), {change}};
    current.send(to::store_writer, *saving_);
  }
  if (!has_heard_writer_ || !status_ || status_->nodes.empty()) return instant::max();
  hold_blocks(current);

  instant again = instant::max();
  const auto has_come = [&](instant time) {
    if (time > current.now()) again = std::min(again, time);
    return time <= current.now();
  };
  if (!is_reading_ && (is_due_ || has_backlog_) && (!queue_ || queue_->has_room()) &&
      has_come(next_read_)) {
    is_reading_ = true;
    reader_ ? read(current) : load();
  }
  if (!is_sending_ && queue_ && !queue_->ready().empty() && has_come(next_attempt_)) {
    is_sending_ = true;
    queue_->ready().front().sequence > synced_ ? sync() : send();
  }
  return again;
}

void endpoint::sync() {
  const auto flush = [](const serve::read_attempt& attempt) {
    // A connection opens the log only when it first reads.
    attempt.source.nodes();
    storage::sync_to_disk(attempt.source.connection());
  };
  const auto done = [this, last = queue_->ready().back().sequence](
                        const auto& /*work*/, const serve::read_end& end, turn& then) {
    is_sending_ = false;
    if (end.failure) return fail_sending(end.failure->what(), {}, then);
    synced_ = last;
  };
  desk_.submit(order(serve::read_lane::requests), flush, done);
}

void endpoint::send() {
  worker_.run([number = number_, courier = courier_, event = queue_->ready().front()] {
    return delivery{number, courier->deliver(event.id, event.body)};
  });
}

void endpoint::follow(std::shared_ptr<const sync_status> status, turn& current) {
  const auto ids = [](const sync_status& of) {
    std::vector<node_id> all(of.nodes.size());
    std::ranges::transform(of.nodes, all.begin(), &node_status::internal_id);
    return all;
  };
  if (status_ && ids(*status_) != ids(*status)) held_for_ = {};
  status_ = std::move(status);
  is_due_ |= nodes_.follow(*status_, current);
}

void endpoint::saved(request_id request) {
  if (!saving_ || saving_->request != request) return;
  saving_.reset();
  if (std::exchange(has_heard_writer_, true)) queue_->saved();
}

void endpoint::repeat_to_writer(turn& current) {
  if (saving_) current.send(to::store_writer, *saving_);
  if (held_) current.send(to::store_writer, *held_);
}

void endpoint::load() {
  const auto read_rows = [name = hook_.name](const serve::read_attempt& attempt) {
    const query::reader::snapshot one_state{attempt.source};
    return storage::read_webhook(attempt.source.connection(), name);
  };
  const auto done = [this](std::optional<storage::webhook_record>& stored,
                           const serve::read_end& end, turn& then) {
    is_reading_ = false;
    if (end.failure) return fail_reading(end.failure->what(), then);
    if (!queue_) queue_.emplace(hook_.name, stored);
    reader_ = std::make_unique<payments::webhook_reader>(
        hook_, payments::feed_setting{settings_.networks, settings_.scan}, std::move(stored));
  };
  desk_.ask(order(serve::read_lane::requests), read_rows, done);
}

void endpoint::read(turn& current) {
  struct step {
    void operator()(const serve::read_attempt& attempt) {
      try {
        news = reader->next(attempt.source, advice, attempt.limit.within(step_time), now);
      } catch (const payments::unavailable& problem) {
        throw read_failure{read_failure::cause::unavailable, problem.what()};
      }
    }
    std::unique_ptr<payments::webhook_reader> reader;
    payments::node_advice advice;
    wall_time now;
    payments::webhook_reader::news news;
  };
  // The earlier steps of a backlog have not seen what a commit between them changed.
  if (!has_backlog_) is_due_ = false;
  next_read_ = current.now() + step_interval;
  const auto done = [this](step& back, const serve::read_end& end, turn& then) {
    is_reading_ = false;
    if (end.failure) return fail_reading(end.failure->what(), then);
    reader_ = std::move(back.reader);
    take(std::move(back.news), then);
  };
  desk_.submit(order(has_backlog_ ? serve::read_lane::requests : serve::read_lane::subscriptions),
               step{std::move(reader_), nodes_.advice(), courier_->now()}, done);
}

void endpoint::take(payments::webhook_reader::news news, turn& current) {
  has_backlog_ = news.has_more;
  if (has_backlog_) next_read_ = current.now();
  // The first steps of a stream that has begun again do not prove that its problem has passed.
  if (!has_backlog_ || news.read.cursor != queue_->read_to()) {
    read_pause_.reset();
    if (std::exchange(file_problem_, news.file_problem) != news.file_problem &&
        !file_problem_.empty())
      note_failure(file_problem_, {}, current);
    read_problem_ = file_problem_.empty() ? news.hindrance : file_problem_;
  }
  queue_->add(std::move(news.read), std::move(news.events), std::move(news.unconfirmed),
              std::move(news.scripts));
}

void endpoint::fail_reading(const std::string& why, turn& current) {
  note_failure(why, std::exchange(read_problem_, why), current);
  next_read_ = current.now() + read_pause_.begin(current.now());
  has_backlog_ = true;
}

void endpoint::note_failure(const std::string& why, const std::string& before, turn& current) {
  if (why != before) current.warn("webhook {}: {}", hook_.name, why);
  totals_.last_error = why;
  ++totals_.failures;
}

void endpoint::finished(const delivery_result& result, turn& current) {
  is_sending_ = false;
  if (!result.problem.empty())
    return fail_sending(hook_.server + ": " + result.problem, result.retry_after, current);
  if (!std::exchange(delivery_problem_, {}).empty())
    current.info("webhook {}: {} takes events again", hook_.name, hook_.server);
  delivery_pause_.reset();
  ++totals_.delivered;
  queue_->delivered();
}

void endpoint::fail_sending(const std::string& why, std::chrono::seconds retry_after,
                            turn& current) {
  note_failure(why, std::exchange(delivery_problem_, why), current);
  const duration asked = std::clamp(retry_after, 0s, retry_after_max);
  next_attempt_ = current.now() + std::max(delivery_pause_.begin(current.now()), asked);
}

std::vector<const node_status*> endpoint::nodes_for(const payments::cursor& position) const {
  std::vector<const node_status*> nodes;
  for (const node_status& node : status_->nodes) {
    const network* known = config::find_network(node.network, settings_.networks);
    if (known != nullptr && payments::network_tag(known->name, known->genesis) == position.network)
      nodes.push_back(&node);
  }
  return nodes;
}

void endpoint::hold_blocks(turn& current) {
  if (settings_.scan.keep_blocks == 0 || !queue_ || queue_->read_to().empty()) return;
  if (held_for_.first == queue_->delivered_to() && held_for_.second == queue_->read_to()) return;
  held_for_ = {queue_->delivered_to(), queue_->read_to()};
  // A `rewind` that waits in the queue has taken the reader below the receiver.
  const auto read = payments::cursor::parse(held_for_.second);
  const auto delivered =
      held_for_.first.empty() ? payments::cursor{} : payments::cursor::parse(held_for_.first);
  const payments::cursor& lower = delivered.at < read.at ? delivered : read;
  fed_chain fed{.top = {lower.at.height, lower.block},
                .history_until = std::numeric_limits<std::int64_t>::max()};
  if (lower.at.whole_height() >= 0) fed.heights.insert({0, lower.at.whole_height()});
  msg::chains_fed word{.follower = hook_.name, .needs_other_nodes = false};
  for (const node_status* node : nodes_for(read)) {
    fed.node = node->internal_id;
    word.chains.push_back(fed);
  }
  if (word.chains.empty()) word.needs_other_nodes = true;
  if (std::exchange(held_, word) != word) current.send(to::store_writer, std::move(word));
}

webhook_status endpoint::status() const {
  webhook_status shown = totals_;
  shown.problem = delivery_problem_.empty() ? read_problem_ : delivery_problem_;
  if (!queue_) return shown;
  shown.waiting = std::ssize(queue_->ready());
  if (shown.waiting > 0) {
    const std::int64_t now = courier_->now().time_since_epoch() / 1s;
    shown.lag_seconds = std::max<std::int64_t>(now - queue_->ready().front().queued_at, 0);
  }
  if (queue_->read_to().empty()) return shown;
  const auto read = payments::cursor::parse(queue_->read_to());
  shown.watched_from = read.covers.from;
  shown.cursor = queue_->delivered_to();
  shown.height = shown.cursor.empty() ? read.covers.from - 1
                                      : payments::cursor::parse(shown.cursor).at.whole_height();
  const std::int64_t depth = std::max<std::int64_t>(hook_.confirmations - 1, 0);
  for (const node_status* node : nodes_for(read)) {
    shown.blocks_behind =
        std::max(shown.blocks_behind.value_or(0), node->tip_height - depth - shown.height);
  }
  return shown;
}

}  // namespace dovetail::webhooks
