#include "actors/chain_tracker/chain_tracker.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {
namespace {

constexpr const char* no_headers_advice =
    "it gives no headers, as nodes do during their initial sync: wait, or give Dovetail the noban "
    "permission by whitebind, as 'dovetail doctor' shows";

/// Gives each node the leader whose scan covers its chain: the longest that contains it.
void choose_leaders(std::vector<msg::tracked_node>& nodes) {
  for (auto& node : nodes) {
    if (node.heads_from < 0) continue;
    const msg::tracked_node* best = nullptr;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const auto& other = nodes[i];
      const bool covers = other.heads_from >= 0 && node.shared_up_to[i] == node.tip.height &&
                          other.floor <= node.floor;
      if (covers && (best == nullptr || other.tip.height > best->tip.height)) best = &other;
    }
    node.leader = best->node;
  }
}

/// The node's chain ends with the last header of `answer`, or at genesis if it has none.
void move_to_guess(followed_node& node, const msg::headers_received& answer) {
  node.known = node.search->guess();
  node.known_time = answer.hashes.empty() ? std::nullopt : std::optional{answer.last_time};
}

void ask_for_new_session(const msg::node_connected& link, turn& current) {
  current.send(to::connection(link.greeting.node),
               msg::drop_connection{link.session, "reconnecting, as it was only just added"});
}

}  // namespace

void chain_tracker::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (!std::exchange(view_changed_, false)) return;
  current.send_all(view(), to::scheduler, to::heads_scanner, to::tails_scanner, to::mempool_tracker,
                   to::monitor);
}

followed_node* chain_tracker::find(node_id node) {
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? nullptr : &found->second;
}

void chain_tracker::handle(const msg::start& started, turn& current) {
  next_request_ = request_id::first(started.incarnation);
  next_branch_ = branch_id::first(started.incarnation);
  for (const auto& node : started.nodes) handle(msg::node_added{node}, current);
  view_changed_ = true;
  current.after(*this, busy_poll_interval, msg::tick{});
}

void chain_tracker::handle(const msg::tick& /*tick*/, turn& current) {
  for (auto& [id, node] : nodes_) {
    if (node.question == question_stage::none && current.now() >= node.next_poll) {
      ask(node, current);
    }
    if (!node.connected() && current.now() - node.last_heard >= silence_max) {
      set_out_of_touch(node, current);
    }
  }
  current.after(*this, busy_poll_interval, msg::tick{});
}

void chain_tracker::handle(const msg::actor_restarted& restarted, turn& current) {
  view_changed_ = true;
  const actor_kind kind = restarted.who.kind;
  for (auto& [id, node] : nodes_) {
    if (kind == actor_kind::store_writer || (kind == actor_kind::store_reader && !node.loaded())) {
      reload(node, current);
    }
  }
}

void chain_tracker::handle(const msg::node_added& added, turn& current) {
  const auto [entry, is_new] = nodes_.try_emplace(added.node.id);
  if (!is_new) return;
  auto& node = entry->second;
  const hash256& genesis = added.node.network.genesis;
  node.spec = added.node;
  node.tree = &trees_.try_emplace(genesis, genesis).first->second;
  node.view.node = added.node.id;
  node.view.name = added.node.name;
  node.view.genesis = genesis;
  node.view.link.pruned = added.node.pruned;
  node.view.link.announced_height = -1;
  node.view.condition.max_tip_age_hours = added.node.network.max_tip_age_hours;
  node.last_heard = current.now();
  reload(node, current);
}

void chain_tracker::handle(const msg::node_removed& removed, turn& current) {
  // If the node was added again at once, its new greeting may have overtaken this news, and only a
  // new session brings another. A session from before the removal matches nothing.
  if (const auto* node = find(removed.node); node != nullptr && node->view.link.session)
    ask_for_new_session(node->view.link, current);
  nodes_.erase(removed.node);
  view_changed_ = true;
}

void chain_tracker::reload(followed_node& node, turn& current) {
  node.store = store_stage::flushing;
  // Old headers that the node gave may have been lost with the writer, so it may be asked again.
  if (node.old_headers.stage != fetch_stage::asking) node.old_headers.asked.reset();
  if (node.view.link.session) node.unsaved_greeting = node.view.link.greeting;
  node.store_request = next_request_.take();
  current.send(to::store_writer, msg::write_chain{node.store_request, node.spec.id});
  view_changed_ = true;
}

