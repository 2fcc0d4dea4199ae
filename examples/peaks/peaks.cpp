// Lists the first values of x that exceed THRESHOLD, as many as y has room for.
// It has a bug, which docs/debugging-cpp.md finds.
#include <poplar/Vertex.hpp>

#ifndef THRESHOLD
#define THRESHOLD 5
#endif

using namespace poplar;

static void put(int *list, int at, int value) {
  list[at] = value;
}

class Peaks : public Vertex {
public:
  Input<Vector<int>> x;
  Output<Vector<int>> y;

  void compute() {
    int last = y.size();
    int found = 0;
    for (unsigned i = 0; i < x.size(); ++i) {
      if (x[i] > THRESHOLD && found <= last) {
        put(&y[0], found, x[i]);
        ++found;
      }
    }
  }
};
