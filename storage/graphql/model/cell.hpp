#pragma once

#include <variant>

#include "messages/chain/hash.hpp"
#include "messages/graphql/error.hpp"
#include "messages/json_text.hpp"
#include "storage/read/account/amount_sum.hpp"

namespace dovetail::graphql {

enum class scalar {
  bigint,
  integer,
  floating,
  boolean,
  string,
  bytea,
  timestamp,
  capability,
  /// A list of bytea, kept as an input's serialised stack. It can be selected, but not compared.
  witness,
};

/// The scalar's name in the schema.
std::string name_of(scalar type);
inline bool is_number(scalar type) { return type == scalar::bigint || type == scalar::integer; }

/// One value, ordered as its scalar is. Booleans and capabilities are integers; bytes and times
/// (as the store writes them) are strings. Only a sum that outgrows 64 bits is wide.
using cell =
    std::variant<std::monostate, std::int64_t, query::amount_sum::wide, double, std::string>;

inline bool is_null(const cell& value) { return value.index() == 0; }
inline std::int64_t integer_of(const cell& value) { return std::get<std::int64_t>(value); }
byte_view bytes_of(const cell& value);
/// Nothing unless it has 32 bytes.
std::optional<hash256> hash_of(const cell& value);

inline cell to_cell(std::integral auto value) { return static_cast<std::int64_t>(value); }
cell to_cell(byte_view data);
cell to_cell(const hash256& hash);
cell to_cell(const query::amount_sum& sum);
inline cell to_cell(const std::optional<std::int64_t>& value) { return value ? *value : cell{}; }

/// Reads a client's value, which is not null. Throws `error`, at `path`.
cell read_cell(const json& value, scalar type, const error_path& path);
/// Writes it as Hasura does.
void write_cell(json_text& out, const cell& value, scalar type);

}  // namespace dovetail::graphql
