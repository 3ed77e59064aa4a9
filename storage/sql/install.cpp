// SQLite's virtual table interface, once for all the tables.

#include "storage/sql/install.hpp"

#include <fmt/format.h>

#include "storage/sql/functions.hpp"
#include "storage/sql/planner.hpp"

namespace dovetail::query {
namespace {

/// Only connected tables own the session: SQLite refuses to close a connection that still has
/// statements, and disconnects tables before it checks, but frees modules only after.
struct session_slot {
  std::shared_ptr<sql_settings> settings;
  std::weak_ptr<sql_session> session;
};

struct module_data {
  const table_definition& definition;
  std::shared_ptr<session_slot> slot;
};

struct connected_table : sqlite3_vtab {
  const table_definition& definition;
  std::shared_ptr<sql_session> session;
};

struct table_cursor : sqlite3_vtab_cursor {
  explicit table_cursor(sql_session& shared)
      : sqlite3_vtab_cursor{}, session{shared}, snapshot{shared.source()} {
    session.cursor_opened();
  }
  ~table_cursor() { session.cursor_closed(); }

  sql_session& session;
  reader::snapshot snapshot;
  /// Null at the end.
  std::unique_ptr<row_source> rows;
};

connected_table& table_of(sqlite3_vtab* table) { return *static_cast<connected_table*>(table); }
table_cursor& cursor_of(sqlite3_vtab_cursor* cursor) { return *static_cast<table_cursor*>(cursor); }

/// No exception may pass through SQLite.
template <class Body>
int guarded(char*& message, const Body& body) {
  try {
    body();
    return SQLITE_OK;
  } catch (const std::exception& problem) {
    const auto* stored = dynamic_cast<const storage::error*>(&problem);
    sqlite3_free(message);
    message = sqlite3_mprintf("%s", problem.what());
    const bool interrupted = stored != nullptr && stored->kind() == storage::fault::interrupted;
    if (dynamic_cast<const unknown_node*>(&problem) != nullptr) return SQLITE_CONSTRAINT_VTAB;
    return interrupted ? SQLITE_INTERRUPT : SQLITE_ERROR;
  }
}

std::string declaration_of(const table_definition& table) {
  std::string text = "CREATE TABLE x(";
  for (const auto& column : table.columns) text.append(column.declaration).append(", ");
  return fmt::format("{}PRIMARY KEY({})) WITHOUT ROWID", text, table.primary_key);
}

int connect_table(sqlite3* connection, void* data, int, const char* const*, sqlite3_vtab** table,
                  char** message) {
  const auto& module = *static_cast<module_data*>(data);
  return guarded(*message, [&] {
    auto session = module.slot->session.lock();
    if (!session) session = std::make_shared<sql_session>(connection, module.slot->settings);
    module.slot->session = session;
    const int code = sqlite3_declare_vtab(connection, declaration_of(module.definition).c_str());
    if (code != SQLITE_OK) session->source().connection().fail(code);
    sqlite3_vtab_config(connection, SQLITE_VTAB_INNOCUOUS);
    *table = new connected_table{{}, module.definition, std::move(session)};
  });
}

int advance_cursor(sqlite3_vtab_cursor* cursor) {
  return guarded(cursor->pVtab->zErrMsg, [&] {
    auto& rows = cursor_of(cursor).rows;
    if (rows && !rows->next()) rows.reset();
  });
}

int start_cursor(sqlite3_vtab_cursor* cursor, int flags, const char* plan, int,
                 sqlite3_value** values) {
  const int code = guarded(cursor->pVtab->zErrMsg, [&] {
    table_cursor& self = cursor_of(cursor);
    self.rows.reset();
    const conditions asked = read_conditions(
        flags, plan, values, [&](const std::string& text) { self.session.notify(text); });
    if (!asked.impossible) self.rows = table_of(cursor->pVtab).definition.open(self.session, asked);
  });
  return code == SQLITE_OK ? advance_cursor(cursor) : code;
}

sqlite3_module make_module() {
  sqlite3_module module{};
  module.xConnect = connect_table;
  module.xDisconnect = [](sqlite3_vtab* table) {
    delete &table_of(table);
    return SQLITE_OK;
  };
  module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* offer) {
    int code = SQLITE_OK;
    const int failure =
        guarded(table->zErrMsg, [&] { code = plan_query(table_of(table).definition, *offer); });
    return failure != SQLITE_OK ? failure : code;
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return guarded(table->zErrMsg, [&] { *cursor = new table_cursor{*table_of(table).session}; });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &cursor_of(cursor);
    return SQLITE_OK;
  };
  module.xFilter = start_cursor;
  module.xNext = advance_cursor;
  module.xEof = [](sqlite3_vtab_cursor* cursor) { return cursor_of(cursor).rows ? 0 : 1; };
  module.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* target, int number) {
    return guarded(cursor->pVtab->zErrMsg,
                   [&] { cursor_of(cursor).rows->column(number, sql_result{target}); });
  };
  module.xFindFunction = [](sqlite3_vtab*, int count, const char* name,
                            void (**function)(sqlite3_context*, int, sqlite3_value**), void**) {
    if (count != 2 || sqlite3_stricmp(name, "has_prefix") != 0) return 0;
    *function = has_prefix_function;
    return has_prefix_operator;
  };
  return module;
}

}  // namespace

void install_sql(sqlite3* connection, notice_handler notify, std::vector<network> networks,
                 partial_answers partial, progress_handler report) {
  static const sqlite3_module module = make_module();
  const auto check = [&](int code) {
    if (code != SQLITE_OK) storage::database{connection}.fail(code);
  };
  const auto settings =
      std::make_shared<sql_settings>(sql_settings{std::move(notify), partial, std::move(report)});
  const auto slot = std::make_shared<session_slot>(session_slot{settings, {}});
  for (const auto& table : table_definitions()) {
    check(sqlite3_create_module_v2(connection, table.name, &module, new module_data{table, slot},
                                   [](void* owned) { delete static_cast<module_data*>(owned); }));
  }
  using owner = std::shared_ptr<sql_settings>;
  check(sqlite3_create_function_v2(
      connection, "allow_partial", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, new owner{settings},
      [](sqlite3_context* context, int, sqlite3_value** given) {
        const bool allows = sqlite3_value_int64(given[0]) != 0;
        (*static_cast<owner*>(sqlite3_user_data(context)))->partial =
            allows ? partial_answers::allowed : partial_answers::refused;
        sql_result{context}.set(std::int64_t{allows});
      },
      nullptr, nullptr, [](void* owned) { delete static_cast<owner*>(owned); }));
  check(install_functions(connection, std::move(networks)));
}

}  // namespace dovetail::query
