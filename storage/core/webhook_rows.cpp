#include "storage/core/webhook_rows.hpp"

#include <fmt/format.h>

#include <chrono>

#include "messages/chain/codec.hpp"
#include "messages/chain/text.hpp"
#include "storage/core/checksum.hpp"

namespace dovetail::storage {
namespace {

std::int32_t webhook_checksum(std::initializer_list<std::int64_t> numbers,
                              std::initializer_list<std::string_view> texts) {
  bytes joined;
  for (const std::string_view each : texts) byte_writer{joined}.sized_bytes(as_byte_view(each));
  return checksum_of_columns(numbers, joined);
}

std::int32_t webhook_checksum(std::string_view name, const webhook_delivered& delivered,
                              const webhook_read& read, std::int64_t unconfirmed_count,
                              std::int64_t script_count) {
  return webhook_checksum(
      {delivered.sequence, read.sequence, read.rewinds, unconfirmed_count, script_count},
      {name, delivered.cursor, read.cursor, read.last_tip});
}

std::int32_t webhook_checksum(std::string_view name, const webhook_event& event) {
  return webhook_checksum({event.sequence, event.queued_at}, {name, event.id, event.body});
}

std::int32_t webhook_checksum(std::string_view name, byte_view txid, byte_view state) {
  return webhook_checksum({std::ssize(state)}, {name, as_text(txid), as_text(state)});
}

std::int32_t webhook_checksum(std::string_view name, byte_view script) {
  return webhook_checksum({std::ssize(script)}, {name, as_text(script)});
}

/// The rows of one webhook that match their checksums.
struct sound_webhook_rows {
  sound_webhook_rows(database& connection, const std::string& name) {
    read_events(connection, name);
    read_unconfirmed(connection, name);
    read_scripts(connection, name);
    statement row = connection.query(
        "SELECT cursor, delivered, read_cursor, queued, last_tip, rewinds, unconfirmed_count,"
        " script_count, checksum FROM webhook WHERE name = ?",
        name);
    if (!row.step()) return;
    ++row_count;
    auto& [delivered, read, events, unconfirmed, scripts] = record;
    delivered = {std::string{row.text(0)}, row.integer(1)};
    read = {std::string{row.text(2)}, row.integer(3), std::string{row.text(4)}, row.integer(5)};
    is_whole =
        row.integer(8) == webhook_checksum(name, delivered, read, row.integer(6), row.integer(7)) &&
        std::ssize(events) == read.sequence - delivered.sequence &&
        std::ssize(unconfirmed) == row.integer(6) && std::ssize(scripts) == row.integer(7) &&
        row_count == 1 + events.size() + unconfirmed.size() + scripts.size();
  }

  void read_events(database& connection, const std::string& name) {
    statement row = connection.query(
        "SELECT sequence, id, body, queued_at, checksum FROM webhook_event WHERE name = ?"
        " ORDER BY sequence",
        name);
    for (; row.step(); ++row_count) {
      webhook_event event{row.integer(0), std::string{row.text(1)}, std::string{row.text(2)},
                          row.integer(3)};
      if (row.integer(4) == webhook_checksum(name, event))
        record.events.push_back(std::move(event));
    }
  }

  void read_unconfirmed(database& connection, const std::string& name) {
    statement row = connection.query(
        "SELECT transaction_hash, state, checksum FROM webhook_unconfirmed WHERE name = ?", name);
    for (; row.step(); ++row_count) {
      if (row.blob(0).size() != sizeof(hash256)) continue;
      const hash256 txid = row.hash(0);
      if (row.integer(2) == webhook_checksum(name, txid.data, row.blob(1)))
        record.unconfirmed.emplace_back(txid, to_bytes(row.blob(1)));
    }
  }

  void read_scripts(database& connection, const std::string& name) {
    statement row = connection.query(
        "SELECT script, checksum FROM webhook_script WHERE name = ? ORDER BY script", name);
    for (; row.step(); ++row_count) {
      if (row.integer(1) == webhook_checksum(name, row.blob(0)))
        record.scripts.push_back(to_bytes(row.blob(0)));
    }
  }

