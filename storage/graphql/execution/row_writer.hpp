#pragma once

#include "messages/graphql/response_object.hpp"
#include "storage/graphql/execution/binder.hpp"

namespace dovetail::graphql {

/// Writes the value of a field that is a row, a list of rows or their aggregate.
class row_writer {
public:
  row_writer(row_store& store, json_text& out) : store_{store}, out_{out} {}

  /// `known` leads from the parent row, if there is one. Returns the last row of a list.
  std::optional<row> write(const wanted_field& field, const bound_field& bound,
                           const std::vector<cell>& known);

  /// Rule V5: the lists that had more rows than a list may, by their keys in the response.
  const std::map<std::string, std::int64_t>& cut_lists() const { return cut_lists_; }

private:
  std::optional<row> write_list(const wanted_field& field, const listing& rows,
                                const std::vector<bound_field>& children,
                                const std::vector<cell>& known);
  void write_row(const wanted_field& field, const std::vector<bound_field>& children,
                 const row& from);
  void write_related(const wanted_field& field, const bound_field& bound, const row& parent);
  void write_totals(const wanted_field& field, const listing& rows, const std::vector<cell>& known);

  row_store& store_;
  json_text& out_;
  error_path path_;
  std::map<std::string, std::int64_t> cut_lists_;
};

}  // namespace dovetail::graphql
