#pragma once

#include "messages/chain/text.hpp"
#include "storage/sql/table.hpp"

namespace dovetail::query {

/// Rows in the view of each followed node in turn, or of the one asked for.
class view_rows : public row_source {
public:
  view_rows(sql_session& session, conditions asked)
      : session_{session},
        asked_{std::move(asked)},
        nodes_{asked_.node ? std::vector{choose_node(session.source(), asked_.node)}
                           : followed_nodes(session.source())} {
    // SQLite compares the name again, and does not overlook spaces.
    if (asked_.node && nodes_.front().name != *asked_.node) {
      throw unknown_node{"no node is called " + in_quotes(*asked_.node)};
    }
  }

  bool next() override {
    while (!view_ || !next_in_view()) {
      if (next_node_ == nodes_.size()) return false;
      view_.emplace(session_.source(), nodes_[next_node_++]);
      start_view();
    }
    return true;
  }

protected:
  virtual void start_view() = 0;
  virtual bool next_in_view() = 0;

  sql_session& session_;
  conditions asked_;
  std::optional<node_view> view_;

private:
  std::vector<stored_node> nodes_;
  std::size_t next_node_ = 0;
};

template <class Rows>
std::unique_ptr<row_source> open_views(sql_session& session, const conditions& asked) {
  return std::make_unique<Rows>(session, asked);
}

}  // namespace dovetail::query
