#include <fmt/format.h>

#include "messages/graphql/syntax.hpp"
#include "storage/core/database.hpp"
#include "storage/core/schema.hpp"
#include "storage/graphql/model/entities.hpp"

namespace dovetail::graphql {
namespace {

template <typename item>
const item* find_named(const std::vector<item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &item::name);
  return found == items.end() ? nullptr : &*found;
}

std::vector<entity> link_entities() {
  std::vector<entity> all;
  for (const auto describe :
       {block_entities, node_entities, transaction_entities, authchain_entities}) {
    std::ranges::move(describe(), std::back_inserter(all));
  }
  for (auto& each : all) {
    for (std::size_t i = 0; i < each.columns.size(); ++i) each.columns[i].position = i;
    for (auto& link : each.relations) {
      link.target = find_named(all, type_ref{link.type}.name());
      for (const auto& [here, there] : link.on) {
        link.local.push_back(each.find_column(here));
        link.remote.push_back(link.target->find_column(there));
      }
    }
  }
  return all;
}

/// Only names from the model go into the text, so there are a fixed few.
std::string lookup_sql(const lookup& asked) {
  const auto& way = asked.way;
  std::string sql = "SELECT ";
  const auto out = std::back_inserter(sql);
  for (const auto& each : asked.source.columns) {
    if (each.read == nullptr) fmt::format_to(out, "{}{}", each.position > 0 ? ", " : "", each.name);
  }
  fmt::format_to(out, " FROM {} WHERE true", way.table.empty() ? asked.source.table : way.table);
  for (const auto key : way.keys) fmt::format_to(out, " AND {} = ?", key);
  if (!is_null(asked.low)) fmt::format_to(out, " AND {} >= ?", way.ordered);
  if (!is_null(asked.high)) fmt::format_to(out, " AND {} <= ?", way.ordered);
  if (!way.ordered.empty()) {
    fmt::format_to(out, " ORDER BY {}{}", way.ordered, asked.descending ? " DESC" : "");
  }
  return sql;
}

/// Notes which commits can change the rows of this look-up. Rows of `node` need no note, since a
/// commit that changes one refreshes every subscription.
void note_interest(const lookup& asked) {
  interest& looked_at = asked.store.source().looked_at();
  const std::string_view table = asked.source.name;
  if (table == "node") return;
  looked_at.mempool_history |= table == "node_transaction_history";
  for (std::size_t i = 0; i < asked.keys.size(); ++i) {
    const std::string_view key = asked.way.keys[i];
    if (key == "transaction_hash") {
      if (const auto txid = hash_of(asked.keys[i])) looked_at.add(key_of_hash(*txid));
      return;
    }
    if (key == "height")
      return looked_at.add(key_of_height(static_cast<block_height>(integer_of(asked.keys[i]))));
    if (key == "block_internal_id" || (key == "internal_id" && table == "block")) {
      return looked_at.add(key_of_height(storage::height_of(integer_of(asked.keys[i]))));
    }
  }
  const bool of_mempools = table.starts_with("node_transaction") || table == "double_spend_proof";
  (of_mempools ? looked_at.mempools : looked_at.chains) = true;
}

/// Rows of `node_block` have no checksum. Asking the reader about a block's links makes it check
/// them against the header chain, and throw if one is damaged.
void check_links(const lookup& asked, const cell& block) {
  for (const auto& node : asked.store.nodes()) {
    asked.store.source().accepts_block(node.id, integer_of(block));
  }
}

cell read_table_cell(const storage::statement& rows, const column& wanted) {
  const auto position = static_cast<int>(wanted.position);
  if (rows.is_null(position)) return {};
  if (is_number(wanted.type)) return rows.integer(position);
  return to_cell(rows.blob(position));
}

}  // namespace

const column* entity::find_column(std::string_view wanted) const {
  return find_named(columns, wanted);
}

const relation* entity::find_relation(std::string_view wanted) const {
  return find_named(relations, wanted);
}

const std::vector<entity>& entities() {
  static const auto all = link_entities();
  return all;
}

const entity* find_entity(std::string_view name) { return find_named(entities(), name); }

bool find_in_table(const lookup& asked, const row_visitor& visit) {
  note_interest(asked);
  const bool reads_links = asked.source.name == "node_block";
  const bool by_block = !asked.keys.empty() && asked.way.keys.back() == "block_internal_id";
  if (reads_links && by_block) check_links(asked, asked.keys.back());
  auto rows = asked.store.source().connection().query(lookup_sql(asked));
  int parameter = 0;
  const auto bind = [&](std::string_view name, const cell& value) {
    if (is_null(value)) return;
    const auto type = asked.source.find_column(name)->type;
    if (is_number(type)) return rows.bind(++parameter, integer_of(value));
    if (type == scalar::bytea) return rows.bind(++parameter, bytes_of(value));
    rows.bind(++parameter, std::string_view{std::get<std::string>(value)});
  };
  for (std::size_t i = 0; i < asked.keys.size(); ++i) bind(asked.way.keys[i], asked.keys[i]);
  bind(asked.way.ordered, asked.low);
  bind(asked.way.ordered, asked.high);
  while (rows.step()) {
    std::vector<cell> cells;
    cells.reserve(asked.source.columns.size());
    for (const auto& each : asked.source.columns) {
      if (each.read == nullptr) cells.push_back(read_table_cell(rows, each));
    }
    if (reads_links && !by_block) {
      check_links(asked, cells[asked.source.find_column("block_internal_id")->position]);
    }
    if (!visit(row::of(std::move(cells)))) return false;
  }
  return true;
}

}  // namespace dovetail::graphql
