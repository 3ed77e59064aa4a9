#include "tools/cli/terminal/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "messages/chain/text.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/terminal/output_spool.hpp"

namespace dovetail::cli {
namespace {

output_spool* spool = nullptr;

void check_output() {
  if (std::ferror(stdout) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot write the output"};
  }
}

std::string ascii_json(const nlohmann::ordered_json& document, int indent) {
  return document.dump(indent, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
}

/// For a value inside a document, whose later lines start with `margin`.
std::string nested_json(const nlohmann::ordered_json& value, std::string_view margin) {
  return boost::replace_all_copy(ascii_json(value, 2), "\n", margin);
}

/// The terminal columns that `text` takes, told by how much fmt pads it.
std::size_t display_width(const std::string& text) {
  const std::size_t padded = text.size();
  return padded - (fmt::formatted_size("{:<{}}", text, padded) - text.size());
}

}  // namespace

void end_quietly_on_closed_pipe() {
  std::signal(SIGPIPE, [](int) { std::_Exit(success); });
}

void print_without_waiting(const std::function<void()>& print) {
  flush_output();
  output_spool held;
  spool = &held;
  std::exception_ptr failure;
  try {
    print();
  } catch (...) {
    failure = std::current_exception();
  }
  spool = nullptr;
  held.finish();
  if (failure) std::rethrow_exception(failure);
}

void print_text(std::string_view text) {
  if (spool != nullptr) return spool->add(text);
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
  check_output();
}

void print_line(std::string_view text) {
  print_text(text);
  print_text("\n");
}

void flush_output() {
  if (spool != nullptr) return spool->offer();
  std::fflush(stdout);
  check_output();
}

void print_json(const nlohmann::ordered_json& document) {
  print_line(ascii_json(document, 2));
  flush_output();
}

std::string json_line(const nlohmann::ordered_json& document) { return ascii_json(document, -1); }

void print_json_line(const nlohmann::ordered_json& document) { print_line(json_line(document)); }

void print_notice(std::string_view text) {
  flush_output();
  fmt::print(stderr, "dovetail: {}\n", printable(text));
}

void json_printer::start_member(std::string_view key) {
  print_text(
      fmt::format("{}\n  {}: ", std::exchange(has_begun_, true) ? ',' : '{', json_line(key)));
}

void json_printer::add_new_members(const nlohmann::ordered_json& object) {
  const auto& members = object.get_ref<const nlohmann::ordered_json::object_t&>();
  for (; members_added_ < members.size(); ++members_added_) {
    const auto& [key, value] = members.data()[members_added_];
    start_member(key);
    print_text(nested_json(value, "\n  "));
  }
}

void json_printer::open_list(std::string_view key) {
  start_member(key);
  print_text("[");
}

void json_printer::add_row(const nlohmann::ordered_json& row) {
  print_text(std::exchange(list_has_rows_, true) ? ",\n    " : "\n    ");
  print_text(nested_json(row, "\n    "));
}

void json_printer::close_list() {
  print_text(std::exchange(list_has_rows_, false) ? "\n  ]" : "]");
}

void json_printer::finish() { print_line(has_begun_ ? "\n}" : "{}"); }

table::table(const std::vector<std::string>& headings) {
  if (headings.empty()) return;
  add(headings);
  for (auto& each : columns_) each.numeric = true;
}

void table::add(const std::vector<std::string>& cells) {
  if (columns_.size() < cells.size()) columns_.resize(cells.size());
  auto& row = rows_.emplace_back();
  for (const auto& cell : cells) {
    auto& place = columns_[row.size()];
    row.push_back(printable(cell));
    place.width = std::max(place.width, display_width(row.back()));
    // Longer runs of digits than any number has are hex.
    constexpr std::size_t number_length_max = 40;
    if (cell.size() > number_length_max || cell.find_first_not_of("+-.0123456789") != cell.npos) {
      place.numeric = false;
    }
  }
}

void table::print(std::string_view indent) {
  for (const auto& row : rows_) {
    std::string line{indent};
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t padding = columns_[i].width - display_width(row[i]);
      line.append(columns_[i].numeric ? padding : 0, ' ').append(row[i]);
      line.append((columns_[i].numeric ? 0 : padding) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print_line(line);
  }
  rows_.clear();
  flush_output();
}

}  // namespace dovetail::cli
