//! The exit codes, and which of several wins.

/// How a command ended. Of several, the greatest wins: combine them with `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Exit {
    #[default]
    Success,
    /// A complete engine was cut short.
    Inconclusive,
    /// A tool or a remote machine failed, or nothing could run.
    Tool,
    /// A failure that is not known was found.
    Broken,
    /// Bad input or usage.
    Usage,
}

impl Exit {
    pub(crate) fn code(self) -> u8 {
        match self {
            Exit::Success => 0,
            Exit::Broken => 1,
            Exit::Usage => 2,
            Exit::Inconclusive => 3,
            Exit::Tool => 4,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_wins_then_one_then_four_then_three() {
        let mut all = [Exit::Broken, Exit::Success, Exit::Usage, Exit::Inconclusive, Exit::Tool];
        all.sort();
        assert_eq!(all.map(Exit::code), [0, 3, 4, 1, 2]);
    }
}
