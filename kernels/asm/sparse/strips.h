// What gather.S and scatter.S share: their fields, their supervisor, and the cutting of the dense
// operands' rows into strips that fit the registers.
#pragma once

#include "elements.h"

FIELDS R, META_INFO, S, Q, SUB_GROUP_ID, ZERO_INFO

// The supervisor: clears field `output`, then runs EACH_SUB_GROUP on each bucket in order.
.macro EACH_BUCKET size, output, process, entry
  BEGIN_PASS \output, ZERO_INFO
  zero $launched
.Lbucket\@:
  ld32 $group, $state, META_INFO
  ld32 $groupValues, $state, R
  ld32 $wanted, $state, SUB_GROUP_ID
  shr $word, $group, 20  // a SHORT_SPAN has its count above the address
  shl $group, $group, 12
  cmpult $word, $launched, $word
  shr $group, $group, 12
  brz $word, .Lend\@
  ld32 $groupValues, $groupValues, $mzero, $launched
  ld32 $group, $group, $mzero, $launched
  add $launched, $launched, 1
  st32 $launched, $sp, STEP_BUCKET
  EACH_SUB_GROUP \size, \process, \entry
  ld32 $state, $sp, STEP_STATE
  ld32 $launched, $sp, STEP_BUCKET
  bri .Lbucket\@
.Lend\@:
  END_PASS
.endm

// The workers' registers.
#define meta      m0   // the next word of meta-information
#define values    m1
#define offset    m2   // the word before $meta: an entry's offset or, after a row, the next row's index
#define count     m3
#define in        m4   // the strip in row 0 of the dense input
#define out       m5   // and of the output
#define numZ      m6
#define zLeft     m7
#define rowsLeft  m8   // less one
#define share     m9
#define row       m10
#define scratch   m11

// Points $in and $out at column \z of two fields. Overwrites \z.
.macro FIRST_STRIP size, input, output, z
  ld32 $out, $mvertex_base, STEP_STATE
  ld32 $in, $out, \input
  ld32 $out, $out, \output
  mul \z, \z, \size
  add $in, $in, \z
.if \size == 2
  shl \z, \z, 1
.endif
  add $out, $out, \z
.endm

// Runs the macro `strip size, width, variant` on the $zLeft columns at $in and $out, and exits. A strip
// is 16 or 8 bytes of input wide, or two halves where those would be misaligned or too wide.
.macro EACH_STRIP size, strip, variant
.Lstrip\@:
.if \size == 2
  shr $scratch, $in, 1
  or $scratch, $scratch, $numZ
  and $scratch, $scratch, 2
  brnz $scratch, .Lpair\@
.endif
  cmpult $scratch, $zLeft, 16 / \size
  brnz $scratch, .Lnarrow\@
  ONE_STRIP \size, 16/\size, \strip, \variant, .Lstrip\@
.Lnarrow\@:
.if \size == 2
  cmpult $scratch, $zLeft, 4
  brnz $scratch, .Lpair\@
  ONE_STRIP \size, 4, \strip, \variant, .Lstrip\@
.Lpair\@:
.endif
  ONE_STRIP \size, 2, \strip, \variant, .Lstrip\@
.endm

.macro ONE_STRIP size, width, strip, variant, next
  \strip \size, \width, \variant
  add $in, $in, \width * \size
  add $out, $out, \width * 4
  add $zLeft, $zLeft, -(\width)
  brnz $zLeft, \next
  exitz $mzero
.endm
