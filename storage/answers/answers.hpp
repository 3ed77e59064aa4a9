#pragma once

// The JSON that the commands print and the status page shows; docs/reference/commands.md lists the
// keys. Each answer comes from one snapshot, and throws `not_found` or `bad_question`.

#include <nlohmann/json_fwd.hpp>

#include "messages/chain/network.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

using json = nlohmann::ordered_json;

/// The entries of a list that an answer gives.
struct list_window {
  std::size_t first = 0;
  /// One past the last.
  std::size_t end = 0;

  bool contains(std::size_t index) const { return first <= index && index < end; }
  template <class T>
  std::span<T> of(std::span<T> all) const {
    return all.first(std::min(end, all.size())).subspan(std::min(first, all.size()));
  }
};

using row_taker = std::function<void(json row)>;
/// Hands each row of a list to its argument, in order.
using row_list = std::function<void(const row_taker&)>;

/// What all questions may say besides their subject.
struct context {
  /// Whose view counts. It may be left out when there is one node, or the subject is a hash.
  std::optional<std::string> node;
  /// Tells how to write addresses on networks that the store does not describe itself.
  std::span<const network> networks;
  /// The most entries in each list; the counts beside the lists stay exact.
  std::size_t list_max = std::numeric_limits<std::size_t>::max();
  /// Where the list under a key starts, if not at its first entry.
  std::function<std::size_t(std::string_view list)> list_start;
  /// If set, a list that may be long is given to this and left out of the answer, so that no more
  /// than one of its rows is held. `so_far` has the keys that come before it.
  std::function<void(const json& so_far, std::string_view key, const row_list& rows)> take_list;

  list_window window(std::string_view list) const;
};

/// As `read_hash` takes it, or else it throws the cause. `what` is like "a txid".
hash256 parse_hash(std::string_view text, std::string_view what);

/// `text` is a hash or a height.
stored_block locate_block(reader& source, std::string_view text, const context& asked);
json block_answer(reader& source, std::string_view text, const context& asked);

/// The chosen node's copy if it has one, since witnesses may differ.
transaction_copy locate_transaction(reader& source, std::string_view txid, const context& asked);
json transaction_answer(reader& source, std::string_view txid, const context& asked);

struct address_question {
  /// An address, or with `is_script` locking bytecode in hex.
  std::string text;
  bool is_script = false;
  /// The length of a page of history, and the txid that the previous page ended with.
  std::size_t history_max = 100;
  std::optional<std::string> before;
  /// Leaves out the balance and the unspent outputs, which take a pass over every output.
  bool history_only = false;
};
json address_answer(reader& source, const address_question& question, const context& asked);

json token_answer(reader& source, std::string_view category, const context& asked);

/// Every node's tip, and how each pair of nodes with a common genesis differs.
json comparison_answer(reader& source, const context& asked);

/// Turns every amount of satoshis or tokens into decimal text, which no JSON parser rounds.
void quote_amounts(json& answer);

/// The columns of the `block` table, and those of `tx` that need no look-up.
json block_row(const stored_block& block);
json transaction_row(const hash256& txid, const transaction_view& transaction);

}  // namespace dovetail::query