void chain_tracker::load_next(followed_node& node, turn& current) {
  const block_height next = node.tree->height(node.storing) + 1;
  if (next <= node.loading_to) {
    node.store_request = next_request_.take();
    const height_range heights{next, std::min(node.loading_to, next + hashes_per_message - 1)};
    current.send(to::store_reader, msg::load_chain{node.store_request, node.spec.id, heights});
    return;
  }
  node.store = store_stage::idle;
  node.store_request = {};
  // The other actors are told of a reorganisation, at the height where the loaded chain leaves the
  // one that they last saw.
  node.view.branch = next_branch_.take();
  node.view.fork_height = node.stored == header_tree::none
                              ? node.tree->height(node.storing)
                              : node.tree->shared_up_to(node.stored, node.storing);
  node.stored = node.storing;
  if (node.known == header_tree::none) {
    node.known = node.stored;
    node.known_time = node.saved_condition.tip_time;
    node.view.condition.out_of_touch |= node.saved_condition.out_of_touch;
    node.view.condition.catching_up = node.saved_condition.catching_up;
  }
  view_changed_ = true;
  store(node, current);
  ask(node, current);
}

void chain_tracker::handle(const msg::chain_loaded& loaded, turn& current) {
  auto* node = find(loaded.node);
  if (node == nullptr || loaded.request != node->store_request) return;
  const bool from_genesis = node->storing == header_tree::none;
  if (loaded.hashes.empty() || (from_genesis && loaded.hashes[0] != node->spec.network.genesis)) {
    const auto problem = fmt::format(
        "the chain stored for node {} is not one of {} as now configured: give the node a new name",
        node->spec.name, node->spec.network.name);
    current.send(to::supervisor, msg::stop{2, {problem}});
    return;
  }
  for (const hash256& hash : loaded.hashes) node->storing = node->tree->add(node->storing, hash);
  load_next(*node, current);
}

void chain_tracker::handle(const msg::node_connected& connected, turn& current) {
  auto* node = find(connected.greeting.node);
  // The greeting overtook `node_added`.
  if (node == nullptr) return ask_for_new_session(connected, current);
  // It is the last word of a connection that has since been replaced.
  if (connected.session < node->view.link.session) return;
  disconnect(*node, "");
  node->link = link_stage::searching;
  node->view.link = connected;
  node->unsaved_greeting = connected.greeting;
  ask(*node, current);
}

void chain_tracker::handle(const msg::node_disconnected& disconnected, turn& current) {
  auto* node = find(disconnected.node);
  if (node == nullptr) return;
  if (node->has_tip()) node->last_heard = current.now();
  disconnect(*node, disconnected.reason);
  if (disconnected.silent) set_out_of_touch(*node, current);
}

void chain_tracker::handle(const msg::listing_moved& moved, turn& /*current*/) {
  auto* node = find(moved.node);
  if (node == nullptr || node->view.link.session != moved.session) return;
  node->view.link.listing_session = moved.listing_session;
  view_changed_ = true;
}

void chain_tracker::disconnect(followed_node& node, const std::string& reason) {
  node.link = link_stage::down;
  node.question = question_stage::none;
  if (node.store == store_stage::writing_tip) node.store = store_stage::writing;
  node.view.problem = reason;
  node.search.reset();
  node.old_headers = {.wanted = node.old_headers.wanted};
  node.unlocated.clear();
  view_changed_ = true;
}

void chain_tracker::set_out_of_touch(followed_node& node, turn& current) {
  if (std::exchange(node.view.condition.out_of_touch, true)) return;
  view_changed_ = true;
  store(node, current);
}

void chain_tracker::handle(const msg::block_announced& announced, turn& current) {
  if (auto* node = find(announced.node)) ask(*node, current);
}

void chain_tracker::ask(followed_node& node, turn& current) {
  if (!node.connected() || (!node.search && !node.loaded())) return;
  if (node.question != question_stage::none) {
    node.question = question_stage::outdated;
    return;
  }
  node.question = question_stage::asked;
  if (!node.search) {
    node.search.emplace(*node.tree, node.spec.network, node.known, node.view.link.announced_height);
  }
  current.send(to::connection(node.spec.id),
               msg::get_headers{node.view.link.session, node.search->locator()});
}

