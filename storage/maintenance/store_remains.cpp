#include "storage/maintenance/store_remains.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "storage/core/store_row.hpp"
#include "storage/upgrade/opening/migration.hpp"

namespace dovetail::storage {
namespace {

constexpr std::array noted_tables{"block", "block_extent", "deleted_range", "sqlite_sequence"};
/// All else is worked out from the blocks, or comes from the nodes again.
constexpr std::array kept_tables{"node",
                                 "network",
                                 "node_chain",
                                 "saved_range",
                                 "header_page",
                                 "node_block",
                                 "node_block_history",
                                 "node_transaction_history",
                                 "node_condition",
                                 "header_run",
                                 "mempool_clearing",
                                 "webhook",
                                 "webhook_event",
                                 "webhook_unconfirmed",
                                 "webhook_script"};

/// Inserts the rows that have the shape of one table, in this format or an older one.
class table_filler {
public:
  table_filler(database& connection, const std::string& table)
      : connection_{connection},
        table_{table},
        has_ids_{connection.integer("SELECT wr FROM pragma_table_list(?)", table) == 0} {
    // A row without an id has its key first.
    auto row = connection.query(
        "SELECT name, type, pk, \"notnull\", dflt_value FROM pragma_table_info(?)"
        " ORDER BY pk = 0, pk, cid",
        table);
    while (row.step()) {
      columns_.push_back({std::string{row.text(0)}, std::string{row.text(1)},
                          has_ids_ && row.integer(2) != 0, row.integer(3) != 0});
      if (columns_.back().is_required && row.is_null(4)) columns_min_ = columns_.size();
    }
  }

  bool fits(const raw_row& row) const {
    if (row.id.has_value() != has_ids_) return false;
    if (row.values.size() < columns_min_ || row.values.size() > columns_.size()) return false;
    return std::equal(row.values.begin(), row.values.end(), columns_.begin(), has_type_of);
  }

  void insert(const raw_row& row) {
    std::string names;
    std::string marks;
    for (const column& each : std::span{columns_}.first(row.values.size())) {
      names.append(names.empty() ? "" : ", ").append(each.name);
      marks.append(marks.empty() ? "?" : ", ?");
    }
    auto insertion = connection_.query(
        fmt::format("INSERT OR IGNORE INTO {}({}) VALUES({})", table_, names, marks));
    for (int at = 0; at < std::ssize(row.values); ++at) {
      std::visit([&](const auto& value) { insertion.bind(at + 1, value); }, row.values[at]);
      if (columns_[at].is_id) insertion.bind(at + 1, row.id.value_or(0));
    }
    insertion.step();
  }

private:
  struct column {
    std::string name;
    std::string type;
    bool is_id = false;
    bool is_required = false;
  };

  static bool has_type_of(const raw_value& value, const column& wanted) {
    constexpr std::array type_names{"", "INTEGER", "TEXT", "BLOB"};
    if (std::holds_alternative<std::nullopt_t>(value)) return wanted.is_id || !wanted.is_required;
    return !wanted.is_id && (wanted.type.empty() || wanted.type == type_names.at(value.index()));
  }

