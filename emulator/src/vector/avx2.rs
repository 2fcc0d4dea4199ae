//! Vectors in AVX2 registers. This is the only unsafe code of the workspace.
//!
//! Every `unsafe` block here calls intrinsics that touch no memory, or converts between types of
//! plain bits. The intrinsics need AVX2, F16C and FMA. `Avx2` is private and is handed to a task only
//! by [`run`], after the host was found to have them, so its methods cannot run on any other host.
#![allow(unsafe_code)]

use super::{Task, Vector, Wide};
use crate::memory::{self, Ram};
use crate::state::Row;
use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

/// Runs the task, or hands it back if AVX2 is unwanted or missing.
pub(super) fn run<T: Task>(task: T, wanted: bool) -> Result<T::Output, T> {
    let present = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2");
    if wanted && present {
        Ok(Avx2::apart(
            #[inline(always)]
            || task.run::<Avx2>(),
        ))
    } else {
        Err(task)
    }
}

#[derive(Clone, Copy)]
struct Avx2(__m256i);

macro_rules! binary {
    ($($name:ident = $intrinsic:ident;)*) => {
        $(#[inline(always)]
        fn $name(self, other: Self) -> Self {
            unsafe { Self::from($intrinsic(self.bits(), other.bits())) }
        })*
    };
}

macro_rules! shifts {
    ($($name:ident = $intrinsic:ident;)*) => {
        $(#[inline(always)]
        fn $name(self, bits: u32) -> Self {
            unsafe { Self($intrinsic(self.0, Self::splat(bits).0)) }
        })*
    };
}

/// The vector's bits as the type that an intrinsic takes.
trait Bits<T> {
    fn bits(self) -> T;
}

impl Bits<__m256i> for Avx2 {
    #[inline(always)]
    fn bits(self) -> __m256i {
        self.0
    }
}

impl Bits<__m256> for Avx2 {
    #[inline(always)]
    fn bits(self) -> __m256 {
        unsafe { _mm256_castsi256_ps(self.0) }
    }
}

impl From<__m256i> for Avx2 {
    #[inline(always)]
    fn from(words: __m256i) -> Self {
        Self(words)
    }
}

impl From<__m256> for Avx2 {
    #[inline(always)]
    fn from(floats: __m256) -> Self {
        unsafe { Self(_mm256_castps_si256(floats)) }
    }
}

impl Avx2 {
    /// The workers' lanes. They leave the register in pairs; the empty assembly keeps the compiler
    /// from undoing that.
    #[inline(always)]
    fn addresses(self) -> [u32; 6] {
        let [mut a, mut b, mut c, _] = unsafe { transmute::<__m256i, [u64; 4]>(self.0) };
        unsafe {
            asm!("/* {} {} {} */", inout(reg) a, inout(reg) b, inout(reg) c, options(pure, nomem, nostack, preserves_flags));
        }
        [
            a as u32,
            (a >> 32) as u32,
            b as u32,
            (b >> 32) as u32,
            c as u32,
            (c >> 32) as u32,
        ]
    }
}

impl Vector for Avx2 {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        unsafe { Self(_mm256_set1_epi32(value as i32)) }
    }
    #[inline(always)]
    fn zip(self, other: Self, lane: impl Fn(u32, u32) -> u32) -> Self {
        Self::from_row(&self.to_row().zip(other.to_row(), lane))
    }
    binary! {
        plus = _mm256_add_epi32;
        minus = _mm256_sub_epi32;
        and = _mm256_and_si256;
        or = _mm256_or_si256;
        xor = _mm256_xor_si256;
        equals = _mm256_cmpeq_epi32;
        least = _mm256_min_epu32;
        most = _mm256_max_epu32;
    }
    shifts! {
        left = _mm256_sllv_epi32;
        right = _mm256_srlv_epi32;
        right_signed = _mm256_srav_epi32;
    }
    #[inline(always)]
    fn less(self, other: Self) -> Self {
        unsafe { Self(_mm256_cmpgt_epi32(other.0, self.0)) }
    }
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        unsafe { Self::from(_mm256_blendv_ps(no.bits(), yes.bits(), self.bits())) }
    }
}

impl Wide for Avx2 {
    type Double = [__m256d; 2];

