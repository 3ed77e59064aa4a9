#pragma once

#include <set>

#include "storage/graphql/model/row_store.hpp"

namespace dovetail::graphql {

/// The blocks that are not saved, on the chains that an answer is about.
class coverage {
public:
  void include(row_store& store, const std::set<node_id>& nodes);

  bool complete() const { return lacking_.empty(); }
  /// `{"missing_blocks": [{node, first, last}]}`, for `extensions`.
  json extensions() const;
  /// For a question that must not be answered without them.
  error refusal(const std::string& field) const;

private:
  struct lack {
    std::string node;
    node_progress extent;
  };
  std::map<node_id, lack> lacking_;
};

}  // namespace dovetail::graphql
