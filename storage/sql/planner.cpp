#include "storage/sql/planner.hpp"

#include <algorithm>
#include <cmath>

namespace dovetail::query {
namespace {

// Costs are those of a store of mainnet's size, whatever the real one holds, so a query that was
// tried on a small store keeps its plan on a large one. SQLite has no statistics on the plain
// tables and takes each for a million rows, which a look-up for every one of them must still beat.
constexpr double stored_transactions = 1e9;
constexpr double probe_cost = 30;
constexpr double row_cost = 10;
constexpr double scan_cost = 1e13;
/// A scan of a node's chain lends its transactions to the tables that are joined to it, so it
/// should lead a join.
constexpr double chain_scan_cost = scan_cost / 10;

/// The bits of a plan's number.
enum plan_flag { in_rising_order = 1, in_falling_order = 2, with_spender = 4 };

enum class comparison : char {
  equal = '=',
  above = '>',
  from = '[',
  below = '<',
  to = ']',
  prefix = '^',
  null = '0',
  other = '?',
};

comparison comparison_of(int operation) {
  switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return comparison::equal;
    case SQLITE_INDEX_CONSTRAINT_GT:
      return comparison::above;
    case SQLITE_INDEX_CONSTRAINT_GE:
      return comparison::from;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return comparison::below;
    case SQLITE_INDEX_CONSTRAINT_LE:
      return comparison::to;
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return comparison::null;
    case has_prefix_operator:
      return comparison::prefix;
    default:
      return comparison::other;
  }
}

bool is_lower_bound(comparison how) { return how == comparison::above || how == comparison::from; }

void narrow_range(conditions& asked, transaction_range& range, comparison how,
                  sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
    // Text and blobs sort after every number.
    asked.impossible |= how == comparison::equal || is_lower_bound(how);
    return;
  }
  // Every id is exact as a double.
  const double bound = std::clamp(sqlite3_value_double(value), -1.0, 2.0 * first_mempool_id);
  const auto down = static_cast<transaction_id>(std::floor(bound));
  const auto up = static_cast<transaction_id>(std::ceil(bound));
  if (how == comparison::equal || is_lower_bound(how)) {
    range.first = std::max(range.first, how == comparison::above ? down + 1 : up);
  }
  if (!is_lower_bound(how)) {
    range.last = std::min(range.last, how == comparison::below ? up - 1 : down);
  }
}

void narrow_scripts(output_match& outputs, comparison how, byte_view value) {
  output_match range;
  if (how == comparison::equal) range = output_match::script(value);
  if (how == comparison::prefix) range = output_match::prefix(value);
  if (is_lower_bound(how)) range.low = how == comparison::from ? to_bytes(value) : successor(value);
  if (how == comparison::below) range.high = to_bytes(value);
  if (how == comparison::to) range.high = successor(value);
  if (as_text(range.low) > as_text(outputs.low)) outputs.low = range.low;
  if (range.high && (!outputs.high || as_text(*range.high) < as_text(*outputs.high))) {
    outputs.high = range.high;
  }
}

void require_index(conditions& asked, std::optional<std::uint32_t>& target, sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  target = static_cast<std::uint32_t>(sqlite3_value_int64(value));
  const bool numeric = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
  asked.impossible |= !numeric || static_cast<double>(*target) != sqlite3_value_double(value);
}

void require_blob(conditions& asked, role use, comparison how, sqlite3_value* value,
                  const notice_handler& notify) {
  if (sqlite3_value_type(value) == SQLITE_TEXT) {
    notify("hashes and bytecode are blobs and never equal text: write x'00ff' for '00ff'");
  }
  if (sqlite3_value_type(value) != SQLITE_BLOB) {
    // Blobs sort after everything else.
    asked.impossible |= !is_lower_bound(how);
    return;
  }
  const byte_view data = blob_of(value);
  if (use == role::script) {
    narrow_scripts(asked.outputs, how, data);
  } else if (use == role::commitment) {
    asked.outputs.commitment = to_bytes(data);
  } else if (data.size() != sizeof(hash256)) {
    asked.impossible = true;
  } else if (use == role::category) {
    asked.outputs.category = hash256::from_display(data);
  } else if (use == role::spender) {
    asked.spender = hash256::from_display(data);
  } else {
    (use == role::outpoint_hash ? asked.outpoint_hash : asked.txid) = hash256::from_display(data);
  }
}