void chain_tracker::handle(const msg::headers_received& answer, turn& current) {
  auto* node = find(answer.node);
  if (node == nullptr || node->question == question_stage::none ||
      answer.session != node->view.link.session) {
    return;
  }
  node->last_heard = current.now();
  if (node->old_headers.stage == fetch_stage::asking)
    return take_old_headers(*node, answer, current);
  node->next_poll = current.now() + busy_poll_interval;
  const std::size_t headers_before = node->tree->size();
  using finding = tip_search::finding;
  finding found{};
  try {
    found = node->search->take(answer);
  } catch (const tip_search::refusal& refusal) {
    current.send(to::connection(answer.node), msg::drop_connection{answer.session, refusal.what()});
    disconnect(*node, refusal.what());
    return;
  }

  const header_tree& tree = *node->tree;
  keep_new_headers(*node, answer, tree.size() > headers_before);
  const position guess = node->search->guess();
  const bool extends = tree.ancestor(guess, tree.height(node->known)) == node->known;
  if (found == finding::tip) {
    if (extends && tree.size() > headers_before && node->link == link_stage::ready) {
      current.send(to::scheduler, msg::new_tip{answer.node, tree.block(guess)});
    }
    take_tip(*node, answer, current);
  } else if (found == finding::more_above) {
    if (extends) move_to_guess(*node, answer);
  } else if (found == finding::no_answer) {
    take_silence(*node, current);
  }
  // The node stays out of touch until its tip is found, since the stored chain dates from before
  // its silence.
  const bool searching = found == finding::ask_again || found == finding::more_above;
  if (!searching) view_changed_ |= std::exchange(node->view.condition.out_of_touch, false);
  store(*node, current);
  const auto answered = std::exchange(node->question, question_stage::none);
  if (searching || answered == question_stage::outdated) ask(*node, current);
  ask_for_old_headers(*node, current);
}

void chain_tracker::take_tip(followed_node& node, const msg::headers_received& answer,
                             turn& current) {
  const position tip = node.search->guess();
  const block_height height = node.tree->height(tip);
  const block_height old_height = node.tree->height(node.known);
  const block_height fork = node.tree->shared_up_to(node.known, tip);
  const block_height fallen = fork == height ? old_height - height : 0;
  node.reached_announced |= height >= node.view.link.announced_height;
  if (fallen > (node.view.condition.catching_up ? 0 : rewind_blocks_max)) {
    begin_catching_up(node, height, current);
  } else {
    if (fork < old_height) {
      current.info("{}: reorganised from height {} back to {}, and is now at {}", node.spec.name,
                   old_height, fork, height);
    } else if (node.view.condition.catching_up) {
      current.info("{}: has caught up, at height {}", node.spec.name, height);
    }
    if (tip == node.known) node.next_poll = current.now() + poll_interval;
    move_to_guess(node, answer);
    node.view.condition.catching_up = false;
    if (!node.has_tip()) node.link = link_stage::tip_found;
  }
  locate_waiting(node, current);
}

// A reindexing node gives headers only under the `noban` permission, but its greeting always has
// its height.
void chain_tracker::take_silence(followed_node& node, turn& current) {
  if (node.link != link_stage::searching) return;
  const block_height announced = node.view.link.announced_height;
  if (announced >= 0 && node.tree->height(node.known) - announced > rewind_blocks_max) {
    begin_catching_up(node, announced, current);
  } else if (node.view.problem.empty()) {
    node.view.problem = no_headers_advice;
    view_changed_ = true;
    current.warn("{}: {}", node.spec.name, no_headers_advice);
  }
}

void chain_tracker::begin_catching_up(followed_node& node, block_height height, turn& current) {
  if (node.link == link_stage::catching_up) return;
  const auto problem = fmt::format(
      "it is catching up, as after -reindex: it fell back to height {}, and its chain up to {} "
      "stays stored",
      height, node.tree->height(node.known));
  if (!std::exchange(node.view.condition.catching_up, true)) {
    current.warn("{}: {}", node.spec.name, problem);
  }
  node.link = link_stage::catching_up;
  if (node.store == store_stage::writing_tip) node.store = store_stage::writing;
  node.view.problem = problem;
  view_changed_ = true;
}

void chain_tracker::locate_waiting(followed_node& node, turn& current) {
  std::erase_if(node.unlocated, [&](const msg::locate_block& question) {
    if (locate(node, question, current)) return true;
    if (node.question == question_stage::outdated) return false;
    current.send(to::block_buffer, msg::block_located{{-1, question.hash}});
    return true;
  });
}

