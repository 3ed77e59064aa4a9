#include "storage/graphql/execution/row_writer.hpp"

#include "messages/graphql/limits.hpp"
#include "storage/graphql/execution/rows.hpp"
#include "storage/graphql/execution/selection.hpp"
#include "storage/graphql/model/statistics.hpp"

namespace dovetail::graphql {
namespace {

std::string_view type_name(const wanted_field& field) { return type_ref{field.type->type}.name(); }

/// `count(columns, distinct)`. As in SQL, a lone column's nulls are left out.
class row_counter {
public:
  row_counter(row_store& store, const entity& source, const wanted_field& field)
      : store_{store}, is_new_{store} {
    for (const auto& name : field.argument("columns")) {
      columns_.push_back(source.find_column(name.get_ref<const std::string&>()));
    }
    distinct_ = field.argument("distinct") == true && !columns_.empty();
  }

  void add(const row& counted) {
    const auto values = values_of(store_, columns_, counted);
    if (values.size() == 1 && is_null(values.front())) return;
    if (!distinct_ || is_new_(values)) ++count_;
  }
  std::int64_t count() const { return count_; }

private:
  row_store& store_;
  std::vector<const column*> columns_;
  bool distinct_ = false;
  first_sight is_new_;
  std::int64_t count_ = 0;
};

}  // namespace

std::optional<row> row_writer::write(const wanted_field& field, const bound_field& bound,
                                     const std::vector<cell>& known) {
  const auto inside = path_.enter(field.key);
  if (bound.kind == bound_field::form::list) {
    return write_list(field, bound.rows, bound.children, known);
  }
  if (bound.kind == bound_field::form::aggregate) {
    write_object(out_, type_name(field), field.children,
                 [&](const wanted_field& part, std::size_t i) {
                   if (part.name() == "aggregate") return write_totals(part, bound.rows, known);
                   write_list(part, bound.rows, bound.children[i].children, known);
                 });
    return {};
  }
  std::optional<row> found;
  select_rows(store_, bound.rows, known, 1, [&](const row& each) { found = each; });
  if (found) {
    write_row(field, bound.children, *found);
  } else {
    out_ << "null";
  }
  return found;
}

std::optional<row> row_writer::write_list(const wanted_field& field, const listing& rows,
                                          const std::vector<bound_field>& children,
                                          const std::vector<cell>& known) {
  std::optional<row> last;
  out_ << "[";
  const std::int64_t rows_max = rows.source->rows_max;
  std::int64_t count = 0;
  select_rows(store_, rows, known, rows_max + 1, [&](const row& each) {
    if (++count > rows_max) {
      cut_lists_[path_.text()] = rows_max;
      return;
    }
    out_.next_item();
    write_row(field, children, each);
    last = each;
  });
  out_ << "]";
  return last;
}

void row_writer::write_row(const wanted_field& field, const std::vector<bound_field>& children,
                           const row& from) {
  write_object(out_, type_name(field), field.children,
               [&](const wanted_field& child, std::size_t i) {
                 store_.check_time();
                 const auto& bound = children[i];
                 if (bound.kind == bound_field::form::column) {
                   return write_cell(out_, bound.subject->value(store_, from), bound.subject->type);
                 }
                 write_related(child, bound, from);
               });
}

void row_writer::write_related(const wanted_field& field, const bound_field& bound,
                               const row& parent) {
  const auto keys = relation_keys(store_, *bound.link, parent);
  const cell kept = store_.memo().answer(&bound, keys, [&](bool to_keep) -> cell {
    if (!to_keep) {
      write(field, bound, keys);
      return {};
    }
    json_text so_far = std::exchange(out_, json_text{limits::response_bytes});
    write(field, bound, keys);
    return std::exchange(out_, std::move(so_far)).take();
  });
  if (!is_null(kept)) out_ << std::get<std::string>(kept);
}

void row_writer::write_totals(const wanted_field& field, const listing& rows,
                              const std::vector<cell>& known) {
  const auto& source = *rows.source;
  std::map<const wanted_field*, row_counter> counters;
  std::map<const column*, statistics> gathered;
  for (const auto& function : field.children) {
    if (function.name() == "count") counters.try_emplace(&function, store_, source, function);
    for (const auto& over : function.children) {
      if (const auto* subject = source.find_column(over.name())) gathered[subject];
    }
  }
  select_rows(store_, rows, known, no_row_cap, [&](const row& each) {
    for (auto& entry : counters) entry.second.add(each);
    for (auto& [subject, totals] : gathered) totals.add(subject->value(store_, each));
  });
  write_object(out_, type_name(field), field.children,
               [&](const wanted_field& function, std::size_t) {
                 if (function.name() == "count") {
                   out_ << counters.at(&function).count();
                   return;
                 }
                 write_object(out_, type_name(function), function.children,
                              [&](const wanted_field& over, std::size_t) {
                                const auto* subject = source.find_column(over.name());
                                write_cell(out_, gathered[subject].result(function.name()),
                                           *aggregate_type(function.name(), *subject));
                              });
               });
}

}  // namespace dovetail::graphql
