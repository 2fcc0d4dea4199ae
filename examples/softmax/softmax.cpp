// The class of softmax.S, and the plain C++ that it is tested against.
#include <cmath>
#include <poplar/Vertex.hpp>

using namespace poplar;

class Softmax : public MultiVertex {
public:
  Vector<Input<Vector<half, VectorLayout::SPAN, 4>>> x;
  Vector<Output<Vector<half, VectorLayout::ONE_PTR, 4>>, VectorLayout::ONE_PTR> y;

  bool compute(unsigned worker);
};

// A reference has the same fields, but it may have other layouts and be another kind of vertex.
class PlainSoftmax : public Vertex {
public:
  Vector<Input<Vector<half>>> x;
  Vector<Output<Vector<half>>> y;

  void compute() {
    for (unsigned row = 0; row < x.size(); ++row) {
      float top = -INFINITY, sum = 0;
      for (float value : x[row])
        top = std::fmax(top, value);
      for (float value : x[row])
        sum += std::exp(value - top);
      for (unsigned i = 0; i < x[row].size(); ++i)
        y[row][i] = half(std::exp(float(x[row][i]) - top) / sum);
    }
  }
};
