//! Two profiles of versions of a kernel, with their lines side by side.

use similar::{Algorithm, capture_diff_slices};

use super::{Line, Profile, SourceFile};

/// A line that ran in either version.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// The line in the old version, unless it is new or did not run there.
    pub old: Option<(&'a SourceFile, &'a Line)>,
    /// The same in the new version.
    pub new: Option<(&'a SourceFile, &'a Line)>,
}

/// Matches the lines that ran by their text, as `diff` does. Spacing and `//` comments are ignored.
pub fn compare<'a>(old: &'a Profile, new: &'a Profile) -> Vec<Pair<'a>> {
    let [old, new] = [old, new].map(|profile| Vec::from_iter(profile.lines()));
    let code = |(_, line): &(_, &Line)| -> String {
        let before_comment = line.text.split("//").next().unwrap_or_default();
        before_comment.split_whitespace().collect()
    };
    let [before, after] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(code)));
    let steps = capture_diff_slices(Algorithm::Myers, &before, &after);
    let changes = steps
        .iter()
        .flat_map(|step| step.iter_changes(&before, &after));
    changes
        .map(|change| Pair {
            old: change.old_index().map(|index| old[index]),
            new: change.new_index().map(|index| new[index]),
        })
        .collect()
}