  database& connection_;
  std::string table_;
  bool has_ids_;
  std::vector<column> columns_;
  std::size_t columns_min_ = 1;
};

}  // namespace

store_remains::store_remains(const std::filesystem::path& file, database& store,
                             const std::filesystem::path& folder, const progress_callback& progress)
    : file_{file, static_cast<std::size_t>(store.integer("PRAGMA page_size").value_or(0))},
      notes_{folder},
      progress_{progress},
      is_taken_(file_.highest_page() + 1) {
  create_or_migrate(notes_, store_row{}.key_bits);
  notes_.execute(
      "CREATE TABLE piece(id, origin, page, start, size, PRIMARY KEY(id, origin, page, start))"
      " WITHOUT ROWID; BEGIN");
  auto roots = find_roots(store);
  // Other tables have rows of the same shape, so these come first.
  walk(roots["block_piece"], [&](std::int64_t number, const tree_page& page) {
    const std::vector<blob_row> listed = page.blob_rows();
    note_pieces(number, listed, in_tree);
    note_pieces(number, page.other_blob_rows(listed), outside_cells);
    return !listed.empty();
  });
  for (const char* table : noted_tables) copy_table(notes_, table, roots[table]);
  for (const char* table : kept_tables) copy_table(store, table, roots[table]);
  search_other_pages();
}

std::map<std::string, std::int64_t> store_remains::find_roots(database& store) {
  std::map<std::string, std::int64_t> roots;
  walk(1, [&](std::int64_t, const tree_page& page) {
    for (const raw_row& row : page.rows()) {
      enum { name = 1, root = 3, columns = 5 };
      if (row.values.size() != columns) continue;
      const auto* table = std::get_if<std::string>(&row.values[name]);
      const auto* number = std::get_if<std::int64_t>(&row.values[root]);
      if (table != nullptr && number != nullptr) roots.emplace(*table, *number);
    }
    return false;
  });
  const auto is_found = [&](const char* table) { return roots.contains(table); };
  if (std::ranges::all_of(std::array{"node", "node_chain", "header_page", "block"}, is_found)) {
    return roots;
  }
  // The schema is damaged. Every store creates its tables in one order, and so on the same pages.
  for (auto row = store.query("SELECT name, rootpage FROM sqlite_schema"); row.step();) {
    roots.emplace(row.text(0), row.integer(1));
  }
  return roots;
}

void store_remains::count_page() {
  const std::int64_t total = file_.highest_page() - file_.lowest_page();
  if (progress_) progress_("pages", ++pages_done_, total);
}

void store_remains::walk(std::int64_t root, const page_reader& read) {
  if (root < 1 || root > file_.highest_page()) return;
  // Damage can make a page its own ancestor.
  std::vector<bool> is_seen = is_taken_;
  for (std::vector<std::int64_t> ahead{root}; !ahead.empty();) {
    const std::int64_t number = ahead.back();
    ahead.pop_back();
    if (is_seen[number]) continue;
    is_seen[number] = true;
    const tree_page page{file_, number};
    if (read(number, page)) {
      is_taken_[number] = true;
      count_page();
    }
    const std::vector<std::int64_t> children = page.children();
    ahead.insert(ahead.end(), children.rbegin(), children.rend());
  }
}

void store_remains::copy_table(database& into, const std::string& table, std::int64_t root) {
  table_filler filler{into, table};
  walk(root, [&](std::int64_t, const tree_page& page) {
    std::vector<raw_row> rows = page.rows();
    std::erase_if(rows, [&](const raw_row& row) { return !filler.fits(row); });
    for (const raw_row& row : rows) filler.insert(row);
    return !rows.empty();
  });
}

bool store_remains::is_deleted(transaction_number number) {
  return notes_.integer(
             "SELECT last_transaction FROM deleted_range WHERE first_transaction <= ?"
             " ORDER BY first_transaction DESC",
             number) >= number &&
         !notes_.integer("SELECT 1 FROM block_extent WHERE first_transaction = ?", number);
}

void store_remains::note_pieces(std::int64_t page, const std::vector<blob_row>& rows,
                                piece_origin origin) {
  for (const blob_row& row : rows) {
    piece_count_ += notes_.run("INSERT OR IGNORE INTO piece VALUES(?, ?, ?, ?, ?)", row.id,
                               static_cast<int>(origin), page, row.start, row.size);
    if (origin == in_tree) piece_bytes_in_use_ += static_cast<std::int64_t>(row.size);
  }
}

void store_remains::search_other_pages() {
  table_filler blocks{notes_, "block"};
  for (std::int64_t number = file_.lowest_page(); number <= file_.highest_page(); ++number) {
    if (number == 0 || (number > 0 && is_taken_[number])) continue;
    const tree_page page{file_, number};
    const auto pieces = page.has_type() ? page.blob_rows() : page.other_blob_rows({});
    note_pieces(number, pieces, page.has_type() ? in_other_page : outside_cells);
    count_page();
    if (!pieces.empty()) continue;
    for (const raw_row& row : page.rows()) {
      // The last column is `first_transaction`.
      if (blocks.fits(row) && !is_deleted(std::get<std::int64_t>(row.values.back()))) {
        blocks.insert(row);
      }
    }
  }
}

std::optional<transaction_number> store_remains::body_after(transaction_number number) {
  const auto id =
      notes_.integer("SELECT min(id) FROM piece WHERE id >= ?", piece_id(number + 1, 0));
  return id ? std::optional{*id >> piece_index_bits} : std::nullopt;
}

std::int64_t store_remains::piece_count(transaction_number first) {
  return notes_
      .integer("SELECT count(*) FROM piece WHERE id >= ? AND id < ?", piece_id(first, 0),
               piece_id(first + 1, 0))
      .value_or(0);
}

std::vector<loose_piece> store_remains::pieces(transaction_number first) {
  // A block has one short piece, where the ledger may have a million short rows with such ids.
  constexpr int short_strays_max = 64;
  const bool was_deleted = is_deleted(first);
  std::vector<loose_piece> found;
  int short_strays = 0;
  auto row = notes_.query(
      "SELECT id, origin, page, start, size FROM piece WHERE id >= ? AND id < ? ORDER BY 1, 2",
      piece_id(first, 0), piece_id(first + 1, 0));
  while (row.step()) {
    const auto size = static_cast<std::size_t>(row.integer(4));
    if (row.integer(1) != in_tree &&
        (was_deleted || (!is_full_piece(size) && ++short_strays > short_strays_max))) {
      continue;
    }
    const bytes page = file_.read(row.integer(2));
    found.push_back({row.integer(0), to_bytes(byte_view{page}.subspan(row.integer(3), size))});
  }
  return found;
}

}  // namespace dovetail::storage
