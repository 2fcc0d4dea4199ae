//! Loads and stores.

use super::*;

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    main("ld128", &[A4, M, M, M], "c1001101qqqqssssrrrr1000pppp0101", Main::Ld128).worker(),
    main("ld128", &[A4, M, M, Unsigned(12)], "c0001011qqqqpppprrrrssssssssssss", Main::Ld128).worker(),
    main("ld128putcs", &[Unsigned(8)], "c10000010000000011010000pppppppp", Main::Ld128Putcs).writes("").supervisor(),
    main("ld128step", &[A4, M, M_STEP, M], "c1000111qqqqssssrrrr0010pppp0011", Main::Ld128Step).writes("pr").worker(),
    main("ld128step", &[A4, M, M_STEP, Signed(8)], "c0011110qqqqpppprrrr1010ssssssss", Main::Ld128Step).writes("pr").worker(),
    main("ld2x64pace", &[A2, A2, M2_STEP, M, Unsigned(4)], "c1000110sssspppprrrr0000qqqqtttt", Main::Ld2x64Pace).writes("pqr").worker(),
    main("ld2xst64pace", &[A4, A2, M2_STEP, M, Unsigned(6)], "c1010110sssspppprrrr10ttqqqqtttt", Main::Ld2xst64Pace).writes("pr").worker(),
    main("ld32", &[M, M, M, M], "c1001101qqqqssssrrrr0000pppp0000", Main::Ld32),
    main("ld32", &[M, M, M, Unsigned(12)], "c0000001qqqqpppprrrrssssssssssss", Main::Ld32),
    main("ld32", &[A, M, M, M], "c1001101qqqqssssrrrr1000pppp0000", Main::Ld32).worker(),
    main("ld32", &[A, M, M, Unsigned(12)], "c0001000qqqqpppprrrrssssssssssss", Main::Ld32).worker(),
    main("ld32step", &[M, M, M_STEP, M], "c1000111qqqqssssrrrr0001pppp0000", Main::Ld32Step).writes("pr"),
    main("ld32step", &[M, M, M_STEP, Signed(8)], "c0011100qqqqpppprrrr0001ssssssss", Main::Ld32Step).writes("pr"),
    main("ld32step", &[A, M, M_STEP, M], "c1000111qqqqssssrrrr0001pppp0001", Main::Ld32Step).writes("pr").worker(),
    main("ld32step", &[A, M, M_STEP, Signed(8)], "c0011110qqqqpppprrrr0001ssssssss", Main::Ld32Step).writes("pr").worker(),
    main("ld64", &[A2, M, M, M], "c1001101qqqqssssrrrr1000pppp0001", Main::Ld64).worker(),
    main("ld64", &[A2, M, M, Unsigned(12)], "c0001001qqqqpppprrrrssssssssssss", Main::Ld64).worker(),
    main("ld64a32", &[A4, M_INC, M, M], "c1000111rrrrssssqqqq0111pppp0011", Main::Ld64a32).writes("pq").worker(),
    main("ld64a32pace", &[A2, A, M2_STEP, M, Unsigned(4)], "c1000110sssspppprrrr0011qqqqtttt", Main::Ld64a32Pace).writes("pqr").worker(),
    main("ld64b16pace", &[A2, A, M2_STEP, M, Unsigned(4)], "c1000110sssspppprrrr0010qqqqtttt", Main::Ld64b16Pace).writes("pqr").worker(),
    main("ld64putcs", &[Unsigned(8)], "c10000010000000011000000pppppppp", Main::Ld64Putcs).writes("").supervisor(),
    main("ld64step", &[A2, M, M_STEP, M], "c1000111qqqqssssrrrr0010pppp0001", Main::Ld64Step).writes("pr").worker(),
    main("ld64step", &[A2, M, M_STEP, Signed(8)], "c0011110qqqqpppprrrr0010ssssssss", Main::Ld64Step).writes("pr").worker(),
    main("ldb16", &[A, M, M, M], "c1001101qqqqssssrrrr1001pppp0100", Main::Ldb16).worker(),
    main("ldb16", &[A, M, M, Unsigned(12)], "c0001110qqqqpppprrrrssssssssssss", Main::Ldb16).worker(),
    main("ldb16b16", &[A2, M, M_INC, M_SHIFT], "c1000101qqqqrrrrssss1001pppp0000", Main::Ldb16b16).writes("prs").worker(),
    main("ldb16step", &[A, M, M_STEP, M], "c1000111qqqqssssrrrr0110pppp0001", Main::Ldb16Step).writes("pr").worker(),
    main("ldb16step", &[A, M, M_STEP, Signed(8)], "c0011110qqqqpppprrrr0110ssssssss", Main::Ldb16Step).writes("pr").worker(),
    main("ldb8", &[A, M, M, M], "c1001101qqqqssssrrrr0000pppp1100", Main::Ldb8).worker().since(Ipu21),
    main("ldb8", &[A, M, M, Unsigned(12)], "c0000010qqqqpppprrrrssssssssssss", Main::Ldb8).worker().since(Ipu21),
    main("ldb8step", &[A, M, M_STEP, M], "c1000111qqqqssssrrrr0111pppp0001", Main::Ldb8Step).writes("pr").worker().since(Ipu21),
    main("ldb8step", &[A, M, M_STEP, Signed(8)], "c0011110qqqqpppprrrr0111ssssssss", Main::Ldb8Step).writes("pr").worker().since(Ipu21),
    main("ldd16a32", &[A, M_INC, M, M_AT], "c1000101rrrrssssqqqq1010pppp0000", Main::Ldd16a32).writes("pqs").worker(),
    main("ldd16a64", &[A2, M_INC, M, M_AT], "c1000101rrrrssssqqqq1011pppp0000", Main::Ldd16a64).writes("pqs").worker(),
    main("ldd16b16", &[A, M_INC, M, M_AT], "c1000101rrrrssssqqqq1100pppp0000", Main::Ldd16b16).writes("pqs").worker(),
    main("ldd16v2a32", &[A, M_INC, M, M_AT], "c1000101rrrrssssqqqq1000pppp0000", Main::Ldd16v2a32).writes("pqs").worker(),
    main("lds16", &[M, M, M, M], "c1001101qqqqssssrrrr0001pppp0000", Main::Lds16),
    main("lds16", &[M, M, M, Unsigned(12)], "c0000100qqqqpppprrrrssssssssssss", Main::Lds16),
    main("lds16step", &[M, M, M_STEP, M], "c1000111qqqqssssrrrr0100pppp0000", Main::Lds16Step).writes("pr"),
    main("lds16step", &[M, M, M_STEP, Signed(8)], "c0011100qqqqpppprrrr0100ssssssss", Main::Lds16Step).writes("pr"),
    main("lds8", &[M, M, M, M], "c1001101qqqqssssrrrr0001pppp0001", Main::Lds8),
    main("lds8", &[M, M, M, Unsigned(12)], "c0000101qqqqpppprrrrssssssssssss", Main::Lds8),
    main("lds8step", &[M, M, M_STEP, M], "c1000111qqqqssssrrrr0101pppp0000", Main::Lds8Step).writes("pr"),
    main("lds8step", &[M, M, M_STEP, Signed(8)], "c0011100qqqqpppprrrr0101ssssssss", Main::Lds8Step).writes("pr"),
    main("ldst64pace", &[A2, A2, M2_STEP, M, Unsigned(4)], "c1010110sssspppprrrr0001qqqqtttt", Main::Ldst64Pace).writes("pr").worker(),
    main("ldz16", &[M, M, M, M], "c1001101qqqqssssrrrr0001pppp0100", Main::Ldz16),
    main("ldz16", &[M, M, M, Unsigned(12)], "c0000110qqqqpppprrrrssssssssssss", Main::Ldz16),
    main("ldz16step", &[M, M, M_STEP, M], "c1000111qqqqssssrrrr0110pppp0000", Main::Ldz16Step).writes("pr"),
    main("ldz16step", &[M, M, M_STEP, Signed(8)], "c0011100qqqqpppprrrr0110ssssssss", Main::Ldz16Step).writes("pr"),
    main("ldz8", &[M, M, M, M], "c1001101qqqqssssrrrr0001pppp0101", Main::Ldz8),
    main("ldz8", &[M, M, M, Unsigned(12)], "c0000111qqqqpppprrrrssssssssssss", Main::Ldz8),
    main("ldz8step", &[M, M, M_STEP, M], "c1000111qqqqssssrrrr0111pppp0000", Main::Ldz8Step).writes("pr"),
    main("ldz8step", &[M, M, M_STEP, Signed(8)], "c0011100qqqqpppprrrr0111ssssssss", Main::Ldz8Step).writes("pr"),
    main("st32", &[M, M, M, Unsigned(12)], "c1001111qqqqpppprrrrssssssssssss", Main::St32).writes(""),
    main("st32", &[A, M, M, M], "c1010100qqqqssssrrrr0000pppp0000", Main::St32).writes("").worker(),
    main("st32", &[A, M, M, Unsigned(12)], "c1011110qqqqssssrrrrssssppppssss", Main::St32).writes("").worker().split('s', &[(11, 8), (19, 16), (3, 0)]),
    main("st32step", &[M, M, M_STEP, Signed(8)], "c1001110qqqqpppprrrr0000ssssssss", Main::St32Step).writes("r"),
    main("st32step", &[A, M, M_STEP, M], "c1010101qqqqssssrrrr0000pppp0000", Main::St32Step).writes("r").worker(),
    main("st32step", &[A, M, M_STEP, Signed(8)], "c1011100qqqqssssrrrr0000ppppssss", Main::St32Step).writes("r").worker().split('s', &[(3, 0), (19, 16)]),
    main("st64", &[A2, M, M, M], "c1010100qqqqssssrrrr0001pppp0000", Main::St64).writes("").worker(),
    main("st64", &[A2, M, M, Unsigned(12)], "c1011111qqqqssssrrrrssssppppssss", Main::St64).writes("").worker().split('s', &[(11, 8), (19, 16), (3, 0)]),
    main("st64pace", &[A2, M2_STEP, M, Unsigned(8)], "c1011100rrrrssssqqqq0010ppppssss", Main::St64Pace).writes("q").worker().split('s', &[(3, 0), (19, 16)]),
    main("st64step", &[A2, M, M_STEP, M], "c1010101qqqqssssrrrr0001pppp0000", Main::St64Step).writes("r").worker(),
    main("st64step", &[A2, M, M_STEP, Signed(8)], "c1011100qqqqssssrrrr0001ppppssss", Main::St64Step).writes("r").worker().split('s', &[(3, 0), (19, 16)]),
    main("stm32", &[M, M, M], "c1001100qqqqpppprrrr000000000000", Main::Stm32).writes(""),
    main("stm32step", &[M, M_STEP, M], "c1000111rrrrppppqqqq100100000000", Main::Stm32Step).writes("q"),
    main("tapack", &[M2, M, M, M], "c1001101qqqqssssrrrr0000pppp0001", Main::Tapack).worker(),
];

