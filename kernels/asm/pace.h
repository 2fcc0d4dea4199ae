// The loads and stores that feed the AMP units, in dense and block-sparse products alike.
//
// The includer sets .Lload_a, .Lload_c and .Lstore to say what a bundle moves, and .La_move, .Lc_move
// and .Lout_move to the stride codes of the three pointers.
#pragma once

// The main instruction of the bundle. No pace instruction makes a lone load, so some are idle.
.macro MOVE_WORDS result, pointers, strides, stay
  .if .Lstore && .Lload_c
    ld2xst64pace $a0:3, \result, \pointers\()+=, \strides, .La_move | (.Lc_move << 2) | (.Lout_move << 4)
  .elseif .Lstore && .Lload_a
    ldst64pace $a0:1, \result, \pointers\()+=, \strides, .La_move | (.Lout_move << 2)
  .elseif .Lstore
    st64pace \result, \pointers\()+=, \strides, .Lout_move
  .elseif .Lload_c
    ld2x64pace $a0:1, $a2:3, \pointers\()+=, \strides, .La_move | (.Lc_move << 2)
  .elseif .Lload_a
    ld2x64pace $a0:1, $azeros, \pointers\()+=, \strides, .La_move | (\stay << 2)
  .else
    nop
  .endif
.endm