void chain_tracker::store(followed_node& node, turn& current) {
  if (node.store != store_stage::idle) return;
  const header_tree& tree = *node.tree;
  const block_height fork = tree.shared_up_to(node.stored, node.known);
  node.storing = tree.ancestor(node.known, fork + hashes_per_message);
  node_condition condition = node.view.condition;
  if (node.storing == node.known) condition.tip_time = node.known_time;
  const bool has_old_headers = node.old_headers.stage == fetch_stage::unsaved;
  if (node.known == node.stored && node.link != link_stage::tip_found && !node.unsaved_greeting &&
      condition == node.saved_condition && !has_old_headers) {
    return;
  }

  const bool to_tip = node.has_tip() && node.storing == node.known;
  node.store = to_tip ? store_stage::writing_tip : store_stage::writing;
  node.store_request = next_request_.take();
  msg::write_chain write{node.store_request, node.spec.id,
                         std::exchange(node.unsaved_greeting, std::nullopt)};
  if (std::exchange(node.saved_condition, condition) != condition) write.condition = condition;
  const bool starts_heads = to_tip && node.view.heads_from < 0;
  if (node.storing != node.stored || starts_heads || has_old_headers) {
    const block_height tip = tree.height(node.known);
    const block_height recent = std::max(scan_.floor_under(tip), tip + 1 - scan_.recent_blocks);
    write.change = chain_change{node.spec.id, fork, tree.hashes_above(fork, node.storing),
                                starts_heads ? std::min(recent, tip + 1) : -1, outbox_.take()};
  }
  if (has_old_headers) node.old_headers.stage = fetch_stage::idle;
  current.send(to::store_writer, std::move(write));
}

void chain_tracker::handle(const msg::chain_written& written, turn& current) {
  const node_progress& progress = written.progress;
  auto* node = find(progress.node);
  if (node == nullptr || written.request != node->store_request) return;
  node->store_request = {};
  node->view.heads_from = progress.heads_from;
  node->old_headers.wanted = progress.header_wanted;
  node->view.tip_saved = progress.saved.contains(progress.tip.height);
  node->view.condition.tip_time = progress.condition.tip_time;
  if (node->store == store_stage::flushing) {
    node->store = store_stage::loading;
    node->storing = header_tree::none;
    node->loading_to = progress.tip.height;
    node->saved_condition = progress.condition;
    load_next(*node, current);
    return;
  }

  const block_height fork = node->tree->shared_up_to(node->stored, node->storing);
  if (fork < node->tree->height(node->stored)) {
    node->view.branch = next_branch_.take();
    node->view.fork_height = fork;
  }
  node->stored = node->storing;
  if (std::exchange(node->store, store_stage::idle) == store_stage::writing_tip) {
    node->link = link_stage::ready;
    node->view.problem.clear();
  }
  view_changed_ = true;
  store(*node, current);
  ask_for_old_headers(*node, current);
}

void chain_tracker::handle(const msg::locate_block& question, turn& current) {
  auto* node = find(question.node);
  if (node == nullptr) return;
  if (!locate(*node, question, current)) node->unlocated.push_back(question);
  ask(*node, current);
}

bool chain_tracker::locate(followed_node& node, const msg::locate_block& question, turn& current) {
  position at = node.tree->find(question.hash);
  if (at == header_tree::none) {
    const position parent = node.tree->find(question.previous);
    if (parent == header_tree::none || node.tree->size() >= header_tree::headers_max) return false;
    at = node.tree->add(parent, question.hash);
  }
  block_ref block = node.tree->block(at);
  if (block.height < scan_.floor_under(node.tree->height(node.known))) block.height = -1;
  current.send(to::block_buffer, msg::block_located{block});
  return true;
}

msg::chain_view chain_tracker::view() const {
  msg::chain_view result;
  for (const auto& [id, node] : nodes_) {
    auto& view = result.nodes.emplace_back(node.view);
    view.state = node.state();
    view.tip = node.tree->block(node.stored);
    view.floor = scan_.floor_under(view.tip.height);
    view.caught_up = node.reached_announced && node.stored == node.known && view.heads_from >= 0;
    if (node.stored == header_tree::none) view.heads_from = -1;
    for (const auto& [other_id, other] : nodes_) {
      view.shared_up_to.push_back(
          other.tree == node.tree ? node.tree->shared_up_to(node.stored, other.stored) : -1);
    }
  }
  choose_leaders(result.nodes);
  return result;
}

nlohmann::json chain_tracker::state() const {
  auto nodes = nlohmann::json::array();
  for (const auto& view : view().nodes) {
    const auto& node = nodes_.at(view.node);
    nodes.push_back({{"name", view.name},
                     {"state", to_json(view.state)},
                     {"header_height", node.tree->height(node.known)},
                     {"stored_height", view.tip.height},
                     {"floor", view.floor},
                     {"scanned_with", view.leader == 0 ? "" : nodes_.at(view.leader).spec.name},
                     {"tip_hash", view.tip.hash.hex()}});
  }
  std::size_t headers = 0;
  for (const auto& [genesis, tree] : trees_) headers += tree.size();
  return {{"headers", headers}, {"nodes", nodes}};
}

std::unique_ptr<actor_logic> make_chain_tracker(const actor_setting& setting) {
  return std::make_unique<chain_tracker>(setting.plan.settings.scan);
}

}  // namespace dovetail
