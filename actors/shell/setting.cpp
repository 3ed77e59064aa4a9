#include "actors/shell/setting.hpp"

namespace dovetail {

std::unique_ptr<actor_logic> make_logic(const actor_setting& setting) {
#define DOVETAIL_MAKER(name, ...) make_##name,
  static constexpr std::array makers{DOVETAIL_ACTORS(DOVETAIL_MAKER)};
#undef DOVETAIL_MAKER
  return makers.at(static_cast<std::size_t>(setting.self.kind))(setting);
}

}  // namespace dovetail
