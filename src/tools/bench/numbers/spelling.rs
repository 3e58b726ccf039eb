//! One number, as people and spreadsheets write it.

/// Sums of squares stay finite below this.
const LARGEST: f64 = 1e150;
/// What groups digits whichever the decimal mark is. The spaces are the plain, no-break, thin and narrow ones.
const GROUPERS: [char; 7] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’', '_'];

/// The mark before a fraction. The other one may group digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub(super) const BOTH: [Decimal; 2] = [Decimal::Point, Decimal::Comma];

    pub(super) fn read(self, text: &str) -> Option<f64> {
        let (mark, other) = if self == Decimal::Point { ('.', ',') } else { (',', '.') };
        let text = text.replace('−', "-");
        let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['+', '-'])));
        let (whole, rest) = unsigned.split_at(unsigned.find([mark, 'e', 'E']).unwrap_or(unsigned.len()));
        let digits = match whole.chars().find(|letter| !letter.is_ascii_digit()) {
            None => whole.to_owned(),
            Some(grouper) if grouper == other || GROUPERS.contains(&grouper) => ungrouped(whole, grouper)?,
            Some(_) => return None,
        };
        let value: f64 = format!("{sign}{digits}{}", rest.replacen(mark, ".", 1)).parse().ok()?;
        (value.abs() < LARGEST).then_some(value)
    }
}

pub(super) fn is_number(text: &str) -> bool {
    Decimal::BOTH.iter().any(|decimal| decimal.read(text).is_some())
}

/// Groups are of three digits, or in India of two before the last.
fn ungrouped(whole: &str, grouper: char) -> Option<String> {
    let groups: Vec<&str> = whole.split(grouper).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let size = middle.first().map_or(3, |group| group.len());
    let regular = matches!(size, 2 | 3) && middle.iter().all(|group| group.len() == size) && last.len() == 3;
    let starts_well = (1..=size).contains(&first.len()) && !first.starts_with('0');
    let digits = groups.concat();
    (regular && starts_well && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}
