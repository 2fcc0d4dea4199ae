// Softmax, a multi-vertex: in each row, y = exp(x - max(x)) / sum(exp(x - max(x))).
//
//   Vector<Input<Vector<half, SPAN, 4>>>               x   rows of up to 8191 finite elements
//   Vector<Output<Vector<half, ONE_PTR, 4>>, ONE_PTR>  y   rows of the same lengths
//
// Rows are dealt to the six workers in turn. A worker passes over a row three times: it finds the
// maximum, stores the exponentials while it sums them, and scales them. The differences, the
// exponentials and the sum are f32, so each result is within one step of the exact one.
//
// Each loop loads the next pair while it works on this one. So when it ends, $next holds the word
// with an odd last element.
//
// Cost: a row takes 15 slots for each pair and about 40 more.

#define x_rows  m0
#define y_rows  m1
#define rows    m2
#define row     m3
#define x       m4
#define y       m5
#define pairs   m6
#define is_odd  m7
#define from    m8   // byte offset of the next load
#define to      m9   // byte offset of the next store
#define scratch m10

#define wide    a0:1 // a pair in f32
#define wide0   a0
#define wide1   a1
#define sums    a2:3
#define sum0    a2
#define sum1    a3
#define next    a4   // the pair that was loaded ahead
#define result  a5
#define top     a6   // pass 1: the maximum of each lane
#define shift   a6   // pass 2: minus the maximum
#define scale   a6   // pass 3: one over the sum
#define last    a7   // the exponential of an odd last element

// Starts a pass over the row at \base. The next \bundles bundles run once for each pair.
.macro for_each_pair base, bundles
  mov $from, $mzero
  ld32step $next, \base, $from+=, 1
  .align 8
  { rpt $pairs, \bundles - 1          ; fnop }
.endm

.allow_optimizations
.text
.align 8
.globl __runCodelet_Softmax
__runCodelet_Softmax:
  ld32 $x_rows, $mvertex_base, 0
  ld32 $rows, $mvertex_base, 1
  ld32 $y_rows, $mvertex_base, 2
  get $row, $WSR
  and $row, $row, 7
  bri .Ltest

.Lrow:
  shl $from, $row, 3                  // an entry of x is a pointer and a length
  ld32 $scratch, $x_rows, $from, 1
  brz $scratch, .Lnext
  ld32 $x, $x_rows, $from, 0
  ld32 $y, $y_rows, $row
  shr $pairs, $scratch, 1
  and $is_odd, $scratch, 1

  // Pass 1. Both lanes start from the last element, so an odd one needs no code of its own.
  add $scratch, $scratch, -1
  ldb16 $top, $x, $scratch
  for_each_pair $x, 1
  { ld32step $next, $x, $from+=, 1    ; f16v2max $top, $top, $next }
  swap16 $result, $top
  f16v2max $top, $top, $result
  f16tof32 $shift, $top
  f32sub $shift, $azero, $shift

  // Pass 2. No exponential exceeds 1, so none overflows a half.
  { mov $to, $mzero                   ; zero $sums }
  for_each_pair $x, 6
  { ld32step $next, $x, $from+=, 1    ; f16v2tof32 $wide, $next }
  { nop                               ; f32v2add $wide, $shift:B, $wide }
  { nop                               ; f32exp $wide0, $wide0 }
  { nop                               ; f32exp $wide1, $wide1 }
  { nop                               ; f32v2tof16 $result, $wide }
  { st32step $result, $y, $to+=, 1    ; f32v2add $sums, $sums, $wide }
  { brz $is_odd, .Lscale              ; f32add $sum0, $sum0, $sum1 }
  f16tof32 $last, $next
  f32add $last, $last, $shift
  f32exp $last, $last
  f32add $sum0, $sum0, $last

  // Pass 3. The sum is at least 1, which the maximum gave.
.Lscale:
  { mov $to, $mzero                   ; f32oox $scale, $sum0 }
  for_each_pair $y, 4
  { ld32step $next, $y, $from+=, 1    ; f16v2tof32 $wide, $next }
  { nop                               ; f32v2mul $wide, $scale:B, $wide }
  { nop                               ; f32v2tof16 $result, $wide }
  { st32step $result, $y, $to+=, 1    ; fnop }
  brz $is_odd, .Lnext

  // The tile stores whole words, so the half after the row is written back as it was.
  f32mul $last, $last, $scale
  f32tof16 $result, $last
  sort4x16hi $result, $result, $next
  st32 $result, $y, $to, 0

.Lnext:
  add $row, $row, 6
.Ltest:
  cmpult $scratch, $row, $rows
  brnz $scratch, .Lrow
  exitz $mzero
