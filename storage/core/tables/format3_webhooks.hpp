#pragma once

namespace dovetail::storage::tables {

/// Where each webhook stands. `webhook_rows.hpp` explains the columns.
inline constexpr const char* format3_webhooks = R"sql(
CREATE TABLE webhook(
  name TEXT PRIMARY KEY,
  cursor TEXT NOT NULL,
  delivered INTEGER NOT NULL,
  read_cursor TEXT NOT NULL,
  queued INTEGER NOT NULL,
  last_tip TEXT NOT NULL,
  rewinds INTEGER NOT NULL,
  unconfirmed_count INTEGER NOT NULL,
  script_count INTEGER NOT NULL,
  checksum INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE webhook_event(
  name TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  id TEXT NOT NULL,
  body TEXT NOT NULL,
  queued_at INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  PRIMARY KEY(name, sequence)) WITHOUT ROWID;
CREATE TABLE webhook_unconfirmed(
  name TEXT NOT NULL,
  transaction_hash BLOB NOT NULL,
  state BLOB NOT NULL,
  checksum INTEGER NOT NULL,
  PRIMARY KEY(name, transaction_hash)) WITHOUT ROWID;
CREATE TABLE webhook_script(
  name TEXT NOT NULL,
  script BLOB NOT NULL,
  checksum INTEGER NOT NULL,
  PRIMARY KEY(name, script)) WITHOUT ROWID;
)sql";

}  // namespace dovetail::storage::tables
