//! Which tiles a part of a program concerns, and how many barriers it has. A tile that it does not
//! concern only signs those barriers, all at once.

use crate::TileId;

/// The most barriers that one `sans` signs.
pub(super) const MOST_SIGNED: u64 = 1 << 19;
/// The arms of a branch are padded to the same number of barriers if that is no more than this.
const MOST_PADDED: u64 = 64;

/// Enough for every target.
const WORDS: usize = 23;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TileSet([u64; WORDS]);

impl TileSet {
    const ALL: Self = Self([u64::MAX; WORDS]);

    pub(crate) fn contains(&self, tile: TileId) -> bool {
        self.0[tile.index() / 64] >> (tile.0 % 64) & 1 != 0
    }

    pub(crate) fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub(super) fn insert(&mut self, tile: TileId) {
        self.0[tile.index() / 64] |= 1 << (tile.0 % 64);
    }

    pub(super) fn add(&mut self, other: &Self) {
        (self.0.iter_mut().zip(other.0)).for_each(|(word, theirs)| *word |= theirs);
    }
}

impl FromIterator<TileId> for TileSet {
    fn from_iter<I: IntoIterator<Item = TileId>>(tiles: I) -> Self {
        let mut set = Self::default();
        tiles.into_iter().for_each(|tile| set.insert(tile));
        set
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reach {
    pub(crate) tiles: TileSet,
    /// Their number, unless that is too many or depends on data. Then it concerns all tiles.
    pub(crate) barriers: u64,
    /// The words that its loops and calls keep while they run.
    pub(crate) words: u32,
}

impl Reach {
    const UNKNOWN: u64 = u64::MAX;

    pub(crate) fn is_empty(&self) -> bool {
        self.tiles == TileSet::default()
    }

    fn with_barriers(mut self, barriers: u64) -> Self {
        self.barriers = barriers;
        if barriers > MOST_SIGNED {
            (self.tiles, self.barriers) = (TileSet::ALL, Self::UNKNOWN);
        }
        self
    }

    pub(super) fn then(mut self, next: &Self) -> Self {
        self.tiles.add(&next.tiles);
        self.words = self.words.max(next.words);
        self.with_barriers(self.barriers.saturating_add(next.barriers))
    }

    pub(super) fn called(mut self) -> Self {
        self.words += 1;
        self
    }

    pub(super) fn repeated(self, count: u32) -> Self {
        match count {
            0 => Self::default(),
            _ => self
                .called()
                .with_barriers(self.barriers.saturating_mul(count.into())),
        }
    }

    /// That of a loop with this pass, whose predicate is on `owner`.
    pub(super) fn looped(mut self, owner: TileId) -> Self {
        self.tiles.insert(owner);
        self.with_barriers(if self.tiles.len() == 1 {
            0
        } else {
            Self::UNKNOWN
        })
    }

    /// That of a branch on a value of `owner`. Also returns the barriers to which each arm is padded, if
    /// they are.
    pub(super) fn of_branch<'a>(
        owner: TileId,
        arms: impl Iterator<Item = &'a Self> + Clone,
    ) -> (Self, Option<u64>) {
        let (mut all, counts) = (Self::default(), arms.clone().map(|arm| arm.barriers));
        let (least, most) = (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0));
        all.tiles.insert(owner);
        let all = arms.fold(all, |all, arm| {
            all.then(&Self {
                barriers: 0,
                ..*arm
            })
        });
        let is_padded = most <= MOST_PADDED || least == most && most < MOST_SIGNED;
        match is_padded {
            true => (
                all.with_barriers(most + u64::from(all.tiles.len() > 1)),
                Some(most),
            ),
            false => (all.with_barriers(Self::UNKNOWN), None),
        }
    }
}