  webhook_record record;
  /// Sound or not.
  std::size_t row_count = 0;
  bool is_whole = false;
};

constexpr std::array webhook_tables{"webhook", "webhook_event", "webhook_unconfirmed",
                                    "webhook_script"};

/// Returns how many the webhook then has.
std::int64_t write_webhook_scripts(database& connection, const std::string& name,
                                   const script_changes& scripts) {
  std::int64_t count =
      connection.integer("SELECT script_count FROM webhook WHERE name = ?", name).value_or(0);
  for (const byte_view script : scripts.removed) {
    count -=
        connection.run("DELETE FROM webhook_script WHERE name = ? AND script = ?", name, script);
  }
  for (const byte_view script : scripts.added) {
    count += connection.run("INSERT OR IGNORE INTO webhook_script VALUES(?, ?, ?)", name, script,
                            webhook_checksum(name, script));
  }
  return count;
}

}  // namespace

std::optional<webhook_record> read_webhook(database& connection, const std::string& name) {
  sound_webhook_rows found{connection, name};
  if (found.row_count == 0) return {};
  if (!found.is_whole)
    connection.damaged(fmt::format("the rows of webhook {} are wrong", in_quotes(name)));
  return std::move(found.record);
}

void write_webhook(database& connection, const webhook_change& change) {
  const auto& [name, delivered, read, events, unconfirmed, scripts] = change;
  for (const webhook_event& each : events) {
    connection.run("REPLACE INTO webhook_event VALUES(?, ?, ?, ?, ?, ?)", name, each.sequence,
                   each.id, each.body, each.queued_at, webhook_checksum(name, each));
  }
  connection.run("DELETE FROM webhook_event WHERE name = ? AND sequence <= ?", name,
                 delivered.sequence);
  std::int64_t count =
      connection.integer("SELECT unconfirmed_count FROM webhook WHERE name = ?", name).value_or(0);
  for (const auto& [txid, state] : unconfirmed) {
    count -= connection.run(
        "DELETE FROM webhook_unconfirmed WHERE name = ? AND transaction_hash = ?", name, txid);
    if (state.empty()) continue;
    count += connection.run("INSERT INTO webhook_unconfirmed VALUES(?, ?, ?, ?)", name, txid,
                            byte_view{state}, webhook_checksum(name, txid.data, state));
  }
  const std::int64_t script_count = write_webhook_scripts(connection, name, scripts);
  connection.run("REPLACE INTO webhook VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", name,
                 delivered.cursor, delivered.sequence, read.cursor, read.sequence, read.last_tip,
                 read.rewinds, count, script_count,
                 webhook_checksum(name, delivered, read, count, script_count));
}

std::vector<std::string> damaged_webhooks(database& connection) {
  std::vector<std::string> names;
  if (connection.format() < 3) return names;
  statement row = connection.query(
      "SELECT CAST(name AS TEXT) FROM webhook UNION SELECT CAST(name AS TEXT) FROM webhook_event"
      " UNION SELECT CAST(name AS TEXT) FROM webhook_unconfirmed"
      " UNION SELECT CAST(name AS TEXT) FROM webhook_script");
  while (row.step()) {
    std::string name{row.text(0)};
    if (!sound_webhook_rows{connection, name}.is_whole) names.push_back(std::move(name));
  }
  return names;
}

void mend_webhooks(database& connection) {
  for (const std::string& name : damaged_webhooks(connection)) {
    webhook_record kept = sound_webhook_rows{connection, name}.record;
    for (const char* table : webhook_tables)
      connection.run(fmt::format("DELETE FROM {} WHERE CAST(name AS TEXT) = ?", table), name);
    // The count of rewinds may be lost, and the clock is past any that ids have had.
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    webhook_change mended{.name = name,
                          .read = {.rewinds = now / std::chrono::milliseconds{1}},
                          .unconfirmed = std::move(kept.unconfirmed),
                          .scripts = {.added = std::move(kept.scripts)}};
    for (webhook_event& each : kept.events) {
      each.sequence = ++mended.read.sequence;
      mended.events.push_back(std::move(each));
    }
    write_webhook(connection, mended);
  }
}

}  // namespace dovetail::storage
