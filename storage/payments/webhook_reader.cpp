#include "storage/payments/webhook_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "storage/core/schema.hpp"

namespace dovetail::payments {
namespace {

std::string id_of(const std::string& webhook, const json& event, std::int64_t rewinds) {
  constexpr std::size_t digits = 32;
  json identity = json::array({webhook});
  for (const char* key :
       {"event", "transaction_hash", "output_index", "spent_by", "height", "block_hash", "hash"}) {
    identity.push_back(event.value(key, json()));
  }
  const std::string digest = sha256(as_byte_view(identity.dump())).hex();
  return fmt::format("msg_{}_{}", digest.substr(0, digits), rewinds);
}

}  // namespace

webhook_reader::webhook_reader(config::webhook_settings hook, feed_setting setting,
                               std::optional<storage::webhook_record> stored)
    : hook_{std::move(hook)}, setting_{std::move(setting)} {
  setting_.limits.events_per_step = std::min(setting_.limits.events_per_step, events_per_step);
  if (!stored) return;
  read_ = std::move(stored->read);
  has_lost_cursor_ = read_.cursor.empty();
  states_.insert(stored->unconfirmed.begin(), stored->unconfirmed.end());
  scripts_ = std::move(stored->scripts);
}

bool webhook_reader::file_has_changed() {
  if (hook_.address_file.empty()) return false;
  // A file that has gone counts as changed, and reading it then gives the reason.
  std::error_code ignored;
  const std::pair stamp{std::filesystem::last_write_time(hook_.address_file, ignored),
                        std::filesystem::file_size(hook_.address_file, ignored)};
  return std::exchange(file_stamp_, stamp) != stamp;
}

bool webhook_reader::open() {
  request asked{.confirmations = hook_.confirmations,
                .follow = true,
                .gap = hook_.gap,
                .through = hook_.through,
                .spends = hook_.spends,
                .network_of = hook_.nodes};
  if (file_has_changed()) asked.watched = read_address_file(hook_.address_file);
  if (!hook_.wallet_file.empty())
    asked.wallet = read_request_file(hook_.wallet_file, "the wallet's file");
  if (asked.watched.empty() && !asked.wallet) return false;
  read_.cursor.empty() ? void(asked.from = hook_.from)
                       : void(asked.after = cursor::parse(read_.cursor));
  if (asked.after) covers_ = asked.after->covers;
  feed_.emplace(std::move(asked), setting_);
  feed_->restore({states_.begin(), states_.end()});
  if (!has_caught_up_) feed_->restore_list(scripts_);
  if (std::exchange(has_lost_cursor_, false)) feed_->begin_with_rewind();
  return true;
}

void webhook_reader::follow_file() {
  if (!feed_->is_accepted() || !file_has_changed()) return;
  try {
    feed_->list(read_address_file(hook_.address_file));
    file_problem_.clear();
  } catch (const query::bad_question& problem) {
    file_problem_ = std::string{problem.what()} + "; until that is mended, no address is added";
  }
}

webhook_reader::news webhook_reader::next(query::reader& source, const node_advice& advice,
                                          const query::deadline& end, wall_time now) {
  if (!feed_ && !open()) return {.read = read_, .hindrance = "the address file has no address yet"};
  follow_file();
  feed_->advise(advice);
  const feed::batch batch = feed_->next(source, end);
  news found{.unconfirmed = changed_states(),
             .has_more = batch.then == feed::state::working,
             .hindrance = feed_->hindrance(),
             .file_problem = file_problem_};
  for (const json& event : batch.events) queue(event, now, found.events);
  if (const auto position = feed_->position()) {
    read_.cursor = position->text();
    found.scripts = changed_scripts(position->covers);
  }
  found.read = read_;
  if (feed_->watches_removed() && !found.has_more && found.hindrance.empty() &&
      file_problem_.empty()) {
    // The next step opens the stream again, with the file's list alone.
    has_caught_up_ = found.has_more = true;
    feed_.reset();
    file_stamp_.reset();
  }
  return found;
}

void webhook_reader::queue(const json& event, wall_time now,
                           std::vector<storage::webhook_event>& into) {
  const std::string type = event.at("event");
  if (type == "tip") {
    if (!hook_.tips || event.at("hash").is_null()) return;
    const std::string hash = event.at("hash");
    if (std::exchange(read_.last_tip, hash) == hash) return;
  }
  if (type == "rewind") read_.last_tip.clear();
  if (type == "rewind" || type == "dropped") ++read_.rewinds;
  const json body{{"type", type}, {"timestamp", storage::stored_time(now)}, {"data", event}};
  into.push_back({++read_.sequence, id_of(hook_.name, event, read_.rewinds), body.dump(),
                  now.time_since_epoch() / std::chrono::seconds{1}});
}

storage::unconfirmed_states webhook_reader::changed_states() {
  storage::unconfirmed_states changed;
  for (auto& [txid, state] : feed_->take_changes()) {
    bytes& stored = states_[txid];
    if (stored != state) changed.emplace_back(txid, state);
    state.empty() ? void(states_.erase(txid)) : void(stored = std::move(state));
  }
  return changed;
}

// The scripts that a cursor covers change only by becoming all that the feed lists.
storage::script_changes webhook_reader::changed_scripts(const coverage& covers) {
  storage::script_changes changed;
  if (covers.has_scripts_of(covers_)) return changed;
  const std::vector<bytes>& listed = feed_->listed();
  std::ranges::set_difference(listed, scripts_, std::back_inserter(changed.added), {}, as_text,
                              as_text);
  std::ranges::set_difference(scripts_, listed, std::back_inserter(changed.removed), {}, as_text,
                              as_text);
  scripts_ = listed;
  covers_ = covers;
  return changed;
}

}  // namespace dovetail::payments
