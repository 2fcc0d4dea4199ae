//! Work that the points of a sweep share.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A value for each key. Each is made once, by the first thread that asks for it.
#[derive(Debug)]
pub(crate) struct Memo<K, V>(Mutex<Vec<(K, Arc<OnceLock<V>>)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + PartialEq, V: Clone> Memo<K, V> {
    pub(crate) fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        self.slot(key).get_or_init(make).clone()
    }

    /// The values that have been made.
    pub(crate) fn entries(&self) -> Vec<(K, V)> {
        let slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let made =
            (slots.iter()).filter_map(|(key, slot)| Some((key.clone(), slot.get()?.clone())));
        made.collect()
    }

    fn slot(&self, key: K) -> Arc<OnceLock<V>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) = slots.iter().find(|known| known.0 == key) {
            return slot.clone();
        }
        let slot = Arc::new(OnceLock::new());
        slots.push((key, slot.clone()));
        slot
    }
}
