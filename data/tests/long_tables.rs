//! A table that is cut in many parts keeps its cells and the numbers of its lines.

use ipu_data::{ReadOptions, Source};

const ROWS: usize = 20_000;

#[test]
fn cells_and_lines_survive_comments_quotes_and_letters_of_several_bytes() {
    for (separator, end) in [(",", "\r\n"), ("  ", "\n"), ("\t", "\r")] {
        let mut text = format!("\u{feff}città{separator}größe{end}");
        for row in 0..ROWS {
            text += &format!("\"né{row} €€\"{separator}{row}.5{end}");
            if row % 1000 == 0 {
                text += &format!("# – a note –{end}{end}");
            }
        }
        text += &format!("last{separator}NA");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();

        let mut source = Source::open(file.path(), &ReadOptions::default()).unwrap();
        source.choose_column(Some("größe")).unwrap();
        let values = source.into_values().unwrap();
        let read = values.numbers().map(|number| number.to_f64());
        assert!(read.take(ROWS).eq((0..ROWS).map(|row| row as f64 + 0.5)));
        let last_line = 1 + ROWS + 2 * ROWS / 1000 + 1;
        assert_eq!(values.gaps(), Some((1, format!("line {last_line}"))));
    }
}
