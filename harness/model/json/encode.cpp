#include <nlohmann/json.hpp>

#include "model/json/message_fields.hpp"
#include "model/json/serialization.hpp"

namespace gpupath {
namespace {

using Json = nlohmann::ordered_json;

template <typename Type>
concept Plain = std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string> || requires {
  typename Type::mapped_type;
};

struct Writer {
  Json object = Json::object();

  Writer() { object.get_ref<Json::object_t&>().reserve(12); }

  /// A name comes once, so none is looked up.
  void add(const char* name, Json json) {
    object.get_ref<Json::object_t&>().emplace_back(name, std::move(json));
  }
  void operator()(const char* name, auto& member) { add(name, write(member)); }
  void sparse(const char* name, auto& member) {
    if constexpr (requires { member.empty(); }) {
      if (!member.empty()) add(name, write(member));
    } else if constexpr (requires { member.has_value(); }) {
      if (member) add(name, write(member));
    } else {
      std::remove_reference_t<decltype(member)> nothing{};
      if (auto json = write(member); json != write(nothing)) add(name, std::move(json));
    }
  }
  void converted(const char* name, auto& member, auto store, auto /*load*/) {
    auto stored = store(member);
    (*this)(name, stored);
  }

  void one_of(auto& member, auto... names) {
    std::visit([&](auto& kind) { (*this)(std::array{names...}.at(member.index()), kind); }, member);
  }
  void derived(const char* name, const auto& compute) { object[name] = compute(); }

  static Json write(Bytes& value) { return value.count; }
  static Json write(Seconds& value) { return value.count(); }
  static Json write(Bandwidth& value) { return value.bytes_per_second; }
  static Json write(decltype(Histogram::buckets)& buckets) { return buckets; }

  static Json write(Counts& counts) {
    auto json = Json::object();
    for (const auto& [kind, count] : counts) json[name_of(kind)] = count;
    return json;
  }

  static Json write(PortCounts& devices) {
    auto json = Json::object();
    for (auto& [name, counts] : devices) json[name] = write(counts);
    return json;
  }

  template <typename Item>
  static Json write(SharedList<Item>& items) {
    return write(const_cast<std::vector<Item>&>(items.all()));
  }

  template <typename Item>
  static Json write(std::optional<Item>& value) {
    return value ? write(*value) : Json();
  }
  template <typename Item>
  static Json write(std::vector<Item>& items) {
    Json array = Json::array();
    for (auto& item : items) array.push_back(write(item));
    return array;
  }
  template <typename Type>
  static Json write(Type& value) {
    if constexpr (Plain<Type>) {
      return value;
    } else if constexpr (Named<Type>) {
      return name_of(value);
    } else {
      Writer writer;
      fields(writer, value);
      return std::move(writer.object);
    }
  }
};

}  // namespace

template <typename Record>
std::string encode(const Record& record) {
  // `fields` takes members by reference, to serve the reader too; the writer changes none.
  return Writer::write(const_cast<Record&>(record))
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

#define GPUPATH_ENCODE(...) template std::string encode(const __VA_ARGS__& record)
GPUPATH_EACH_RECORD(GPUPATH_ENCODE);

}  // namespace gpupath
