#pragma once

#include "storage/maintenance/damage.hpp"
#include "storage/maintenance/scratch_database.hpp"
#include "storage/maintenance/tree_page.hpp"
#include "storage/write/body_recovery.hpp"

namespace dovetail::storage {

/// What can still be read of a store whose SQLite pages are damaged.
///
/// 1. Each table that matters is read from its root, as far as its tree holds together.
/// 2. Every other page is then searched for pieces and rows of `block`, which can be checked. So a
///    lost interior page costs no block.
/// 3. Free pages are among those, and have outdated rows. What is found in this way is *stray*: it
///    comes second, and counts only if its numbers are not on record as deleted.
class store_remains {
public:
  /// Reads all of `file`. The rows of nodes, chains, history and webhooks go unchecked into
  /// `store`, which is new and in a transaction. The rest is noted in a file in `folder`.
  store_remains(const std::filesystem::path& file, database& store,
                const std::filesystem::path& folder, const progress_callback& progress);

  /// Has the tables `block`, `block_extent` and `sqlite_sequence` as they were found.
  database& notes() { return notes_; }
  /// The size of the pieces that are not stray.
  std::int64_t piece_bytes_in_use() const { return piece_bytes_in_use_; }
  std::int64_t piece_count() const { return piece_count_; }

  /// The lowest first transaction number above this one that has pieces.
  std::optional<transaction_number> body_after(transaction_number number);
  std::int64_t piece_count(transaction_number first);
  /// As `recover_block` takes them.
  std::vector<loose_piece> pieces(transaction_number first);

private:
  /// How a piece was found, the likeliest to be current first.
  enum piece_origin : int { in_tree, in_other_page, outside_cells };
  using page_reader = std::function<bool(std::int64_t number, const tree_page& page)>;

  std::map<std::string, std::int64_t> find_roots(database& store);
  /// `read` returns whether the page was the table's. No other table is then given it.
  void walk(std::int64_t root, const page_reader& read);
  void copy_table(database& into, const std::string& table, std::int64_t root);
  void note_pieces(std::int64_t page, const std::vector<blob_row>& rows, piece_origin origin);
  void search_other_pages();
  bool is_deleted(transaction_number number);
  void count_page();

  page_file file_;
  scratch_database notes_;
  const progress_callback& progress_;
  std::vector<bool> is_taken_;
  std::int64_t pages_done_ = 0;
  std::int64_t piece_bytes_in_use_ = 0;
  std::int64_t piece_count_ = 0;
};

}  // namespace dovetail::storage
