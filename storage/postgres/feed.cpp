#include "storage/postgres/feed.hpp"

#include <fmt/format.h>

#include "storage/follow/position.hpp"
#include "storage/postgres/apply.hpp"
#include "storage/postgres/lease.hpp"
#include "storage/postgres/schema.hpp"
#include "storage/postgres/witness_sizes.hpp"

namespace dovetail::postgres {

/// One connection, with all that was learned through it.
class feed::session {
public:
  explicit session(feed& owner)
      : schema_{owner.settings_.schema},
        limits_{owner.limits_},
        visit_store_{std::bind_front(&feed::visit_store, &owner)},
        server_{owner.settings_.url, owner.stop_, limits_.silence} {
    enter_schema(server_, schema_);
  }

  step_result step(const step_request& request) {
    step_result result{.server = server_.server()};
    // This also speaks in a step that has nothing to write, which keeps the lease.
    server_.check_session();
    const bool was_feeding = std::exchange(is_feeding_, lease_.renew(server_, request));
    if (!is_feeding_) {
      stand_by(result);
    } else if (!was_feeding) {
      begin_feeding(result);
    } else if (reached_.stage == feed_state::indexing) {
      if (!build_next_index(server_)) reached_.stage = feed_state::following;
      result.has_more = true;
    } else {
      if (reached_.stage == feed_state::following && !has_keys_) has_keys_ = declare_keys(server_);
      advance(request, result);
    }
    result.state = is_feeding_ ? reached_.stage : feed_state::standby;
    if (result.state == feed_state::indexing) result.indexing = next_index(server_);
    result.chains = chains_;
    return result;
  }

private:
  /// Returns whether PostgreSQL has every saved height.
  bool note_chains(std::int64_t history_until) {
    bool has_all = true;
    chains_.clear();
    visit_store_([&](query::reader& store) {
      for (const query::stored_node& node : store.nodes()) {
        const auto known = reached_.nodes.find(node.name);
        const node_position fed = known == reached_.nodes.end() ? node_position{} : known->second;
        chains_.push_back({node.id, fed.heights, fed.top, history_until});
        has_all &= without(node.chain.saved, fed.heights).empty();
      }
    });
    return has_all;
  }

  void stand_by(step_result& result) {
    if (version_in(server_, schema_) == schema_version) reached_ = read_position(server_);
    // The other Dovetail feeds its own history, so none of this file's need be kept for the feed.
    result.is_level = note_chains(std::numeric_limits<std::int64_t>::max()) &&
                      reached_.stage == feed_state::following;
  }

  void begin_feeding(step_result& result) {
    const std::int64_t version = version_in(server_, schema_);
    if (version == 0) {
      create_schema(server_, schema_);
      result.news = "created the tables in schema " + server_.quoted_name(schema_);
    } else if (version < schema_version) {
      correct_old_sizes(server_, visit_store_);
      upgrade_schema(server_);
      result.news = fmt::format("upgraded the tables in schema {} to version {}",
                                server_.quoted_name(schema_), schema_version);
    }
    reached_ = read_position(server_);
    note_chains(0);
    result.has_just_begun = result.has_more = true;
    planner_ = planner{limits_};
    if (reached_.stage == feed_state::following) read_mempools();
  }

  void read_mempools() {
    for (const auto& [name, node] : reached_.nodes) {
      const rows held = server_.query(
          "SELECT (SELECT t.hash FROM transaction t WHERE t.internal_id = "
          "m.transaction_internal_id),"
          " to_char(m.validated_at, 'YYYY-MM-DD\"T\"HH24:MI:SS.MS\"Z\"')"
          " FROM node_transaction m WHERE m.node_internal_id = $1",
          {node.id});
      mempool_mirror& mirror = planner_.mempool_of(name);
      for (int row = 0; row < held.size(); ++row)
        mirror.note({held.hash(row, 0), std::string{held.text(row, 1)}});
    }
  }

