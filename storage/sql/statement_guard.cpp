#include "storage/sql/statement_guard.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::query {
namespace {

bool only_reports(std::string_view pragma, bool has_argument) {
  static const std::set<std::string_view> reports{
      "table_info",    "table_xinfo", "table_list",      "index_list",      "index_info",
      "index_xinfo",   "quick_check", "integrity_check", "compile_options", "function_list",
      "database_list", "module_list", "page_count",      "freelist_count"};
  static const std::set<std::string_view> settings{"application_id", "user_version", "page_size",
                                                   "journal_mode", "data_version"};
  return reports.contains(pragma) || (!has_argument && settings.contains(pragma));
}

}  // namespace

statement_guard::statement_guard(storage::database& connection) : connection_{connection} {
  // `query_only` would forbid temporary tables too.
  connection.execute("PRAGMA query_only = OFF; BEGIN");
  for (auto row = connection.prepare("SELECT name FROM sqlite_schema"); row.step();) {
    stored_names_.insert(to_lower(row.text(0)));
  }
  sqlite3_set_authorizer(
      connection.handle(),
      [](void* self, int action, const char* first, const char* second, const char* schema,
         const char*) {
        return static_cast<statement_guard*>(self)->judge(action, first != nullptr ? first : "",
                                                          second, schema != nullptr ? schema : "");
      },
      this);
}

statement_guard::~statement_guard() {
  sqlite3_set_authorizer(connection_.handle(), nullptr, nullptr);
}

int statement_guard::judge(int action, std::string_view first, const char* second,
                           std::string_view schema) {
  const auto allow_if = [](bool is_allowed) { return is_allowed ? SQLITE_OK : SQLITE_DENY; };
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_FUNCTION:
    case SQLITE_RECURSIVE:
      return SQLITE_OK;
    case SQLITE_PRAGMA:
      return allow_if(only_reports(to_lower(first), second != nullptr));
    case SQLITE_TRANSACTION:
      // A script is one transaction already.
      return first == "ROLLBACK" ? SQLITE_DENY : SQLITE_IGNORE;
    case SQLITE_CREATE_TABLE:
    case SQLITE_CREATE_VIEW:
    case SQLITE_CREATE_TEMP_TABLE:
    case SQLITE_CREATE_TEMP_VIEW:
      if (schema != "temp") return SQLITE_DENY;
      if (stored_names_.contains(to_lower(first))) taken_name_ = first;
      has_temporary_tables_ = true;
      return allow_if(!taken_name_);
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
      // SQLite asks these while it connects a virtual table, and refuses a user's own such change.
      return allow_if(schema == "temp" || first == "sqlite_master");
    case SQLITE_DELETE:
    case SQLITE_CREATE_TEMP_INDEX:
    case SQLITE_DROP_TEMP_INDEX:
    case SQLITE_DROP_TEMP_TABLE:
    case SQLITE_DROP_TEMP_VIEW:
    case SQLITE_REINDEX:
    case SQLITE_ANALYZE:
      return allow_if(schema == "temp");
    default:
      return SQLITE_DENY;
  }
}

std::string statement_guard::refusal() const {
  if (taken_name_) {
    return fmt::format("the store has a table called {}: give the temporary one another name",
                       in_quotes(*taken_name_));
  }
  return "this command only reads the store: it runs SELECT, and can create, fill and drop "
         "temporary tables, as with CREATE TEMP TABLE";
}

}  // namespace dovetail::query
