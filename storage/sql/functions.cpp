#include "storage/sql/functions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/address.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"
#include "storage/core/schema.hpp"
#include "storage/read/node_view.hpp"
#include "storage/sql/exact_sum.hpp"
#include "storage/sql/percentile.hpp"
#include "storage/sql/planner.hpp"

namespace dovetail::query {
namespace {

using arguments = std::span<sqlite3_value* const>;

/// The connection that the functions serve, and the networks that an address there can be of.
class function_setting {
public:
  function_setting(sqlite3* connection, std::vector<network> known)
      : connection_{connection}, known_{std::move(known)} {}

  sqlite3* connection() const { return connection_; }
  const std::vector<network>& known() const { return known_; }

  /// Those of the database's followed nodes, each once; none if it is not a Dovetail database.
  const std::vector<network>& followed() {
    if (!followed_.empty()) return followed_;
    storage::database borrowed{connection_};
    if (borrowed.integer("PRAGMA application_id") != storage::application_id) return followed_;
    reader source{borrowed};
    for (const auto& node : followed_nodes(source)) {
      auto found = source.network_named(node.network, known_);
      if (found && !find_in(followed_, node.network)) followed_.push_back(std::move(*found));
    }
    return followed_;
  }

  const network& named(std::string_view text) {
    const std::string name = to_lower(trim(text));
    if (const auto* found = find_in(followed(), name)) return *found;
    if (const auto* found = find_in(known_, name)) return *found;
    throw bad_question{fmt::format("no network is called {}", in_quotes(text))};
  }

  /// Of the network named after the bytecode, or else the one that all followed nodes share.
  std::optional<chain_family> family(arguments given) {
    if (given.size() > 1) return named(text_of(given[1])).family;
    const auto& all = followed();
    const auto differs = [&](const network& each) { return each.family != all.front().family; };
    if (all.empty() || std::ranges::any_of(all, differs)) return std::nullopt;
    return all.front().family;
  }

private:
  static const network* find_in(const std::vector<network>& networks, const std::string& name) {
    const auto found = std::ranges::find(networks, name, &network::name);
    return found == networks.end() ? nullptr : &*found;
  }

