// With simdjson, since a run over a large fabric is gigabytes of JSON.
#include <fmt/format.h>
#include <simdjson.h>

#include <limits>
#include <utility>

#include "model/json/message_fields.hpp"
#include "model/json/serialization.hpp"

namespace gpupath {
namespace {

using Element = simdjson::dom::element;

template <typename Type>
Type as(Element json) {
  Type value{};
  if (json.get(value) != simdjson::SUCCESS) throw InputError("a value has the wrong type");
  return value;
}

class Reader {
 public:
  explicit Reader(Element json)
      : object_(as<simdjson::dom::object>(json)), next_(object_.begin()) {}

  void operator()(std::string_view name, auto& member) {
    const auto json = find(name);
    if (!json) throw InputError(fmt::format("the field {} is missing", quote(name)));
    read(*json, member);
  }
  void sparse(std::string_view name, auto& member) {
    if (const auto json = find(name)) read(*json, member);
  }
  void converted(std::string_view name, auto& member, auto store, auto load) {
    decltype(store(member)) stored;
    (*this)(name, stored);
    load(member, std::move(stored));
  }

  /// A name for each alternative.
  template <typename... Kinds>
  void one_of(std::variant<Kinds...>& member, std::convertible_to<std::string_view> auto... names) {
    int found = 0;
    const auto take = [&]<typename Kind>(std::string_view name, Kind* /*tag*/) {
      if (const auto json = find(name)) {
        read(*json, member.template emplace<Kind>());
        ++found;
      }
    };
    (take(names, static_cast<Kinds*>(nullptr)), ...);
    if (found != 1) throw InputError("its fields contradict each other");
  }
  void derived(std::string_view name, const auto& /*compute*/) { find(name); }

  static void read(Element json, Bytes& value) { value.count = as<std::uint64_t>(json); }
  static void read(Element json, Seconds& value) { value = Seconds{as<double>(json)}; }
  static void read(Element json, Bandwidth& value) { value.bytes_per_second = as<double>(json); }
  static void read(Element json, std::string& value) { value = as<std::string_view>(json); }

  template <typename Item>
  static void read(Element json, std::optional<Item>& value) {
    if (!json.is_null()) read(json, value.emplace(Item{}));
  }

  template <typename Item>
  static void read(Element json, std::vector<Item>& items) {
    const auto array = as<simdjson::dom::array>(json);
    items.reserve(array.size());
    for (const auto each : array) read(each, items.emplace_back());
  }

  template <typename Item, typename Order>
  static void read(Element json, std::map<std::string, Item, Order>& items) {
    for (const auto entry : as<simdjson::dom::object>(json))
      read(entry.value, items.emplace_hint(items.end(), entry.key, Item{})->second);
  }

  static void read(Element json, Counts& counts) {
    constexpr auto words = names(Counter{});
    for (const auto entry : as<simdjson::dom::object>(json)) {
      if (const auto* const word = std::ranges::find(words, entry.key); word != words.end())
        read(entry.value, counts[static_cast<Counter>(word - words.begin())]);
    }
  }

  static void read(Element json, decltype(Histogram::buckets)& buckets) {
    Histogram histogram;
    for (const auto entry : as<simdjson::dom::array>(json)) {
      const auto pair = as<simdjson::dom::array>(entry);
      if (pair.size() != 2) throw InputError("a histogram's bucket is not a pair");
      int bucket = 0;
      read(*pair.begin(), bucket);
      histogram.add(bucket, as<std::uint64_t>(*++pair.begin()));
    }
    buckets = std::move(histogram.buckets);
  }

  template <typename Item>
  static void read(Element json, SharedList<Item>& items) {
    read(json, items.own());
  }

  template <typename Type>
  static void read(Element json, Type& value) {
    if constexpr (std::is_same_v<Type, bool> || std::is_same_v<Type, double>) {
      value = as<Type>(json);
    } else if constexpr (std::is_integral_v<Type>) {
      const auto wide =
          as<std::conditional_t<std::is_signed_v<Type>, std::int64_t, std::uint64_t>>(json);
      if (!std::in_range<Type>(wide)) throw InputError("a number is out of range");
      value = static_cast<Type>(wide);
    } else if constexpr (Named<Type>) {
      constexpr auto words = names(Type{});
      const auto word = as<std::string_view>(json);
      const auto found = std::ranges::find(words, word);
      value = found != words.end() ? static_cast<Type>(found - words.begin())
                                   : parse_name<Type>("value", word);
    } else {
      Reader reader(json);
      fields(reader, value);
    }
  }

 private:
  /// Fields are written in the order in which they are read, so the next one is tried first.
  std::optional<Element> find(std::string_view name) {
    if (next_ != object_.end() && next_.key_equals(name)) return (next_++).value();
    Element json;
    if (object_.at_key(name).get(json) != simdjson::SUCCESS) return std::nullopt;
    return json;
  }

  simdjson::dom::object object_;
  simdjson::dom::object::iterator next_;
};

}  // namespace

template <typename Record>
Record decode(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  Element json;
  if (const auto error = parser.parse(text.data(), text.size()).get(json)) {
    throw InputError(fmt::format("it is not JSON ({})", simdjson::error_message(error)));
  }
  Record record{};
  Reader::read(json, record);
  return record;
}

#define GPUPATH_DECODE(...) template __VA_ARGS__ decode<__VA_ARGS__>(std::string_view text)
GPUPATH_EACH_RECORD(GPUPATH_DECODE);

}  // namespace gpupath
