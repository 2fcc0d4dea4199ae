#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <tuple>

using namespace std;

struct Point {
  int x;
  constexpr int twice() const { return 2 * x; }
};
struct Lasting {
  ~Lasting() = delete;
};
enum class Small : short {};

static_assert(is_same_v<decay_t<const int (&)[3]>, const int *> && is_same_v<decay_t<const int &>, int>);
static_assert(is_same_v<make_unsigned_t<const long>, const unsigned long>);
static_assert(is_same_v<make_signed_t<Small>, short> && is_same_v<underlying_type_t<Small>, short>);
static_assert(is_same_v<common_type_t<char, int, float>, float>);
static_assert(is_same_v<add_pointer_t<int &>, int *> && is_same_v<add_lvalue_reference_t<void>, void>);
static_assert(is_same_v<remove_all_extents_t<int[][2]>, int> && extent_v<int[4][2], 1> == 2);
static_assert(is_floating_point_v<__fp16> && is_signed_v<char> && !is_integral_v<float>);
static_assert(is_nothrow_destructible_v<Point> && !is_destructible_v<Lasting>);
static_assert(is_trivially_copy_assignable_v<Point> && !is_default_constructible_v<int &>);
static_assert(!conjunction_v<true_type, false_type> && disjunction_v<false_type, true_type>);
static_assert(is_invocable_v<plus<>, int, int> && !is_invocable_v<int, int>);
static_assert(invoke(&Point::twice, Point{4}) == 8 && invoke(&Point::x, Point{4}) == 4);
static_assert(gcd(-12, 18) == 6 && lcm(4, 6) == 12 && to_integer<int>(byte{3} << 2 | byte{1}) == 13);

using Six = array<int, 6>;

static Six sample() { return {hidden(3), 1, 4, 1, 5, 2}; }

#define ALL(range) begin(range), end(range)

TEST(tuples) {
  int a = 0, b = 0;
  tie(a, ignore, b) = make_tuple(hidden(1), 2.f, 3);
  CHECK(a == 1 && b == 3);
  tie(a, b) = pair(b, a);
  CHECK(a == 3 && b == 1 && tie(a, b) > tuple(3, 0) && tuple(a, 1) != tuple(a, 2));
  auto [x, y, z] = tuple_cat(tuple(a), pair('c', 2.5f));
  CHECK(x == 3 && y == 'c' && z == 2.5f && get<float>(tuple(a, z)) == 2.5f);
  tuple<long long, float> wide = tuple(a, b);
  CHECK(get<0>(wide) == 3 && apply(minus<>(), wide) == 2 && apply(plus<>(), array{a, b}) == 4);
  CHECK(make_pair(a, b) < make_pair(a, a) && exchange(a, 9) == 3 && a == 9);
}

TEST(searching) {
  const Six v = sample();
  CHECK(find(ALL(v), 1) == &v[1] && count(ALL(v), 1) == 2 && *v.rbegin() == 2 && v.at(2) == 4);
  CHECK(min_element(ALL(v)) == &v[1] && max_element(ALL(v)) == &v[4]);
  CHECK(minmax_element(&v[1], &v[4], greater<>()) == pair(&v[2], &v[3]));
  CHECK(all_of(ALL(v), [](int x) { return x > 0; }) && none_of(ALL(v), logical_not<>()));
  CHECK(min({v[0], v[5], v[2]}) == 2 && max(v[0], v[2]) == 4 && clamp(v[4], 0, 3) == 3);
  int part[] = {1, 5};
  CHECK(search(ALL(v), ALL(part)) == &v[3] && equal(ALL(part), &v[3]) && !equal(ALL(part), ALL(v)));
  CHECK(lexicographical_compare(ALL(part), ALL(v)) && v < Six{3, 2} && !is_sorted(ALL(v)));
}

