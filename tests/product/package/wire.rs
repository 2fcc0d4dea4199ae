//! A writer of Cap'n Proto messages, after the encoding's specification.

/// A struct: its numbers in units of four bytes, and what its pointers lead to.
#[derive(Clone, Default)]
pub struct Record {
    pub numbers: Vec<u32>,
    pub items: Vec<Item>,
}

#[derive(Clone)]
pub enum Item {
    Null,
    Bytes(Vec<u8>),
    Numbers(Vec<u32>),
    Record(Record),
    List(Vec<Record>),
}

pub fn record<const N: usize>(numbers: &[u32], items: [Item; N]) -> Record {
    let (numbers, items) = (numbers.to_vec(), items.to_vec());
    Record { numbers, items }
}

pub fn text(text: &str) -> Item {
    Item::Bytes([text.as_bytes(), &[0]].concat())
}

/// How pointers reach their targets. A far one leads to a segment of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Near,
    Far,
    DoubleFar,
}

fn words(bytes: &[u8]) -> Vec<u64> {
    let word = |it: &[u8]| it.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    bytes.chunks(8).map(word).collect()
}

pub fn bytes(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_le_bytes()).collect()
}

impl Record {
    fn shape(&self) -> u64 {
        (self.numbers.len().div_ceil(2) as u64) << 32 | (self.items.len() as u64) << 48
    }

    /// Appends it to `body`, and notes where its pointers are.
    fn lay_out<'a>(&'a self, body: &mut Vec<u64>, pointers: &mut Vec<(usize, &'a Item)>) {
        body.extend(words(&bytes(&self.numbers)));
        for item in &self.items {
            pointers.push((body.len(), item));
            body.push(0);
        }
    }

    /// The file with this struct as its root.
    pub fn message(&self, reach: Reach) -> Vec<u8> {
        let mut segments = vec![vec![0]];
        place(&mut segments, reach, (0, 0), &Item::Record(self.clone()));
        let mut table = vec![segments.len() as u32 - 1];
        table.extend(segments.iter().map(|it| it.len() as u32));
        let all = [words(&bytes(&table)), segments.concat()].concat();
        all.iter().flat_map(|it| it.to_le_bytes()).collect()
    }
}

/// Writes an item, and points a word of a segment at it.
fn place(segments: &mut Vec<Vec<u64>>, reach: Reach, (home, word): (usize, usize), item: &Item) {
    let list = |code: u64, count: usize| 1 | code << 32 | (count as u64) << 35;
    let (mut body, mut pointers) = (Vec::new(), Vec::new());
    let shape = match item {
        Item::Null => return,
        Item::Bytes(data) => {
            body = words(data);
            list(2, data.len())
        }
        Item::Numbers(numbers) => {
            body = words(&bytes(numbers));
            list(4, numbers.len())
        }
        Item::Record(record) => {
            record.lay_out(&mut body, &mut pointers);
            record.shape()
        }
        Item::List(records) => {
            body.push((records.len() as u64) << 2 | records.first().map_or(0, Record::shape));
            (records.iter()).for_each(|it| it.lay_out(&mut body, &mut pointers));
            list(7, body.len() - 1)
        }
    };
    let far = |segment: usize| 2 | (segment as u64) << 32;
    let new = segments.len();
    let (pointer, segment) = match reach {
        Reach::Near => (
            shape | ((segments[home].len() - word - 1) as u64) << 2,
            home,
        ),
        Reach::Far => {
            segments.push(vec![shape]);
            (far(new), new)
        }
        Reach::DoubleFar => {
            segments.extend([vec![far(new + 1), shape], Vec::new()]);
            (far(new) | 4, new + 1)
        }
    };
    segments[home][word] = pointer;
    let start = segments[segment].len();
    segments[segment].extend(body);
    for (offset, item) in pointers {
        place(segments, reach, (segment, start + offset), item);
    }
}
