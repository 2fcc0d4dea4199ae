// A loop over the elements of a row-major block, which are dealt to the workers in turn. The vertex
// has the fields HEIGHT and WIDTH, and the width is at least 1.
#pragma once

#include "../vertex.h"

#define at      m0  // the element's index
#define row     m1
#define column  m2
#define width   m3
#define temp    m4

// Takes 6 slots.
.macro FOR_EACH_ELEMENT
  WORKER_ID $at
  mov $column, $at
  setzi $row, 0
  ld32 $width, $mvertex_base, WIDTH
.Lplace:
  cmpult $temp, $column, $width
  brz $temp, .Lnext_row
  ld32 $temp, $mvertex_base, HEIGHT
  cmpult $temp, $row, $temp
  brz $temp, .Ldone
.endm

// Ends the worker too. The loop takes 8 slots for each element, and 5 for each row.
.macro END_FOR_EACH
  add $at, $at, WORKERS
  add $column, $column, WORKERS
  bri .Lplace
.Lnext_row:
  sub $column, $column, $width
  add $row, $row, 1
  bri .Lplace
.Ldone:
  exitz $mzero
.endm

// Loads or stores one word of a field. Each takes 2 slots. STORE is for an A register, and
// STORE_BITS for an M register.
.macro LOAD register, field, index
  ld32 $temp, $mvertex_base, \field
  ld32 \register, $temp, $mzero, \index
.endm

.macro STORE register, field, index
  ld32 $temp, $mvertex_base, \field
  st32 \register, $temp, $mzero, \index
.endm

.macro STORE_BITS register, field, index
  ld32 $temp, $mvertex_base, \field
  stm32 \register, $temp, \index
.endm

// Subtracts the element's entries of the fields ROWS and COLUMNS. Takes 6 slots.
.macro LOWER_EXPONENT exponent
  LOAD $temp, ROWS, $row
  sub \exponent, \exponent, $temp
  LOAD $temp, COLUMNS, $column
  sub \exponent, \exponent, $temp
.endm
