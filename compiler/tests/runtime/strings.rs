//! The functions of `<string.h>`, on strings of up to seven bytes.

use crate::rig::{Expressions, Samples};

#[test]
#[ignore = "needs clang"]
fn strings_are_searched_and_compared() {
    type Reference = fn(&[u8], &[u8]) -> i32;
    fn text(bytes: &[u8]) -> &[u8] {
        bytes.split(|&byte| byte == 0).next().unwrap()
    }
    fn find(bytes: &[u8], byte: u8) -> i32 {
        let place = bytes.iter().position(|&it| it == byte);
        place.map_or(-1, |place| place as i32)
    }
    #[rustfmt::skip]
    let rows: &[(&str, Reference)] = &[
        ("strlen(a)", |a, _| text(a).len() as i32),
        ("sign(strcmp(a, b))", |a, b| text(a).cmp(text(b)) as i32),
        ("sign(strncmp(a, b, z))", |a, b| text(&a[..3]).cmp(text(&b[..3])) as i32),
        ("sign(memcmp(a, b, z))", |a, b| a[..3].cmp(&b[..3]) as i32),
        ("place(memchr(a, *b, z))", |a, b| find(&a[..3], b[0])),
        ("place(strchr(a, *b))", |a, b| find(&a[..=text(a).len()], b[0])),
    ];
    let expression = |call| {
        format!(
            "[&](char *a, char *b) {{
               [[maybe_unused]] auto sign = [](int it) {{ return (it > 0) - (it < 0); }};
               [[maybe_unused]] auto place = [&](void *it) {{ return it ? (char *)it - a : -1; }};
               return {call};
             }}((char *)in, (char *)(in + 1))"
        )
    };
    let mut tile = Expressions::new(rows.iter().map(|row| ("long long", expression(row.0))));
    let mut samples = Samples(3);
    for _ in 0..Samples::count() {
        let [x, y] = [(); 2].map(|()| samples.bits() & 0x81_8181_8181_8181);
        let (a, b) = (x.to_le_bytes(), y.to_le_bytes());
        for (index, (call, reference)) in rows.iter().enumerate() {
            let found = tile.evaluate(index, [x, y, 3]).0 as i32;
            assert_eq!(found, reference(&a, &b), "{call} of {a:?} and {b:?}");
        }
    }
}
