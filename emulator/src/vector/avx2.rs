//! Vectors in AVX2 registers. This and `avx512` hold the only unsafe code of the workspace.
//!
//! Every `unsafe` block here calls intrinsics that touch no memory, converts between types of plain
//! bits, or indexes tile memory by an offset that was just masked.
//! The intrinsics need AVX2, F16C and FMA. `Avx2` is private and is handed to a task only
//! by [`run`], after the host was found to have them, so its methods cannot run on any other host.
#![allow(unsafe_code)]

use super::intrinsics::{Bits, binary, shifts, views};
use super::{Compiled, LongTask, Routine, Simd, Site, Task, Vector, Wide, avx512};
use crate::Engine;
use crate::decode::split;
use crate::memory::Ram;
use crate::state::{Core, Row};
use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::Range;

/// Runs the task, or hands it back if AVX2 is unwanted or missing.
pub(super) fn run<T: Task>(task: T, engine: Engine) -> Result<T::Output, T> {
    let present = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2");
    if engine != Engine::Portable && present {
        avx512::allow(engine == Engine::Fast);
        Ok(Avx2::out_of_line(
            #[inline(always)]
            || task.run::<Avx2>(),
        ))
    } else {
        Err(task)
    }
}

#[derive(Clone, Copy)]
struct Avx2(__m256i);

views!(Avx2: __m256i, __m256, __m256d);

/// Addresses, aligned to `SIZE` bytes and wrapped into [`Ram`].
struct Offsets<const SIZE: usize>([u64; 4]);

impl<const SIZE: usize> Offsets<SIZE> {
    #[inline(always)]
    fn new(addresses: Avx2) -> Self {
        let wrapped = addresses.mask((size_of::<Ram>() - SIZE) as u32);
        Self(unsafe { transmute::<Avx2, [u64; 4]>(wrapped) })
    }

    /// A range within [`Ram`]. Lanes leave the register in pairs; the empty assembly keeps the
    /// compiler from undoing that.
    #[inline(always)]
    fn range(&self, lane: usize) -> Range<usize> {
        let mut pair = self.0[lane / 2];
        unsafe {
            asm!("/* {} */", inout(reg) pair, options(pure, nomem, nostack, preserves_flags))
        };
        let start = split(pair)[lane % 2] as usize;
        start..start + SIZE
    }

    #[inline(always)]
    fn load(&self, ram: &Ram, lane: usize) -> [u8; SIZE] {
        let mut bytes = [0; SIZE];
        bytes.copy_from_slice(unsafe { ram.get_unchecked(self.range(lane)) });
        bytes
    }

    #[inline(always)]
    fn scatter(&self, ram: &mut Ram, all: [[u8; SIZE]; 6]) {
        for (lane, bytes) in all.iter().enumerate() {
            unsafe { ram.get_unchecked_mut(self.range(lane)) }.copy_from_slice(bytes);
        }
    }
}

impl Offsets<8> {
    /// The words of two lanes. The compiler would take all lanes out first, and spill registers.
    #[inline(always)]
    fn load_two(&self, ram: &Ram, pair: usize) -> __m128 {
        let words;
        unsafe {
            asm!(
                "mov {first:e}, {both:e}",
                "shr {both}, 32",
                "vmovsd {words}, qword ptr [{ram} + {first}]",
                "vmovhps {words}, {words}, qword ptr [{ram} + {both}]",
                ram = in(reg) ram,
                both = inout(reg) self.0[pair] => _,
                first = out(reg) _,
                words = out(xmm_reg) words,
                options(pure, readonly, nostack),
            );
        }
        words
    }
}

