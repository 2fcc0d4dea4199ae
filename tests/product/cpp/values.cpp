// A variable of every kind. The tests stop at the lines that are marked.
#include <poplar/Vertex.hpp>
using namespace poplar;

enum class Mode : unsigned char { Slow, Fast = 200 };
enum Sign { Minus = -1, Plus = 1 };
struct Point { float x, y; };
struct Base { int id; short size; };
struct Shape : Base { int id; Point corners[2]; Shape *next; Mode mode; };
struct Flags { unsigned low : 3; int middle : 7; bool top : 1; };
union Word { float real; unsigned bits; };
struct Ring { Ring &next; int mark; };

namespace stats { int calls = 40; }
int huge[50000];

__attribute__((noinline)) void bump(int *counter, int by) {
  *counter += by; // BUMP
  ++stats::calls;
}

__attribute__((noinline)) int factorial(int n) {
  int product = 1;
  if (n > 1) // FACTORIAL
    product = n * factorial(n - 1);
  return product;
}

struct Kinds : Vertex {
  Input<Vector<float>> x;
  Output<Vector<int, VectorLayout::ONE_PTR>> y;
  Input<Vector<half, VectorLayout::SHORT_SPAN>> h;
  Vector<Input<Vector<short, VectorLayout::ONE_PTR>>> rows;
  Input<VectorList<int, VectorListLayout::DELTANELEMENTS>> list;
  Input<float> scale;
  unsigned n;

  void compute() {
    signed char tiny = -100;
    unsigned short wide = 65535;
    long long big = -5000000000;
    unsigned long long top = 18446744073709551615ull;
    bool yes = true;
    char letter = 'q';
    half third = 0.333f;
    float tenth = 0.1f;
    double precise = 0.1234567890123;
    Mode mode = Mode::Fast;
    Sign sign = Minus;
    float2 pair = {1.5f, -2};
    half4 quad = {1, 2, 3, 4};
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    Shape last = {{1, 2}, 3, {{4, 5}, {6, 7}}, nullptr, Mode::Slow};
    Shape first = {{8, 9}, 10, {{11, 12}, {13, 14}}, &last, Mode::Fast};
    Flags flags = {5, -3, true};
    Word word = {1.0f};
    Ring ring = {ring, 7};
    Point &corner = first.corners[1];
    const float *cursor = &x[1];
    const char *text = "hi";
    Shape *wild = (Shape *)12;
    auto &row = rows[1];
    int total = 0;
    for (unsigned n = 0; n < 3; ++n)
      bump(&total, n + 10); // CALL
    auto add = [&](int more) {
      return total + more + n; // LAMBDA
    };
    y[0] = add(1); // AFTER
    y[1] = factorial(4) + huge[0];
  }
};

struct Sum : Vertex {
  Input<Vector<int>> x;
  Output<int> out;

  __attribute__((noinline)) int work(int seed) {
    int unused = seed * 3;
    int total = seed;
    for (unsigned i = 0; i < x.size(); ++i) {
      int counter = x[i];
      bump(&counter, 1);
      total = total * 2 + counter;
    }
    return total;
  }
  void compute() { *out = work(x[0]) + 1; }
};
