#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <iostream>

#include "messages/chain/text.hpp"
#include "storage/sql/user_query.hpp"
#include "tools/cli/reading.hpp"
#include "tools/cli/sql_parameters.hpp"
#include "tools/cli/terminal/job_progress.hpp"

namespace dovetail::cli {
namespace {

using query::user_query;

struct sql_options : amount_options {
  std::string text;
  bool csv = false;
  std::string hex_prefix;
  std::vector<std::string> parameters;
  bool allows_partial = false;
};

/// One result of a query, which makes way on the terminal for each of its rows.
class result_rows {
public:
  result_rows(user_query& query, job_progress& progress) : query_{query}, progress_{progress} {}

  const std::vector<std::string>& columns() const { return query_.columns(); }
  const std::vector<user_query::value>* next() {
    const auto* row = query_.next();
    if (is_on_terminal_ || row == nullptr) progress_.erase();
    return row;
  }

private:
  user_query& query_;
  job_progress& progress_;
  bool is_on_terminal_ = isatty(STDOUT_FILENO) != 0;
};

/// While it lives, Ctrl-C interrupts the query. A second one ends the process.
class interrupt_on_ctrl_c {
public:
  explicit interrupt_on_ctrl_c(user_query& query) {
    running_ = &query;
    struct sigaction action {};
    action.sa_handler = [](int) { running_.load()->interrupt(); };
    action.sa_flags = SA_RESETHAND;
    sigaction(SIGINT, &action, nullptr);
  }
  ~interrupt_on_ctrl_c() { std::signal(SIGINT, SIG_DFL); }

private:
  static inline std::atomic<user_query*> running_;
};

json value_json(const user_query::value& value, const sql_options& form) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* text = std::get_if<std::string_view>(&value)) return *text;
  if (const auto* blob = std::get_if<byte_view>(&value)) return form.hex_prefix + to_hex(*blob);
  return {};
}

std::string value_text(const user_query::value& value, const sql_options& form) {
  if (const auto* real = std::get_if<double>(&value)) return fmt::to_string(*real);
  if (value.index() == 0) return form.csv ? "" : "NULL";
  return text_of(value_json(value, form));
}

void print_as_table(result_rows& query, const sql_options& form) {
  // Printing in parts keeps memory flat, at the price of columns that may widen further down.
  constexpr std::size_t part_bytes = 1'000'000;
  table rows{query.columns()};
  std::size_t waiting = 0;
  std::vector<std::string> cells;
  while (const auto* row = query.next()) {
    cells.clear();
    for (const auto& value : *row) {
      waiting += sizeof(std::string) + cells.emplace_back(value_text(value, form)).size();
    }
    rows.add(cells);
    if (waiting < part_bytes) continue;
    rows.print();
    waiting = 0;
  }
  rows.print();
}

/// Any integer may be an amount, since a query names its columns as it likes.
void print_as_json(result_rows& query, const sql_options& form) {
  const auto* row = query.next();
  if (row == nullptr) return print_line("[]");
  print_line("[");
  while (row != nullptr) {
    json object = json::object();
    for (std::size_t at = 0; at < row->size(); ++at) {
      json value = value_json((*row)[at], form);
      if (form.amounts_as_strings && value.is_number_integer()) value = value.dump();
      object[query.columns()[at]] = std::move(value);
    }
    row = query.next();
    print_line(fmt::format("  {}{}", json_line(object), row != nullptr ? "," : ""));
  }
  print_line("]");
}

