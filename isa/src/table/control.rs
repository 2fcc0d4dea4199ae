//! Branches, loops, launches, CSR access and exchange.

use super::*;

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    main("br", &[M], "c1000011pppp00000000000000000000", Main::Br).writes("").control(),
    main("bri", &[Branch(19)], "c100000010000ppppppppppppppppppp", Main::Bri).writes("").control(),
    main("brneg", &[M, Branch(19)], "c0010000pppp0qqqqqqqqqqqqqqqqqqq", Main::Brneg).writes("").control(),
    main("brnz", &[M, Branch(19)], "c0010001pppp0qqqqqqqqqqqqqqqqqqq", Main::Brnz).writes("").control(),
    main("brnzdec", &[M, Branch(19)], "c0010011pppp1qqqqqqqqqqqqqqqqqqq", Main::Brnzdec).control(),
    main("brpos", &[M, Branch(19)], "c0010010pppp0qqqqqqqqqqqqqqqqqqq", Main::Brpos).writes("").control(),
    main("brz", &[M, Branch(19)], "c0010011pppp0qqqqqqqqqqqqqqqqqqq", Main::Brz).writes("").control(),
    main("call", &[M, Branch(20)], "c0011000ppppqqqqqqqqqqqqqqqqqqqq", Main::Call).control(),
    main("delay", &[Unsigned(19)], "0100000010100ppppppppppppppppppp", Main::Delay).writes("").supervisor().system(),
    main("delaypic", &[Unsigned(7), Unsigned(1), Unsigned(18)], "011000pppppppqrrrrrrrrrrrrrrrrrr", Main::Exchange).writes("").supervisor().system(),
    main("delayxpic", &[Unsigned(12), Unsigned(1), Unsigned(13)], "011001ppppppppppppqrrrrrrrrrrrrr", Main::Exchange).writes("").supervisor().system(),
    main("exitneg", &[M], "01000011pppp00000001000000000000", Main::Exitneg).writes("").worker().control(),
    main("exitnz", &[M], "01000011pppp00000010000000000000", Main::Exitnz).writes("").worker().control(),
    main("exitpos", &[M], "01000011pppp00000011000000000000", Main::Exitpos).writes("").worker().control(),
    main("exitz", &[M], "01000011pppp00000100000000000000", Main::Exitz).writes("").worker().control(),
    main("get", &[M, Unsigned(8)], "c10000010000pppp00000000qqqqqqqq", Main::Get).system(),
    main("put", &[Unsigned(8), M], "c1000011qqqq000010000000pppppppp", Main::Put).writes("").system(),
    main("rpt", &[M, Absolute(8)], "c1000011pppp000010100000qqqqqqqq", Main::Rpt).writes("").worker().control(),
    main("rpt", &[Unsigned(12), Absolute(8)], "c10000000000ppppppppppppqqqqqqqq", Main::Rpt).writes("").worker().control(),
    main("run", &[M, M, RunOffset], "00010100pppprrrrqqqqrrrrrrrrrrrr", Main::Run).writes("").supervisor().system(),
    main("runall", &[M, M, Unsigned(16)], "00010101pppprrrrqqqqrrrrrrrrrrrr", Main::Runall).writes("").supervisor().system(),
    main("sans", &[Unsigned(19)], "0100000011000ppppppppppppppppppp", Main::Exchange).writes("").supervisor().system(),
    main("send", &[Unsigned(6), Unsigned(18), Unsigned(3)], "01111ppppppqqqqqqqqqqqqqqqqqqrrr", Main::Exchange).writes("").supervisor().system(),
    main("sendoff", &[Unsigned(12), Unsigned(11), Unsigned(3)], "01110pppppp0ppppppqqqqqqqqqqqrrr", Main::Exchange).writes("").supervisor().system().split('p', &[(19, 14), (26, 21)]),
    main("sendpic", &[Unsigned(6), Unsigned(2), Unsigned(18)], "01110pppppp1qqrrrrrrrrrrrrrrrrrr", Main::Exchange).writes("").supervisor().system(),
    main("sendpicp", &[Unsigned(6), Unsigned(18), Unsigned(3), Unsigned(1)], "1111sppppppqqqqqqqqqqqqqqqqqqrrr", Main::Exchange).writes("").supervisor().system(),
    main("sync", &[Unsigned(4)], "0100000110000000000000000000pppp", Main::Sync).writes("").supervisor().system(),
    main("trap", &[Unsigned(4)], "c100000110000000000100000000pppp", Main::Trap).writes("").system(),
];
