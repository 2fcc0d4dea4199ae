//! Users' names and source, made safe to show.

/// Longer text is cut.
const MAX_CHARACTERS: usize = 400;
const TAB: usize = 8;

/// One line with no tabs, and with a visible sign for each character that would steer a terminal
/// or reorder the text.
pub(super) fn plain(text: &str) -> String {
    let (mut shown, mut column) = (String::new(), 0);
    for character in text.chars() {
        if column >= MAX_CHARACTERS {
            return shown + "…";
        }
        let (sign, count) = match character {
            '\t' => (' ', TAB - column % TAB),
            // The Control Pictures block has one for each.
            '\0'..' ' => (char::from_u32(0x2400 + character as u32).unwrap_or('?'), 1),
            '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                (char::REPLACEMENT_CHARACTER, 1)
            }
            _ => (character, 1),
        };
        shown.extend(std::iter::repeat_n(sign, count));
        column += count;
    }
    shown
}
