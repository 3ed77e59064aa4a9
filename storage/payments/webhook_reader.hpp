#pragma once

#include "storage/payments/feed.hpp"

namespace dovetail::payments {

/// Reads a webhook's stream, and makes the bodies and ids of its requests. It goes on exactly from
/// any of its results that was stored, so its receiver sees one stream that never restarts.
///
/// 1. An id is made of what the event says and of the count of rewinds, so it is the same however
///    the event came to be read.
/// 2. Addresses that are added to the file join the stream. Those that are taken out stay, because
///    a file that is half written must not shorten the list.
/// 3. A file that turns bad is a `file_problem`, and the stream goes on with the list that it has.
/// 4. The list is stored with the cursor. A new reader watches the stored list and the file's until
///    it has caught up, so a `rewind` for an added address voids nothing that does not come again.
///    Only then does it let go of the addresses that were taken out.
class webhook_reader {
public:
  static constexpr std::size_t events_per_step = 100;

  /// `stored` is nothing at the first start.
  webhook_reader(config::webhook_settings hook, feed_setting setting,
                 std::optional<storage::webhook_record> stored);

  struct news {
    storage::webhook_read read;
    std::vector<storage::webhook_event> events;
    storage::unconfirmed_states unconfirmed;
    storage::script_changes scripts;
    /// The next step is due at once.
    bool has_more = false;
    /// Why it waits, as a `tip` says in `held_up`.
    std::string hindrance;
    std::string file_problem;
  };
  /// One step of the feed. It is of no use once this has thrown.
  news next(query::reader& source, const node_advice& advice, const query::deadline& end,
            wall_time now);

private:
  /// Returns whether the address file has changed since the last call.
  bool file_has_changed();
  bool open();
  void follow_file();
  void queue(const json& event, wall_time now, std::vector<storage::webhook_event>& into);
  storage::unconfirmed_states changed_states();
  storage::script_changes changed_scripts(const coverage& covers);

  config::webhook_settings hook_;
  feed_setting setting_;
  storage::webhook_read read_;
  bool has_lost_cursor_ = false;
  bool has_caught_up_ = false;
  /// These three are as they are stored.
  std::map<hash256, bytes> states_;
  std::vector<bytes> scripts_;
  coverage covers_;
  std::optional<feed> feed_;
  std::optional<std::pair<std::filesystem::file_time_type, std::uintmax_t>> file_stamp_;
  std::string file_problem_;
};

}  // namespace dovetail::payments
