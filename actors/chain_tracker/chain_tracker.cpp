#include "actors/chain_tracker/chain_tracker.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {
namespace {

constexpr const char* no_headers_advice =
    "it gives no headers, as nodes do during their initial sync: wait, or start it with "
    "-whitelist=<Dovetail's address>";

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

}  // namespace

void chain_tracker::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (!std::exchange(view_changed_, false)) return;
  current.send_all(view(), to::scheduler, to::heads_scanner, to::tails_scanner, to::mempool_tracker,
                   to::monitor);
}

chain_tracker::followed_node* chain_tracker::find(node_id node) {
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
    if (!node.asking && current.now() >= node.next_poll) ask(node, current);
  }
  current.after(*this, busy_poll_interval, msg::tick{});
}

void chain_tracker::handle(const msg::actor_restarted& restarted, turn& current) {
  view_changed_ = true;
  const actor_kind kind = restarted.who.kind;
  for (auto& [id, node] : nodes_) {
    if (kind == actor_kind::store_writer || (kind == actor_kind::store_reader && !node.loaded)) {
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
  reload(node, current);
}

void chain_tracker::handle(const msg::node_removed& removed, turn& /*current*/) {
  nodes_.erase(removed.node);
  view_changed_ = true;
}

// The writer is asked first: its answer proves that no earlier change is still on its way.
void chain_tracker::reload(followed_node& node, turn& current) {
  node.loaded = false;
  node.loading_to.reset();
  node.greeting_unsaved = static_cast<bool>(node.view.link.session);
  node.store_request = next_request_.take();
  current.send(to::store_writer, msg::write_chain{node.store_request, node.spec.id});
  view_changed_ = true;
}

void chain_tracker::load_next(followed_node& node, turn& current) {
  const block_height next = node.tree->height(node.storing) + 1;
  if (next <= *node.loading_to) {
    node.store_request = next_request_.take();
    const height_range heights{next, std::min(*node.loading_to, next + hashes_per_message - 1)};
    current.send(to::store_reader, msg::load_chain{node.store_request, node.spec.id, heights});
    return;
  }
  node.loaded = true;
  node.loading_to.reset();
  node.store_request = {};
  // To the others this is a reorganisation at the point where what they last saw was left.
  node.view.branch = next_branch_.take();
  node.view.fork_height = node.stored == header_tree::none
                              ? node.tree->height(node.storing)
                              : node.tree->shared_up_to(node.stored, node.storing);
  node.stored = node.storing;
  if (node.known == header_tree::none) node.known = node.stored;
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
  if (node == nullptr) return;
  disconnect(*node, "");
  node->view.state = link_state::headers;
  node->view.link = connected;
  node->greeting_unsaved = true;
  ask(*node, current);
}

void chain_tracker::handle(const msg::node_disconnected& disconnected, turn& /*current*/) {
  if (auto* node = find(disconnected.node)) disconnect(*node, disconnected.reason);
}

void chain_tracker::disconnect(followed_node& node, const std::string& reason) {
  node.view.state = link_state::down;
  node.view.problem = reason;
  node.search.reset();
  node.asking = node.ask_again = node.settled = node.storing_tip = false;
  node.unlocated.clear();
  view_changed_ = true;
}

void chain_tracker::handle(const msg::block_announced& announced, turn& current) {
  if (auto* node = find(announced.node)) ask(*node, current);
}

void chain_tracker::ask(followed_node& node, turn& current) {
  if (node.view.state != link_state::headers && node.view.state != link_state::ready) return;
  if (!node.search && !node.loaded) return;
  if (std::exchange(node.asking, true)) {
    node.ask_again = true;
    return;
  }
  if (!node.search) {
    node.search.emplace(*node.tree, node.spec.network, node.known, node.view.link.announced_height);
  }
  current.send(to::connection(node.spec.id),
               msg::get_headers{node.view.link.session, node.search->locator()});
}

void chain_tracker::handle(const msg::headers_received& answer, turn& current) {
  auto* node = find(answer.node);
  if (node == nullptr || !node->asking || answer.session != node->view.link.session) return;
  node->asking = false;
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

  const position guess = node->search->guess();
  if (found == finding::tip) {
    settle(*node, node->tree->size() > headers_before, current);
  } else if (found == finding::more_above) {
    if (node->tree->ancestor(guess, node->tree->height(node->known)) == node->known) {
      node->known = guess;
    }
  } else if (found == finding::no_answer && node->view.problem.empty() && !node->settled) {
    node->view.problem = no_headers_advice;
    view_changed_ = true;
    current.warn("{}: {}", node->spec.name, no_headers_advice);
  }
  store(*node, current);
  const bool searching = found == finding::ask_again || found == finding::more_above;
  if (std::exchange(node->ask_again, false) || searching) ask(*node, current);
}

void chain_tracker::settle(followed_node& node, bool new_header, turn& current) {
  const position tip = node.search->guess();
  const block_ref block = node.tree->block(tip);
  const block_height old_height = node.tree->height(node.known);
  const block_height fork = node.tree->shared_up_to(node.known, tip);
  if (fork < old_height) {
    current.info("{}: reorganised from height {} back to {}, and is now at {}", node.spec.name,
                 old_height, fork, block.height);
  } else if (new_header && node.view.state == link_state::ready) {
    current.send(to::scheduler, msg::new_tip{node.spec.id, block});
  }
  if (tip == node.known) node.next_poll = current.now() + poll_interval;
  node.known = tip;
  node.settled = true;
  node.reached_announced |= block.height >= node.view.link.announced_height;
  std::erase_if(node.unlocated, [&](const msg::locate_block& question) {
    if (locate(node, question, current)) return true;
    if (node.ask_again) return false;
    current.send(to::block_buffer, msg::block_located{{-1, question.hash}});
    return true;
  });
}

void chain_tracker::store(followed_node& node, turn& current) {
  if (!node.loaded || node.store_request) return;
  const bool becoming_ready = node.settled && node.view.state != link_state::ready;
  if (node.known == node.stored && !becoming_ready && !node.greeting_unsaved) return;

  const header_tree& tree = *node.tree;
  const block_height fork = tree.shared_up_to(node.stored, node.known);
  node.storing = tree.ancestor(node.known, fork + hashes_per_message);
  node.store_request = next_request_.take();
  msg::write_chain write{node.store_request, node.spec.id};
  if (std::exchange(node.greeting_unsaved, false)) write.greeting = node.view.link.greeting;
  node.storing_tip = node.settled && node.storing == node.known;
  const bool starts_heads = node.storing_tip && node.view.heads_from < 0;
  if (node.storing != node.stored || starts_heads) {
    const block_height tip = tree.height(node.known);
    const block_height recent = std::max(scan_.floor_under(tip), tip + 1 - scan_.recent_blocks);
    write.change = chain_change{node.spec.id, fork, tree.hashes_above(fork, node.storing),
                                starts_heads ? std::min(recent, tip + 1) : -1};
  }
  current.send(to::store_writer, std::move(write));
}

void chain_tracker::handle(const msg::chain_written& written, turn& current) {
  auto* node = find(written.progress.node);
  if (node == nullptr || written.request != node->store_request) return;
  node->store_request = {};
  node->view.heads_from = written.progress.heads_from;
  node->view.tip_saved = written.progress.saved.contains(written.progress.tip.height);
  if (!node->loaded) {
    node->storing = header_tree::none;
    node->loading_to = written.progress.tip.height;
    load_next(*node, current);
    return;
  }

  const block_height fork = node->tree->shared_up_to(node->stored, node->storing);
  if (fork < node->tree->height(node->stored)) {
    node->view.branch = next_branch_.take();
    node->view.fork_height = fork;
  }
  node->stored = node->storing;
  if (node->storing_tip) {
    node->view.state = link_state::ready;
    node->view.problem.clear();
  }
  view_changed_ = true;
  store(*node, current);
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
