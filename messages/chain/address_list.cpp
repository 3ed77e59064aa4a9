#include "messages/chain/address_list.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "messages/chain/saved_text.hpp"
#include "messages/chain/text.hpp"

namespace dovetail {
namespace {

/// As many as a spreadsheet has.
constexpr std::size_t list_columns_max = 16'384;

struct list_row {
  std::size_t line = 0;
  std::vector<std::string> cells;
};

/// Takes the first line off `text`, with its line feed.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

/// Cuts lines into rows. The library's callbacks only gather, since nothing may be thrown through
/// C.
class row_parser {
public:
  explicit row_parser(char delimiter) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  }
  row_parser(const row_parser&) = delete;
  row_parser& operator=(const row_parser&) = delete;
  ~row_parser() { csv_free(&parser_); }

  /// The row that this line ends, which is valid until the next call. An empty line ends the text.
  const list_row* take(std::string_view line, std::size_t number) {
    if (std::exchange(is_whole_, false)) row_ = {};
    if (row_.line == 0 && !trim(line).empty()) row_.line = number;
    if (line.empty()) csv_fini(&parser_, add_cell, end_row, this);
    if (!line.empty()) csv_parse(&parser_, line.data(), line.size(), add_cell, end_row, this);
    return is_whole_ ? &row_ : nullptr;
  }

private:
  static void add_cell(void* data, std::size_t size, void* self) {
    auto& cells = static_cast<row_parser*>(self)->row_.cells;
    if (cells.size() > list_columns_max) return;
    cells.emplace_back(trim({static_cast<const char*>(data), size}));
  }
  static void end_row(int /*last*/, void* self) {
    static_cast<row_parser*>(self)->is_whole_ = true;
  }

  csv_parser parser_{};
  list_row row_;
  bool is_whole_ = false;
};

/// Without the link or the marks that a spreadsheet puts around text.
std::string_view bare_address(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of("='\""), cell.size()));
  cell = trim(cell.substr(0, cell.find_last_not_of("'\"") + 1));
  const std::size_t colon = cell.find(':');
  if (colon == cell.npos) return cell;
  cell = cell.substr(0, cell.find('?'));
  const std::string scheme = to_lower(cell.substr(0, colon));
  // Bitcoin Cash's scheme is a part of the address, unless that is in Base58.
  constexpr std::size_t base58_characters_max = 35;
  const bool is_only_scheme =
      scheme == "bitcoin" || scheme == "litecoin" ||
      (scheme == "bitcoincash" && cell.size() - colon - 1 <= base58_characters_max);
  if (!is_only_scheme) return cell;
  cell.remove_prefix(colon + 1);
  return cell.substr(cell.starts_with("//") ? 2 : 0);
}

/// Whether it could be meant for an address, though it may be mistyped or cut short.
bool resembles_address(std::string_view cell, std::size_t characters_min = 25) {
  cell = bare_address(cell);
  cell.remove_prefix(cell.find(':') + 1);
  const auto digits = std::ranges::count_if(cell, [](unsigned char c) { return std::isdigit(c); });
  const auto letters = std::ranges::count_if(cell, [](unsigned char c) { return std::isalpha(c); });
  return cell.size() >= characters_min && digits > 0 && digits + letters == std::ssize(cell) &&
         cell.find_first_not_of("0123456789abcdefABCDEF") != cell.npos;
}

/// On any network.
bool is_some_address(std::string_view cell) {
  if (!resembles_address(cell)) return false;
  try {
    address_to_script(bare_address(cell), network{});
    return true;
  } catch (const address_error& problem) {
    return problem.other_network();
  }
}

/// Whether an address is somewhere in `text`, among whatever else.
bool mentions_address(std::string_view text) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" ,;\t\n\"#"));
    if (is_some_address(word)) return true;
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return false;
}

/// As a header does, in English and the languages that spell it "adr".
bool names_address(std::string_view text) {
  const std::string lower = to_lower(text);
  return lower.find("addr") != lower.npos || lower.find("adres") != lower.npos;
}

/// A file as it reads with one delimiter.
class address_table {
public:
  address_table(std::string_view text, char delimiter) : text_{text}, delimiter_{delimiter} {
    find_header();
  }

  /// How well the delimiter fits: the rows that then have an address in a cell of its own, and the
  /// header's columns.
  std::pair<std::size_t, std::size_t> fit() const {
    std::size_t rows = 0;
    visit_rows([&](const list_row& row) {
      rows +=
          std::ranges::any_of(row.cells, [](const auto& cell) { return resembles_address(cell); });
    });
    return {rows, header_.cells.size()};
  }

  std::vector<listed_address> addresses(std::size_t most) const {
    const std::size_t column = address_column();
    std::vector<listed_address> found;
    visit_rows([&](const list_row& row) {
      if (column >= row.cells.size() || row.cells[column].empty()) return;
      if (found.size() == most) {
        throw address_error{fmt::format("an address file has at most {} addresses", most)};
      }
      found.push_back({std::string{bare_address(row.cells[column])}, row.line});
    });
    if (has_comments() && (column > 0 || found.empty())) refuse_numbered_rows();
    return found;
  }

private:
  bool has_comments() const { return header_.cells.size() < 2; }