void apply_condition(conditions& asked, role use, comparison how, sqlite3_value* value,
                     const notice_handler& notify) {
  if (how == comparison::null) {
    asked.only_unmined = true;
  } else if (sqlite3_value_type(value) == SQLITE_NULL) {
    asked.impossible = true;
  } else if (use == role::id || use == role::block) {
    narrow_range(asked, asked.ids, how, value);
  } else if (use == role::height || use == role::timestamp) {
    if (sqlite3_value_numeric_type(value) == SQLITE_TEXT) {
      notify(
          "heights and timestamps are numbers, which sort before all text: for a date, write "
          "unixepoch('2026-01-31')");
    }
    asked.only_mined = true;
    narrow_range(asked, use == role::height ? asked.heights : asked.times, how, value);
  } else if (use == role::index_in_block) {
    require_index(asked, asked.index_in_block, value);
  } else if (use == role::index || use == role::outpoint_index) {
    require_index(asked, use == role::index ? asked.index : asked.outpoint_index, value);
  } else if (use == role::node) {
    asked.node = text_of(value);
  } else {
    require_blob(asked, use, how, value, notify);
  }
}

/// Takes conditions from an offer, noting each in the plan as a role and a comparison.
class plan_builder {
public:
  plan_builder(const table_definition& table, sqlite3_index_info& offer)
      : table_{table}, offer_{offer} {}

  bool has(role use, comparison how = comparison::equal) const { return find(use, how) >= 0; }

  bool take(role use, comparison how = comparison::equal) {
    const int at = find(use, how);
    if (at < 0) return false;
    plan_ += {static_cast<char>(use), static_cast<char>(how)};
    offer_.aConstraintUsage[at].argvIndex = static_cast<int>(plan_.size() / 2);
    sqlite3_value* constant = nullptr;
    if (use == role::script && sqlite3_vtab_rhs_value(&offer_, at, &constant) == SQLITE_OK) {
      apply_condition(constants_, use, how, constant, [](const std::string&) {});
    } else if (use == role::script) {
      scripts_known_ = false;
    }
    return true;
  }

  /// Returns how many ends of the range are bound.
  int take_range(role use) {
    const bool lower = take(use, comparison::from) || take(use, comparison::above);
    const bool upper = take(use, comparison::to) || take(use, comparison::below);
    return int{lower} + int{upper};
  }

  /// The same, but it takes every condition, since missing blocks matter only within them all.
  int take_whole_range(role use) {
    int ends = 0;
    while (const int more = take(use) ? 2 : take_range(use)) ends = std::max(ends, more);
    return ends;
  }

  /// Whether the script conditions taken are constants that the index cannot serve.
  bool scripts_need_scan() const {
    return scripts_known_ && !constants_.impossible && !reader::is_indexed(constants_.outputs);
  }

  role role_of(int column) const { return column < 0 ? role::none : table_.columns[column].use; }
  const std::string& plan() const { return plan_; }

private:
  int find(role use, comparison how) const {
    for (int at = 0; at < offer_.nConstraint; ++at) {
      const auto& each = offer_.aConstraint[at];
      if (each.usable == 0 || comparison_of(each.op) != how) continue;
      if (offer_.aConstraintUsage[at].argvIndex > 0) continue;
      if (role_of(each.iColumn) != use) continue;
      if (use != role::node ||
          sqlite3_stricmp(sqlite3_vtab_collation(&offer_, at), "BINARY") == 0) {
        return at;
      }
    }
    return -1;
  }

  const table_definition& table_;
  sqlite3_index_info& offer_;
  std::string plan_;
  conditions constants_;
  bool scripts_known_ = true;
};

/// Takes the most selective key on offer. Returns the rows to expect, or nothing for a scan. A
/// closed range of blocks is taken to be narrower than a prefix, which may be a common one.
std::optional<double> take_best_key(plan_builder& builder, double rows_per_transaction,
                                    bool has_closed_range) {
  if (builder.take(role::base)) return 10;
  if (builder.take(role::id)) return 1;
  if (builder.take(role::txid)) {
    if (builder.take(role::index)) return 1;
    // These spare a wide transaction a pass over its parts for each row of a join.
    if (builder.take(role::outpoint_hash)) builder.take(role::outpoint_index);
    if (builder.take(role::category)) builder.take(role::commitment);
    builder.take(role::script);
    return rows_per_transaction;
  }
  if (builder.take(role::outpoint_hash)) return builder.take(role::outpoint_index) ? 1 : 3;
  if (builder.take(role::spender)) return 2;
  if (builder.take(role::block)) return builder.take(role::index) ? 1 : 500;
  if (builder.has(role::commitment) && builder.take(role::category)) {
    builder.take(role::commitment);
    return 10;
  }
  if (builder.take(role::script)) return 200;
  if (builder.take(role::category)) return 5'000;
  if (has_closed_range) return {};
  if (builder.take(role::script, comparison::prefix) || builder.take_range(role::script) == 2) {
    if (!builder.scripts_need_scan()) return 50'000;
  }
  if (builder.take_range(role::id) + builder.take_range(role::block) == 2) return 100'000;
  return {};
}