TEST(rearranging) {
  Six v = sample(), w;
  CHECK(rotate(v.begin(), v.begin() + 2, v.end()) == &v[4] && v == Six{4, 1, 5, 2, 3, 1});
  reverse_copy(ALL(v), w.begin());
  CHECK(w == Six{1, 3, 2, 5, 1, 4} && remove(ALL(w), 1) == &w[4] && w[0] == 3 && w[3] == 4);
  CHECK(partition(ALL(v), [](int x) { return x > 2; }) == &v[3] && min({v[0], v[1], v[2]}) == 3);
  v = {1, 1, hidden(2), 2, 2, 1};
  CHECK(unique(ALL(v)) == &v[3] && v[1] == 2 && v[2] == 1);
  iota(ALL(v), hidden(1));
  copy_backward(&v[0], &v[4], v.end());
  fill_n(v.begin(), 2, 7);
  transform(ALL(v), w.begin(), negate<>());
  swap(v, w);
  CHECK(w == Six{7, 7, 1, 2, 3, 4} && v[5] == -4);
}

TEST(sums) {
  Six v = sample(), w;
  CHECK(accumulate(ALL(v), 0) == 16 && inner_product(ALL(v), v.begin(), 0) == 56);
  partial_sum(ALL(v), w.begin());
  CHECK(w == Six{3, 4, 8, 9, 14, 16} && adjacent_difference(ALL(w), w.begin()) == w.end() && w == v);
  exclusive_scan(ALL(w), w.begin(), 10);
  CHECK(w == Six{10, 13, 14, 18, 19, 24});
}

TEST(sorting) {
  for (unsigned size = 0, seed = hidden(1); size != 24; ++size) {
    int stable[24], sorted[24], partly[24];
    // The low byte is the first position, and the rest is a key with many ties.
    for (unsigned i = 0; i != size; ++i)
      stable[i] = sorted[i] = partly[i] = (seed = seed * 1664525 + 1013904223) >> 29 << 8 | i;
    sort(sorted, sorted + size);
    stable_sort(stable, stable + size, [](int a, int b) { return a >> 8 < b >> 8; });
    CHECK(is_sorted(sorted, sorted + size) && equal(sorted, sorted + size, stable));
    nth_element(partly, partly + size / 2, partly + size);
    CHECK(size == 0 || partly[size / 2] == sorted[size / 2]);
    for (unsigned i = 0; i != size; ++i) {
      CHECK(equal_range(sorted, sorted + size, sorted[i]) == pair(sorted + i, sorted + i + 1));
      CHECK(!binary_search(sorted, sorted + size, sorted[i] + 128));
      push_heap(partly, partly + i + 1);
    }
    sort_heap(partly, partly + size);
    CHECK(equal(sorted, sorted + size, partly));
  }
  int a[] = {1, hidden(4), 5}, b[] = {2, 3, 6};
  Six merged;
  CHECK(merge(ALL(a), ALL(b), merged.begin()) == merged.end() && merged == Six{1, 2, 3, 4, 5, 6});
}

TEST(bytes) {
  alignas(8) char text[16];
  strcpy(text, hidden("tile"));
  CHECK(strlen(text) == 4 && strchr(text, 'l') == text + 2 && !strchr(text, 'x'));
  CHECK(strncmp(text, "tilt", 3) == 0 && strncmp(text, "tilt", 9) < 0);
  CHECK(memcmp(strncpy(text, hidden("ab"), 4), "ab\0", 4) == 0);
  void *place = text + 1;
  size_t space = 15;
  CHECK(align(4, 4, place, space) == text + 4 && space == 12);
  CHECK((new (place) Point{hidden(21)})->twice() == 42 && div(hidden(-7), 2).rem == -1);
}

TEST(optionals) {
  optional<int> none, some = hidden(3);
  CHECK(!none && none == nullopt && none.value_or(7) == 7 && none < some && none != 0);
  CHECK(some == 3 && 4 > some && some.value() == 3 && some != nullopt && some == make_optional(3));
  none.emplace(5);
  some = nullopt;
  CHECK(*none == 5 && !some.has_value() && optional(Point{4})->twice() == 8);
}
