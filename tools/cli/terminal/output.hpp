#pragma once

// What the commands write to standard output.

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace dovetail::cli {

/// From now on, writing to a pipe whose reader has left ends the process with status 0.
void end_quietly_on_closed_pipe();

/// Throws if it cannot be written.
void print_text(std::string_view text);
/// The same with a line break.
void print_line(std::string_view text = {});
void flush_output();
/// Runs `print`, which never waits for the output's reader, and then sends what was held back.
void print_without_waiting(const std::function<void()>& print);
/// An indented document, or with `print_json_line` a single line; both are plain ASCII.
void print_json(const nlohmann::ordered_json& document);
void print_json_line(const nlohmann::ordered_json& document);
std::string json_line(const nlohmann::ordered_json& document);
/// A line for the user on standard error, in order with what was printed before it.
void print_notice(std::string_view text);

/// Prints an object as `print_json` does, but a part at a time.
class json_printer {
public:
  /// Prints the members that `object` has gained since the last call.
  void add_new_members(const nlohmann::ordered_json& object);
  void open_list(std::string_view key);
  void add_row(const nlohmann::ordered_json& row);
  void close_list();
  void finish();

private:
  void start_member(std::string_view key);

  std::size_t members_added_ = 0;
  bool has_begun_ = false;
  bool list_has_rows_ = false;
};

/// Rows printed in aligned columns. Cells go through `printable`.
class table {
public:
  /// Without headings it suits a list of labels and values. Under a heading, a column that holds
  /// only numbers is aligned to the right.
  explicit table(const std::vector<std::string>& headings = {});

  void add(const std::vector<std::string>& cells);
  /// Prints and forgets the rows added so far. Later rows keep at least the same widths.
  void print(std::string_view indent = {});

private:
  struct column {
    std::size_t width = 0;
    bool numeric = false;
  };
  std::vector<column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace dovetail::cli
