#pragma once

// All that touches libpq.

#include "storage/postgres/feed_port.hpp"

struct pg_conn;
struct pg_result;

namespace dovetail::postgres {

/// An `error` that the server reported.
class server_error : public error {
public:
  server_error(const error& explained, std::string code)
      : error{explained}, code_{std::move(code)} {}
  /// Its SQLSTATE.
  const std::string& code() const { return code_; }

private:
  std::string code_;
};

/// An event that any thread can raise, once and for good, and that `poll` can wait for.
class latch {
public:
  latch();
  latch(const latch&) = delete;
  latch& operator=(const latch&) = delete;
  ~latch();

  void raise() const;
  int descriptor() const { return descriptor_; }

private:
  int descriptor_;
};

/// The answer to a query. Rows and columns count from 0.
class rows {
public:
  explicit rows(pg_result* result);

  int size() const;
  int columns() const;
  bool is_null(int row, int column) const;
  /// Of an integer of any width, or a boolean.
  std::int64_t integer(int row, int column) const;
  /// Of a text or a `bytea`.
  std::string_view text(int row, int column) const;
  hash256 hash(int row, int column) const;

private:
  std::shared_ptr<pg_result> result_;
};

/// The value of `$1`, `$2` and so on.
struct parameter {
  parameter(std::integral auto number) : data{std::to_string(number)} {}
  parameter(std::string text) : data{std::move(text)} {}
  parameter(const char* text) : data{text} {}
  /// For `$n::bytea[]`.
  parameter(std::span<const hash256> hashes);

  std::string data;
  bool is_binary = false;
};

/// Throws if libpq could not read `url`. Only one that has passed may be used to connect.
void check_url(const std::string& url);

/// One session, used from one thread at a time. Every failure is an `error`.
///
/// A statement may take hours, so none has a deadline. Instead, after each `silence`, a second
/// session asks whether the server is still at work on it.
class connection {
public:
  static constexpr duration usual_silence = std::chrono::seconds{5};

  /// Every wait ends at once when `stop` is raised.
  connection(std::string url, const latch& stop, duration silence = usual_silence)
      : connection{std::move(url), stop, silence, false} {}

  rows query(const std::string& sql, const std::vector<parameter>& values = {});
  /// Any number of statements.
  void execute(const std::string& sql);
  /// `target` is a table with its columns, and `data` a whole file in the binary format.
  void copy(std::string_view target, byte_view data);

  /// Throws unless the server's session is still the one that this began with, as it may not be
  /// through a pool.
  void check_session();

  std::string quoted_name(const std::string& name) const;
  /// "HOST:PORT/DATABASE".
  std::string server() const;
  /// 15 for 15.4.
  int major_version() const;

private:
  connection(std::string url, const latch& stop, duration silence, bool is_probe);

  /// False after `silence_`.
  bool await(int descriptor, short events) const;
  void exchange(short events);
  bool is_at_work() const;
  void flush();
  void require(bool succeeded);
  rows finish();
  [[noreturn]] void abandon(const pg_result* failure);

  std::string url_;
  const latch& stop_;
  duration silence_;
  bool is_probe_;
  /// Of the server's process. Through a pool, the one that libpq tells is made up.
  std::int64_t process_id_ = 0;
  std::shared_ptr<pg_conn> handle_;
};

}  // namespace dovetail::postgres
