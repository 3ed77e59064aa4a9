#pragma once

// Chaingraph's data model, as data. The GraphQL types, and so validation and introspection, are
// derived from it, and so are query plans and their SQL.

#include "storage/graphql/model/row_store.hpp"

namespace dovetail::graphql {

struct entity;
struct access;

enum class column_role {
  stored,
  /// Left out of `distinct_on`, aggregates and cursors, and evaluated last.
  computed,
  /// Only for relations to join on.
  hidden,
};

struct column {
  std::string_view name;
  scalar type = scalar::bigint;
  /// Computes the value. If it is null, the value is one of the row's cells, which is read from the
  /// table's column of the same name.
  cell (*read)(row_store&, const row&) = nullptr;
  column_role role = column_role::stored;
  bool nullable = false;
  std::string_view description;
  /// A relation whose target's `internal_id` this repeats.
  std::string_view id_of;
  std::size_t position = 0;

  cell value(row_store& store, const row& from) const {
    return read != nullptr ? read(store, from) : (*from.cells)[position];
  }
};

struct relation {
  std::string_view name;
  /// As in the schema: `block!` or `[output!]!`.
  std::string_view type;
  /// Pairs of a column here and its equal in the target.
  std::vector<std::pair<std::string_view, std::string_view>> on;
  std::string_view description;
  /// A column of the target, and the value that it must have.
  std::optional<std::pair<std::string_view, std::int64_t>> only;
  bool hidden = false;

  const entity* target = nullptr;
  std::vector<const column*> local;
  std::vector<const column*> remote;
};

/// One use of an `access`.
struct lookup {
  row_store& store;
  const entity& source;
  const access& way;
  /// A value for each of the access's keys, none null.
  std::span<const cell> keys;
  /// Bounds on its `ordered` column, included, or null. Rows outside them may be given too.
  const cell& low;
  const cell& high;
  bool descending = false;
  /// Of outputs: those that are spent may be left out.
  bool only_unspent = false;
};

/// Returns whether to go on. A function that takes a visitor returns false if the visitor did.
using row_visitor = std::function<bool(const row&)>;

/// Whether blocks that are not saved could add to what an access finds.
enum class unsaved_blocks { matter, matter_if_empty, never_matter };

/// A way to find the rows whose `keys` have given values, always in the same order.
struct access {
  std::vector<std::string_view> keys;
  /// A guess at how many there are on a large chain.
  double rows = 1;
  unsaved_blocks unsaved = unsaved_blocks::matter;
  /// Finds the rows. If it is null, they are read by SQL that is made from the keys and the order.
  bool (*find)(const lookup&, const row_visitor&) = nullptr;
  /// A column that the rows come sorted by, in either direction.
  std::string_view ordered;
  /// Replaces the entity's `table`.
  std::string_view table;
  /// The one key is matched by its first bytes.
  bool by_prefix = false;
  /// For outputs that the index finds: what the keys mean.
  query::output_match (*match)(std::span<const cell> keys) = nullptr;
};

struct entity {
  std::string_view name;
  std::string_view description;
  /// A list ends here, as Chaingraph's does: clients page by these sizes.
  std::int64_t rows_max = 1000;
  /// The columns that tell rows apart, which are the arguments of `_by_pk`.
  std::vector<std::string_view> key;
  /// What SQL selects from, if it is kept in a table.
  std::string_view table;
  /// Those kept in cells come first.
  std::vector<column> columns;
  std::vector<relation> relations;
  /// Among equals the first is taken. One has no keys.
  std::vector<access> accesses;
  /// An authchain: it has no `_by_pk`, and is wrong if any block is missing.
  bool is_view = false;

  const column* find_column(std::string_view wanted) const;
  const relation* find_relation(std::string_view wanted) const;
};

const std::vector<entity>& entities();
const entity* find_entity(std::string_view name);

}  // namespace dovetail::graphql
