; The loop of tile/branchy.S on an ATmega328P, ROWS times: 16 cycles on an odd state, and 10 on an
; even one. simavr ends at a sleep with interrupts off.
    ldi r20, lo8(ROWS)
    ldi r21, hi8(ROWS)
    ldi r22, hlo8(ROWS)
    ldi r16, 1
    ldi r17, 0
    ldi r18, 0xb4
    ldi r31, 1
1:  lsr r17
    ror r16
    brcc 2f
    eor r17, r18
    mov r30, r16
    andi r30, 15
    ld r0, Z
    add r19, r0
    rjmp 3f
2:  eor r19, r16
3:  subi r20, 1
    sbci r21, 0
    sbci r22, 0
    brne 1b
    cli
    sleep
