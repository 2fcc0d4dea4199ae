// For each value, a binary search finds how many of the ascending limits it has reached.
#include <poplar/Vertex.hpp>

using namespace poplar;

class Search : public MultiVertex {
public:
  Input<Vector<int>> x;
  Input<Vector<int>> limits;
  Output<Vector<unsigned>> y;

  void compute(unsigned worker) {
    for (unsigned i = worker; i < x.size(); i += numWorkers()) {
      unsigned low = 0, high = limits.size();
      while (low < high) {
        const unsigned middle = (low + high) / 2;
        if (limits[middle] <= x[i])
          low = middle + 1;
        else
          high = middle;
      }
      y[i] = low;
    }
  }
};
