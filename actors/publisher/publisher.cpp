#include "actors/publisher/publisher.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {
namespace {

msg::store_changed news_of(const msg::commit_summary& summary) {
  return {{std::make_shared<const msg::commit_summary>(summary)},
          {std::make_shared<const commit_effect>(effect_of(summary))}};
}

}  // namespace

void publisher::handle(const msg::commit_summary& summary, turn& current) {
  ++commits_;
  if (watchers_.empty()) return;
  ++published_;
  const message news{news_of(summary)};
  for (const actor_id watcher : watchers_) current.offer(watcher, news);
}

void publisher::handle(const msg::watch_store& watch, turn& current) {
  if (!watch.watching) {
    watchers_.erase(watch.who);
    return;
  }
  watchers_.insert(watch.who);
  // It may have read the store before commits that have already passed through here.
  current.offer(watch.who, news_of({.much_changed = true}));
}

nlohmann::json publisher::state() const {
  return {{"watchers", watchers_.size()}, {"commits", commits_}, {"published", published_}};
}

std::unique_ptr<actor_logic> make_publisher(const actor_setting& /*setting*/) {
  return std::make_unique<publisher>();
}

}  // namespace dovetail
