#include "storage/core/database.hpp"

#include <fmt/format.h>

#include <unistd.h>
#include <cerrno>
#include <system_error>
#include <utility>

#include "storage/core/closed_file.hpp"
#include "storage/core/schema.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/core/starting_writer.hpp"
#include "storage/core/stray_log.hpp"

namespace dovetail::storage {
namespace {

constexpr int busy_wait_ms = 10'000;

const std::filesystem::path& existing_file(const std::filesystem::path& file) {
  // A new store is empty until its tables are committed, and SQLite's lock covers the commit
  // itself.
  const auto is_created = [&] {
    std::error_code problem;
    const auto size = std::filesystem::file_size(file, problem);
    return problem ? problem != std::errc::no_such_file_or_directory : size > 0;
  };
  await_writer(file, is_created);
  if (!is_created() && is_being_written(file)) {
    throw error{fault::other, fmt::format("{} is still being created: try again", file.string())};
  }
  if (::access(file.c_str(), R_OK) == 0) return file;
  const int cause = errno;
  if (cause == ENOENT) throw error{fault::absent, fmt::format("{} does not exist", file.string())};
  throw error{fault::other, fmt::format("cannot read {}: {}", file.string(),
                                        std::generic_category().message(cause))};
}

/// SQLite takes a null pointer for NULL, whatever the length.
const void* never_null(const void* data) { return data != nullptr ? data : ""; }

/// SQLite must then create the -shm file, and blames its absence if it cannot.
bool has_log_alone(const std::string& name) {
  return ::access((name + "-wal").c_str(), F_OK) == 0 &&
         ::access((name + "-shm").c_str(), F_OK) != 0;
}

error explain(int code, sqlite3* handle, const std::string& name) {
  const int primary = code & 0xff;
  const bool from_system = primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN;
  const int cause = from_system ? sqlite3_system_errno(handle) : 0;
  const bool current = (sqlite3_errcode(handle) & 0xff) == primary;
  std::string text = current ? sqlite3_errmsg(handle) : sqlite3_errstr(code);
  if (cause != 0) text += fmt::format(" ({})", std::generic_category().message(cause));

  if (cause == EFBIG) {
    return {fault::disk_full,
            fmt::format("no room to write {}: it has reached the largest size that this process "
                        "(ulimit -f) or the file system allows. Nothing saved is lost",
                        name)};
  }
  if (primary == SQLITE_NOMEM || cause == ENOMEM) {
    return {fault::other,
            fmt::format("out of memory, or of address space (ulimit -v), while using {}", name)};
  }
  if (cause == EMFILE || cause == ENFILE) {
    return {
        fault::other,
        fmt::format("cannot open {}: too many files are open; raise the limit (ulimit -n)", name)};
  }
  if (primary == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) {
    return {fault::disk_full, fmt::format("no room to write {}: the disk is full or a quota is "
                                          "reached. Nothing saved is lost; free some space and "
                                          "start again",
                                          name)};
  }
  if (code == SQLITE_READONLY_DIRECTORY || (primary == SQLITE_CANTOPEN && has_log_alone(name))) {
    return {fault::other, fmt::format("cannot create SQLite's -wal and -shm files beside {}: use "
                                      "an account and a mount that may write to its folder",
                                      name)};
  }
  switch (primary) {
    case SQLITE_NOTADB:
      return foreign_file(name);
    case SQLITE_CORRUPT:
      return {
          fault::damaged,
          fmt::format("{} is damaged ({}; 'dovetail verify --repair --into NEW' saves its blocks)",
                      name, text)};
    case SQLITE_BUSY:
      return {fault::locked, fmt::format("{} is locked by another program: close that one", name)};
    case SQLITE_INTERRUPT:
      return {fault::interrupted, "interrupted"};
    default:
      return {fault::other, fmt::format("{}: {}", name, text)};
  }
}

}  // namespace

statement::statement(statement&& other) noexcept
    : owner_{other.owner_}, handle_{std::exchange(other.handle_, nullptr)}, home_{other.home_} {}

statement::~statement() {
  if (handle_ == nullptr) return;
  if (home_ == nullptr) {
    sqlite3_finalize(handle_);
    return;
  }
  sqlite3_reset(handle_);
  sqlite3_clear_bindings(handle_);
  home_->push_back(handle_);
}

void statement::bind_integer(int index, std::int64_t value) {
  if (const int code = sqlite3_bind_int64(handle_, index, value)) owner_->fail(code);
}

void statement::bind(int index, byte_view value) {
  const int code =
      sqlite3_bind_blob64(handle_, index, never_null(value.data()), value.size(), SQLITE_TRANSIENT);
  if (code != SQLITE_OK) owner_->fail(code);
}

void statement::bind_borrowed(int index, byte_view value) {
  const int code =
      sqlite3_bind_blob64(handle_, index, never_null(value.data()), value.size(), SQLITE_STATIC);
  if (code != SQLITE_OK) owner_->fail(code);
}

void statement::bind(int index, std::string_view value) {
  const int code =
      sqlite3_bind_text64(handle_, index, static_cast<const char*>(never_null(value.data())),
                          value.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  if (code != SQLITE_OK) owner_->fail(code);
}

void statement::bind_borrowed(int index, std::string_view value) {
  const int code =
      sqlite3_bind_text64(handle_, index, static_cast<const char*>(never_null(value.data())),
                          value.size(), SQLITE_STATIC, SQLITE_UTF8);
  if (code != SQLITE_OK) owner_->fail(code);
}

void statement::bind(int index, const hash256& value) { bind(index, value.display()); }

void statement::bind(int index, std::nullopt_t) {
  if (const int code = sqlite3_bind_null(handle_, index)) owner_->fail(code);
}

bool statement::step() {
  const int code = sqlite3_step(handle_);
  if (owner_->closed_) owner_->closed_->check_unchanged();
  if (code != SQLITE_ROW && code != SQLITE_DONE) owner_->fail(code);
  return code == SQLITE_ROW;
}

int statement::column_count() const { return sqlite3_column_count(handle_); }

bool statement::is_null(int column) const {
  return sqlite3_column_type(handle_, column) == SQLITE_NULL;
}

std::int64_t statement::integer(int column) const { return sqlite3_column_int64(handle_, column); }

byte_view statement::blob(int column) const {
  const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(handle_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_, column))};
}

