#include "storage/graphql/model/schema.hpp"

#include <fmt/format.h>

#include "storage/graphql/model/statistics.hpp"

namespace dovetail::graphql {
namespace {

using members = std::vector<member_type>;

/// `pattern` with the entity's name for each `{0}`.
std::string named(const char* pattern, const entity& source) {
  return fmt::format(fmt::runtime(pattern), source.name);
}

members list_arguments(const entity& source) {
  return {{"distinct_on", named("[{0}_select_column!]", source),
           "Keeps the first row for each value of these columns."},
          {"limit", "Int", fmt::format("At most {} rows are listed.", source.rows_max)},
          {"offset", "Int"},
          {"order_by", named("[{0}_order_by!]", source)},
          {"where", named("{0}_bool_exp", source)}};
}

class schema_builder {
public:
  type_system build() {
    add_scalars();
    for (const auto& each : entities()) {
      add_row_types(each);
      add_aggregate_types(each);
      add_roots(each);
    }
    add_search("search_output", {"locking_bytecode_hex", "_text"},
               "Outputs with any of these locking bytecodes, sorted by bytecode.");
    add_search("search_output_prefix", {"locking_bytecode_prefix_hex", "String"},
               "Outputs whose locking bytecode starts with these bytes, sorted by bytecode.");
    add_mutation();
    object("query_root", roots_);
    streams_.insert(streams_.end(), roots_.begin(), roots_.end());
    object("subscription_root", streams_);
    types_.add(
        directive_type{"cached",
                       {"QUERY"},
                       {{"ttl", "Int!", {}, {}, "60"}, {"refresh", "Boolean!", {}, {}, "false"}},
                       "Accepted for Hasura's clients. Nothing is cached."});
    return std::move(types_);
  }

private:
  void add(named_type::form kind, std::string name, members fields, std::string_view description) {
    std::ranges::sort(fields, {}, &member_type::name);
    types_.add(named_type{kind, std::move(name), std::move(fields), std::string{description}});
  }
  void object(std::string name, members fields, std::string_view description = {}) {
    add(named_type::form::object, std::move(name), std::move(fields), description);
  }
  void input(std::string name, members fields) {
    add(named_type::form::input, std::move(name), std::move(fields), {});
  }

  void add_scalars() {
    constexpr auto kind = named_type::form::scalar;
    add(kind, "bigint", {},
        "A whole number: a string in answers, a string or a number in queries.");
    add(kind, "bytea", {}, "Bytes, as \\x and hex.");
    add(kind, "timestamp", {}, "A time in UTC, in ISO 8601 without a zone.");
    add(kind, "_text", {}, "A list of strings in one string: {first,second}.");
    add(kind, name_of(scalar::capability), {}, "The string none, mutable or minting.");
    types_.add(enum_type(
        "order_by",
        {"asc", "asc_nulls_first", "asc_nulls_last", "desc", "desc_nulls_first", "desc_nulls_last"},
        "Nulls count as the highest value unless they are placed."));
    types_.add(enum_type("cursor_ordering", {"ASC", "DESC"}));
    for (const auto type : {scalar::bigint, scalar::integer, scalar::boolean, scalar::string,
                            scalar::bytea, scalar::timestamp, scalar::capability}) {
      const auto name = name_of(type);
      const auto list = fmt::format("[{}!]", name);
      members operators{{"_in", list}, {"_nin", list}, {"_is_null", "Boolean"}};
      for (const auto* each : {"_eq", "_neq", "_gt", "_gte", "_lt", "_lte"}) {
        operators.push_back({each, name});
      }
      for (const auto* each : {"like", "ilike", "similar", "regex", "iregex"}) {
        if (type != scalar::string) break;
        operators.push_back({fmt::format("_{}", each), name});
        operators.push_back({fmt::format("_n{}", each), name});
      }
      input(name + "_comparison_exp", std::move(operators));
    }
  }

