#pragma once

#include "actors/http/payment_nodes.hpp"
#include "actors/serve/desk.hpp"
#include "actors/shell/growing_pause.hpp"
#include "actors/shell/result_worker.hpp"
#include "actors/webhook/courier.hpp"
#include "actors/webhook/event_queue.hpp"
#include "storage/payments/webhook_reader.hpp"

namespace dovetail::webhooks {

/// One webhook: it reads events at the desk, has the writer store them, and delivers them on a
/// thread of its own.
///
/// 1. An event is sent again until it gets a 2xx, and nothing overtakes it.
/// 2. Reading stops while the queue is full, so a dead receiver costs no memory.
/// 3. A read that fails ends nothing. The stream begins again from what is stored.
/// 4. An event is synced to the disk before it is sent, so that not even a power cut makes the
///    store forget what the receiver was told.
/// 5. `keep_blocks` deletes no block that is still to be read or delivered.
class endpoint {
public:
  struct delivery {
    std::size_t endpoint = 0;
    delivery_result result;
  };

  endpoint(std::size_t number, const actor_setting& setting, const worker_port::events& post,
           serve::desk& desk);
  endpoint(const endpoint&) = delete;
  endpoint& operator=(const endpoint&) = delete;
  ~endpoint() { courier_->interrupt(); }

  /// Starts whatever can start. Returns when it should be called again, if no message comes.
  instant proceed(request_id& requests, turn& current);

  /// The store or the address file may have changed.
  void wake() { is_due_ = true; }
  void follow(std::shared_ptr<const sync_status> status, turn& current);
  void saved(request_id request);
  void finished(const delivery_result& result, turn& current);
  /// The writer has restarted, and may have lost what it was sent.
  void repeat_to_writer(turn& current);

  webhook_status status() const;

private:
  static constexpr duration step_time = 25ms;
  /// Commits can come a thousand times a second, and a step has a cost of its own.
  static constexpr duration step_interval = 15ms;
  static constexpr std::chrono::seconds retry_after_max = 24h;

  void load();
  void read(turn& current);
  void sync();
  void send();
  void take(payments::webhook_reader::news news, turn& current);
  void fail_reading(const std::string& why, turn& current);
  void fail_sending(const std::string& why, std::chrono::seconds retry_after, turn& current);
  void note_failure(const std::string& why, const std::string& before, turn& current);
  void hold_blocks(turn& current);
  /// The followed nodes of the cursor's network.
  std::vector<const node_status*> nodes_for(const payments::cursor& position) const;
  serve::read_order order(serve::read_lane lane) const { return {{0, number_}, lane, 1min}; }

  std::size_t number_;
  const config::settings& settings_;
  const config::webhook_settings& hook_;
  serve::desk& desk_;
  http::payment_nodes nodes_;
  std::shared_ptr<const sync_status> status_;

  /// What an earlier actor sent to the writer is committed, so the store can be believed.
  bool has_heard_writer_ = false;
  std::optional<msg::save_webhook> saving_;
  std::optional<event_queue> queue_;
  std::optional<msg::chains_fed> held_;
  /// The cursors that `held_` was worked out from.
  std::pair<std::string, std::string> held_for_;

  /// Null while it is at the desk, and after a failure.
  std::unique_ptr<payments::webhook_reader> reader_;
  bool is_reading_ = false;
  bool is_due_ = true;
  bool has_backlog_ = true;
  instant next_read_{};
  growing_pause read_pause_{1s, 15s};
  std::string read_problem_;
  std::string file_problem_;

  /// The first event is being synced or sent.
  bool is_sending_ = false;
  /// The sequence of the last event that is known to be on the disk.
  std::int64_t synced_ = 0;
  instant next_attempt_{};
  growing_pause delivery_pause_{1s, 5min};
  std::string delivery_problem_;

  webhook_status totals_;
  std::shared_ptr<courier> courier_;
  result_worker<delivery> worker_;
};

}  // namespace dovetail::webhooks