  list_row row_of(std::string_view line, std::size_t number) const {
    row_parser parser{delimiter_};
    const list_row* row = parser.take(line, number);
    if (row == nullptr) row = parser.take({}, number);
    return row == nullptr ? list_row{} : *row;
  }

  /// A header may start with a column called "#". It is then as wide as the row under it.
  bool is_comment(std::string_view line, const list_row& row, std::string_view rest) const {
    if (!line.starts_with('#')) return false;
    rest = trim(rest);
    return line.starts_with("# ") || row.cells.size() < 2 || mentions_address(line) ||
           row_of(take_line(rest), 0).cells.size() != row.cells.size();
  }

  /// Titles may stand above the header. It is the row that best looks like one, of those before the
  /// first address.
  void find_header() {
    constexpr std::size_t titles_max = 20;
    const bool has_addresses = mentions_address(text_);
    std::string_view rest = text_;
    int best = -1;
    for (std::size_t number = 1, titles = 0; !rest.empty() && titles < titles_max; ++number) {
      const std::string_view line = trim(take_line(rest));
      const list_row row = row_of(line, number);
      if (line.empty() || is_comment(line, row, rest)) continue;
      const bool names_addresses = names_address(line);
      const auto may_be_address = [&](std::string_view cell) {
        constexpr std::size_t cut_address_characters = 8;
        return names_addresses ? resembles_address(cell)
                               : resembles_address(trim(cell.substr(0, cell.find('#'))),
                                                   cut_address_characters);
      };
      if (mentions_address(line) || std::ranges::any_of(row.cells, may_be_address)) return;
      ++titles;
      // A spreadsheet pads a title with empty cells.
      const auto filled = std::ranges::count_if(row.cells, std::not_fn(&std::string::empty));
      const int rank = (filled > 1 ? 2 : 0) + (names_addresses ? 1 : 0);
      if ((!has_addresses && !names_addresses) || rank < best || (rank == best && rank == 2))
        continue;
      best = rank;
      header_ = row;
    }
  }

  void visit_rows(const std::function<void(const list_row&)>& visit) const {
    row_parser parser{delimiter_};
    std::string_view rest = text_;
    for (std::size_t number = 1; !rest.empty(); ++number) {
      std::string_view line = take_line(rest);
      if (number <= header_.line) continue;
      if (const std::size_t mark = line.find('#'); has_comments() && mark != line.npos) {
        if (mark > 0) parser.take(line.substr(0, mark), number);
        line = "\n";
      }
      if (const list_row* row = parser.take(line, number)) visit(*row);
    }
    if (const list_row* row = parser.take({}, 0)) visit(*row);
  }

  std::string name_of(std::size_t column) const {
    const bool is_named = column < header_.cells.size() && !header_.cells[column].empty();
    return is_named ? fmt::format("{} ({})", column + 1, in_quotes(header_.cells[column]))
                    : std::to_string(column + 1);
  }

  std::size_t address_column() const {
    std::optional<std::size_t> sure;
    std::optional<std::size_t> likely;
    visit_rows([&](const list_row& row) {
      if (row.cells.size() > list_columns_max) {
        throw address_error{
            fmt::format("an address file has at most {} columns", list_columns_max)};
      }
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const std::string& cell = row.cells[column];
        if (cell.find('\n') != cell.npos && mentions_address(cell)) {
          throw address_error{fmt::format(
              "line {} of the address file has a quote that is not closed before the next address",
              row.line)};
        }
        if (!likely && resembles_address(cell)) likely = column;
        if (column == sure || !is_some_address(cell)) continue;
        if (sure) {
          throw address_error{fmt::format(
              "columns {} and {} of the address file both hold addresses: keep one of them",
              name_of(std::min(*sure, column)), name_of(std::max(*sure, column)))};
        }
        sure = column;
      }
    });
    const auto named = std::ranges::find_if(header_.cells, names_address);
    return sure.value_or(
        likely.value_or(named == header_.cells.end() ? 0 : named - header_.cells.begin()));
  }

  /// Without a header, a row for order "#1001" would be lost as a comment.
  void refuse_numbered_rows() const {
    std::string_view rest = text_;
    for (std::size_t number = 1; !rest.empty(); ++number) {
      const std::string_view line = take_line(rest);
      const std::size_t mark = line.find('#');
      if (mark == line.npos || mentions_address(line.substr(0, mark))) continue;
      const std::string_view comment = line.substr(mark + 1);
      if (comment.find_first_of("0123456789") != 0) continue;
      if (!mentions_address(
              comment.substr(std::min(comment.find_first_of(",;\t"), comment.size()))))
        continue;
      throw address_error{fmt::format(
          "line {} of the address file has an address after #, which begins a comment here: add a "
          "header row that names the columns",
          number)};
    }
  }

  std::string_view text_;
  char delimiter_;
  list_row header_;
};

}  // namespace

std::vector<listed_address> read_address_list(std::string_view text, std::size_t addresses_max) {
  const std::string plain = plain_text(text);
  address_table best{plain, ','};
  for (const char delimiter : {';', '\t'}) {
    if (plain.find(delimiter) == plain.npos) continue;
    address_table other{plain, delimiter};
    if (other.fit() > best.fit()) best = std::move(other);
  }
  return best.addresses(addresses_max);
}

}  // namespace dovetail