#[rustfmt::skip]
pub(super) const TEXTS: &[Description] = &[
    text("ldz8", AT, &[Z8, INDEXED]), text("ldz8step", BY, &[Z8, STEP]),
    text("lds8", AT, &[S8, INDEXED]), text("lds8step", BY, &[S8, STEP]),
    text("ldb8", AT, &[B8, INDEXED]), text("ldb8step", BY, &[B8, STEP]),
    text("ldz16", AT, &[Z16, INDEXED]), text("ldz16step", BY, &[Z16, STEP]),
    text("lds16", AT, &[S16, INDEXED]), text("lds16step", BY, &[S16, STEP]),
    text("ldb16", AT, &[B16, INDEXED]), text("ldb16step", BY, &[B16, STEP]),
    text("ld32", AT, &[L32, INDEXED]), text("ld32step", BY, &[L32, STEP]),
    text("ld64", AT, &[L64, INDEXED]), text("ld64step", BY, &[L64, STEP]),
    text("ld128", AT, &[L128, INDEXED]), text("ld128step", BY, &[L128, STEP]),
    text("st32", AT, &[S32, INDEXED]), text("st32step", BY, &[S32, STEP]),
    text("st64", AT, &[S64, INDEXED]), text("st64step", BY, &[S64, STEP]),
    text("stm32", "r base offset", &["Stores the main register `r` at `base + 4 * offset`. Unlike `st32`, it takes the offset from a register."]),
    text("stm32step", "r base stride", &["Stores the main register `r` at `base`, and moves `base` by `4 * stride`. Unlike `st32step`, it takes the stride from a register."]),
    text("ld64putcs", "weight", &["Loads 64 bits from the address in `$CCCSLOAD` into one weight word of the AMP units, and moves `$CCCSLOAD` on by 8. `$CWEI_u_k`, word k of unit u, is number `4 * u + k`."]),
    text("ld128putcs", "weight", &["Loads 128 bits from the address in `$CCCSLOAD` into an even-numbered weight word and the next, and moves `$CCCSLOAD` on by 16. They must lie in interleaved memory."]),
    text("tapack", "d x y z", &["Packs the low 21 bits of three addresses into a pair, for the pace instructions. `x` is p0, at the bottom of the low word, and `y` is p1, at the bottom of the high word. `z` is p2: its low 11 bits lie above p0, and the other 10 above p1."]),
    text("ld2x64pace", PACED, &["Loads 64 bits from p0 into `x`, and 64 bits from p1 into `y`.", PACE, BANKS, TWO_PAIRS]),
    text("ld64a32pace", PACED, &["Loads 64 bits from p0 into `x`, and 32 bits from p1 into `y`.", PACE, BANKS, TWO_PAIRS]),
    text("ld64b16pace", PACED, &["Loads 64 bits from p0 into `x`, and 16 bits from p1 into both halves of `y`.", PACE, BANKS, TWO_PAIRS]),
    text("ldst64pace", PACED, &["Loads 64 bits from p0 into `x`, and stores the old value of `y` at p2.", PACE, BANKS]),
    text("ld2xst64pace", PACED, &["Loads the low pair of `x` from p0 and its high pair from p1, and stores the old value of `y` at p2. p1 must point into interleaved memory.", PACE, BANKS]),
    text("st64pace", "x addresses strides mode", &["Stores the pair `x` at p2.", PACE]),
    text("ldd16a32", "r list base delta", &["Gathers 32 bits into `r`, and fetches the next offset.", DELTAS, BANKS]),
    text("ldd16a64", "r list base delta", &["Gathers 64 bits into `r`, and fetches the next offset.", DELTAS, BANKS]),
    text("ldd16b16", "r list base delta", &["Gathers 16 bits into both halves of `r`, and fetches the next offset.", DELTAS, BANKS]),
    text("ldd16v2a32", "r list base delta", &["Gathers 32 bits into `r` from `base` plus the high 16 bits of `delta`. Then `delta` is replaced by the two offsets in the word at `list`, and `list` moves on by 4.", BANKS]),
    text("ld64a32", "r pointer base delta", &["Loads the high pair of the quad `r` from `pointer`, which moves on by 8, and its second register from `base` plus the low 16 bits of `delta`. Its first register is kept.", BANKS]),
    text("ldb16b16", "r base deltas minis", &["Loads two 16-bit values, each into both halves of one register of `r`. The first is at `base` plus the high half of `deltas`, and that half grows by 2. The second is at `base` plus the low half, which grows by `2 * (m + 1)`, where m is the low 4 bits of `minis`. Then `minis` shifts right by 4.", BANKS]),
];

