#include "storage/graphql/execution/binder.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"
#include "storage/graphql/execution/filters.hpp"

namespace dovetail::graphql {
namespace {

/// Chaingraph compares only this much of a script, so its clients cut longer ones to it.
constexpr std::size_t searched_bytes = 25;

std::string_view without(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

/// The items of a JSON list, or of a PostgreSQL array such as `{a, "b"}`.
std::vector<std::string> text_items(const json& written) {
  std::vector<std::string> items;
  if (written.is_string()) {
    boost::split(items, written.get_ref<const std::string&>(), boost::is_any_of("{}\", \t\r\n"),
                 boost::token_compress_on);
    std::erase(items, "");
    return items;
  }
  for (const auto& item : written) {
    items.push_back(item.is_string() ? item.get<std::string>() : to_text(item));
  }
  return items;
}

}  // namespace

stream_cursor cursor_of(const entity& source, const wanted_field& stream) {
  const auto& cursors = stream.argument("cursor");
  if (cursors.size() != 1 || cursors[0].is_null() || cursors[0].at("initial_value").size() != 1) {
    throw error{code::validation_failed, "a stream needs one cursor on one column"};
  }
  return {source.find_column(cursors[0].at("initial_value").begin().key()),
          cursors[0].value("ordering", json{}) == "DESC"};
}

void binder::fail(const char* code, const std::string& message) const {
  throw error{code, message, path_.text()};
}

bound_field binder::bind_root(const wanted_field& field) {
  const auto in_set = path_.enter("selectionSet");
  const auto inside = path_.enter(field.name());
  named_ = root_named_ = whole_chain_nodes_ = std::nullopt;
  if (field.name().starts_with("search_output")) return bind_search(field);
  const auto& source = *find_entity(without(type_ref{field.type->type}.name(), "_aggregate"));
  if (field.name().ends_with("_stream")) return bind_stream(source, field);
  std::vector<shared_filter> key;
  for (const auto name : source.key) {
    if (!field.name().ends_with("_by_pk")) break;
    key.push_back(read_comparison(source, *source.find_column(name), "_eq",
                                  field.arguments.at(std::string{name})));
  }
  return bind_rows(source, field, nullptr, all_of(key), {});
}

std::set<node_id> binder::nodes_asked() const { return store_.scope_of(root_named_).nodes(); }

bound_field binder::bind_search(const wanted_field& field) {
  const auto& source = *find_entity("output");
  const auto& script = *source.find_column("locking_bytecode");
  const bool by_prefix = field.name().starts_with("search_output_prefix");
  const auto& given = field.argument("args");
  if (given.empty() || given.front().is_null()) {
    fail(code::validation_failed, "args needs the locking bytecode to search for");
  }
  std::vector<cell> whole;
  std::vector<cell> prefixes;
  for (const auto& text :
       by_prefix ? std::vector{given.front().get<std::string>()} : text_items(given.front())) {
    const auto data = from_hex(trim(text));
    if (!data) fail(code::data_exception, quote(text) + " is not pairs of hex digits");
    const bool may_be_cut =
        data->size() == searched_bytes && classify_script(*data).type != script_type::p2pkh;
    (by_prefix || may_be_cut ? prefixes : whole).push_back(to_cell(*data));
  }
  std::vector<sort_key> order;
  if (whole.size() > 1 || !prefixes.empty()) order.push_back({.subject = &script});
  const auto wanted = any_of({compare(script, filter::form::among, std::move(whole)),
                              compare(script, filter::form::starts_with, std::move(prefixes))});
  return bind_rows(source, field, nullptr, wanted, order);
}

bound_field binder::bind_stream(const entity& source, const wanted_field& field) {
  const auto [subject, descending] = cursor_of(source, field);
  const auto& last = field.argument("cursor")[0].at("initial_value").front();
  const auto past = last.is_null()
                        ? read_comparison(source, *subject, "_is_null", false)
                        : read_comparison(source, *subject, descending ? "_lt" : "_gt", last);
  auto bound =
      bind_rows(source, field, nullptr, past, {{.subject = subject, .descending = descending}});
  // The next batch brings the remaining rows, so capping this one needs no notice of a cut list.
  bound.rows.limit =
      std::min(read_count(field, "batch_size").value_or(source.rows_max), source.rows_max);
  if (bound.rows.limit == 0) fail(code::validation_failed, "batch_size must be at least 1");
  return bound;
}

bound_field binder::bind_rows(const entity& source, const wanted_field& field, const relation* link,
                              const shared_filter& implied,
                              const std::vector<sort_key>& usual_order) {
  const type_ref type{field.type->type};
  bound_field bound{.kind = type.is_list() ? bound_field::form::list : bound_field::form::object,
                    .link = link};
  if (type.name().ends_with("_aggregate")) bound.kind = bound_field::form::aggregate;
  needs_whole_chain_ = source.is_view;
  named_in_spends_.reset();

  auto& list = bound.rows;
  list.source = &source;
  {
    const auto in_arguments = path_.enter("args");
    list.limit = read_count(field, "limit");
    list.offset = read_count(field, "offset").value_or(0);
    for (const auto& each : field.argument("order_by")) read_order(source, each, {}, list.order);
    read_distinct(field.argument("distinct_on"), list);
    const auto in_where = path_.enter("where");
    list.where = all_of({implied, read_filter(source, field.argument("where"), polarity::plain)});
  }
  // Rule V2: a list has the scope that its filter names, or else that of the list around it.
  const node_set outer = named_;
  const node_set own = nodes_named_in(source, *list.where);
  named_ = own ? own : named_in_spends_ ? named_in_spends_ : outer;
  if (link == nullptr) root_named_ = named_;
  if (named_) list.scope = &store_.scope_of(named_);
  if (needs_whole_chain_) {
    if (!whole_chain_nodes_) whole_chain_nodes_.emplace();
    const auto& nodes = store_.scope_of(named_).nodes();
    whole_chain_nodes_->insert(nodes.begin(), nodes.end());
  }
  const bool leads_from_node = link != nullptr && link->remote.front()->name == "node_internal_id";
  if (!own && !leads_from_node && bound.kind != bound_field::form::object) {
    list.where = followed_only(source, list.where);
  }
  if (link != nullptr) list.where = within(*link, list.where);
  const bool only_totals =
      bound.kind == bound_field::form::aggregate && !list.limit && list.offset == 0 &&
      std::ranges::none_of(field.children, [](const auto& each) { return each.name() == "nodes"; });
  if (list.order.empty() && !only_totals) list.order = usual_order;
  list.route =
      make_plan(source, *list.where, link != nullptr ? link->remote : std::vector<const column*>{},
                list.order.empty() ? nullptr : &list.order.front());

  if (bound.kind != bound_field::form::aggregate) {
    bound.children = bind_fields(source, field);
  } else {
    for (const auto& part : field.children) {
      auto& child = bound.children.emplace_back();
      if (part.name() == "nodes") child.children = bind_fields(source, part);
    }
  }
  named_ = outer;
  return bound;
}

std::vector<bound_field> binder::bind_fields(const entity& source, const wanted_field& parent) {
  const auto in_set = path_.enter("selectionSet");
  std::vector<bound_field> fields;
  for (const auto& field : parent.children) {
    const auto inside = path_.enter(field.name());
    auto& bound = fields.emplace_back();
    if (const auto* subject = source.find_column(field.name())) {
      bound = {bound_field::form::column, subject};
    } else if (const auto* link = source.find_relation(without(field.name(), "_aggregate"))) {
      bound = bind_rows(*link->target, field, link, all_of({}), {});
    }
  }
  return fields;
}

std::optional<std::int64_t> binder::read_count(const wanted_field& field, const char* name) {
  const auto& given = field.argument(name);
  if (given.is_null()) return {};
  if (given < 0) fail(code::validation_failed, fmt::format("{} must not be negative", name));
  return given.get<std::int64_t>();
}

/// `stem` holds the relations and the aggregate function that lead to `source`.
void binder::read_order(const entity& source, const json& written, const sort_key& stem,
                        std::vector<sort_key>& order) {
  for (const auto& [name, value] : written.get_ref<const json::object_t&>()) {
    if (value.is_null()) continue;
    auto key = stem;
    const bool of_list = !stem.path.empty() && type_ref{stem.path.back()->link->type}.is_list();
    const bool is_function = of_list && stem.function.empty();
    if (is_function) key.function = name;
    if (value.is_string()) {
      const auto& direction = value.get_ref<const std::string&>();
      key.subject = source.find_column(name);
      key.descending = direction.starts_with("desc");
      key.nulls_first = direction == "desc" || direction.ends_with("nulls_first");
      order.push_back(std::move(key));
    } else if (is_function) {
      read_order(source, value, key, order);
    } else {
      const auto& link = *source.find_relation(without(name, "_aggregate"));
      needs_whole_chain_ |= link.target->is_view;
      key.path.push_back(exists(link, all_of({})));
      read_order(*link.target, value, key, order);
    }
  }
}

void binder::read_distinct(const json& written, listing& list) {
  std::vector<const column*> columns;
  for (const auto& name : written) {
    const auto* subject = list.source->find_column(name.get_ref<const std::string&>());
    if (std::ranges::count(columns, subject) == 0) columns.push_back(subject);
  }
  list.distinct_keys = columns.size();
  for (std::size_t i = 0; i < list.distinct_keys; ++i) {
    if (i == list.order.size()) list.order.push_back({.subject = columns.front()});
    if (!list.order[i].path.empty() || std::erase(columns, list.order[i].subject) == 0) {
      fail(code::validation_failed, "the distinct_on columns must come first in order_by");
    }
  }
}

}  // namespace dovetail::graphql
