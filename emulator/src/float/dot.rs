//! Dot products of f16 and FP8 values. Assumed: the exact sum, rounded once to f32. The chip adds
//! in a fixed-width adder, and can differ when exponents are far apart (manual 2.10.10).

/// Every product of two f16 or FP8 values is a whole multiple of one over this.
const UNITS: f64 = (1_u64 << 48) as f64;

/// For finite values and NaNs.
#[inline(always)]
pub(crate) fn dot(x: &[f32], y: &[f32]) -> f32 {
    let products = || x.iter().zip(y).map(|(&x, &y)| f64::from(x) * f64::from(y));
    let (mut sum, mut exact) = (-0.0, true);
    for product in products() {
        let next = sum + product;
        exact &= next - sum == product && next - product == sum;
        sum = next;
    }
    if exact || sum.is_nan() {
        return sum as f32;
    }
    in_integers(products())
}

#[cold]
fn in_integers(products: impl Iterator<Item = f64>) -> f32 {
    let units: i128 = products.map(|product| (product * UNITS) as i128).sum();
    units as f32 / UNITS as f32
}
