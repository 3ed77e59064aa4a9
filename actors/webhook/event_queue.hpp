#pragma once

#include "storage/core/webhook_rows.hpp"

namespace dovetail::webhooks {

/// One webhook's events, from being read to being delivered.
///
/// 1. An event is sent only once it is stored, along with the position and the unconfirmed payments
///    that go with it. So after any restart the receiver is sent the same events again.
/// 2. The store learns of deliveries while the next ones go on.
/// 3. One change at a time is on its way to the store.
class event_queue {
public:
  event_queue(const std::string& name, const std::optional<storage::webhook_record>& stored);

  /// Whether more may be read: all that has been read is stored, and few events wait.
  bool has_room() const;
  void add(storage::webhook_read read, std::vector<storage::webhook_event> events,
           storage::unconfirmed_states unconfirmed, storage::script_changes scripts);

  /// What to store now, if anything. `saved` must follow.
  std::shared_ptr<const storage::webhook_change> take_change();
  void saved();

  /// Those that may be sent, in order.
  const std::deque<storage::webhook_event>& ready() const { return ready_; }
  /// The first of them has been answered with a 2xx.
  void delivered();

  /// These two are cursors, and may be empty.
  const std::string& delivered_to() const { return stored_delivered_.cursor; }
  const std::string& read_to() const { return stored_read_.cursor; }

private:
  static constexpr std::size_t waiting_max = 100;

  /// The latest position, and the rows that have not been handed out.
  storage::webhook_change next_;
  std::shared_ptr<const storage::webhook_change> saving_;
  storage::webhook_delivered stored_delivered_;
  storage::webhook_read stored_read_;
  std::deque<storage::webhook_event> ready_;
};

}  // namespace dovetail::webhooks