    #[inline(always)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,f16c,fma,bmi1,bmi2")]
        #[inline(never)]
        fn compiled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        unsafe { compiled(work) }
    }
    #[inline(always)]
    fn from_row(row: &Row) -> Self {
        unsafe { Self(transmute::<Row, __m256i>(*row)) }
    }
    #[inline(always)]
    fn to_row(self) -> Row {
        unsafe { transmute::<__m256i, Row>(self.0) }
    }
    #[inline(always)]
    fn disjoint(self, other: Self) -> bool {
        unsafe { _mm256_testz_si256(self.0, other.0) != 0 }
    }
    binary! {
        permute = _mm256_permutevar8x32_epi32;
        float_add = _mm256_add_ps;
        float_mul = _mm256_mul_ps;
        float_div = _mm256_div_ps;
    }
    #[inline(always)]
    fn gather32(self, ram: &Ram) -> Self {
        let at = self.addresses();
        let word = |lane: usize| i32::from_le_bytes(memory::load(ram, at[lane]));
        unsafe {
            Self(_mm256_setr_epi32(
                word(0),
                word(1),
                word(2),
                word(3),
                word(4),
                word(5),
                0,
                0,
            ))
        }
    }
    #[inline(always)]
    fn gather64(self, ram: &Ram) -> [Self; 2] {
        let at = self.addresses();
        let pair = |lane: usize| f64::from_le_bytes(memory::load(ram, at[lane]));
        unsafe {
            let outer = _mm256_castpd_ps(_mm256_setr_pd(pair(0), pair(1), pair(4), pair(5)));
            let inner = _mm256_castpd_ps(_mm256_setr_pd(pair(2), pair(3), 0.0, 0.0));
            [
                Self::from(_mm256_shuffle_ps::<0x88>(outer, inner)),
                Self::from(_mm256_shuffle_ps::<0xdd>(outer, inner)),
            ]
        }
    }
    #[inline(always)]
    fn scatter32(self, ram: &mut Ram, value: Self) {
        let (at, words) = (self.addresses(), value.to_row());
        for lane in 0..6 {
            memory::store(ram, at[lane], words[lane].to_le_bytes());
        }
    }
    #[inline(always)]
    fn scatter64(self, ram: &mut Ram, [low, high]: [Self; 2]) {
        let at = self.addresses();
        let [a, b, e, f] =
            unsafe { transmute::<__m256i, [f64; 4]>(_mm256_unpacklo_epi32(low.0, high.0)) };
        let [c, d, _, _] =
            unsafe { transmute::<__m256i, [f64; 4]>(_mm256_unpackhi_epi32(low.0, high.0)) };
        for (lane, pair) in [a, b, c, d, e, f].into_iter().enumerate() {
            memory::store(ram, at[lane], pair.to_le_bytes());
        }
    }
    #[inline(always)]
    fn widen(self) -> [Self; 2] {
        unsafe {
            let packed = _mm256_packus_epi32(self.mask(0xffff).0, self.right(16).0);
            let sorted = _mm256_permute4x64_epi64::<0xd8>(packed);
            [
                Self::from(_mm256_cvtph_ps(_mm256_castsi256_si128(sorted))),
                Self::from(_mm256_cvtph_ps(_mm256_extracti128_si256::<1>(sorted))),
            ]
        }
    }
    #[inline(always)]
    fn narrow([low, high]: [Self; 2]) -> Self {
        unsafe {
            let low = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(low.bits());
            let high = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(high.bits());
            Self(_mm256_setr_m128i(
                _mm_unpacklo_epi16(low, high),
                _mm_unpackhi_epi16(low, high),
            ))
        }
    }
    #[inline(always)]
    fn to_double(self) -> [__m256d; 2] {
        unsafe {
            let (low, high) = (
                _mm256_castps256_ps128(self.bits()),
                _mm256_extractf128_ps::<1>(self.bits()),
            );
            [_mm256_cvtps_pd(low), _mm256_cvtps_pd(high)]
        }
    }
    #[inline(always)]
    fn double_lanes(value: [__m256d; 2]) -> [f64; 8] {
        unsafe { transmute::<[__m256d; 2], [f64; 8]>(value) }
    }
    #[inline(always)]
    fn from_double([low, high]: [__m256d; 2]) -> Self {
        unsafe {
            Self::from(_mm256_setr_m128(
                _mm256_cvtpd_ps(low),
                _mm256_cvtpd_ps(high),
            ))
        }
    }
    #[inline(always)]
    fn product(x: [__m256d; 2], weight: f64) -> [__m256d; 2] {
        unsafe {
            let weight = _mm256_set1_pd(weight);
            [_mm256_mul_pd(x[0], weight), _mm256_mul_pd(x[1], weight)]
        }
    }
    #[inline(always)]
    fn add_product(sum: [__m256d; 2], x: [__m256d; 2], weight: f64) -> [__m256d; 2] {
        unsafe {
            let weight = _mm256_set1_pd(weight);
            [
                _mm256_fmadd_pd(x[0], weight, sum[0]),
                _mm256_fmadd_pd(x[1], weight, sum[1]),
            ]
        }
    }
}
