// The part of `chain_tracker` that has whole headers stored: rule 6.

#include "actors/chain_tracker/chain_tracker.hpp"

namespace dovetail {

void chain_tracker::keep_new_headers(const followed_node& node, const msg::headers_received& answer,
                                     bool tree_grew) {
  if (answer.hashes.empty() || outbox_.is_full()) return;
  const header_tree& tree = *node.tree;
  const position last = node.search->guess();
  // An unrequested block puts its hash into the tree ahead of its header.
  const bool is_new_tip = answer.hashes.size() < tip_search::headers_per_answer &&
                          tree.ancestor(node.known, tree.height(last)) != last;
  if (tree_grew || is_new_tip) outbox_.add(tree.height(tree.find(answer.hashes.front())), answer);
}

void chain_tracker::ask_for_old_headers(followed_node& node, turn& current) {
  header_fetch& fetch = node.old_headers;
  if (!fetch.wanted || fetch.wanted == fetch.asked || node.link != link_stage::ready ||
      node.question != question_stage::none || node.store != store_stage::idle) {
    return;
  }
  if (current.now() >= node.next_poll) return ask(node, current);
  const auto hash_at = [&](block_height height) {
    return node.tree->block(node.tree->ancestor(node.stored, height)).hash;
  };
  msg::get_headers question{node.view.link.session};
  if (*fetch.wanted == 0) {
    question.only = hash_at(0);
  } else {
    question.locator = {hash_at(*fetch.wanted - 1)};
  }
  fetch.asked = fetch.wanted;
  fetch.stage = fetch_stage::asking;
  node.question = question_stage::asked;
  current.send(to::connection(node.spec.id), std::move(question));
}

// This answer only fills in headers whose hashes are known, so neither the tip nor the tree
// changes.
void chain_tracker::take_old_headers(followed_node& node, const msg::headers_received& answer,
                                     turn& current) {
  header_fetch& fetch = node.old_headers;
  const bool as_asked = !answer.hashes.empty() &&
                        node.tree->height(node.tree->find(answer.hashes.front())) == fetch.asked;
  fetch.stage = as_asked ? fetch_stage::unsaved : fetch_stage::idle;
  if (as_asked) outbox_.add(*fetch.asked, answer);
  store(node, current);
  if (std::exchange(node.question, question_stage::none) == question_stage::outdated) {
    ask(node, current);
  }
}

}  // namespace dovetail
