#include "actors/webhook/event_queue.hpp"

#include <nlohmann/json.hpp>

namespace dovetail::webhooks {

event_queue::event_queue(const std::string& name,
                         const std::optional<storage::webhook_record>& stored)
    : next_{name} {
  if (!stored) return;
  next_.delivered = stored_delivered_ = stored->delivered;
  next_.read = stored_read_ = stored->read;
  ready_ = stored->events;
}

bool event_queue::has_room() const {
  return next_.read == stored_read_ && next_.unconfirmed.empty() &&
         (!saving_ || saving_->unconfirmed.empty()) && ready_.size() < waiting_max;
}

void event_queue::add(storage::webhook_read read, std::vector<storage::webhook_event> events,
                      storage::unconfirmed_states unconfirmed, storage::script_changes scripts) {
  next_.read = std::move(read);
  next_.events = std::move(events);
  next_.unconfirmed = std::move(unconfirmed);
  next_.scripts = std::move(scripts);
}

std::shared_ptr<const storage::webhook_change> event_queue::take_change() {
  // Blocks that bring no event need no answer.
  if (next_.delivered.sequence == next_.read.sequence) next_.delivered.cursor = next_.read.cursor;
  const bool is_stored = next_.delivered == stored_delivered_ && next_.read == stored_read_ &&
                         next_.unconfirmed.empty();
  if (saving_ || is_stored) return nullptr;
  saving_ = std::make_shared<const storage::webhook_change>(
      std::exchange(next_, {next_.name, next_.delivered, next_.read}));
  return saving_;
}

void event_queue::saved() {
  const auto change = std::exchange(saving_, nullptr);
  stored_delivered_ = change->delivered;
  stored_read_ = change->read;
  ready_.insert(ready_.end(), change->events.begin(), change->events.end());
}

void event_queue::delivered() {
  const storage::webhook_event& event = ready_.front();
  next_.delivered = {nlohmann::json::parse(event.body).at("data").at("cursor"), event.sequence};
  ready_.pop_front();
}

}  // namespace dovetail::webhooks
