#pragma once

#include <concepts>
#include <filesystem>
#include <map>
#include <memory>

#include "messages/chain/hash.hpp"
#include "storage/core/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace dovetail::storage {

class database;
class closed_file;

/// One run of a statement, which must not outlive its database. Hashes are bound and read in
/// display order. Views of columns last until the next `step`.
class statement {
public:
  statement(statement&& other) noexcept;
  statement& operator=(statement&&) = delete;
  ~statement();

  /// Parameters count from 1. Values are copied.
  void bind(int index, std::integral auto value) { bind_integer(index, value); }
  void bind(int index, byte_view value);
  void bind(int index, std::string_view value);
  void bind(int index, const hash256& value);
  void bind(int index, std::nullopt_t);
  /// Without a copy: `value` must last until the statement ends.
  void bind_borrowed(int index, byte_view value);
  void bind_borrowed(int index, std::string_view value);

  /// Whether there is a row to read.
  bool step();

  int column_count() const;
  /// Columns count from 0.
  bool is_null(int column) const;
  /// False too for a column that the row lacks, as `SELECT *` may give in an older format.
  bool has_value(int column) const { return column < column_count() && !is_null(column); }
  std::int64_t integer(int column) const;
  byte_view blob(int column) const;
  std::string_view text(int column) const;
  hash256 hash(int column) const;

  sqlite3_stmt* handle() const { return handle_; }

private:
  friend class database;
  class closed_file;
  using pool = std::vector<sqlite3_stmt*>;
  statement(database& owner, sqlite3_stmt* handle, pool* home)
      : owner_{&owner}, handle_{handle}, home_{home} {}
  void bind_integer(int index, std::int64_t value);

  database* owner_;
  sqlite3_stmt* handle_;
  pool* home_;
};

/// One SQLite connection, used from one thread at a time. Every failure is an `error`.
class database {
public:
  /// Opens a store for reading, and refuses any other file. See also `closed_file`.
  explicit database(const std::filesystem::path& file);
  /// Opens any file, with SQLite's own flags and no checks.
  database(const std::filesystem::path& file, int open_flags);
  /// Borrows a connection, unchecked (see `check_format`). Destroy this before closing that.
  explicit database(sqlite3* borrowed);
  database(const database&) = delete;
  database& operator=(const database&) = delete;
  ~database();

  /// Compiles `sql` once for the life of the connection, so it must be one of a fixed few texts.
  /// The same text may be running several times at once.
  template <class... Values>
  statement query(std::string_view sql, const Values&... values) {
    statement result = cached(sql);
    [[maybe_unused]] int index = 0;
    (result.bind(++index, values), ...);
    return result;
  }
  /// For a statement without rows. Returns how many it changed.
  template <class... Values>
  std::int64_t run(std::string_view sql, const Values&... values) {
    query(sql, values...).step();
    return changes();
  }
  /// The first column of the first row, unless there is none or it is NULL.
  template <class... Values>
  std::optional<std::int64_t> integer(std::string_view sql, const Values&... values) {
    statement row = query(sql, values...);
    if (!row.step() || row.is_null(0)) return std::nullopt;
    return row.integer(0);
  }
  /// For text that is built at run time: compiles it for one use.
  statement prepare(std::string_view sql);
  /// Runs any number of statements, discarding their rows.
  void execute(const std::string& sql);

  /// Runs a first look at the file so that, if it throws, closing leaves the file as it was.
  void check_gently(const std::function<void()>& check);

  /// The file's format. A writer may migrate an older file at any moment, so ask this within the
  /// snapshot that the answer is for. The newest format is read only once.
  int format();

  std::int64_t changes() const;
  std::int64_t last_insert_id() const;
  sqlite3* handle() const { return handle_; }
  /// The file, as the user named it.
  const std::string& name() const { return name_; }

  /// Throws the `error` that explains an SQLite result code.
  [[noreturn]] void fail(int code) const;
  /// Throws `fault::damaged`.
  [[noreturn]] void damaged(std::string_view what) const;

private:
  friend class statement;
  database(const std::filesystem::path& file, int open_flags, std::unique_ptr<closed_file> closed);
  statement cached(std::string_view sql);
  sqlite3_stmt* compile(std::string_view sql, unsigned flags);

  sqlite3* handle_ = nullptr;
  bool owned_ = true;
  int format_ = 0;
  std::unique_ptr<closed_file> closed_;
  std::string name_;
  std::map<std::string, statement::pool, std::less<>> idle_;
};

/// Switches off SQLite's count of its memory, which takes a lock on every allocation. It has no
/// effect once a database has been opened.
void stop_counting_memory();

/// Everything read while it lives comes from one state of the file. It nests, and works inside
/// a running statement or a write transaction.
class read_transaction {
public:
  explicit read_transaction(database& connection);

private:
  statement pin_;
};

/// Rolls back unless committed.
class write_transaction {
public:
  explicit write_transaction(database& connection);
  write_transaction(const write_transaction&) = delete;
  write_transaction& operator=(const write_transaction&) = delete;
  ~write_transaction();

  void commit();

private:
  database& connection_;
};

}  // namespace dovetail::storage
