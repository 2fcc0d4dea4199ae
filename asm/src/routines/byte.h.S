// The smallest store is a word, so a byte is stored by rewriting the word around it.

// Loads the word around the byte at `to`, and clears that byte. Until close_byte, `to` counts bits,
// which lets it serve as the shift and saves a register.
.macro open_byte to, word, temp
    andc  \temp, \to, 3
    ld32  \word, \temp, $mzero, 0
    shl   \to, \to, 3
    setzi \temp, 255
    shl   \temp, \temp, \to
    andc  \word, \word, \temp
.endm

// Stores the word, with `byte` in the gap. Changes `byte`.
.macro close_byte to, word, byte
    shl   \byte, \byte, \to
    or    \word, \word, \byte
    shr   \to, \to, 3
    andc  \byte, \to, 3
    st32  \word, \byte, $mzero, 0
.endm
