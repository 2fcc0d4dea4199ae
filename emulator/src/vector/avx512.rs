//! Vectors in AVX-512 registers, for fused loops.
//!
//! The `unsafe` blocks are of the kinds in `avx2`, and sound for the same reason: `Avx512` is private
//! and is handed to a task only by [`run`], after the host was found to have what it needs.
#![allow(unsafe_code)]

use super::intrinsics::{Bits, binary, shifts, views};
use super::{LongTask, Simd, Vector};
use std::arch::x86_64::*;
use std::cell::Cell;
use std::mem::transmute;

thread_local! {
    /// Whether the host has AVX-512, and this thread's present run may use it.
    static USABLE: Cell<bool> = const { Cell::new(false) };
}

/// Says whether the run that is about to start may use AVX-512.
pub(super) fn allow(wanted: bool) {
    let present = is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl");
    USABLE.set(wanted && present);
}

/// Runs the task, or hands it back if AVX-512 is not usable. The caller has all that `avx2` needs.
#[inline(always)]
pub(super) fn run<T: LongTask>(task: T) -> Result<T::Output, T> {
    if !USABLE.get() {
        return Err(task);
    }
    Ok(Avx512::out_of_line(
        #[inline(always)]
        || task.run::<Avx512>(),
    ))
}

#[derive(Clone, Copy)]
struct Avx512(__m512i);

views!(Avx512: __m512i, __m512, __m512d);

impl Vector for Avx512 {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        unsafe { Self(_mm512_set1_epi32(value as i32)) }
    }
    #[inline(always)]
    fn zip(self, other: Self, lane: impl Fn(u32, u32) -> u32) -> Self {
        let [mut x, y] = unsafe { transmute::<[Self; 2], [[u32; 16]; 2]>([self, other]) };
        for index in 0..16 {
            x[index] = lane(x[index], y[index]);
        }
        unsafe { transmute::<[u32; 16], Self>(x) }
    }
    binary! {
        plus = _mm512_add_epi32;
        minus = _mm512_sub_epi32;
        and = _mm512_and_si512;
        or = _mm512_or_si512;
        xor = _mm512_xor_si512;
        least = _mm512_min_epu32;
        most = _mm512_max_epu32;
    }
    shifts! {
        left = _mm512_sllv_epi32;
        right = _mm512_srlv_epi32;
        right_signed = _mm512_srav_epi32;
    }
    #[inline(always)]
    fn less(self, other: Self) -> Self {
        unsafe { Self(_mm512_movm_epi32(_mm512_cmplt_epi32_mask(self.0, other.0))) }
    }
}

impl Simd for Avx512 {
    const LANES: usize = 16;

    #[inline(always)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,bmi1,bmi2")]
        #[inline(never)]
        fn compiled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        unsafe { compiled(work) }
    }
    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let bytes = bytes.first_chunk().expect("room for a vector");
        unsafe { transmute::<[u8; 64], Self>(*bytes) }
    }
    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let bytes = bytes.first_chunk_mut().expect("room for a vector");
        *bytes = unsafe { transmute::<Self, [u8; 64]>(self) };
    }
    #[inline(always)]
    fn disjoint(self, other: Self) -> bool {
        unsafe { _mm512_test_epi32_mask(self.0, other.0) == 0 }
    }
    #[inline(always)]
    fn permute(self, indices: Self) -> Self {
        unsafe { Self(_mm512_permutexvar_epi32(indices.0, self.0)) }
    }
    #[inline(always)]
    fn pick([first, second]: [Self; 2], indices: Self) -> Self {
        unsafe { Self(_mm512_permutex2var_epi32(first.0, indices.0, second.0)) }
    }
    binary! {
        float_add = _mm512_add_ps;
        float_mul = _mm512_mul_ps;
    }
    #[inline(always)]
    fn widen(self) -> [Self; 2] {
        unsafe {
            let low = _mm512_cvtph_ps(_mm512_cvtepi32_epi16(self.0));
            let high = _mm512_cvtph_ps(_mm512_cvtepi32_epi16(self.right(16).0));
            [Self::from(low), Self::from(high)]
        }
    }
    #[inline(always)]
    fn narrow([low, high]: [Self; 2]) -> Self {
        const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
        unsafe {
            let low = _mm512_cvtepu16_epi32(_mm512_cvtps_ph::<NEAREST>(low.bits()));
            let high = _mm512_cvtepu16_epi32(_mm512_cvtps_ph::<NEAREST>(high.bits()));
            Self(low).or(Self(high).left(16))
        }
    }
    #[inline(always)]
    fn to_double(self) -> [Self; 2] {
        unsafe {
            let low = _mm512_cvtps_pd(_mm512_castps512_ps256(self.bits()));
            let high = _mm512_cvtps_pd(_mm512_extractf32x8_ps::<1>(self.bits()));
            [Self::from(low), Self::from(high)]
        }
    }
    #[inline(always)]
    fn from_double([low, high]: [Self; 2]) -> Self {
        unsafe {
            let (low, high) = (_mm512_cvtpd_ps(low.bits()), _mm512_cvtpd_ps(high.bits()));
            Self::from(_mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high))
        }
    }
    #[inline(always)]
    fn product(self, weight: f64) -> Self {
        unsafe { Self::from(_mm512_mul_pd(self.bits(), _mm512_set1_pd(weight))) }
    }
    #[inline(always)]
    fn add_product(self, x: Self, weight: f64) -> Self {
        unsafe {
            Self::from(_mm512_fmadd_pd(
                x.bits(),
                _mm512_set1_pd(weight),
                self.bits(),
            ))
        }
    }
}