const INDEXED: &str = "The address is `base + delta + size * offset`, where the size is that of the access in bytes. It must be a multiple of the size.";
const STEP: &str = "The address is `base + delta`, and must be a multiple of the size of the access. Afterwards `delta` moves by `stride` times that size.";
const PACE: &str = "`addresses` holds p0, p1 and p2 as `tapack` makes them. Each one that is used then moves by a number of accesses, chosen by its two bits of `mode`, the first access by the lowest: 0 means +1, and 1, 2 and 3 mean the signed fields 9:0, 19:10 and 29:20 of `strides`.";
const BANKS: &str = "The accesses happen at once, so two in one bank raise CONFLICT.";
const TWO_PAIRS: &str = "`x` and `y` may not lie in one register pair.";
const DELTAS: &str = "The address of the data is `base` plus the low 16 bits of `delta`, in bytes. Then `delta` is replaced by the unsigned 16 bits at `list`, and `list` moves on by 2.";
const Z8: &str = "Loads a byte into `r`, extended with zeros.";
const S8: &str = "Loads a byte into `r`, extended with its sign.";
const B8: &str = "Loads a byte into all four bytes of `r`.";
const Z16: &str = "Loads 16 bits into `r`, extended with zeros.";
const S16: &str = "Loads 16 bits into `r`, extended with their sign.";
const B16: &str = "Loads 16 bits into both halves of `r`.";
const L32: &str = "Loads 32 bits into `r`.";
const L64: &str = "Loads 64 bits into the pair `r`.";
const L128: &str = "Loads 128 bits into the quad `r`. They must lie in interleaved memory.";
const S32: &str = "Stores the 32 bits of `r`. There is no narrower store.";
const S64: &str = "Stores the 64 bits of the pair `r`.";
const AT: &str = "r base delta offset";
const BY: &str = "r base delta stride";
const PACED: &str = "x y addresses strides mode";
