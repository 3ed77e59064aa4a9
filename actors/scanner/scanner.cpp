#include "actors/scanner/scanner.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {

scanner::scanner(lane role, const config::scan_settings& scan)
    : role_{role},
      scan_{scan},
      route_{.laps = role == lane::tails,
             .downwards =
                 role == lane::tails && scan.tails_order == config::scan_order::newest_first} {}

void scanner::receive(const message& body, turn& current) { dispatch(*this, body, current); }

void scanner::handle(const msg::start& started, turn& /*current*/) {
  next_request_ = request_id::first(started.incarnation);
  next_batch_ = batch_id::first(started.incarnation);
}

void scanner::handle(const msg::actor_restarted& restarted, turn& /*current*/) {
  if (restarted.who.kind == actor_kind::monitor) reported_.clear();
}

chain_scan scanner::first_cursor(const msg::tracked_node& view) const {
  if (!route_.laps) return {route_, view.heads_from};
  return {route_, route_.downwards ? view.tip.height : view.floor};
}

void scanner::handle(const msg::rescan& /*rescan*/, turn& current) {
  for (auto& [node, scanned] : chains_) {
    scanned = {scanned.view, first_cursor(scanned.view), msg::queue_blocks_max(scan_.chunk_blocks)};
  }
  wake(current);
}

void scanner::handle(const msg::chain_view& view, turn& current) {
  std::map<node_id, chain> chains;
  for (const auto& node : view.nodes) {
    if (node.leader == 0) continue;
    auto old = chains_.extract(node.node);
    if (old.empty()) {
      chains.emplace(node.node,
                     chain{node, first_cursor(node), msg::queue_blocks_max(scan_.chunk_blocks)});
      continue;
    }
    chain& scanned = old.mapped();
    if (scanned.view.branch != node.branch) {
      scanned.cursor.rewind(node.fork_height);
      scanned.window = {};
    }
    scanned.view = node;
    chains.insert(std::move(old));
  }
  chains_ = std::move(chains);
  wake(current);
}

void scanner::handle(const msg::gap_report& report, turn& current) {
  auto before = std::exchange(skipped_, {});
  for (const auto& node : report.nodes) skipped_[node.node] = node.skipped;
  for (auto& [node, reopened] : before) {
    for (const height_range range : skipped_on(node).ranges()) reopened.erase(range);
    const auto scanned = chains_.find(node);
    if (reopened.empty() || scanned == chains_.end()) continue;
    scanned->second.cursor.revisit(reopened);
    scanned->second.window = {};
    wake(current);
  }
}

const height_set& scanner::skipped_on(node_id node) const {
  static const height_set nothing;
  const auto found = skipped_.find(node);
  return found == skipped_.end() ? nothing : found->second;
}

void scanner::handle(const msg::queue_room& room, turn& current) {
  const auto scanned = chains_.find(room.node);
  if (scanned == chains_.end() || scanned->second.last_batch != room.batch) return;
  const bool was_full = scanned->second.room <= 0;
  scanned->second.room = msg::queue_blocks_max(scan_.chunk_blocks) - room.queued;
  if (was_full) wake(current);
}

void scanner::handle(const msg::token_epoch& issued, turn& /*current*/) {
  if (issued.epoch <= epoch_) return;
  epoch_ = issued.epoch;
  token_.reset();
  resting_ = asking_ = {};
}

// Only heads rests, and only once both have got nowhere; tails calls for the token if it has news.
void scanner::handle(const msg::chunk_token& token, turn& current) {
  if (token.epoch < epoch_) return;
  handle(msg::token_epoch{token.epoch}, current);
  token_ = token;
  if (role_ == lane::heads && token.idle_chunks >= 2 && !has_news_) {
    resting_ = next_request_.take();
    current.after(*this, rest, msg::rest_over{resting_});
    return;
  }
  begin_chunk(current);
}

void scanner::handle(const msg::rest_over& over, turn& current) {
  if (over.rest == resting_) begin_chunk(current);
}

void scanner::wake(turn& current) {
  const bool had_news = std::exchange(has_news_, true);
  if (resting_) begin_chunk(current);
  if (role_ == lane::tails && !token_ && !had_news) {
    current.send(to::heads_scanner, msg::token_wanted{});
  }
}

void scanner::handle(const msg::token_wanted& /*wanted*/, turn& current) { wake(current); }

height_range scanner::bounds_of(const msg::tracked_node& view) const {
  if (!route_.laps) return {view.floor, view.tip.height};
  const auto heads = std::ranges::find(token_->heads, view.node, &msg::scan_cursor::node);
  if (heads == token_->heads.end()) return {};
  return {view.floor, std::min(view.tip.height, heads->height - 1)};
}