std::string_view statement::text(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(handle_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_, column))};
}

hash256 statement::hash(int column) const {
  const byte_view display = blob(column);
  if (display.size() != sizeof(hash256)) owner_->damaged("a hash has the wrong length");
  return hash256::from_display(display);
}

database::database(const std::filesystem::path& file)
    : database{existing_file(file), SQLITE_OPEN_READWRITE,
               closed_file::applies_to(file) ? std::make_unique<closed_file>(file) : nullptr} {
  // A connection opened read-only could not remove the log files that it creates.
  check_gently([this] { check_format(*this); });
  // The file is not mapped, even where SQLite would by default: the system reads far ahead around a
  // mapped page, and a bad sector under one ends the process.
  execute("PRAGMA query_only = ON; PRAGMA mmap_size = 0; PRAGMA cache_size = -8192");
}

database::database(const std::filesystem::path& file, int open_flags)
    : database{file, open_flags, nullptr} {}

database::database(const std::filesystem::path& file, int open_flags,
                   std::unique_ptr<closed_file> closed)
    : closed_{std::move(closed)}, name_{file.string()} {
  // Some builds of SQLite read a name that starts with "file:" as a URI.
  std::string path = name_.starts_with("file:") ? "./" + name_ : name_;
  if (closed_) {
    path = closed_->uri();
    open_flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI;
  }
  const int code =
      sqlite3_open_v2(path.c_str(), &handle_, open_flags | SQLITE_OPEN_NOMUTEX, nullptr);
  if (code != SQLITE_OK) {
    const error problem = explain(code, handle_, name_);
    sqlite3_close(handle_);
    throw error{problem};
  }
  sqlite3_extended_result_codes(handle_, 1);
  sqlite3_busy_timeout(handle_, busy_wait_ms);
}

database::database(sqlite3* borrowed) : handle_{borrowed}, owned_{false} {
  const char* file = sqlite3_db_filename(handle_, "main");
  name_ = file != nullptr && *file != 0 ? file : ":memory:";
}

database::~database() {
  for (const auto& [sql, statements] : idle_) {
    for (sqlite3_stmt* compiled : statements) sqlite3_finalize(compiled);
  }
  if (!owned_) return;
  const bool leaves_log = !closed_ && sqlite3_db_readonly(handle_, "main") == 1;
  const std::string file = sqlite3_db_filename(handle_, "main");
  sqlite3_close_v2(handle_);
  if (leaves_log) remove_stray_log(file);
}

void database::check_gently(const std::function<void()>& check) {
  const std::string file = sqlite3_db_filename(handle_, "main");
  std::error_code absent;
  // SQLite takes a file of one byte for an empty one.
  if (std::filesystem::file_size(file, absent) == 1) throw foreign_file(name_);
  // Closing would fold another program's log into its file.
  const int has_log = std::filesystem::exists(file + "-wal", absent) ? 1 : 0;
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, nullptr);
  check();
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

sqlite3_stmt* database::compile(std::string_view sql, unsigned flags) {
  sqlite3_stmt* compiled = nullptr;
  const int code = sqlite3_prepare_v3(handle_, sql.data(), static_cast<int>(sql.size()), flags,
                                      &compiled, nullptr);
  if (code != SQLITE_OK) fail(code);
  return compiled;
}

statement database::cached(std::string_view sql) {
  auto found = idle_.find(sql);
  if (found == idle_.end()) found = idle_.emplace(sql, statement::pool{}).first;
  statement::pool& home = found->second;
  if (home.empty()) return {*this, compile(sql, SQLITE_PREPARE_PERSISTENT), &home};
  sqlite3_stmt* compiled = home.back();
  home.pop_back();
  return {*this, compiled, &home};
}

statement database::prepare(std::string_view sql) { return {*this, compile(sql, 0), nullptr}; }

void database::execute(const std::string& sql) {
  if (const int code = sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr)) fail(code);
}

int database::format() {
  if (format_ != format_version) {
    format_ = static_cast<int>(integer("PRAGMA user_version").value_or(0));
  }
  return format_;
}

std::int64_t database::changes() const { return sqlite3_changes(handle_); }

std::int64_t database::last_insert_id() const { return sqlite3_last_insert_rowid(handle_); }

void database::fail(int code) const { throw explain(code, handle_, name_); }

void database::damaged(std::string_view what) const {
  throw error{fault::damaged, fmt::format("{} is damaged ({})", name_, what)};
}

void stop_counting_memory() { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

// A statement that has a row and is not reset holds its snapshot.
read_transaction::read_transaction(database& connection)
    : pin_{connection.query("SELECT 1 FROM store")} {
  pin_.step();
}

write_transaction::write_transaction(database& connection) : connection_{connection} {
  connection_.run("BEGIN IMMEDIATE");
}

write_transaction::~write_transaction() {
  if (sqlite3_get_autocommit(connection_.handle()) == 0) {
    sqlite3_exec(connection_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void write_transaction::commit() { connection_.run("COMMIT"); }

}  // namespace dovetail::storage
