//! A value for each page of a tile's memory, which is made when it is first needed.

/// Tile memory ends below this on every target.
pub(crate) const END: u32 = 1 << 20;

/// Memory as `COUNT` pages of equal size. Making, copying and dropping it cost little beyond the
/// pages that exist, as most steps of a graph use only a few.
#[derive(Clone, Debug)]
pub(crate) struct Pages<T, const COUNT: usize> {
    /// For each page, its position in `made`, counted from 1. It is 0 if there is none.
    positions: [u16; COUNT],
    /// With their first addresses.
    made: Vec<(u32, T)>,
}

impl<T, const COUNT: usize> Default for Pages<T, COUNT> {
    fn default() -> Self {
        Self {
            positions: [0; _],
            made: Vec::new(),
        }
    }
}

impl<T, const COUNT: usize> Pages<T, COUNT> {
    const BYTES: u32 = END / COUNT as u32;

    /// It lies beyond `made` if the page does not exist.
    #[inline(always)]
    fn index(&self, address: u32) -> usize {
        let position = self.positions.get((address / Self::BYTES) as usize);
        usize::from(position.copied().unwrap_or(0)).wrapping_sub(1)
    }

    /// The page that holds an address, if it exists.
    #[inline(always)]
    pub(crate) fn get(&self, address: u32) -> Option<&T> {
        Some(&self.made.get(self.index(address))?.1)
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, address: u32) -> Option<&mut T> {
        let index = self.index(address);
        Some(&mut self.made.get_mut(index)?.1)
    }

    /// The same in any case, for an address below [`END`].
    #[inline(always)]
    pub(crate) fn get_or_make(&mut self, address: u32, blank: impl FnOnce() -> T) -> &mut T {
        let index = self.index(address);
        match index < self.made.len() {
            true => &mut self.made[index].1,
            false => self.make(address, blank),
        }
    }

    #[cold]
    #[inline(never)]
    fn make(&mut self, address: u32, blank: impl FnOnce() -> T) -> &mut T {
        let (index, number) = (self.made.len(), address / Self::BYTES);
        self.made.push((number * Self::BYTES, blank()));
        self.positions[number as usize] = index as u16 + 1;
        &mut self.made[index].1
    }

    /// The pages that exist, with their first addresses.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(u32, T)> {
        self.made.iter()
    }

    pub(crate) fn clear(&mut self) {
        for (start, _) in self.made.drain(..) {
            self.positions[(start / Self::BYTES) as usize] = 0;
        }
    }
}
