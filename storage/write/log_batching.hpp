#pragma once

#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::storage {

/// Joins the writes of one transaction to the write-ahead log. SQLite makes two calls for each
/// page, and joining them takes two thirds off the kernel's share of writing the log.
///
/// Only frames that commit nothing are held back, and any other use of the log writes them out
/// first. So the log is whole before a commit is published, and an error reaches SQLite in time.
class log_batching {
public:
  /// Make it just after a write transaction begins, and end it before that is rolled back.
  /// `buffer` is only lent, to keep its memory.
  log_batching(database& connection, bytes& buffer);
  log_batching(const log_batching&) = delete;
  log_batching& operator=(const log_batching&) = delete;
  ~log_batching();

private:
  static log_batching& of(sqlite3_file* file);
  template <auto Method, class... Arguments>
  static int after_flush(sqlite3_file* file, Arguments... arguments);
  int write(byte_view data, std::int64_t offset);
  int flush();

  /// First, so that the file's pointer to it leads to this object.
  sqlite3_io_methods methods_{};
  const sqlite3_io_methods* real_ = nullptr;
  sqlite3_file* log_ = nullptr;
  bytes* held_;
  std::int64_t held_offset_ = 0;
};

}  // namespace dovetail::storage