  void add_row_types(const entity& source) {
    const auto self = named("{0}_bool_exp", source);
    const auto several = named("[{0}_bool_exp!]", source);
    members fields, order, cursor, choices;
    members filter{{"_and", several}, {"_or", several}, {"_not", self}};
    for (const auto& each : source.columns) {
      if (each.role == column_role::hidden) continue;
      const std::string name{each.name};
      const auto type = name_of(each.type);
      fields.push_back({name, each.nullable ? type : type + "!", std::string{each.description}});
      if (each.type == scalar::witness) continue;
      filter.push_back({name, type + "_comparison_exp"});
      order.push_back({name, "order_by"});
      if (each.role != column_role::stored) continue;
      cursor.push_back({name, type});
      choices.push_back({name});
    }
    for (const auto& link : source.relations) {
      if (link.hidden) continue;
      const std::string name{link.name};
      const auto& target = *link.target;
      const bool many = type_ref{link.type}.is_list();
      fields.push_back({name, std::string{link.type}, std::string{link.description},
                        many ? list_arguments(target) : members{}});
      filter.push_back({name, named("{0}_bool_exp", target)});
      if (many) {
        fields.push_back(
            {name + "_aggregate", named("{0}_aggregate!", target), {}, list_arguments(target)});
        order.push_back({name + "_aggregate", named("{0}_aggregate_order_by", target)});
      } else {
        order.push_back({name, named("{0}_order_by", target)});
      }
    }
    object(std::string{source.name}, std::move(fields), source.description);
    input(self, std::move(filter));
    input(named("{0}_order_by", source), std::move(order));
    add(named_type::form::enumeration, named("{0}_select_column", source), std::move(choices), {});
    input(named("{0}_stream_cursor_value_input", source), std::move(cursor));
    input(named("{0}_stream_cursor_input", source),
          {{"initial_value", named("{0}_stream_cursor_value_input!", source)},
           {"ordering", "cursor_ordering"}});
  }

  void add_aggregate_types(const entity& source) {
    members results{
        {"count",
         "Int!",
         {},
         {{"columns", named("[{0}_select_column!]", source)}, {"distinct", "Boolean"}}}};
    members orders{{"count", "order_by"}};
    for (const auto function : aggregate_functions) {
      members fields, order;
      for (const auto& each : source.columns) {
        const auto type = aggregate_type(function, each);
        if (!type) continue;
        fields.push_back({std::string{each.name}, name_of(*type)});
        order.push_back({std::string{each.name}, "order_by"});
      }
      const auto stem = fmt::format("{}_{}", source.name, function);
      results.push_back({std::string{function}, stem + "_fields"});
      orders.push_back({std::string{function}, stem + "_order_by"});
      object(results.back().type, std::move(fields));
      input(orders.back().type, std::move(order));
    }
    object(named("{0}_aggregate_fields", source), std::move(results));
    input(named("{0}_aggregate_order_by", source), std::move(orders));
    object(named("{0}_aggregate", source), {{"aggregate", named("{0}_aggregate_fields", source)},
                                            {"nodes", named("[{0}!]!", source)}});
  }

  void add_list(const std::string& name, const entity& source, const members& arguments,
                std::string_view description) {
    roots_.push_back({name, named("[{0}!]!", source), std::string{description}, arguments});
    roots_.push_back({name + "_aggregate", named("{0}_aggregate!", source), {}, arguments});
  }

  void add_roots(const entity& source) {
    const std::string name{source.name};
    add_list(name, source, list_arguments(source), source.description);
    streams_.push_back({name + "_stream",
                        named("[{0}!]!", source),
                        "Sends the rows past a cursor in batches, and moves the cursor on.",
                        {{"batch_size", "Int!"},
                         {"cursor", named("[{0}_stream_cursor_input]!", source)},
                         {"where", named("{0}_bool_exp", source)}}});
    if (source.is_view) return;
    members key;
    for (const auto each : source.key) {
      key.push_back({std::string{each}, name_of(source.find_column(each)->type) + "!"});
    }
    roots_.push_back({name + "_by_pk", name, {}, std::move(key)});
  }

  void add_search(const std::string& name, const member_type& term, std::string_view description) {
    const auto& output = *find_entity("output");
    input(name + "_args", {term});
    auto arguments = list_arguments(output);
    arguments.insert(arguments.begin(), {"args", name + "_args!"});
    add_list(name, output, arguments, description);
  }

  void add_mutation() {
    input("SendTransactionRequest", {{"encoded_hex", "String!"}, {"node_internal_id", "bigint!"}});
    object("SendTransactionResult",
           {{"transaction_hash", "String!"},
            {"validation_success", "Boolean!"},
            {"validation_error_message", "String"},
            {"transmission_success", "Boolean!"},
            {"transmission_error_message", "String"},
            {"verdict", "String!", "accepted, refused or unknown."},
            {"verdict_reason", "String", "Why it is refused or unknown."}});
    object("mutation_root",
           {{"send_transaction",
             "SendTransactionResult!",
             "Sends a transaction that decodes to a node, and waits for the node's verdict.",
             {{"request", "SendTransactionRequest!"}}}});
  }

  type_system types_;
  members roots_;
  members streams_;
};

}  // namespace

const type_system& schema() {
  static const auto types = schema_builder{}.build();
  return types;
}

}  // namespace dovetail::graphql