/// What the conditions on the height and the time leave of a chain.
struct block_limits {
  explicit block_limits(plan_builder& builder)
      : is_one_block{builder.has(role::height) || builder.has(role::timestamp) ||
                     builder.take(role::height, comparison::null)} {
    ends = builder.take_whole_range(role::height);
    ends += builder.take_whole_range(role::timestamp);
  }
  bool is_closed() const { return is_one_block || ends >= 2; }

  /// Or the mempool alone.
  bool is_one_block;
  int ends;
};

/// Whether the order is by height, and then perhaps by index, all one way.
bool is_chain_order(const plan_builder& builder, const sqlite3_index_info& offer) {
  if (offer.nOrderBy < 1 || offer.nOrderBy > 2) return false;
  const auto& first = offer.aOrderBy[0];
  const auto& last = offer.aOrderBy[offer.nOrderBy - 1];
  return builder.role_of(first.iColumn) == role::height && first.desc == last.desc &&
         (offer.nOrderBy == 1 || builder.role_of(last.iColumn) == role::index_in_block);
}

}  // namespace

int plan_query(const table_definition& table, sqlite3_index_info& offer) {
  plan_builder builder{table, offer};
  const auto offered_base = [&](const auto& each) {
    return builder.role_of(each.iColumn) == role::base && each.op == SQLITE_INDEX_CONSTRAINT_EQ;
  };
  const std::span offered{offer.aConstraint, static_cast<std::size_t>(offer.nConstraint)};
  if (!builder.has(role::base) && std::ranges::any_of(offered, offered_base)) {
    return SQLITE_CONSTRAINT;
  }

  const auto column_of = [&](role use) {
    return std::ranges::find(table.columns, use, &table_column::use) - table.columns.begin();
  };
  const block_limits blocks{builder};
  auto rows = take_best_key(builder, table.rows_per_transaction, blocks.is_closed());
  const bool reads_blocks = !rows && column_of(role::height) < std::ssize(table.columns);
  // With a condition on the script, the table decides for itself whether to use the index.
  const bool is_in_turn =
      reads_blocks && builder.plan().find(static_cast<char>(role::script)) == std::string::npos;
  if (reads_blocks) {
    builder.take(role::index_in_block);
    if (blocks.is_closed())
      rows = (blocks.is_one_block ? 500 : 100'000) * table.rows_per_transaction;
  }
  const bool has_node = builder.take(role::node);
  offer.estimatedRows =
      static_cast<sqlite3_int64>(rows.value_or(stored_transactions * table.rows_per_transaction));
  offer.estimatedCost = rows           ? probe_cost + *rows * row_cost
                        : reads_blocks ? chain_scan_cost / (1 + blocks.ends)
                                       : scan_cost;
  offer.idxNum = 0;
  if ((offer.nOrderBy == 1 && builder.role_of(offer.aOrderBy[0].iColumn) == role::id) ||
      (is_in_turn && has_node && is_chain_order(builder, offer))) {
    offer.orderByConsumed = 1;
    offer.idxNum = offer.aOrderBy[0].desc != 0 ? in_falling_order : in_rising_order;
  }
  if (((offer.colUsed >> column_of(role::spender)) & 1) != 0) offer.idxNum |= with_spender;
  offer.idxStr = sqlite3_mprintf("%s", builder.plan().c_str());
  offer.needToFreeIdxStr = 1;
  return offer.idxStr != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

conditions read_conditions(int flags, const char* plan, sqlite3_value** values,
                           const notice_handler& notify) {
  conditions asked;
  if ((flags & in_rising_order) != 0) asked.order = direction::forwards;
  if ((flags & in_falling_order) != 0) asked.order = direction::backwards;
  asked.reads_spender = (flags & with_spender) != 0;
  for (; *plan != 0; plan += 2, ++values) {
    apply_condition(asked, static_cast<role>(plan[0]), static_cast<comparison>(plan[1]), *values,
                    notify);
  }
  return asked;
}

byte_view blob_of(sqlite3_value* value) {
  const auto* data = static_cast<const std::uint8_t*>(sqlite3_value_blob(value));
  return {data, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

std::string_view text_of(sqlite3_value* value) {
  const auto* data = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {data, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

}  // namespace dovetail::query
