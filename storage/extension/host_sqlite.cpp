// The SQLite functions that the store's read side calls, passed on to the loading program's.
#include "host_sqlite.hpp"

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <cstdarg>
#include <tuple>

namespace {

template <class Function>
struct signature;

template <class Result, class... Arguments>
struct signature<Result(Arguments...)> {
  using result = Result;
  template <std::size_t Index>
  using argument = std::tuple_element_t<Index, std::tuple<Arguments...>>;
};

}  // namespace

#define DOVETAIL_PARAMETER(depth, index, name) \
  signature<decltype(sqlite3_##name)>::argument<index> a##index
#define DOVETAIL_PASS_AS(name, count, routine)                   \
  signature<decltype(sqlite3_##name)>::result sqlite3_##name(    \
      BOOST_PP_ENUM(count, DOVETAIL_PARAMETER, name)) {          \
    return host_sqlite->routine(BOOST_PP_ENUM_PARAMS(count, a)); \
  }
#define DOVETAIL_PASS(name, count) DOVETAIL_PASS_AS(name, count, name)

DOVETAIL_PASS(aggregate_context, 2)
DOVETAIL_PASS(bind_blob64, 5)
DOVETAIL_PASS(bind_double, 3)
DOVETAIL_PASS(bind_int64, 3)
DOVETAIL_PASS(bind_null, 2)
DOVETAIL_PASS(bind_parameter_count, 1)
DOVETAIL_PASS(bind_parameter_name, 2)
DOVETAIL_PASS(bind_text64, 6)
DOVETAIL_PASS(bind_zeroblob, 3)
DOVETAIL_PASS(busy_timeout, 2)
DOVETAIL_PASS(changes, 1)
DOVETAIL_PASS(clear_bindings, 1)
DOVETAIL_PASS(close, 1)
DOVETAIL_PASS(close_v2, 1)
DOVETAIL_PASS(column_blob, 2)
DOVETAIL_PASS(column_bytes, 2)
DOVETAIL_PASS(column_count, 1)
DOVETAIL_PASS(column_double, 2)
DOVETAIL_PASS(column_int64, 2)
DOVETAIL_PASS(column_name, 2)
DOVETAIL_PASS(column_text, 2)
DOVETAIL_PASS(column_type, 2)
DOVETAIL_PASS(create_function, 8)
DOVETAIL_PASS(create_function_v2, 9)
DOVETAIL_PASS(create_module_v2, 5)
DOVETAIL_PASS(create_window_function, 10)
DOVETAIL_PASS(db_filename, 2)
DOVETAIL_PASS(db_readonly, 2)
DOVETAIL_PASS(declare_vtab, 2)
DOVETAIL_PASS(errcode, 1)
DOVETAIL_PASS(errmsg, 1)
DOVETAIL_PASS(error_offset, 1)
DOVETAIL_PASS(errstr, 1)
DOVETAIL_PASS(exec, 5)
DOVETAIL_PASS(extended_result_codes, 2)
DOVETAIL_PASS(finalize, 1)
DOVETAIL_PASS(free, 1)
DOVETAIL_PASS(get_autocommit, 1)
DOVETAIL_PASS_AS(interrupt, 1, interruptx)
DOVETAIL_PASS(last_insert_rowid, 1)
DOVETAIL_PASS(libversion, 0)
DOVETAIL_PASS(libversion_number, 0)
DOVETAIL_PASS(open_v2, 4)
DOVETAIL_PASS(prepare_v2, 5)
DOVETAIL_PASS(prepare_v3, 6)
DOVETAIL_PASS(progress_handler, 4)
DOVETAIL_PASS(reset, 1)
DOVETAIL_PASS(result_blob64, 4)
DOVETAIL_PASS(result_double, 2)
DOVETAIL_PASS(result_error, 3)
DOVETAIL_PASS(result_int64, 2)
DOVETAIL_PASS(result_text64, 5)
DOVETAIL_PASS(result_zeroblob, 2)
DOVETAIL_PASS(set_authorizer, 3)
DOVETAIL_PASS(step, 1)
DOVETAIL_PASS(stmt_readonly, 1)
DOVETAIL_PASS(stmt_status, 3)
DOVETAIL_PASS(stricmp, 2)
DOVETAIL_PASS(system_errno, 1)
DOVETAIL_PASS(user_data, 1)
DOVETAIL_PASS(value_blob, 1)
DOVETAIL_PASS(value_bytes, 1)
DOVETAIL_PASS(value_double, 1)
DOVETAIL_PASS(value_int64, 1)
DOVETAIL_PASS(value_numeric_type, 1)
DOVETAIL_PASS(value_text, 1)
DOVETAIL_PASS(value_type, 1)
DOVETAIL_PASS(vtab_collation, 2)
DOVETAIL_PASS(vtab_rhs_value, 3)

char* sqlite3_mprintf(const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  char* text = host_sqlite->vmprintf(format, values);
  va_end(values);
  return text;
}

int sqlite3_vtab_config(sqlite3* connection, int option, ...) {
  return host_sqlite->vtab_config(connection, option);
}

// These two serve only connections that Dovetail opens itself, and the extension opens none.
int sqlite3_config(int /*option*/, ...) { return SQLITE_MISUSE; }
int sqlite3_db_config(sqlite3* /*connection*/, int /*option*/, ...) { return SQLITE_MISUSE; }
