#pragma once

// What the store keeps for each webhook. An event is stored before it is sent, because a receiver
// may have acted on a request whose answer never arrived.

#include <deque>
#include <vector>

#include "storage/core/database.hpp"

namespace dovetail::storage {

struct webhook_event {
  /// From 1, without gaps.
  std::int64_t sequence = 0;
  std::string id;
  std::string body;
  /// In seconds since 1970.
  std::int64_t queued_at = 0;
};

/// How far the receiver has answered with a 2xx.
struct webhook_delivered {
  /// Empty before the first event.
  std::string cursor;
  std::int64_t sequence = 0;
  friend bool operator==(const webhook_delivered&, const webhook_delivered&) = default;
};

/// How far the stream has been read into the queue.
struct webhook_read {
  /// Empty if a repair has lost it. The webhook then rewinds to its start.
  std::string cursor;
  /// Of the last event that was queued.
  std::int64_t sequence = 0;
  /// The hash in the last `tip` that was queued.
  std::string last_tip;
  /// Each `rewind` and `dropped` adds one, since what they take back may come again.
  std::int64_t rewinds = 0;
  friend bool operator==(const webhook_read&, const webhook_read&) = default;
};

/// What a stream remembers of each transaction that it has told of, and that is not mined.
using unconfirmed_states = std::vector<std::pair<hash256, bytes>>;

struct webhook_record {
  webhook_delivered delivered;
  webhook_read read;
  /// Those that are queued and not delivered, in order.
  std::deque<webhook_event> events;
  unconfirmed_states unconfirmed;
  /// The listed scripts that `read.cursor` covers, sorted. The cursor has only a digest of them.
  std::vector<bytes> scripts;
};

struct script_changes {
  std::vector<bytes> added;
  std::vector<bytes> removed;
};

/// To apply it twice is harmless.
struct webhook_change {
  std::string name;
  webhook_delivered delivered;
  webhook_read read;
  std::vector<webhook_event> events;
  /// An empty state deletes its row.
  unconfirmed_states unconfirmed;
  /// It is empty unless the cursor in `read` has changed too.
  script_changes scripts;
};

/// Nothing for a name that is new. Call it within a snapshot. Throws `fault::damaged`.
std::optional<webhook_record> read_webhook(database& connection, const std::string& name);
/// Within a write transaction.
void write_webhook(database& connection, const webhook_change& change);

/// The webhooks that have a row which is wrong or missing. None in a file of an older format.
std::vector<std::string> damaged_webhooks(database& connection);
/// Keeps what is sound of those, and has each rewind to its start. Within a write transaction.
void mend_webhooks(database& connection);

}  // namespace dovetail::storage
