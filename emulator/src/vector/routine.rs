//! Functions that are called through pointers, and compiled for a vector type's instruction set.

use crate::Monitor;
use crate::memory::Ram;
use crate::state::Core;

/// What lies outside a tile's core.
pub(crate) struct Outside<'a> {
    pub(crate) ram: &'a mut Ram,
    pub(crate) monitor: Option<&'a mut dyn Monitor>,
}

impl<'a> Outside<'a> {
    #[inline(always)]
    pub(crate) fn new(ram: &'a mut Ram, monitor: &'a mut Option<&mut dyn Monitor>) -> Self {
        let monitor = monitor.as_mut().map(|it| &mut **it as &mut dyn Monitor);
        Self { ram, monitor }
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Outside<'_> {
        Outside::new(self.ram, &mut self.monitor)
    }
}

/// What a routine needs only now and then. As one argument, it leaves the host more registers.
pub(crate) struct Site<'a, S> {
    pub(crate) outside: Outside<'a>,
    pub(crate) steps: &'a [S],
}

pub(crate) trait Routine {
    type State;
    type Item;
    type Output;
    /// Must be `#[inline(always)]`, to take on the instruction set of its caller.
    fn run(
        state: &mut Self::State,
        core: &mut Core,
        site: &mut Site<Self::Item>,
        steps: &[Self::Item],
    ) -> Self::Output;
}

pub(crate) type Compiled<T> = fn(
    &mut <T as Routine>::State,
    &mut Core,
    &mut Site<<T as Routine>::Item>,
    &[<T as Routine>::Item],
) -> <T as Routine>::Output;

/// A routine as a function for any host.
#[inline(never)]
pub(crate) fn routine<T: Routine>(
    state: &mut T::State,
    core: &mut Core,
    site: &mut Site<T::Item>,
    steps: &[T::Item],
) -> T::Output {
    T::run(state, core, site, steps)
}
