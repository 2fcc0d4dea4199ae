//! The name that was probably meant, for every "did you mean".

/// Longer names are never slips, which keeps a search cheap.
const LONGEST: usize = 100;
/// The most names that are searched for a slip, however many errors and names there are.
const CANDIDATES: usize = 2000;

/// The first of the `known` names that are most like `written`, however unlike it they are.
///
/// ```
/// assert_eq!(ipu_asm::nearest("panel", ["lu/swap", "lu/panel"]), Some("lu/panel"));
/// ```
pub fn nearest<S: AsRef<str>>(written: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let start: String = written.chars().take(2 * LONGEST).collect();
    let start = start.to_lowercase();
    let ranked = known.into_iter().map(|name| {
        let folded = name.as_ref().to_lowercase();
        let likeness = strsim::jaro_winkler(&start, &folded)
            + strsim::normalized_damerau_levenshtein(&start, &folded);
        let edits = slips(written, name.as_ref()).unwrap_or(usize::MAX);
        (edits, likeness, name)
    });
    let best = ranked.min_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    best.map(|(.., name)| name)
}

/// Like [`nearest`], among the names for which `written` could be a slip of the keys.
///
/// ```
/// assert_eq!(ipu_asm::correction("stpe", ["next", "step"]), Some("step"));
/// assert_eq!(ipu_asm::correction("quit", ["next", "step"]), None);
/// ```
pub fn correction<S: AsRef<str>>(written: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let is_slip = |name: &S| name.as_ref() != written && slips(written, name.as_ref()).is_some();
    nearest(written, known.into_iter().take(CANDIDATES).filter(is_slip))
}

/// The edits between two names, whatever their case, if they are few enough to be slips.
pub(crate) fn slips(written: &str, name: &str) -> Option<usize> {
    let allowed = (written.len() / 3).clamp(1, 3);
    if written.len() > LONGEST || name.len().abs_diff(written.len()) > allowed {
        return None;
    }
    let edits = strsim::osa_distance(&written.to_lowercase(), &name.to_lowercase());
    (edits <= allowed).then_some(edits)
}