impl Vector for Avx2 {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        unsafe { Self(_mm256_set1_epi32(value as i32)) }
    }
    #[inline(always)]
    fn zip(self, other: Self, lane: impl Fn(u32, u32) -> u32) -> Self {
        let (mut x, y) = (self.to_row(), other.to_row());
        for index in 0..8 {
            x[index] = lane(x[index], y[index]);
        }
        Self::from_row(&x)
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
    const IS_REGISTER: bool = true;

    #[inline(always)]
    fn longest<T: LongTask>(task: T) -> T::Output {
        match avx512::run(task) {
            Ok(output) => output,
            Err(task) => Self::out_of_line(
                #[inline(always)]
                || task.run::<Self>(),
            ),
        }
    }
    #[inline(always)]
    fn routine<T: Routine>() -> Compiled<T> {
        #[target_feature(enable = "avx2,f16c,fma,bmi1,bmi2")]
        #[inline(never)]
        fn compiled<T: Routine>(
            state: &mut T::State,
            core: &mut Core,
            site: &mut Site<T::Item>,
            steps: &[T::Item],
        ) -> T::Output {
            T::run(state, core, site, steps)
        }
        type Unsafe<S, P, O> = unsafe fn(&mut S, &mut Core, &mut Site<P>, &[P]) -> O;
        unsafe { transmute::<Unsafe<_, _, _>, Compiled<T>>(compiled::<T>) }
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
    fn gather32(self, ram: &Ram) -> Self {
        let offsets = Offsets::new(self);
        let word = |lane: usize| i32::from_le_bytes(offsets.load(ram, lane));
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
        let offsets = Offsets::new(self);
        unsafe {
            let outer = _mm256_setr_m128(offsets.load_two(ram, 0), offsets.load_two(ram, 2));
            let inner = _mm256_zextps128_ps256(offsets.load_two(ram, 1));
            [
                Self::from(_mm256_shuffle_ps::<0x88>(outer, inner)),
                Self::from(_mm256_shuffle_ps::<0xdd>(outer, inner)),
            ]
        }
    }
    #[inline(always)]
    fn scatter32(self, ram: &mut Ram, value: Self) {
        let [a, b, c, d, e, f, _, _] = unsafe { transmute::<Self, [[u8; 4]; 8]>(value) };
        Offsets::new(self).scatter(ram, [a, b, c, d, e, f]);
    }
    #[inline(always)]
    fn scatter64(self, ram: &mut Ram, [low, high]: [Self; 2]) {
        let [a, b, e, f] =
            unsafe { transmute::<__m256i, [[u8; 8]; 4]>(_mm256_unpacklo_epi32(low.0, high.0)) };
        let [c, d, _, _] =
            unsafe { transmute::<__m256i, [[u8; 8]; 4]>(_mm256_unpackhi_epi32(low.0, high.0)) };
        Offsets::new(self).scatter(ram, [a, b, c, d, e, f]);
    }
}

impl Simd for Avx2 {
    const LANES: usize = 8;

    #[inline(always)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,f16c,fma,bmi1,bmi2")]
        #[inline(never)]
        fn compiled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        unsafe { compiled(work) }
    }
    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let bytes = bytes.first_chunk().expect("room for a vector");
        unsafe { Self(transmute::<[u8; 32], __m256i>(*bytes)) }
    }
    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let bytes = bytes.first_chunk_mut().expect("room for a vector");
        *bytes = unsafe { transmute::<__m256i, [u8; 32]>(self.0) };
    }
    #[inline(always)]
    fn disjoint(self, other: Self) -> bool {
        unsafe { _mm256_testz_si256(self.0, other.0) != 0 }
    }
    binary! {
        permute = _mm256_permutevar8x32_epi32;
        float_add = _mm256_add_ps;
        float_mul = _mm256_mul_ps;
    }
    #[inline(always)]
    fn widen(self) -> [Self; 2] {
        unsafe {
            let order = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
            let parted = _mm256_shuffle_epi8(self.0, _mm256_broadcastsi128_si256(order));
            Self(_mm256_permute4x64_epi64::<0xd8>(parted)).unpack()
        }
    }
    #[inline(always)]
    fn unpack(self) -> [Self; 2] {
        unsafe {
            [
                Self::from(_mm256_cvtph_ps(_mm256_castsi256_si128(self.0))),
                Self::from(_mm256_cvtph_ps(_mm256_extracti128_si256::<1>(self.0))),
            ]
        }
    }
    #[inline(always)]
    fn pack([low, high]: [Self; 2]) -> Self {
        unsafe {
            Self(_mm256_setr_m128i(
                _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(low.bits()),
                _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(high.bits()),
            ))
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
    fn to_double(self) -> [Self; 2] {
        unsafe {
            let low = _mm256_cvtps_pd(_mm256_castps256_ps128(self.bits()));
            let high = _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(self.bits()));
            [Self::from(low), Self::from(high)]
        }
    }
    #[inline(always)]
    fn from_double([low, high]: [Self; 2]) -> Self {
        unsafe {
            let (low, high) = (_mm256_cvtpd_ps(low.bits()), _mm256_cvtpd_ps(high.bits()));
            Self::from(_mm256_setr_m128(low, high))
        }
    }
    #[inline(always)]
    fn product(self, weight: f64) -> Self {
        unsafe { Self::from(_mm256_mul_pd(self.bits(), _mm256_set1_pd(weight))) }
    }
    #[inline(always)]
    fn add_product(self, x: Self, weight: f64) -> Self {
        unsafe {
            Self::from(_mm256_fmadd_pd(
                x.bits(),
                _mm256_set1_pd(weight),
                self.bits(),
            ))
        }
    }
}
