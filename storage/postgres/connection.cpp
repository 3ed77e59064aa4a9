#include "storage/postgres/connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <future>

#include "messages/chain/text.hpp"
#include "storage/postgres/copy_rows.hpp"

namespace dovetail::postgres {
namespace {

/// A server under load may fail to answer one probe in time.
constexpr int failed_probes_max = 2;
constexpr std::size_t copy_chunk_bytes = 128 << 10;
constexpr std::size_t message_bytes_max = 600;

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto each) { return text.find(each) != text.npos; });
}

/// libpq gives a line for each host that it tried, and indents its advice.
std::string on_one_line(const char* message) {
  std::string joined;
  std::istringstream lines{message == nullptr ? "" : message};
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.front() == '\t' || mentions(joined, {line})) continue;
    joined += (joined.empty() ? "" : "; ") + line;
  }
  return printable(joined.substr(0, message_bytes_max));
}

/// libpq gives no SQLSTATE when connecting fails, so the cause is told from the text.
error failure_to_connect(const std::string& message) {
  constexpr auto lasting = error::cure::operator_action;
  if (mentions(message, {"password authentication failed", "no password supplied"}))
    return error{"the password is wrong or missing: " + message, lasting};
  if (mentions(message, {"permission denied for", "not permitted to log in", "pg_hba.conf"}))
    return error{"a privilege is missing: " + message, lasting};
  if (mentions(message, {"does not exist", "authentication failed", "invalid "}))
    return error{"cannot connect: " + message, lasting};
  return error{"cannot connect: " + message};
}

error explained(std::string_view code, const std::string& message) {
  constexpr auto lasting = error::cure::operator_action;
  if (code == "53100") return error{"the server's disk is full: " + message, lasting};
  if (code == "42501") return error{"a privilege is missing: " + message, lasting};
  if (code == "55P03") return error{"another session keeps a table locked: " + message};
  if (code.starts_with("42")) return error{"the schema is not as expected: " + message, lasting};
  return error{message};
}

[[noreturn]] void fail_with(const PGresult* result) {
  const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (code == nullptr)
    throw error{"the connection was lost: " + on_one_line(PQresultErrorMessage(result))};
  throw server_error{
      explained(code, on_one_line(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY))), code};
}

std::shared_ptr<PGconn> connect_to(const std::string& url) {
  // Whatever the URL says overrides those before it.
  const std::array keys{"connect_timeout",           "target_session_attrs",
                        "fallback_application_name", "dbname",
                        "client_encoding",           static_cast<const char*>(nullptr)};
  const std::array values{"5", "read-write", "dovetail", url.c_str(), "UTF8"};
  return {PQconnectdbParams(keys.data(), values.data(), 1), PQfinish};
}

}  // namespace

latch::latch() : descriptor_{::eventfd(0, EFD_CLOEXEC)} {
  if (descriptor_ < 0) throw std::system_error{errno, std::generic_category(), "eventfd"};
}

latch::~latch() { ::close(descriptor_); }
void latch::raise() const { ::eventfd_write(descriptor_, 1); }

rows::rows(pg_result* result) : result_{result, PQclear} {}
int rows::size() const { return PQntuples(result_.get()); }
int rows::columns() const { return PQnfields(result_.get()); }
bool rows::is_null(int row, int column) const {
  return PQgetisnull(result_.get(), row, column) != 0;
}