/// Quoted as RFC 4180 has it. A spreadsheet would run text that starts like a formula, and a
/// terminal would obey control characters.
std::string csv_text(std::string_view text) {
  static const bool to_terminal = isatty(STDOUT_FILENO) != 0;
  std::string field = to_terminal ? printable(text) : std::string{text};
  if (field.find_first_of("=+-@\t\r") == 0) field.insert(0, "'");
  if (!field.empty() && field.find_first_of("\",\r\n") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

void print_as_csv(result_rows& query, const sql_options& form) {
  std::vector<std::string> fields;
  for (const auto& name : query.columns()) fields.push_back(csv_text(name));
  // A query that fails at once prints nothing.
  const auto* row = query.next();
  print_line(fmt::to_string(fmt::join(fields, ",")));
  for (; row != nullptr; row = query.next()) {
    fields.clear();
    for (const auto& value : *row) {
      const std::string text = value_text(value, form);
      const bool is_text = std::holds_alternative<std::string_view>(value) ||
                           (std::holds_alternative<byte_view>(value) && text.empty());
      fields.push_back(is_text ? csv_text(text) : text);
    }
    print_line(fmt::to_string(fmt::join(fields, ",")));
  }
}

/// Reads one byte past the limit, so that a longer text is refused and not cut.
std::string standard_input() {
  std::string text(user_query::text_bytes_max + 1, '\0');
  std::cin.read(text.data(), static_cast<std::streamsize>(text.size()));
  text.resize(std::cin.gcount());
  return text;
}

void print_results(user_query& query, job_progress& progress, const sql_options& form) {
  for (bool is_first = true; query.next_result(); is_first = false) {
    if (!is_first && (form.json || form.csv)) {
      throw usage_error{"--json and --csv print one result, but this script has a second SELECT"};
    }
    progress.erase();
    if (!is_first) print_line();
    result_rows rows{query, progress};
    (form.json ? print_as_json : form.csv ? print_as_csv : print_as_table)(rows, form);
  }
}

int run_sql(const sql_options& options) {
  if (options.json && options.csv) throw usage_error{"give --json or --csv, not both"};
  if (!options.hex_prefix.empty() && options.hex_prefix != "0x" && options.hex_prefix != "\\x") {
    throw usage_error{fmt::format(R"(--hex-prefix is 0x, or '\x' in quotes, not {})",
                                  in_quotes(options.hex_prefix))};
  }
  options.check_amounts();
  end_quietly_on_closed_pipe();
  const auto settings = options.settings();
  job_progress progress{job_progress::unit::work};
  query::query_options how{read_parameters(options.parameters), settings.networks,
                           options.allows_partial, [&](const std::string& text) {
                             progress.erase();
                             print_notice(text);
                           }};
  if (isatty(STDERR_FILENO) != 0) how.report = std::ref(progress);
  try {
    print_without_waiting([&] {
      user_query query{settings.database, options.text == "-" ? standard_input() : options.text,
                       std::move(how)};
      const interrupt_on_ctrl_c interruptible{query};
      print_results(query, progress, options);
    });
  } catch (const query::bad_question& problem) {
    throw usage_error{problem.what()};
  }
  flush_output();
  return success;
}

void declare_sql(command root) {
  const auto options = std::make_shared<sql_options>();
  auto line = root.subcommand(
      "sql", "Run a read-only SQL query over blocks, transactions, inputs and outputs",
      {R"(dovetail sql "SELECT height, hash FROM block ORDER BY height DESC LIMIT 5")",
       R"(dovetail sql "SELECT * FROM chain_output WHERE transaction_hash = :txid" --param txid=TXID)",
       "dovetail sql 'PRAGMA table_xinfo(chain_output)'", "dovetail sql - --csv < script.sql"});
  line.required("QUERY", options->text, "SQL, or - to read a script from standard input")
      .option("--param", options->parameters, "NAME=VALUE", "The value of :NAME in the query")
      .flag("--allow-partial", options->allows_partial, "Answer even while blocks are missing")
      .flag("--csv", options->csv, "Print CSV")
      .option(
          "--hex-prefix", options->hex_prefix, "PREFIX",
          R"(Start hashes and bytecode with 0x, for pandas and spreadsheets, or '\x', for PostgreSQL)");
  options->declare(line);
  options->declare_amounts(line);
  line.action([options] { return run_sql(*options); });
}

const registration sql_command{47, declare_sql};

}  // namespace
}  // namespace dovetail::cli
