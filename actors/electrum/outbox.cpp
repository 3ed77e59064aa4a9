#include "actors/electrum/outbox.hpp"

#include "messages/electrum/limits.hpp"
#include "messages/json_text.hpp"

namespace dovetail::electrum {
namespace {

std::string text_of(open_line& line) {
  if (!line.is_batch) return std::move(line.messages.front());
  json_text batch;
  batch.make_room_for(line.message_bytes + line.messages.size() + 2);
  return batch.list(line.messages, [&](const std::string& message) { batch << message; }).take();
}

}  // namespace

void outbox::expect(const std::shared_ptr<open_line>& line) {
  if (!line->keeps_order) return;
  waiting_.push_back(line);
  for (const hash256& subject : line->subjects) ++subjects_[subject];
}

void outbox::complete(open_line& line) {
  if (!line.keeps_order) return send(line);
  for (; !waiting_.empty() && waiting_.front()->unanswered == 0; waiting_.pop_front()) {
    open_line& next = *waiting_.front();
    for (const hash256& subject : next.subjects) {
      if (const auto named = subjects_.find(subject); --named->second == 0) subjects_.erase(named);
    }
    waiting_notifications_ -= next.is_notification ? 1 : 0;
    send(next);
  }
}

void outbox::notify(const hash256& subject, std::string message) {
  if (waiting_notifications_ == 0 && !subjects_.contains(subject))
    return port_->send(client_, std::move(message));
  const auto held =
      std::make_shared<open_line>(open_line{.room = net::lease{bytes_}, .is_notification = true});
  if (!held->room.grow(limits::request_bytes + message.size()))
    return close("too much is waiting to be sent");
  held->messages.push_back(std::move(message));
  waiting_.push_back(held);
  ++waiting_notifications_;
}

void outbox::send(open_line& line) {
  std::string text = text_of(line);
  line.messages = {};
  port_->send(client_, std::move(text), std::move(line.room));
  if (!line.farewell.empty()) close(line.farewell);
  if (line.is_notification) return;
  if (bytes_->bytes > limits::unsent_bytes && !std::exchange(is_stuck_, true))
    port_->report_drained(client_);
  if (is_stuck_) {
    ++held_lines_;
  } else {
    port_->allow_next(client_);
  }
}

void outbox::drained() {
  is_stuck_ = false;
  for (; held_lines_ > 0; --held_lines_) port_->allow_next(client_);
}

void outbox::close(const std::string& why) const {
  constexpr std::uint16_t policy_violation = 1008;
  port_->close(client_, {policy_violation, why});
}

}  // namespace dovetail::electrum