  sqlite3* connection_;
  std::vector<network> known_;
  std::vector<network> followed_;
};

byte_view blob_argument(sqlite3_value* value) {
  if (sqlite3_value_type(value) == SQLITE_BLOB) return blob_of(value);
  throw bad_question{"hashes and bytecode are blobs: write x'00ff' for '00ff'"};
}

void address_to_bytecode(function_setting& setting, arguments given, sql_result result) {
  const std::span<const network> candidates =
      given.size() > 1 ? std::span{&setting.named(text_of(given[1])), 1} : setting.followed();
  std::optional<address_error> refusal;
  for (const auto& candidate : candidates) {
    try {
      return result.set(address_to_script(text_of(given[0]), candidate, setting.known()));
    } catch (const address_error& problem) {
      if (!refusal || refusal->other_network()) refusal = problem;
    }
  }
  throw bad_question{refusal ? refusal->what() : "give a network's name as the second argument"};
}

address_style style_named(std::string_view text) {
  const std::string name = to_lower(trim(text));
  if (name == "standard") return address_style::standard;
  if (name == "token") return address_style::token_aware;
  if (name == "legacy") return address_style::legacy;
  throw bad_question{
      fmt::format("the style is 'standard', 'token' or 'legacy', not {}", in_quotes(text))};
}

void bytecode_to_address(function_setting& setting, arguments given, sql_result result) {
  if (given.size() == 1 && setting.followed().size() != 1) {
    throw bad_question{"the database is not of one network: name one as the second argument"};
  }
  const network& net = given.size() > 1 ? setting.named(text_of(given[1])) : setting.followed()[0];
  const auto style = given.size() > 2 ? style_named(text_of(given[2])) : address_style::standard;
  if (const auto address = script_to_address(blob_argument(given[0]), net, style)) {
    result.set(std::string_view{*address});
  }
}

void disassembly(function_setting& setting, arguments given, sql_result result) {
  const chain_family family = setting.family(given).value_or(chain_family::bch);
  result.set(std::string_view{disassemble(blob_argument(given[0]), family)});
}

void type_of_script(function_setting& setting, arguments given, sql_result result) {
  const byte_view script = blob_argument(given[0]);
  const auto family = setting.family(given);
  result.set(to_string(family ? script_type_on(*family, script) : classify_script(script).type));
}

/// `block.hash` has no SQL index, whose random writes would slow a sync.
void block_id(function_setting& setting, arguments given, sql_result result) {
  const byte_view hash = blob_argument(given[0]);
  if (hash.size() != sizeof(hash256)) return;
  storage::database borrowed{setting.connection()};
  storage::check_format(borrowed);
  reader source{borrowed};
  const reader::snapshot current{source};
  if (const auto block = source.block(hash256::from_display(hash))) result.set(block->id);
}

/// OP_1NEGATE and OP_1 to OP_16 count, since they are the shortest way to push their one byte.
void script_pushes(function_setting&, arguments given, sql_result result) {
  constexpr std::uint8_t op_1negate = 0x4f;
  constexpr std::uint8_t op_reserved = 0x50;
  static constexpr std::array<std::uint8_t, 18> numbers{0x81, 0, 1,  2,  3,  4,  5,  6,  7,
                                                        8,    9, 10, 11, 12, 13, 14, 15, 16};
  std::vector<byte_view> pushes;
  for (script_reader script{blob_argument(given[0])}; const auto next = script.next();) {
    if (next->is_push()) {
      if (!next->truncated) pushes.push_back(next->data);
    } else if (const std::size_t number = next->opcode - op_1negate;
               number < numbers.size() && next->opcode != op_reserved) {
      pushes.emplace_back(&numbers[number], 1);
    }
  }
  result.set_list(pushes);
}

/// In the order that `sha256sum` prints. Text is hashed as UTF-8.
void single_hash(function_setting&, arguments given, sql_result result) {
  result.set(byte_view{sha256(blob_of(given[0])).data});
}

void unhex(function_setting&, arguments given, sql_result result) {
  result.set(from_hex(text_of(given[0])));
}

/// Gives NULL for any NULL argument, and turns exceptions into SQL errors.
template <class Body>
void run_function(std::string_view name, sqlite3_context* context, arguments given,
                  const Body& body) {
  const auto is_null = [](sqlite3_value* each) { return sqlite3_value_type(each) == SQLITE_NULL; };
  if (std::ranges::any_of(given, is_null)) return;
  try {
    body();
  } catch (const std::exception& problem) {
    sqlite3_result_error(context, fmt::format("{}: {}", name, problem.what()).c_str(), -1);
  }
}

struct sql_function {
  const char* name;
  int arguments_min;
  int arguments_max;
  void (*body)(function_setting&, arguments, sql_result);
  std::shared_ptr<function_setting> setting;
};

void call_function(sqlite3_context* context, int count, sqlite3_value** values) {
  const auto& called = *static_cast<sql_function*>(sqlite3_user_data(context));
  const arguments given{values, static_cast<std::size_t>(count)};
  run_function(called.name, context, given,
               [&] { called.body(*called.setting, given, sql_result{context}); });
}

}  // namespace

void has_prefix_function(sqlite3_context* context, int count, sqlite3_value** values) {
  run_function("has_prefix", context, {values, static_cast<std::size_t>(count)}, [&] {
    const bool has =
        as_text(blob_argument(values[0])).starts_with(as_text(blob_argument(values[1])));
    sql_result{context}.set(std::int64_t{has});
  });
}

int install_functions(sqlite3* connection, std::vector<network> networks) {
  constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  constexpr int first_version_with_unhex = 3'041'000;
  const auto setting = std::make_shared<function_setting>(connection, std::move(networks));
  std::vector<sql_function> functions{{"address_to_bytecode", 1, 2, address_to_bytecode, setting},
                                      {"bytecode_to_address", 1, 3, bytecode_to_address, setting},
                                      {"block_id", 1, 1, block_id, setting},
                                      {"disassemble", 1, 2, disassembly, setting},
                                      {"script_pushes", 1, 1, script_pushes, setting},
                                      {"sha256", 1, 1, single_hash, setting},
                                      {"script_type", 1, 2, type_of_script, setting}};
  if (sqlite3_libversion_number() < first_version_with_unhex) {
    functions.push_back({"unhex", 1, 1, unhex, setting});
  }
  for (const auto& each : functions) {
    for (int count = each.arguments_min; count <= each.arguments_max; ++count) {
      const int code = sqlite3_create_function_v2(
          connection, each.name, count, flags, new sql_function{each}, call_function, nullptr,
          nullptr, [](void* owned) { delete static_cast<sql_function*>(owned); });
      if (code != SQLITE_OK) return code;
    }
  }
  if (const int code = install_exact_sum(connection); code != SQLITE_OK) return code;
  if (const int code = install_percentiles(connection); code != SQLITE_OK) return code;
  return sqlite3_create_function(connection, "has_prefix", 2, flags, nullptr, has_prefix_function,
                                 nullptr, nullptr);
}

}  // namespace dovetail::query
