#pragma once

// What the commands that ask the store a question have in common.

#include <nlohmann/json.hpp>

#include "storage/answers/answers.hpp"
#include "tools/cli/database_options.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {

using query::json;

/// For the commands whose JSON holds amounts.
struct amount_options : database_options {
  bool amounts_as_strings = false;

  void declare_amounts(command& target);
  /// Refuses the flag where it would do nothing.
  void check_amounts() const;
  /// With its amounts in the form asked for.
  query::json shaped(query::json answer) const;
};

struct reading_options : amount_options {
  std::optional<std::string> node;
  std::optional<std::int64_t> limit;

  void declare_node(command& target);
  /// Refuses a negative one.
  std::size_t limit_or(std::size_t otherwise) const;
  /// Entries of a list to show: `limit`, or else all in JSON and a screenful in text.
  std::size_t list_max() const;
};

/// Opens the database for `answer` and returns the exit status. A bad question is bad usage.
int run_reading(const reading_options& options,
                const std::function<void(query::reader&, query::context)>& answer);

/// Prints an answer as JSON while it is being read, so that a long list takes no memory.
void print_json_answer(const amount_options& options, query::context asked,
                       const std::function<json(const query::context&)>& answer);

/// A value as a table shows it, with "-" for null.
std::string text_of(const json& value);
/// The values of a list with commas between them, or "none".
std::string list_text(const json& list);
/// The block's height, or "mempool".
std::string height_text(const json& row);
std::string time_text(std::int64_t timestamp);
/// The address of a row with output columns, or else its disassembled bytecode.
std::string recipient_text(const json& row, chain_family family);
/// Whose opcodes apply in a node's view.
chain_family family_of(const json& view, query::reader& source, const query::context& asked);
/// The tokens of a row with output columns; empty if it has none.
std::string tokens_text(const json& row);
/// From the keys that a node's view and its status share.
node_standing standing_in(const json& node);
/// Whether a node's view is complete, and its node current.
bool is_reliable(const json& view);
/// "complete", or which blocks a node's view lacks; and what is wrong with the node, if anything.
std::string completeness_text(const json& view);

/// A titled table, which says so if it has fewer rows than `total`. Nothing if `total` is 0.
void print_section(std::string_view title, table& rows, std::size_t shown, std::size_t total);

}  // namespace dovetail::cli