std::string_view rows::text(int row, int column) const {
  if (row >= size() || column >= columns())
    throw error{"a row is missing from one of Dovetail's tables", error::cure::operator_action};
  return {PQgetvalue(result_.get(), row, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

std::int64_t rows::integer(int row, int column) const {
  const byte_view digits = as_byte_view(text(row, column));
  std::uint64_t value = !digits.empty() && digits.front() >= 0x80 ? ~std::uint64_t{0} : 0;
  for (const std::uint8_t digit : digits) value = value << 8 | digit;
  return static_cast<std::int64_t>(value);
}

hash256 rows::hash(int row, int column) const {
  const byte_view display = as_byte_view(text(row, column));
  return display.size() == sizeof(hash256) ? hash256::from_display(display) : hash256{};
}

parameter::parameter(std::span<const hash256> hashes) : is_binary{true} {
  constexpr std::int32_t dimensions = 1, has_nulls = 0, bytea_type = 17, first_index = 1;
  const auto append = [&](std::int32_t word) { data += as_text(big_endian(word)); };
  for (const std::int32_t word :
       {dimensions, has_nulls, bytea_type, static_cast<std::int32_t>(hashes.size()), first_index}) {
    append(word);
  }
  for (const hash256& hash : hashes) {
    append(sizeof hash);
    data += as_text(hash.display());
  }
}

// libpq's own messages about a URL quote it, password and all, so they are not passed on.
void check_url(const std::string& url) {
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  if (options != nullptr) return PQconninfoFree(options);
  throw error{
      "url under [postgres] is malformed, or has an option that libpq does not know. In a "
      "password, write % as %25",
      error::cure::operator_action};
}

// Only libpq's blocking call moves on from a host that is silent, and nothing can interrupt it or
// its name look-up. So it gets a thread that can be left behind.
connection::connection(std::string url, const latch& stop, duration silence, bool is_probe)
    : url_{std::move(url)}, stop_{stop}, silence_{silence}, is_probe_{is_probe} {
  const auto finished = std::make_shared<latch>();
  std::packaged_task attempt{connect_to};
  auto outcome = attempt.get_future();
  std::thread{[attempt = std::move(attempt), finished, url = url_]() mutable {
    attempt(url);
    finished->raise();
  }}.detach();
  while (!await(finished->descriptor(), POLLIN)) {
  }
  handle_ = outcome.get();
  if (PQstatus(handle_.get()) != CONNECTION_OK)
    throw failure_to_connect(on_one_line(PQerrorMessage(handle_.get())));
  PQsetNoticeProcessor(
      handle_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  require(PQsetnonblocking(handle_.get(), 1) == 0);
  if (!is_probe_) check_session();
}

void connection::check_session() {
  const std::int64_t found = query("SELECT pg_backend_pid()").integer(0, 0);
  if (process_id_ == 0) process_id_ = found;
  if (found == process_id_) return;
  throw error{
      "the connection goes through a pool that does not keep sessions: set its pool_mode to "
      "session, or connect directly",
      error::cure::operator_action};
}

bool connection::await(int descriptor, short events) const {
  std::array<pollfd, 2> watched{{{stop_.descriptor(), POLLIN, 0}, {descriptor, events, 0}}};
  const auto longest = std::chrono::ceil<std::chrono::milliseconds>(silence_);
  const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
  if (watched.front().revents != 0) throw error{"Dovetail is stopping"};
  return ready != 0;
}

bool connection::is_at_work() const try {
  connection probe{url_, stop_, silence_, true};
  return probe
             .query(
                 "SELECT FROM pg_stat_activity WHERE pid = $1 AND state IN ('active', 'disabled')"
                 " AND wait_event_type IS DISTINCT FROM 'Client'",
                 {process_id_})
             .size() > 0;
} catch (const error& failure) {
  // A server that has no room for the probe is alive.
  return mentions(failure.what(), {"too many c", "connection slots", "no more connections"});
}

void connection::exchange(short events) {
  for (int failed = 0; !await(PQsocket(handle_.get()), events);) {
    failed = !is_probe_ && is_at_work() ? 0 : failed + 1;
    if (is_probe_ || failed == failed_probes_max) throw error{server() + " has stopped answering"};
  }
  require(PQconsumeInput(handle_.get()) == 1);
}

void connection::require(bool succeeded) {
  if (!succeeded)
    throw error{"the connection was lost: " + on_one_line(PQerrorMessage(handle_.get()))};
}

void connection::flush() {
  for (int left = PQflush(handle_.get()); left != 0; left = PQflush(handle_.get())) {
    require(left > 0);
    exchange(POLLIN | POLLOUT);
  }
}

/// The last result, or the one that asks for COPY's data.
rows connection::finish() {
  flush();
  rows last{nullptr};
  while (true) {
    while (PQisBusy(handle_.get()) != 0) exchange(POLLIN);
    PGresult* result = PQgetResult(handle_.get());
    if (result == nullptr) break;
    last = rows{result};
    if (PQresultStatus(result) == PGRES_COPY_IN) break;
    if (PQresultStatus(result) == PGRES_FATAL_ERROR) abandon(result);
  }
  return last;
}

/// Waits until the server is ready for more, unless it has hung up, and then throws its error.
void connection::abandon(const pg_result* failure) {
  try {
    finish();
  } catch (const error&) {
    // The first error says more.
  }
  fail_with(failure);
}

rows connection::query(const std::string& sql, const std::vector<parameter>& values) {
  std::vector<const char*> data;
  std::vector<int> sizes;
  std::vector<int> formats;
  for (const parameter& value : values) {
    data.push_back(value.data.c_str());
    sizes.push_back(static_cast<int>(value.data.size()));
    formats.push_back(value.is_binary ? 1 : 0);
  }
  require(PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                            data.data(), sizes.data(), formats.data(), 1) == 1);
  return finish();
}

void connection::execute(const std::string& sql) {
  require(PQsendQuery(handle_.get(), sql.c_str()) == 1);
  finish();
}

void connection::copy(std::string_view target, byte_view data) {
  execute(fmt::format("COPY {} FROM STDIN (FORMAT binary)", target));
  while (!data.empty()) {
    const std::string_view chunk = as_text(data.first(std::min(data.size(), copy_chunk_bytes)));
    require(PQputCopyData(handle_.get(), chunk.data(), static_cast<int>(chunk.size())) == 1);
    flush();
    data = data.subspan(chunk.size());
  }
  require(PQputCopyEnd(handle_.get(), nullptr) == 1);
  finish();
}

std::string connection::quoted_name(const std::string& name) const {
  const std::unique_ptr<char, void (*)(void*)> quoted{
      PQescapeIdentifier(handle_.get(), name.data(), name.size()), PQfreemem};
  if (!quoted) throw error{in_quotes(name) + " is not a name", error::cure::operator_action};
  return quoted.get();
}

std::string connection::server() const {
  return printable(
      fmt::format("{}:{}/{}", PQhost(handle_.get()), PQport(handle_.get()), PQdb(handle_.get())));
}

int connection::major_version() const { return PQserverVersion(handle_.get()) / 10'000; }

}  // namespace dovetail::postgres