void scanner::begin_chunk(turn& current) {
  resting_ = {};
  has_news_ = false;
  asked_.clear();
  msg::find_missing question{{}, role_};
  for (auto& [node, scanned] : chains_) {
    if (scanned.view.leader != node || scanned.room <= 0) continue;
    scanned.window =
        scanned.cursor.next_window(bounds_of(scanned.view), skipped_on(node), scan_.chunk_blocks);
    if (scanned.window.empty()) continue;
    question.windows.push_back({node, scanned.window});
    asked_.push_back(node);
  }
  if (asked_.empty()) {
    pass_token(chunk_result::idle, current);
    return;
  }
  question.request = asking_ = next_request_.take();
  current.send(to::store_reader, std::move(question));
}

void scanner::handle(const msg::missing_found& answer, turn& current) {
  if (answer.request != asking_) return;
  asking_ = {};
  bool worked = false;
  for (std::size_t i = 0; i < asked_.size(); ++i) {
    const auto scanned = chains_.find(asked_[i]);
    if (scanned == chains_.end()) continue;
    // An overtaken question counts as work, so that it is asked again without a rest.
    worked |=
        scanned->second.window.empty() || hand_over(scanned->second, answer.missing.at(i), current);
  }
  pass_token(worked ? chunk_result::worked : chunk_result::idle, current);
}

bool scanner::hand_over(chain& scanned, std::vector<block_ref> missing, turn& current) {
  const height_set& skipped = skipped_on(scanned.view.node);
  std::erase_if(missing, [&](const block_ref& block) { return skipped.contains(block.height); });
  if (route_.downwards) std::ranges::reverse(missing);
  height_range done = scanned.window;
  if (std::ssize(missing) > scanned.room) {
    missing.resize(scanned.room);
    (route_.downwards ? done.first : done.last) = missing.back().height;
  }
  const bool worked = scanned.cursor.advance(done, missing);
  if (!missing.empty()) {
    scanned.room -= static_cast<std::int32_t>(missing.size());
    scanned.last_batch = next_batch_.take();
    current.send(to::scheduler, msg::wanted_blocks{role_, scanned.view.node, scanned.view.branch,
                                                   scanned.last_batch, std::move(missing)});
  }
  return worked;
}

void scanner::pass_token(chunk_result result, turn& current) {
  const bool worked = result == chunk_result::worked;
  ++chunks_;
  std::vector<msg::scan_cursor> cursors;
  for (auto& [node, scanned] : chains_) {
    if (scanned.view.leader != node) {
      scanned.cursor.follow(chains_.at(scanned.view.leader).cursor, scanned.view.tip.height);
    }
    cursors.push_back({node, scanned.cursor.height()});
  }
  auto token = *std::exchange(token_, std::nullopt);
  token.idle_chunks = worked || has_news_ ? 0 : std::min(token.idle_chunks + 1, 2);
  if (role_ == lane::heads) {
    token.heads = cursors;
    current.send(to::tails_scanner, std::move(token));
  } else {
    current.send(to::heads_scanner, std::move(token));
  }
  if (cursors != reported_ && (current.now() >= next_report_ || !worked)) {
    reported_ = cursors;
    next_report_ = current.now() + report_interval;
    current.send(to::monitor, msg::scan_report{role_, std::move(cursors)});
  }
}

nlohmann::json scanner::state() const {
  auto chains = nlohmann::json::array();
  for (const auto& [node, scanned] : chains_) {
    chains.push_back({{"name", scanned.view.name},
                      {"scanned_with", chains_.at(scanned.view.leader).view.name},
                      {"cursor", scanned.cursor.height()},
                      {"lap", scanned.cursor.lap()},
                      {"queue_room", scanned.room},
                      {"skipping", to_string(skipped_on(node))}});
  }
  const bool with_heads = (role_ == lane::heads) == token_.has_value();
  return {{"holds_token", token_.has_value()},
          {"token_holder", with_heads ? "heads_scanner" : "tails_scanner"},
          {"token_epoch", epoch_.value},
          {"resting", static_cast<bool>(resting_)},
          {"chunks", chunks_},
          {"chains", chains}};
}

std::unique_ptr<actor_logic> make_heads_scanner(const actor_setting& setting) {
  return std::make_unique<scanner>(lane::heads, setting.plan.settings.scan);
}

std::unique_ptr<actor_logic> make_tails_scanner(const actor_setting& setting) {
  return std::make_unique<scanner>(lane::tails, setting.plan.settings.scan);
}

}  // namespace dovetail
