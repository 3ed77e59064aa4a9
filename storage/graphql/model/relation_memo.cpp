#include "storage/graphql/model/relation_memo.hpp"

#include "storage/read/reader/work.hpp"

namespace dovetail::graphql {

cell relation_memo::answer(const void* question, const std::vector<cell>& keys,
                           const std::function<cell(bool to_keep)>& find) {
  bool to_keep = false;
  if (const auto asked = costly_.find(question); asked != costly_.end()) {
    const auto known = asked->second.find(keys);
    to_keep = known != asked->second.end();
    if (to_keep && known->second) return *known->second;
  }
  const std::int64_t work_before = query::work_done();
  cell result = find(to_keep);
  if (!to_keep && query::work_done() - work_before <= cheap_work_max) return result;

  constexpr std::size_t entry_bytes = 256;
  const auto* text = to_keep ? std::get_if<std::string>(&result) : nullptr;
  const std::size_t size = entry_bytes + (text != nullptr ? text->size() : 0);
  // This is too large to keep. Finding it again cannot happen often, since the response would soon
  // pass its own limit.
  if (size > bytes_max) return result;
  if (bytes_ + size > bytes_max) clear();
  bytes_ += size;
  costly_[question][keys] = to_keep ? std::optional{result} : std::nullopt;
  return result;
}

void relation_memo::clear() {
  costly_.clear();
  bytes_ = 0;
}

}  // namespace dovetail::graphql