  fork_point find_fork(node_id in_store, const node_position& fed) {
    fork_point found{.lowest_dropped = {fed.top.height + 1, {}}};
    for (bool is_over = false; !is_over;) {
      const rows links = server_.query(
          "SELECT b.height, b.hash FROM block b JOIN node_block n ON n.block_internal_id = "
          "b.internal_id"
          " WHERE n.node_internal_id = $1 AND b.height < $2 ORDER BY 1 DESC LIMIT $3",
          {fed.id, found.lowest_dropped.height, std::min<std::size_t>(limits_.step_rows, 100)});
      is_over = links.size() == 0;
      visit_store_([&](query::reader& store) {
        for (int row = 0; row < links.size() && !is_over; ++row) {
          const block_ref link{static_cast<block_height>(links.integer(row, 0)),
                               links.hash(row, 1)};
          is_over = follow::is_on_chain(store, in_store, link);
          (is_over ? found.kept : found.lowest_dropped) = link;
        }
      });
    }
    // The store may have come back to the branch meanwhile, which the planner will see.
    if (found.lowest_dropped.height > fed.top.height) found.lowest_dropped = fed.top;
    return found;
  }

  std::map<std::string, fork_point> find_forks() {
    std::vector<query::stored_node> switched;
    visit_store_([&](query::reader& store) {
      std::ranges::copy_if(store.nodes(), std::back_inserter(switched), [&](const auto& node) {
        const auto fed = reached_.nodes.find(node.name);
        return fed != reached_.nodes.end() &&
               follow::position_of(store, node.id, fed->second.top) == follow::position::forked;
      });
    });
    std::map<std::string, fork_point> forks;
    for (const auto& node : switched)
      forks[node.name] = find_fork(node.id, reached_.nodes.at(node.name));
    return forks;
  }

  bool changes_anything(const plan& made) const {
    return made.needs_indexes || std::ranges::any_of(made.nodes, [&](const auto& node) {
             const auto before = reached_.nodes.find(node.first);
             return before == reached_.nodes.end() || before->second != node.second.after ||
                    has_changes(node.second);
           });
  }

  void advance(const step_request& request, step_result& result) {
    const auto forks = find_forks();
    plan made;
    visit_store_([&](query::reader& store) {
      made = planner_.next(store, reached_, forks, request, batch_);
    });
    const std::int64_t first_new = reached_.next_transaction;
    if (changes_anything(made)) carry_out(made);
    chains_ = std::move(made.chains);
    result.transactions_written = reached_.next_transaction - first_new;
    result.has_more = made.has_more || made.needs_indexes;
    result.is_level = reached_.stage == feed_state::following && !made.has_more && !made.waits;
  }

  void carry_out(const plan& made) {
    server_.execute("BEGIN");
    write_blocks(server_, visit_store_, made.blocks, limits_.batch_bytes, batch_, reached_);
    for (const auto& [name, changes] : made.nodes) {
      write_node(server_, name, std::exchange(reached_.nodes[name], changes.after), changes.after);
      write_changes(server_, changes);
    }
    if (const auto resized = batch_.take_resized(); reached_.stage == feed_state::following) {
      std::vector<hash256> blocks;
      for (const auto& [id, block] : made.blocks) blocks.push_back(block.hash);
      correct_sizes(server_, visit_store_, resized);
      correct_sizes_in(server_, visit_store_, blocks);
    }
    if (made.needs_indexes) reached_.stage = feed_state::indexing;
    write_stage(server_, reached_);
    server_.execute("COMMIT");
  }

  const std::string& schema_;
  const feed_limits& limits_;
  store_visitor visit_store_;
  connection server_;
  lease lease_{schema_};
  bool is_feeding_ = false;
  bool has_keys_ = false;
  position reached_;
  std::vector<fed_chain> chains_;
  planner planner_{limits_};
  transaction_batch batch_;
};

feed::feed(config::postgres_settings settings, std::unique_ptr<query::reader> store,
           std::shared_ptr<storage::reader_gate> gate, const feed_limits& limits)
    : settings_{std::move(settings)},
      store_{std::move(store)},
      gate_{std::move(gate)},
      limits_{limits} {
  check_url(settings_.url);
}

feed::~feed() = default;

void feed::visit_store(const std::function<void(query::reader&)>& look) {
  const storage::reader_gate::pass pass{*gate_, storage::reader_gate::reader::brief};
  const query::reader::snapshot snapshot{*store_};
  look(*store_);
}

step_result feed::step(const step_request& request) {
  try {
    if (!session_) session_ = std::make_unique<session>(*this);
    return session_->step(request);
  } catch (...) {
    session_.reset();
    throw;
  }
}

}  // namespace dovetail::postgres
