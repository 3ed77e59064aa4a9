#pragma once

// Reading one subject's account. Nothing here holds a snapshot, since segments never change.

#include <functional>

#include "storage/ledger/directory.hpp"

namespace dovetail::ledger {

/// What one segment says of a subject.
struct account_part {
  segment of;
  subject owner;
  totals sums;
  /// For the entries, the coins and the spent coins: the number and first place of each chunk.
  std::array<bytes, 3> chunk_lists;
};

template <class Item>
inline constexpr std::size_t list_of = std::is_same_v<Item, account_entry> ? 0
                                       : std::is_same_v<Item, coin>        ? 1
                                                                           : 2;

/// Appends the parts in a listing's payload.
void unpack_parts(const segment& of, byte_view payload, std::vector<account_part>& parts);

/// One of the three lists, through some parts of an account.
template <class Item>
class list_cursor {
public:
  /// With `from`, it leaves out what comes before that place, going that way.
  list_cursor(storage::database& connection, std::span<const account_part> parts, direction way,
              std::optional<place> from = {});

  /// Null at the end. Valid until the first `peek` after a `pop`.
  const Item* peek() {
    while (items_.empty() && !chunks_.empty()) load_next();
    return items_.empty() ? nullptr : &items_.back();
  }
  void pop() { items_.pop_back(); }

private:
  struct chunk {
    std::int64_t id = 0;
    std::uint64_t seal = 0;
    place first;
  };
  void load_next();

  storage::database* connection_;
  direction way_;
  /// In both, the next comes last.
  std::vector<chunk> chunks_;
  std::vector<Item> items_;
  bytes data_;
};

/// The coins of some parts that none of them spends.
class coin_cursor {
public:
  using spend_visitor = std::function<void(const spent_coin&)>;

  coin_cursor(storage::database& connection, std::span<const account_part> parts, direction way);

  /// Valid until the next call; null at the end. `spent_below` is told, in order, of the spent
  /// coins that are in none of the parts.
  const coin* next(const spend_visitor& spent_below = {});

private:
  void find_next_spend();

  direction way_;
  list_cursor<coin> coins_;
  std::vector<list_cursor<spent_coin>> spends_;
  /// The one of `spends_` whose turn it is.
  std::optional<std::size_t> next_spend_;
  coin last_;
};

/// What a stack says of a subject.
struct account_record {
  /// Outputs under the subject's key, counted up to `busy_outputs` in each segment.
  int outputs = 0;
  /// Lowest first.
  std::vector<account_part> parts;
  totals sums;

  /// Otherwise the subject may have a history of which the ledger knows nothing.
  bool is_whole() const { return outputs == 0 || outputs >= busy_outputs; }
};

account_record read_account(storage::database& connection, const stack& segments,
                            const subject& owner);

/// The part of a subject's hash that this store keeps in a key, as its index does.
std::uint64_t key_mask_of(storage::database& connection);

}  // namespace dovetail::ledger
