// Generated from asm/src/sdk.rs by compiler/tests/sdk_constants.rs.
#pragma once

#define CSR_S_ANS_DCOUNT__INDEX 170
#define CSR_S_CCCSLOAD__INDEX 80
#define CSR_S_CR__INDEX 2
#define CSR_S_CTXT_STS__INDEX 114
#define CSR_S_DBG_BRK_ID__INDEX 113
#define CSR_S_DBG_CTL__INDEX 115
#define CSR_S_DBG_DATA__INDEX 112
#define CSR_S_DBG_DBRK0_BASE__INDEX 145
#define CSR_S_DBG_DBRK0_CTL__INDEX 144
#define CSR_S_DBG_DBRK0_SIDA__INDEX 146
#define CSR_S_DBG_ECLR__INDEX 117
#define CSR_S_DBG_ECSR__INDEX 116
#define CSR_S_DBG_IBRK0_CTL__INDEX 128
#define CSR_S_DBG_IBRK0_PC__INDEX 129
#define CSR_S_DBG_IBRK0_VERT__INDEX 130
#define CSR_S_EXCHANGE_ADJ__INDEX 171
#define CSR_S_EXCHANGE_CTL__INDEX 169
#define CSR_S_FP_ICTL__DIV0__MASK 1
#define CSR_S_FP_ICTL__DIV0__SHIFT 1
#define CSR_S_FP_ICTL__ESR__MASK 1
#define CSR_S_FP_ICTL__ESR__SHIFT 19
#define CSR_S_FP_ICTL__INDEX 32
#define CSR_S_FP_ICTL__INV__MASK 1
#define CSR_S_FP_ICTL__INV__SHIFT 0
#define CSR_S_FP_ICTL__NANOO__MASK 1
#define CSR_S_FP_ICTL__NANOO__SHIFT 20
#define CSR_S_FP_ICTL__OFLO__MASK 1
#define CSR_S_FP_ICTL__OFLO__SHIFT 2
#define CSR_S_INCOMING_BASE__INDEX 164
#define CSR_S_INCOMING_DCOUNT__INDEX 166
#define CSR_S_INCOMING_DELTA__INDEX 162
#define CSR_S_INCOMING_FORMAT__INDEX 163
#define CSR_S_INCOMING_MUXPAIR__INDEX 161
#define CSR_S_INCOMING_MUX__INDEX 160
#define CSR_S_INCOMING_SINIT__INDEX 165
#define CSR_S_OUTGOING_BASE__INDEX 167
#define CSR_S_OUTGOING_DELTA__INDEX 168
#define CSR_S_PC__INDEX 0
#define CSR_S_SCOUNT_L__INDEX 96
#define CSR_S_SCOUNT_U__INDEX 97
#define CSR_S_SSR__INDEX 1
#define CSR_S_TILE_ID__INDEX 3
#define CSR_S_WORKER0_BASE__INDEX 33
#define CSR_S_WORKER1_BASE__INDEX 34
#define CSR_S_WORKER2_BASE__INDEX 35
#define CSR_S_WORKER3_BASE__INDEX 36
#define CSR_S_WORKER4_BASE__INDEX 37
#define CSR_S_WORKER5_BASE__INDEX 38
#define CSR_UPPER_MASK 255
#define CSR_W_COUNT_L__INDEX 96
#define CSR_W_COUNT_U__INDEX 97
#define CSR_W_DBG_BRK_ID__INDEX 113
#define CSR_W_DBG_DATA__INDEX 112
#define CSR_W_FP_CLR__DIV0__MASK 1
#define CSR_W_FP_CLR__DIV0__SHIFT 1
#define CSR_W_FP_CLR__INDEX 257
#define CSR_W_FP_CLR__INV__MASK 1
#define CSR_W_FP_CLR__INV__SHIFT 0
#define CSR_W_FP_CLR__OFLO__MASK 1
#define CSR_W_FP_CLR__OFLO__SHIFT 2
#define CSR_W_FP_CLR__ZAACC__MASK 1
#define CSR_W_FP_CLR__ZAACC__SHIFT 3
#define CSR_W_FP_CTL__DIV0__MASK 1
#define CSR_W_FP_CTL__DIV0__SHIFT 1
#define CSR_W_FP_CTL__ESR__MASK 1
#define CSR_W_FP_CTL__ESR__SHIFT 19
#define CSR_W_FP_CTL__INDEX 258
#define CSR_W_FP_CTL__INV__MASK 1
#define CSR_W_FP_CTL__INV__SHIFT 0
#define CSR_W_FP_CTL__NANOO__MASK 1
#define CSR_W_FP_CTL__NANOO__SHIFT 20
#define CSR_W_FP_CTL__OFLO__MASK 1
#define CSR_W_FP_CTL__OFLO__SHIFT 2
#define CSR_W_FP_STS__DIV0__MASK 1
#define CSR_W_FP_STS__DIV0__SHIFT 1
#define CSR_W_FP_STS__INDEX 256
#define CSR_W_FP_STS__INV__MASK 1
#define CSR_W_FP_STS__INV__SHIFT 0
#define CSR_W_FP_STS__OFLO__MASK 1
#define CSR_W_FP_STS__OFLO__SHIFT 2
#define CSR_W_PC__INDEX 0
#define CSR_W_PRNG_0_0__INDEX 259
#define CSR_W_PRNG_0_1__INDEX 260
#define CSR_W_PRNG_1_0__INDEX 261
#define CSR_W_PRNG_1_1__INDEX 262
#define CSR_W_PRNG_SEED__INDEX 263
#define CSR_W_REPEAT_COUNT__INDEX 4
#define CSR_W_REPEAT_COUNT__VALUE__SHIFT 0
#define CSR_W_REPEAT_END__INDEX 6
#define CSR_W_REPEAT_FIRST__INDEX 5
#define CSR_W_TAS__INDEX 264
#define CSR_W_VERTEX_BASE__INDEX 2
#define CSR_W_WORKER_BASE__INDEX 3
#define CSR_W_WSR__CTXTID_M1__MASK 7
#define CSR_W_WSR__CTXTID_M1__SHIFT 0
#define CSR_W_WSR__INDEX 1
#define CTXT_WORKERS 6
#define NUM_STRIDE_BITS 10
constexpr int TAMP_F16V4_E1_P0 = 0x0;
constexpr int TAMP_F16V4_E1_P1 = 0x1;
constexpr int TAMP_F16V4_E1_P2 = 0x2;
constexpr int TAMP_F16V4_E1_P3 = 0x3;
constexpr int TAMP_F16V4_E2_P0 = 0x10;
constexpr int TAMP_F16V4_E2_P1 = 0x11;
constexpr int TAMP_F16V4_E2_P2 = 0x12;
constexpr int TAMP_F16V4_E2_P3 = 0x13;
constexpr int TAMP_F16V4_E3_P0 = 0x20;
constexpr int TAMP_F16V4_E3_P1 = 0x21;
constexpr int TAMP_F16V4_E3_P2 = 0x22;
constexpr int TAMP_F16V4_E3_P3 = 0x23;
constexpr int TAMP_F16V4_E4_P0 = 0x30;
constexpr int TAMP_F16V4_E4_P1 = 0x31;
constexpr int TAMP_F16V4_E4_P2 = 0x32;
constexpr int TAMP_F16V4_E4_P3 = 0x33;
constexpr int TAMP_F32_E1_P0 = 0x0;
constexpr int TAMP_F32_E1_P1 = 0x1;
constexpr int TAMP_F32_E1_P2 = 0x2;
constexpr int TAMP_F32_E1_P3 = 0x3;
constexpr int TAMP_F32_E1_P4 = 0x4;
constexpr int TAMP_F32_E1_P5 = 0x5;
constexpr int TAMP_F32_E1_P6 = 0x6;
constexpr int TAMP_F32_E1_P7 = 0x7;
constexpr int TAMP_F32_E2_P0 = 0x10;
constexpr int TAMP_F32_E2_P1 = 0x11;
constexpr int TAMP_F32_E2_P2 = 0x12;
constexpr int TAMP_F32_E2_P3 = 0x13;
constexpr int TAMP_F32_E2_P4 = 0x14;
constexpr int TAMP_F32_E2_P5 = 0x15;
constexpr int TAMP_F32_E2_P6 = 0x16;
constexpr int TAMP_F32_E2_P7 = 0x17;
constexpr int TAMP_F32_E3_P0 = 0x20;
constexpr int TAMP_F32_E3_P1 = 0x21;
constexpr int TAMP_F32_E3_P2 = 0x22;
constexpr int TAMP_F32_E3_P3 = 0x23;
constexpr int TAMP_F32_E3_P4 = 0x24;
constexpr int TAMP_F32_E3_P5 = 0x25;
constexpr int TAMP_F32_E3_P6 = 0x26;
constexpr int TAMP_F32_E3_P7 = 0x27;
constexpr int TAMP_F32_E4_P0 = 0x30;
constexpr int TAMP_F32_E4_P1 = 0x31;
constexpr int TAMP_F32_E4_P2 = 0x32;
constexpr int TAMP_F32_E4_P3 = 0x33;
constexpr int TAMP_F32_E4_P4 = 0x34;
constexpr int TAMP_F32_E4_P5 = 0x35;
constexpr int TAMP_F32_E4_P6 = 0x36;
constexpr int TAMP_F32_E4_P7 = 0x37;
constexpr int TAMP_F8V8_E1_P0 = 0x0;
constexpr int TAMP_F8V8_E1_P1 = 0x1;
constexpr int TAMP_F8V8_E1_P2 = 0x2;
constexpr int TAMP_F8V8_E1_P3 = 0x3;
constexpr int TAMP_F8V8_E2_P0 = 0x10;
constexpr int TAMP_F8V8_E2_P1 = 0x11;
constexpr int TAMP_F8V8_E2_P2 = 0x12;
constexpr int TAMP_F8V8_E2_P3 = 0x13;
constexpr int TAMP_F8V8_E3_P0 = 0x20;
constexpr int TAMP_F8V8_E3_P1 = 0x21;
constexpr int TAMP_F8V8_E3_P2 = 0x22;
constexpr int TAMP_F8V8_E3_P3 = 0x23;
constexpr int TAMP_F8V8_E4_P0 = 0x30;
constexpr int TAMP_F8V8_E4_P1 = 0x31;
constexpr int TAMP_F8V8_E4_P2 = 0x32;
constexpr int TAMP_F8V8_E4_P3 = 0x33;
#define TEXCH_SYNCZONE_INTERNAL 3
#define TEXCH_SYNCZONE_LOCAL 2
#define TISTACC_P0 0
#define TISTACC_P1 1
#define TMEM_BYTE_MAX_ADDRESS_WIDTH 21
#define TMEM_ELEMSIZE 16384
#define TMEM_FULL_ADDRESS_MASK 2097151
constexpr int TSLIC_F16V4_1x1_W0 = 0x0;
constexpr int TSLIC_F16V4_1x1_W1 = 0x1;
constexpr int TSLIC_F16V4_1x1_W2 = 0x2;
constexpr int TSLIC_F16V4_1x1_W3 = 0x3;
constexpr int TSLIC_F16V4_1x2_W0 = 0x10;
constexpr int TSLIC_F16V4_1x2_W1 = 0x11;
constexpr int TSLIC_F16V4_1x2_W2 = 0x12;
constexpr int TSLIC_F16V4_1x2_W3 = 0x13;
constexpr int TSLIC_F16V4_1x3_W0 = 0x20;
constexpr int TSLIC_F16V4_1x3_W1 = 0x21;
constexpr int TSLIC_F16V4_1x3_W2 = 0x22;
constexpr int TSLIC_F16V4_1x3_W3 = 0x23;
constexpr int TSLIC_F16V4_1x4_W0 = 0x30;
constexpr int TSLIC_F16V4_1x4_W1 = 0x31;
constexpr int TSLIC_F16V4_1x4_W2 = 0x32;
constexpr int TSLIC_F16V4_1x4_W3 = 0x33;
constexpr int TSLIC_F32_1x1_W0_P0 = 0x0;
constexpr int TSLIC_F32_1x1_W0_P1 = 0x4;
constexpr int TSLIC_F32_1x1_W1_P0 = 0x1;
constexpr int TSLIC_F32_1x1_W1_P1 = 0x5;
constexpr int TSLIC_F32_1x1_W2_P0 = 0x2;
constexpr int TSLIC_F32_1x1_W2_P1 = 0x6;
constexpr int TSLIC_F32_1x1_W3_P0 = 0x3;
constexpr int TSLIC_F32_1x1_W3_P1 = 0x7;
constexpr int TSLIC_F32_1x2_W0_P0 = 0x10;
constexpr int TSLIC_F32_1x2_W0_P1 = 0x14;
constexpr int TSLIC_F32_1x2_W1_P0 = 0x11;
constexpr int TSLIC_F32_1x2_W1_P1 = 0x15;
constexpr int TSLIC_F32_1x2_W2_P0 = 0x12;
constexpr int TSLIC_F32_1x2_W2_P1 = 0x16;
constexpr int TSLIC_F32_1x2_W3_P0 = 0x13;
constexpr int TSLIC_F32_1x2_W3_P1 = 0x17;
constexpr int TSLIC_F32_1x3_W0_P0 = 0x20;
constexpr int TSLIC_F32_1x3_W0_P1 = 0x24;
constexpr int TSLIC_F32_1x3_W1_P0 = 0x21;
constexpr int TSLIC_F32_1x3_W1_P1 = 0x25;
constexpr int TSLIC_F32_1x3_W2_P0 = 0x22;
constexpr int TSLIC_F32_1x3_W2_P1 = 0x26;
constexpr int TSLIC_F32_1x3_W3_P0 = 0x23;
constexpr int TSLIC_F32_1x3_W3_P1 = 0x27;
constexpr int TSLIC_F32_1x4_W0_P0 = 0x30;
constexpr int TSLIC_F32_1x4_W0_P1 = 0x34;
constexpr int TSLIC_F32_1x4_W1_P0 = 0x31;
constexpr int TSLIC_F32_1x4_W1_P1 = 0x35;
constexpr int TSLIC_F32_1x4_W2_P0 = 0x32;
constexpr int TSLIC_F32_1x4_W2_P1 = 0x36;
constexpr int TSLIC_F32_1x4_W3_P0 = 0x33;
constexpr int TSLIC_F32_1x4_W3_P1 = 0x37;
#define TSTACC_P0 0
#define TSTACC_P1 1

#if __IPU_ARCH_VERSION__ == 1
#define CSR_W_REPEAT_COUNT__VALUE__MASK 4095
#define TMEM_REGION0_BASE_ADDR 262144
#endif

#if __IPU_ARCH_VERSION__ == 2 || __IPU_ARCH_VERSION__ == 21
#define CSR_W_REPEAT_COUNT__VALUE__MASK 65535
#define TMEM_REGION0_BASE_ADDR 311296
#endif

#if __IPU_ARCH_VERSION__ == 21
#define CSR_S_FP_INFMT__INDEX 49
#define CSR_S_FP_ISCL__INDEX 51
#define CSR_W_FP_NFMT__INDEX 265
#define CSR_W_FP_SCL__INDEX 266
#endif
